#include "shared/sharing.h"

#include <string.h>

#include "shared/json.h"

static bool
is_container(json_object *value)
{
	return json_object_is_type(value, json_type_object) ||
	    json_object_is_type(value, json_type_array);
}

/* Equal children are one value, so their addresses stand for them. */
static guint
hash_value(const void *key)
{
	json_object *value = (json_object *)key;
	guint hash = json_object_get_type(value);

	if (value_text(value) != NULL)
		return g_str_hash(value_text(value));
	if (!is_container(value))
		return (guint)json_object_get_int64(value);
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

/*
 * The encoding is an array with each value once, and the tree itself last. A
 * container holds the positions of its children, which come before it.
 */
static json_object *
encode_value(GString *out, json_object *value, GHashTable *positions)
{
	g_autoptr(json_object) outline = NULL;
	void *position;

	if (g_hash_table_lookup_extended(positions, value, NULL, &position))
		return json_object_new_int64(GPOINTER_TO_UINT(position));
	if (json_object_is_type(value, json_type_object))
		outline = json_object_new_object();
	else if (json_object_is_type(value, json_type_array))
		outline = json_object_new_array();
	else
		outline = value_copy(value);
	value_each_member (value, member)
		value_put(outline, member.key,
		    encode_value(out, member.val, positions));
	value_each_item (value, item)
		value_append(outline, encode_value(out, item, positions));

	guint count = g_hash_table_size(positions);

	g_string_append_c(out, count == 0 ? '[' : ',');
	json_append(out, outline);
	g_hash_table_insert(positions, value, GUINT_TO_POINTER(count));
	return json_object_new_int64(count);
}

void
sharing_encode(GString *out, json_object *tree)
{
	g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);

	json_object_put(encode_value(out, tree, positions));
	g_string_append_c(out, ']');
}

/* A position that is not before the given one sets *ok to false. */
static json_object *
earlier_value(json_object *all, json_object *position, size_t before, bool *ok)
{
	uint64_t index = json_object_get_uint64(position);

	*ok &= index < before;
	return *ok ? json_object_get(json_object_array_get_idx(all, index)) :
	             NULL;
}

json_object *
sharing_decode(const char *text, size_t length)
{
	g_autoptr(json_object) all = json_decode_own(text, length);
	json_object *value = NULL;
	bool ok = true;

	for (size_t i = 0; i < value_count(all); i++) {
		value = json_object_array_get_idx(all, i);
		value_each_member (value, member)
			value_put(value, member.key,
			    earlier_value(all, member.val, i, &ok));
		for (size_t j = 0; j < value_count(value); j++)
			json_object_array_put_idx(value, j,
			    earlier_value(all,
			        json_object_array_get_idx(value, j), i, &ok));
	}
	return ok ? json_object_get(value) : NULL;
}
