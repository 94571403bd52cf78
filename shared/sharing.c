#include "shared/sharing.h"

#include <string.h>

#include "shared/json.h"

#define KEY_BLOCK_BYTES 4096

static bool
is_container(json_object *value)
{
	return json_object_is_type(value, json_type_object) ||
	    json_object_is_type(value, json_type_array);
}

/* Equal children are one value, so their addresses stand for them. */
static unsigned
hash_value(const void *key)
{
	json_object *value = (json_object *)key;
	unsigned hash = json_object_get_type(value);

	if (value_text(value) != NULL)
		return g_str_hash(value_text(value));
	if (!is_container(value))
		return (unsigned)json_object_get_int64(value);
	value_each_member (value, member)
		hash = (hash * 31 + g_str_hash(member.key)) * 31 +
		    g_direct_hash(member.val);
	value_each_item (value, item)
		hash = hash * 31 + g_direct_hash(item);
	return hash;
}

/* Unlike json_object_equal(), this minds the order of keys. */
static gboolean
is_same(const void *left, const void *right)
{
	json_object *a = (json_object *)left, *b = (json_object *)right;
	struct json_object_iter other = value_first_member(b);

	if (!is_container(a) ||
	    !json_object_is_type(b, json_object_get_type(a)))
		return json_object_equal(a, b);
	if (value_count(a) != value_count(b))
		return false;
	for (size_t i = 0; i < value_count(a); i++)
		if (json_object_array_get_idx(a, i) !=
		    json_object_array_get_idx(b, i))
			return false;
	value_each_member (a, member) {
		if (other.entry == NULL || member.val != other.val ||
		    strcmp(member.key, other.key) != 0)
			return false;
		value_next_member(&other);
	}
	return other.entry == NULL;
}

GHashTable *
sharing_new(void)
{
	return g_hash_table_new_full(hash_value, is_same, value_release, NULL);
}

json_object *
sharing_add(GHashTable *met, json_object *taken)
{
	json_object *first;

	if (taken == NULL)
		return NULL;
	first = g_hash_table_lookup(met, taken);
	if (first != NULL)
		json_object_put(taken);
	else
		g_hash_table_add(met, first = taken);
	return json_object_get(first);
}

void
sharing_put(json_object *object, const char *key, json_object *taken)
{
	/* Not g_intern_string(), which leaks its table each time it grows. */
	static GStringChunk *keys;

	if (keys == NULL)
		keys = g_string_chunk_new(KEY_BLOCK_BYTES);
	if (json_object_object_add_ex(object,
	        g_string_chunk_insert_const(keys, key), taken,
	        JSON_C_OBJECT_KEY_IS_CONSTANT) != 0)
		g_error("out of memory");
}

/* A new container with room for as many children, or a copy of a scalar. */
static json_object *
empty_like(json_object *value)
{
	if (json_object_is_type(value, json_type_object))
		return json_object_new_object();
	if (json_object_is_type(value, json_type_array))
		return json_object_new_array_ext(
		    (int)MAX(value_count(value), 1));
	return value_copy(value);
}

/*
 * The encoding has a line of JSON for each value, and the tree itself last. A
 * container holds the positions of its children, which come before it.
 */
static json_object *
encode_value(GString *out, json_object *value, GHashTable *positions)
{
	g_autoptr(json_object) outline = NULL;
	void *position;

	if (g_hash_table_lookup_extended(positions, value, NULL, &position))
		return json_object_new_int64(GPOINTER_TO_UINT(position));
	outline = empty_like(value);
	value_each_member (value, member)
		value_put(outline, member.key,
		    encode_value(out, member.val, positions));
	value_each_item (value, item)
		value_append(outline, encode_value(out, item, positions));

	unsigned count = g_hash_table_size(positions);

	json_append(out, outline);
	g_string_append_c(out, '\n');
	g_hash_table_insert(positions, value, GUINT_TO_POINTER(count));
	return json_object_new_int64(count);
}

void
sharing_encode(GString *out, json_object *tree)
{
	g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);

	json_object_put(encode_value(out, tree, positions));
}

/* Returns false if the position is not that of an earlier value. */
static bool
find_earlier(
    const GPtrArray *values, json_object *position, json_object **found)
{
	uint64_t index = json_object_get_uint64(position);

	*found =
	    index < values->len ? json_object_get(values->pdata[index]) : NULL;
	return index < values->len;
}

static bool
decode_line(GPtrArray *values, const char *line, size_t length)
{
	g_autoptr(json_object) outline = json_decode_own(line, length);
	json_object *value = empty_like(outline), *child;
	bool ok = true;

	value_each_member (outline, member) {
		ok &= find_earlier(values, member.val, &child);
		sharing_put(value, member.key, child);
	}
	value_each_item (outline, item) {
		ok &= find_earlier(values, item, &child);
		value_append(value, child);
	}
	g_ptr_array_add(values, value);
	return ok && (value != NULL || strncmp(line, "null", length) == 0);
}

json_object *
sharing_decode(const char *text, size_t length)
{
	g_autoptr(GPtrArray) values =
	    g_ptr_array_new_with_free_func(value_release);

	for (size_t at = 0; at < length;) {
		const char *end = memchr(text + at, '\n', length - at);

		if (end == NULL ||
		    !decode_line(values, text + at, end - text - at))
			return NULL;
		at = end - text + 1;
	}
	return values->len > 0 ?
	    json_object_get(values->pdata[values->len - 1]) :
	    NULL;
}
