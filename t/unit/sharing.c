/* Equal values are kept once, and stay so when they are sent on. */
#include "t/unit/unit.h"

#include <string.h>

#include "shared/json.h"
#include "shared/sharing.h"

/* Neighbours differ only in a type, an order or a length. */
static const char sample[] =
    "[{\"a\":1,\"b\":[null,\"x\\n\"]},{\"a\":1,\"b\":[null,\"x\\n\"]},"
    "{\"b\":[null,\"x\\n\"],\"a\":1},{\"a\":1},{\"a\":1.0},{\"a\":\"1\"},"
    "{\"a\":true},{\"a\":null},{\"b\":null},{},[],[null],[null,null],null]";

static json_object *
shared_copy(GHashTable *met, json_object *value)
{
	json_object *copy = value_copy(value);

	value_each_member (value, member)
		value_put(copy, member.key, shared_copy(met, member.val));
	for (size_t i = 0; i < value_count(value); i++)
		json_object_array_put_idx(copy, i,
		    shared_copy(met, json_object_array_get_idx(value, i)));
	return sharing_add(met, copy);
}

static void
assert_is_the_sample(json_object *tree)
{
	g_autofree char *text = json_encode(tree);
	json_object *first = json_object_array_get_idx(tree, 0);

	assert_string_equal(text, sample);
	assert_ptr_equal(first, json_object_array_get_idx(tree, 1));
	assert_ptr_equal(value_get(first, "b"),
	    value_get(json_object_array_get_idx(tree, 2), "b"));
}

static void
only_equal_values_become_one(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) plain = json_decode_own(sample, strlen(sample));
	GHashTable *met = sharing_new();
	g_autoptr(json_object) tree = shared_copy(met, plain);
	g_autoptr(GString) text = g_string_new(NULL);

	g_hash_table_unref(met);
	assert_is_the_sample(tree);
	sharing_encode(text, tree);

	g_autoptr(json_object) decoded = sharing_decode(text->str, text->len);

	assert_is_the_sample(decoded);
}

static void
damaged_text_is_refused(void **state G_GNUC_UNUSED)
{
	static const char *const texts[] = { "", "1", "[0]\n", "1\n{\"a\":1}\n",
		"{\n[0]\n" };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		assert_null(sharing_decode(texts[i], strlen(texts[i])));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_equal_values_become_one),
		cmocka_unit_test(damaged_text_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
