#include <math.h>
#include <string.h>
#include <yaml.h>

#include "master/config/yaml_text.h"
#include "shared/bare_word.h"

static int
append_output(void *out, unsigned char *bytes, size_t length)
{
	g_string_append_len(out, (const char *)bytes, (ssize_t)length);
	return 1;
}

static char *
real_spelling(double real)
{
	g_autofree char *text = real_text(real);
	GString *spelling = g_string_new(text);

	/* YAML 1.1 wants a point in every one: .inf, 1.0e+20. */
	if (!isfinite(real))
		g_string_insert_c(spelling, real < 0 ? 1 : 0, '.');
	else if (strchr(text, '.') == NULL)
		g_string_insert(spelling, strchr(text, 'e') - text, ".0");
	return g_string_free(spelling, FALSE);
}

static char *
scalar_spelling(json_object *value)
{
	if (value == NULL)
		return g_strdup("null");
	if (json_object_is_type(value, json_type_double))
		return real_spelling(json_object_get_double(value));
	return g_strdup(json_object_get_string(value));
}

/* libyaml itself quotes what would not parse unquoted. */
static void
emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_string)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE;
	yaml_event_t event;

	if (strchr(text, '\n') != NULL)
		style = YAML_LITERAL_SCALAR_STYLE;
	else if (is_string && !bare_word_is_string(text))
		style = YAML_SINGLE_QUOTED_SCALAR_STYLE;
	yaml_scalar_event_initialize(
	    &event, NULL, NULL, (yaml_char_t *)valid, -1, 1, 1, style);
	yaml_emitter_emit(emitter, &event);
}

static void
emit_value(yaml_emitter_t *emitter, json_object *value)
{
	yaml_event_t event;

	if (json_object_is_type(value, json_type_object)) {
		yaml_mapping_start_event_initialize(
		    &event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
		yaml_emitter_emit(emitter, &event);
		value_each_member (value, member) {
			emit_scalar(emitter, member.key, true);
			emit_value(emitter, member.val);
		}
		yaml_mapping_end_event_initialize(&event);
		yaml_emitter_emit(emitter, &event);
	} else if (json_object_is_type(value, json_type_array)) {
		yaml_sequence_start_event_initialize(
		    &event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE);
		yaml_emitter_emit(emitter, &event);
		value_each_item (value, item)
			emit_value(emitter, item);
		yaml_sequence_end_event_initialize(&event);
		yaml_emitter_emit(emitter, &event);
	} else {
		g_autofree char *text = scalar_spelling(value);

		emit_scalar(emitter, text,
		    json_object_is_type(value, json_type_string));
	}
}

char *
yaml_format(json_object *value)
{
	yaml_emitter_t emitter;
	yaml_event_t event;

	if (!json_object_is_type(value, json_type_object) &&
	    !json_object_is_type(value, json_type_array)) {
		g_autofree char *text = scalar_spelling(value);

		return g_strconcat(text, "\n", NULL);
	}

	GString *out = g_string_new(NULL);

	if (!yaml_emitter_initialize(&emitter))
		g_error("out of memory");
	yaml_emitter_set_output(&emitter, append_output, out);
	yaml_emitter_set_unicode(&emitter, 1);
	yaml_emitter_set_width(&emitter, -1);
	yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
	yaml_emitter_emit(&emitter, &event);
	yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1);
	yaml_emitter_emit(&emitter, &event);
	emit_value(&emitter, value);
	yaml_document_end_event_initialize(&event, 1);
	yaml_emitter_emit(&emitter, &event);
	yaml_emitter_flush(&emitter);
	yaml_emitter_delete(&emitter);
	return g_string_free(out, FALSE);
}
