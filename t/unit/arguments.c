/* How a caller's arguments are coerced, completed and refused. */
#include "t/unit/unit.h"

#include <string.h>

#include "shared/arguments.h"
#include "shared/json.h"

static const struct field reference[] = {
	{ .name = "id", .type = FIELD_STRING, .required = true }, { 0 }
};

static const struct field params[] = {
	{ .name = "s", .type = FIELD_STRING, .required = true },
	{ .name = "n",
	    .type = FIELD_INT,
	    .fallback = "20",
	    FIELD_RANGE(1, 100) },
	{ .name = "big", .type = FIELD_INT },
	{ .name = "b", .type = FIELD_BOOL }, { .name = "l", FIELD_STRING_LIST },
	{ .name = "e", FIELD_CHOICES("up", "down") },
	{ .name = "r", .type = FIELD_RECORD, .fields = reference }, { 0 }
};

/* Texts use ' for ". The outcome is the arguments, or an error's details. */
static void
expect(const char *given, const char *outcome)
{
	g_autofree char *text = g_strdelimit(g_strdup(given), "'", '"');
	g_autoptr(json_object) value = json_decode_own(text, strlen(text));
	g_auto(Error) err = { 0 };
	g_autoptr(json_object) args = arguments_conform(params, value, &err);
	g_autofree char *got = json_encode(args != NULL ? args : err.details);

	assert_string_equal(g_strdelimit(got, "\"", '\''), outcome);
	assert_int_equal(err.code, args != NULL ? ERROR_NONE : ERROR_INVALID);
}

static void
values_take_their_declared_type(void **state G_GNUC_UNUSED)
{
	expect("{'s':42}", "{'s':'42','n':20}");
	expect("{'s':true,'n':'5'}", "{'s':'True','n':5}");
	expect("{'s':1.5,'b':'OFF'}", "{'s':'1.5','n':20,'b':false}");
	expect("{'s':'','b':'2','l':[1,'x']}",
	    "{'s':'','n':20,'b':true,'l':['1','x']}");
	expect("{'s':'${x}','b':null,'r':{'id':7}}",
	    "{'s':'${x}','n':20,'r':{'id':'7'}}");
}

static void
the_argument_at_fault_is_named(void **state G_GNUC_UNUSED)
{
	static const char *const faults[][2] = {
		{ "n", "5.0" },
		{ "n", "true" },
		{ "n", "null" },
		{ "n", "0" },
		{ "n", "101" },
		{ "n", "'5\\u0000'" },
		{ "big", "9223372036854775808" },
		{ "b", "'maybe'" },
		{ "b", "1.0" },
		{ "l", "'x'" },
		{ "l", "[null]" },
		{ "l", "[[]]" },
		{ "l", "['a\\u0000']" },
		{ "e", "'UP'" },
		{ "e", "'up\\u0000'" },
		{ "r", "{}" },
		{ "r", "{'id':1,'x':1}" },
		{ "r", "[]" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
		g_autofree char *given = g_strdup_printf(
		    "{'s':'','%s':%s}", faults[i][0], faults[i][1]);
		g_autofree char *details =
		    g_strdup_printf("{'fields':['%s']}", faults[i][0]);

		expect(given, details);
	}
}

static void
missing_comes_before_unknown_and_wrong(void **state G_GNUC_UNUSED)
{
	expect("{'z':1,'n':[]}", "{'fields':['s']}");
	expect("{'s':[],'z':1,'a':1}", "{'fields':['a','z']}");
	expect("{'s':null}", "{'fields':['s']}");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_take_their_declared_type),
		cmocka_unit_test(the_argument_at_fault_is_named),
		cmocka_unit_test(missing_comes_before_unknown_and_wrong),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
