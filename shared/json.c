#include "shared/json.h"

#include <limits.h>

#include "shared/json_scan.h"
#include "shared/text.h"

/* Deeper than any tree that we build. */
#define OWN_MAX_DEPTH 256

static bool
parse(const char *text, size_t length, int depth, json_object **value)
{
	json_tokener *tokener;
	bool parsed;

	*value = NULL;
	if (length >= INT_MAX)
		return false;
	/* It clears room for every level, which a short text cannot reach. */
	tokener = json_tokener_new_ex(MIN(depth, (int)length + 1));
	/* Not JSON_TOKENER_STRICT: in 0.18 it refuses all text but ASCII. */
	*value = json_tokener_parse_ex(tokener, text, (int)length);
	parsed = json_tokener_get_parse_end(tokener) == length;
	/* A bare number or word is complete only once its end is seen. */
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		*value = json_tokener_parse_ex(tokener, "", 1);
	parsed =
	    parsed && json_tokener_get_error(tokener) == json_tokener_success;
	json_tokener_free(tokener);
	if (!parsed)
		g_clear_pointer(value, json_object_put);
	return parsed;
}

static size_t
count_members(json_object *value)
{
	size_t members = 0;

	value_each_member (value, member)
		members += 1 + count_members(member.val);
	value_each_item (value, item)
		members += count_members(item);
	return members;
}

bool
json_decode(
    const char *text, size_t length, json_object **value, struct error *err)
{
	size_t members = 0;

	*value = NULL;
	if (!json_scan(text, length, &members, err))
		return false;
	if (!parse(text, length, JSON_MAX_DEPTH + 1, value))
		return error_set(err, ERROR_BAD_REQUEST, NULL,
		    "The JSON text is too large.");
	/* json-c keeps the last of a repeated key, and so comes up short. */
	if (count_members(*value) == members)
		return true;
	g_clear_pointer(value, json_object_put);
	return error_set(err, ERROR_BAD_REQUEST, NULL,
	    "The JSON is refused: an object has the same key twice.");
}

json_object *
json_decode_own(const char *text, size_t length)
{
	json_object *value;

	parse(text, length, OWN_MAX_DEPTH, &value);
	return value;
}

void
json_append(GString *out, json_object *value)
{
	size_t length;
	const char *text = json_object_to_json_string_length(value,
	    JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &length);

	if (text == NULL)
		g_error("out of memory");
	/* json-c passes invalid bytes through. */
	text_append_utf8(out, text, length);
}

char *
json_encode(json_object *value)
{
	GString *text = g_string_new(NULL);

	json_append(text, value);
	return g_string_free(text, FALSE);
}

json_object *
json_verbatim(char *text)
{
	json_object *value = json_object_new_boolean(true);

	json_object_set_serializer(value, json_object_userdata_to_json_string,
	    text, json_object_free_userdata);
	return value;
}
