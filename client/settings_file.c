#include "client/settings_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <yaml.h>

#include "client/files.h"
#include "client/report.h"
#include "shared/bare_word.h"

#define MAX_FILE_BYTES 65536

static const char *const root_keys[] = { "arbiter", NULL };
static const char *const setting_keys[] = { "url", "tls_ca_file", "tls_pin",
	"token_file", NULL };

struct reader {
	const char *path;
	yaml_parser_t parser;
	yaml_event_t event;
	struct error *err;
};

/* Reads the value that starts at the current event. */
typedef json_object *value_reader(struct reader *reader);

static json_object *
refuse(struct reader *reader, const char *reason, const char *subject)
{
	settings_error(reader->err, "%s:%zu: %s%s", reader->path,
	    reader->event.start_mark.line + 1, reason, subject);
	return NULL;
}

static bool
advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	return yaml_parser_parse(&reader->parser, &reader->event) ||
	    settings_error(reader->err,
	        "%s:%zu: this is not YAML, which is indented with spaces: %s",
	        reader->path, reader->parser.problem_mark.line + 1,
	        reader->parser.problem);
}

/* NULL unless the current event is a scalar. */
static const char *
scalar(const struct reader *reader)
{
	if (reader->event.type != YAML_SCALAR_EVENT)
		return NULL;
	return (const char *)reader->event.data.scalar.value;
}

static json_object *
read_string(struct reader *reader)
{
	const char *text = scalar(reader);

	if (text == NULL ||
	    (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	        !bare_word_is_string(text)))
		return refuse(reader, "the value must be a string", "");
	return json_object_new_string(text);
}

static json_object *
refuse_key(struct reader *reader, const char *const *keys)
{
	g_autofree char *valid = g_strjoinv(", ", (char **)keys);

	return refuse(reader, "unknown key; the valid ones here are: ", valid);
}

static json_object *
read_mapping(
    struct reader *reader, const char *const *keys, value_reader *read_value)
{
	g_autoptr(json_object) mapping = json_object_new_object();

	if (g_strcmp0(scalar(reader), "") == 0)
		return g_steal_pointer(&mapping);
	if (reader->event.type != YAML_MAPPING_START_EVENT)
		return refuse(
		    reader, "expected a mapping with keys such as ", keys[0]);
	while (advance(reader)) {
		g_autofree char *key = g_strdup(scalar(reader));
		json_object *value;

		if (reader->event.type == YAML_MAPPING_END_EVENT)
			return g_steal_pointer(&mapping);
		if (key == NULL || !g_strv_contains(keys, key))
			return refuse_key(reader, keys);
		if (value_get(mapping, key) != NULL)
			return refuse(reader, "duplicate key ", key);
		if (!advance(reader) || (value = read_value(reader)) == NULL)
			return NULL;
		value_put(mapping, key, value);
	}
	return NULL;
}

static json_object *
read_settings(struct reader *reader)
{
	return read_mapping(reader, setting_keys, read_string);
}

/* Steps over the start of the stream or the end of a document. */
static bool
next_document(struct reader *reader)
{
	for (int i = 0; i < 2; i++)
		if (!advance(reader))
			return false;
	return true;
}

static json_object *
read_stream(struct reader *reader)
{
	g_autoptr(json_object) root = NULL;
	json_object *settings;

	if (!next_document(reader))
		return NULL;
	if (reader->event.type == YAML_STREAM_END_EVENT)
		return json_object_new_object();
	if (!advance(reader) ||
	    (root = read_mapping(reader, root_keys, read_settings)) == NULL ||
	    !next_document(reader))
		return NULL;
	if (reader->event.type != YAML_STREAM_END_EVENT)
		return refuse(reader, "only one document is allowed", "");
	settings = value_get(root, "arbiter");
	return settings != NULL ? json_object_get(settings) :
	                          json_object_new_object();
}

json_object *
settings_file_read(const char *path, struct error *err)
{
	struct reader reader = { .path = path, .err = err };
	g_autofree char *text = NULL;
	json_object *settings;

	if (access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
		return json_object_new_object();
	text = read_text_file(path, MAX_FILE_BYTES, err);
	if (text == NULL)
		return NULL;
	yaml_parser_initialize(&reader.parser);
	yaml_parser_set_input_string(
	    &reader.parser, (unsigned char *)text, strlen(text));
	settings = read_stream(&reader);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	return settings;
}
