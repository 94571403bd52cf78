#include "client/output.h"

#include <string.h>
#include <unistd.h>

#include "shared/bare_word.h"
#include "shared/json.h"
#include "shared/text.h"

static json_object *
sorted_copy(json_object *value)
{
	g_autoptr(GPtrArray) keys = NULL;
	json_object *copy;

	if (json_object_is_type(value, json_type_array)) {
		copy = json_object_new_array();
		value_each_item (value, item)
			value_append(copy, sorted_copy(item));
		return copy;
	}
	if (!json_object_is_type(value, json_type_object))
		return json_object_get(value);
	keys = g_ptr_array_new();
	value_each_member (value, member)
		g_ptr_array_add(keys, member.key);
	g_ptr_array_sort(keys, text_compare_indirect);
	copy = json_object_new_object();
	for (unsigned i = 0; i < keys->len; i++)
		value_put(copy, keys->pdata[i],
		    sorted_copy(value_get(value, keys->pdata[i])));
	return copy;
}

static void
print_json(FILE *out, json_object *value)
{
	g_autofree char *json = json_encode(value);
	g_autofree char *shown = text_printable(json);

	(void)fputs(shown, out);
}

/* Only what no version of YAML could read as anything but this string. */
static bool
needs_no_quotes(const char *text)
{
	return g_ascii_isalpha(text[0]) &&
	    text[strspn(text,
	        G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " ()+,-./:;@_")] ==
	    '\0' &&
	    strchr(" :", text[strlen(text) - 1]) == NULL &&
	    strstr(text, ": ") == NULL && bare_word_is_string(text);
}

/* JSON's forms of scalars and empty collections are YAML's too. */
static void
print_yaml_scalar(FILE *out, json_object *value)
{
	const char *text = value_text(value);

	if (text != NULL &&
	    strlen(text) == (size_t)json_object_get_string_len(value) &&
	    needs_no_quotes(text))
		(void)fputs(text, out);
	else
		print_json(out, value);
}

static bool
has_children(json_object *value)
{
	return value_count(value) > 0 ||
	    value_first_member(value).entry != NULL;
}

/*
 * libyaml's emitter cannot indent a list under its key. The first line needs
 * only so many more blanks as lead says, since it may follow a dash.
 */
static void
print_yaml(FILE *out, json_object *value, int indent, int lead)
{
	if (!has_children(value)) {
		print_yaml_scalar(out, value);
		(void)fputc('\n', out);
	}
	value_each_item (value, item) {
		(void)fprintf(out, "%*s- ", lead, "");
		print_yaml(out, item, indent + 2, 0);
		lead = indent;
	}
	value_each_member (value, member) {
		g_autoptr(json_object) key = json_object_new_string(member.key);

		(void)fprintf(out, "%*s", lead, "");
		print_yaml_scalar(out, key);
		(void)fputs(has_children(member.val) ? ":\n" : ": ", out);
		print_yaml(out, member.val, indent + 2, indent + 2);
		lead = indent;
	}
}

void
output_value(FILE *out, const struct options *options, json_object *value)
{
	g_autoptr(json_object) sorted = sorted_copy(value);

	if (options->flags[FLAG_YAML] != NULL) {
		print_yaml(out, sorted, 0, 0);
	} else {
		print_json(out, sorted);
		(void)fputc('\n', out);
	}
}

/* Tabs and line ends pass; a lone CR, which can hide text, does not. */
static void
show_on_terminal(FILE *out, const GString *text)
{
	const char *end = text->str + text->len;

	for (const char *at = text->str; at < end; at++) {
		g_autofree char *piece = g_strndup(at, strcspn(at, "\t\r\n"));
		g_autofree char *shown = text_printable(piece);

		(void)fputs(shown, out);
		at += strlen(piece);
		if (*at == '\t' || *at == '\n')
			(void)fputc(*at, out);
		else if (at < end && !g_str_has_prefix(at, "\r\n"))
			(void)fprintf(out, "\\x%02x", *at);
	}
}

void
output_text(FILE *out, const GString *text)
{
	if (isatty(fileno(out)))
		show_on_terminal(out, text);
	else
		(void)fwrite(text->str, 1, text->len, out);
}
