#include "shared/arguments.h"

#include <string.h>

#include "shared/text.h"

/* A refusal repeats the names that a caller made up. */
#define MAX_SHOWN_NAME_BYTES 80

/*
 * Each function is given the path of its value, such as "forward[0].folder",
 * and returns a new value, or NULL with *err set.
 */
static json_object *conform(const struct field *field, json_object *given,
    const char *path, struct error *err);

static char *
member_path(const char *path, const char *name)
{
	if (path[0] == '\0')
		return g_strndup(name, MAX_SHOWN_NAME_BYTES);
	return g_strdup_printf("%s.%.*s", path, MAX_SHOWN_NAME_BYTES, name);
}

static json_object *
blame(struct error *err, const char *const *paths)
{
	error_detail(err, "fields", value_new_strings(paths));
	return NULL;
}

/* domain_code is NULL for a value of the wrong type. */
static json_object *
refuse(const struct field *field, const char *path, const char *domain_code,
    struct error *err)
{
	g_autofree char *expected = field_expectation(field);

	error_set(err, ERROR_INVALID, domain_code, "Argument %s must be %s.",
	    path, expected);
	return blame(err, (const char *const[]){ path, NULL });
}

static bool
none_missing(const struct field *fields, json_object *given, const char *path,
    struct error *err)
{
	g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *names = NULL;

	for (const struct field *field = fields; field->name != NULL; field++)
		if (field->required && !value_has(given, field->name))
			g_ptr_array_add(
			    missing, member_path(path, field->name));
	if (missing->len == 0)
		return true;
	g_ptr_array_add(missing, NULL);
	names = g_strjoinv(", ", (char **)missing->pdata);
	error_set(
	    err, ERROR_INVALID, NULL, "Missing required arguments: %s.", names);
	blame(err, (const char *const *)missing->pdata);
	return false;
}

static char *
valid_names(const struct field *fields)
{
	GString *names = g_string_new(NULL);

	for (const struct field *field = fields; field->name != NULL; field++)
		text_list_add(names, "%s", field->name);
	return g_string_free(names, FALSE);
}

static bool
none_unknown(const struct field *fields, json_object *given, const char *path,
    struct error *err)
{
	g_autoptr(GPtrArray) unknown = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *names = NULL;
	g_autofree char *valid = NULL;

	value_each_member (given, member)
		if (field_find(fields, member.key) == NULL)
			g_ptr_array_add(unknown, member_path(path, member.key));
	if (unknown->len == 0)
		return true;
	g_ptr_array_sort(unknown, text_compare_indirect);
	g_ptr_array_add(unknown, NULL);
	names = g_strjoinv(", ", (char **)unknown->pdata);
	valid = valid_names(fields);
	error_set(err, ERROR_INVALID, NULL,
	    "Unknown arguments: %.200s. Valid ones are: %s.", names, valid);
	blame(err, (const char *const *)unknown->pdata);
	return false;
}

static bool
put_member(json_object *object, const char *name, const struct field *field,
    json_object *given, const char *parent_path, struct error *err)
{
	g_autofree char *path = member_path(parent_path, name);
	json_object *value = conform(field, given, path, err);

	if (value != NULL)
		value_put(object, name, value);
	return value != NULL;
}

static json_object *
conform_record(const struct field *fields, json_object *given, const char *path,
    struct error *err)
{
	g_autoptr(json_object) record = json_object_new_object();

	if (!none_missing(fields, given, path, err) ||
	    !none_unknown(fields, given, path, err))
		return NULL;
	for (const struct field *field = fields; field->name != NULL; field++) {
		g_autoptr(json_object) fallback = NULL;
		json_object *value = NULL;

		if (!json_object_object_get_ex(given, field->name, &value))
			value = fallback = field_fallback(field);
		/* Null means absent only where absent has no other meaning. */
		if (value == NULL && field->fallback == NULL &&
		    !field->required)
			continue;
		if (!put_member(record, field->name, field, value, path, err))
			return NULL;
	}
	return g_steal_pointer(&record);
}

static json_object *
conform_map(const struct field *item, json_object *given, const char *path,
    struct error *err)
{
	g_autoptr(json_object) map = json_object_new_object();

	value_each_member (given, member)
		if (!put_member(map, member.key, item, member.val, path, err))
			return NULL;
	return g_steal_pointer(&map);
}

static json_object *
conform_list(const struct field *field, json_object *given, const char *path,
    struct error *err)
{
	g_autoptr(json_object) list = json_object_new_array();

	value_each_item (given, item) {
		g_autofree char *item_path =
		    g_strdup_printf("%s[%zu]", path, value_count(list));
		json_object *value = conform(field, item, item_path, err);

		if (value == NULL)
			return NULL;
		value_append(list, value);
	}
	return g_steal_pointer(&list);
}

static json_object *
conform_scalar(const struct field *field, json_object *given, const char *path,
    struct error *err)
{
	g_autoptr(json_object) value = field_coerce(field, given);
	const char *text = value_text(value);

	if (value == NULL)
		return refuse(field, path, NULL, err);
	if (!field_in_range(field, value))
		return refuse(field, path, "invalid_arguments", err);
	if (text != NULL &&
	    strlen(text) != (size_t)json_object_get_string_len(value)) {
		error_invalid(err, "Argument %s holds a NUL character.", path);
		return blame(err, (const char *const[]){ path, NULL });
	}
	return g_steal_pointer(&value);
}

static json_object *
conform(const struct field *field, json_object *given, const char *path,
    struct error *err)
{
	json_type shape = json_object_get_type(given);
	const struct field *alternative;

	if (field->type == FIELD_RECORD && shape == json_type_object)
		return conform_record(field->fields, given, path, err);
	if (field->type == FIELD_MAP && shape == json_type_object)
		return conform_map(field->item, given, path, err);
	if (field->type == FIELD_LIST && shape == json_type_array)
		return conform_list(field->item, given, path, err);
	if (field->type == FIELD_EITHER &&
	    (alternative = field_alternative(field, shape)) != NULL)
		return conform(alternative, given, path, err);
	return conform_scalar(field, given, path, err);
}

/* details.fields names whole arguments, however deep in one the fault lies. */
static void
blame_whole_arguments(
    const struct field *params, json_object *given, struct error *err)
{
	json_object *fields = value_get(err->details, "fields");
	const char *path = value_text(json_object_array_get_idx(fields, 0));
	g_autofree char *name = g_strndup(path, strcspn(path, ".["));

	/* An unknown argument may have a dot in its own name. */
	if (!value_has(given, path) && strcmp(name, path) != 0 &&
	    field_find(params, name) != NULL)
		blame(err, (const char *const[]){ name, NULL });
}

json_object *
arguments_conform(
    const struct field *params, json_object *given, struct error *err)
{
	json_object *args = conform_record(params, given, "", err);

	if (args == NULL)
		blame_whole_arguments(params, given, err);
	return args;
}

bool
arguments_lack(struct error *err, const char *name)
{
	if (value_get(err->details, "fields") == NULL)
		error_detail(err, "fields", json_object_new_array());
	value_append_string(value_get(err->details, "fields"), name);
	return false;
}
