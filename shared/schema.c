#include "shared/schema.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "shared/json.h"

const struct field field_string = { .name = "a string", .type = FIELD_STRING };
const struct field field_any = { .name = "any value", .type = FIELD_ANY };

static const char *const true_words[] = { "true", "yes", "y", "on", NULL };
static const char *const false_words[] = { "false", "no", "n", "off", NULL };

const struct field *
field_find(const struct field *fields, const char *name)
{
	for (const struct field *field = fields; field->name != NULL; field++)
		if (strcmp(field->name, name) == 0)
			return field;
	return NULL;
}

/* All scalars count as one shape, since they can be coerced. */
static json_type
shape_of_field(const struct field *field)
{
	if (field->type == FIELD_LIST)
		return json_type_array;
	if (field->type == FIELD_MAP || field->type == FIELD_RECORD)
		return json_type_object;
	return json_type_string;
}

const struct field *
field_alternative(const struct field *either, json_type shape)
{
	if (shape == json_type_null)
		return NULL;
	if (shape != json_type_array && shape != json_type_object)
		shape = json_type_string;
	for (const struct field *field = either->fields; field->name != NULL;
	     field++)
		if (shape_of_field(field) == shape)
			return field;
	return NULL;
}

json_object *
field_fallback(const struct field *field)
{
	if (field->fallback == NULL)
		return NULL;
	/* Most are, and each call has several: a parser is costly to set up. */
	if (field->type == FIELD_BOOL)
		return json_object_new_boolean(
		    g_str_equal(field->fallback, "true"));
	return json_decode_own(field->fallback, strlen(field->fallback));
}

static json_object *
to_string(json_object *scalar)
{
	switch (json_object_get_type(scalar)) {
	case json_type_string:
		return json_object_get(scalar);
	case json_type_boolean:
		return json_object_new_string(
		    json_object_get_boolean(scalar) ? "True" : "False");
	case json_type_int:
	case json_type_double:
		return json_object_new_string(json_object_get_string(scalar));
	default:
		return NULL;
	}
}

/* A string without its outer spaces, for g_free(); NULL for anything else. */
static char *
trimmed_text(json_object *scalar)
{
	const char *text = value_text(scalar);

	if (text == NULL ||
	    strlen(text) != (size_t)json_object_get_string_len(scalar))
		return NULL;
	return g_strstrip(g_strdup(text));
}

static json_object *
to_int(json_object *scalar)
{
	g_autofree char *text = trimmed_text(scalar);
	int64_t number;

	if (json_object_is_type(scalar, json_type_int))
		return json_object_get_uint64(scalar) <= INT64_MAX ?
		    json_object_get(scalar) :
		    NULL;
	if (text != NULL &&
	    g_ascii_string_to_signed(
	        text, 10, INT64_MIN, INT64_MAX, &number, NULL))
		return json_object_new_int64(number);
	return NULL;
}

static json_object *
to_float(json_object *scalar)
{
	g_autofree char *text = trimmed_text(scalar);
	double number = NAN;
	char *end;

	if (json_object_is_type(scalar, json_type_int) ||
	    json_object_is_type(scalar, json_type_double)) {
		number = json_object_get_double(scalar);
	} else if (text != NULL && strpbrk(text, "xX") == NULL) {
		number = g_ascii_strtod(text, &end);
		if (end == text || *end != '\0')
			return NULL;
	}
	return isfinite(number) ? json_object_new_double(number) : NULL;
}

static json_object *
to_bool(json_object *scalar)
{
	g_autoptr(json_object) number = to_int(scalar);
	g_autofree char *text = trimmed_text(scalar);
	g_autofree char *word = text != NULL ? g_ascii_strdown(text, -1) : NULL;

	if (json_object_is_type(scalar, json_type_boolean))
		return json_object_get(scalar);
	if (number != NULL)
		return json_object_new_boolean(
		    json_object_get_int64(number) != 0);
	if (word != NULL && g_strv_contains(true_words, word))
		return json_object_new_boolean(true);
	if (word != NULL && g_strv_contains(false_words, word))
		return json_object_new_boolean(false);
	return NULL;
}

json_object *
field_coerce(const struct field *field, json_object *scalar)
{
	const char *text = value_text(scalar);

	switch (field->type) {
	case FIELD_STRING:
		return to_string(scalar);
	case FIELD_INT:
		return to_int(scalar);
	case FIELD_FLOAT:
		return to_float(scalar);
	case FIELD_BOOL:
		return to_bool(scalar);
	case FIELD_ENUM:
		if (text == NULL || !g_strv_contains(field->choices, text))
			return NULL;
		return json_object_get(scalar);
	case FIELD_ANY:
		return json_object_get(scalar);
	default:
		return NULL;
	}
}

bool
field_in_range(const struct field *field, json_object *number)
{
	if (!field->bounded)
		return true;
	if (field->type == FIELD_FLOAT)
		return json_object_get_double(number) >=
		    (double)field->minimum &&
		    json_object_get_double(number) <= (double)field->maximum;
	return json_object_get_int64(number) >= field->minimum &&
	    json_object_get_int64(number) <= field->maximum;
}

static char *
number_expectation(const struct field *field, const char *noun)
{
	if (!field->bounded)
		return g_strdup(noun);
	if (field->maximum == INT64_MAX)
		return g_strdup_printf(
		    "%s of at least %" PRId64, noun, field->minimum);
	return g_strdup_printf("%s from %" PRId64 " to %" PRId64, noun,
	    field->minimum, field->maximum);
}

static char *
either_expectation(const struct field *either)
{
	GString *text = g_string_new(NULL);

	for (const struct field *field = either->fields; field->name != NULL;
	     field++) {
		g_autofree char *one = field_expectation(field);

		g_string_append_printf(
		    text, "%s%s", text->len > 0 ? ", or " : "", one);
	}
	return g_string_free(text, FALSE);
}

char *
field_expectation(const struct field *field)
{
	g_autofree char *choices = NULL;

	switch (field->type) {
	case FIELD_STRING:
		return g_strdup("a string");
	case FIELD_INT:
		return number_expectation(field, "an integer");
	case FIELD_FLOAT:
		return number_expectation(field, "a number");
	case FIELD_BOOL:
		return g_strdup("true or false");
	case FIELD_ENUM:
		choices = g_strjoinv(", ", (char **)field->choices);
		return g_strconcat("one of ", choices, NULL);
	case FIELD_LIST:
		return g_strdup(field->item->type == FIELD_STRING ?
		        "a list of strings" :
		        "a list");
	case FIELD_MAP:
	case FIELD_RECORD:
		return g_strdup("a mapping");
	case FIELD_EITHER:
		return either_expectation(field);
	default:
		return g_strdup("any value");
	}
}
