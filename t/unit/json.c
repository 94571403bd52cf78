/* JSON from callers: what is taken, and what json-c alone would let through. */
#include "t/unit/unit.h"

#include <string.h>

#include "shared/json.h"

static bool
decodes(const char *text, size_t length)
{
	g_auto(Error) err = { 0 };
	g_autoptr(json_object) value = NULL;
	bool decoded = json_decode(text, length, &value, &err);

	assert_int_equal(err.code, decoded ? ERROR_NONE : ERROR_BAD_REQUEST);
	return decoded;
}

static void
valid_text_comes_back_the_same(void **state G_GNUC_UNUSED)
{
	static const char *const texts[] = { "null", "true", "7", "-0.5e+3",
		"\"\"", "[]", "{\"a\":[1,{\"a\":null}],\"\":\"é/😀\"}",
		"\"a\\u0000b\"",
		"[18446744073709551615,-9223372036854775808]" };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_auto(Error) err = { 0 };
		g_autoptr(json_object) value = NULL;
		g_autofree char *again = NULL;

		assert_true(
		    json_decode(texts[i], strlen(texts[i]), &value, &err));
		again = json_encode(value);
		assert_string_equal(again, texts[i]);
	}
}

static void
our_own_text_is_one_whole_value(void **state G_GNUC_UNUSED)
{
	static const char one[] = "{\"é\":1}\n", two[] = "{} {}";
	g_autoptr(json_object) value = json_decode_own(one, strlen(one));

	assert_int_equal(value_int(value, "é"), 1);
	assert_null(json_decode_own(two, strlen(two)));
}

static void
near_json_is_refused(void **state G_GNUC_UNUSED)
{
	static const char *const texts[] = { "", " ", "NaN", "Infinity",
		"1e999", "1.", "-01", "-", "+1", "1e", "{'a':1}", "[1,]",
		"{\"a\":1,}", "{\"a\" 1}", "[1] 2", "[1", "\"a", "\"\\",
		"\"\t\"", "\"\\x41\"", "\"\\u12\"", "\"\\ud800\"",
		"\"\\udc00\"", "\"\\ud800\\u0041\"", "\"\xc0\xaf\"",
		"\"\xed\xa0\x80\"", "{\"a\":1,\"a\":2}",
		"[{\"a\":1,\"\\u0061\":2}]", "{\"a\\u0000\":1}",
		"18446744073709551616", "-9223372036854775809", "/**/1",
		"TRUE" };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		if (decodes(texts[i], strlen(texts[i])))
			fail_msg("accepted: %s", texts[i]);
	assert_false(decodes("{}\0x", 4));
	assert_true(decodes("\"\\ud83d\\ude00\"", 14));
}

static bool
decodes_nested(size_t depth)
{
	g_autofree char *opening = g_strnfill(depth, '[');
	g_autofree char *closing = g_strnfill(depth, ']');
	g_autofree char *text = g_strconcat(opening, "0", closing, NULL);

	return decodes(text, strlen(text));
}

/* One container of that many items, each with its number inside. */
static bool
decodes_many(
    const char *brackets, const char *before, const char *after, size_t count)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%c%s%zu%s",
		    i == 0 ? brackets[0] : ',', before, i, after);
	g_string_append_c(text, brackets[1]);
	return decodes(text->str, text->len);
}

static void
limits_are_exact(void **state G_GNUC_UNUSED)
{
	assert_true(decodes_nested(JSON_MAX_DEPTH));
	assert_false(decodes_nested(JSON_MAX_DEPTH + 1));
	assert_true(decodes_many("[]", "", "", JSON_MAX_VALUES - 1));
	assert_false(decodes_many("[]", "", "", JSON_MAX_VALUES));
	assert_true(
	    decodes_many("[]", "{\"a\":", "}", JSON_MAX_CONTAINERS - 1));
	assert_false(decodes_many("[]", "{\"a\":", "}", JSON_MAX_CONTAINERS));
	assert_true(decodes_many("{}", "\"", "\":0", JSON_MAX_KEYS));
	assert_false(decodes_many("{}", "\"", "\":0", JSON_MAX_KEYS + 1));
}

static void
output_is_always_utf8(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) value = json_object_new_string("a\xff\xe2\x82");
	g_autofree char *text = json_encode(value);

	assert_string_equal(text, "\"a\uFFFD\uFFFD\uFFFD\"");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(valid_text_comes_back_the_same),
		cmocka_unit_test(our_own_text_is_one_whole_value),
		cmocka_unit_test(near_json_is_refused),
		cmocka_unit_test(limits_are_exact),
		cmocka_unit_test(output_is_always_utf8),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
