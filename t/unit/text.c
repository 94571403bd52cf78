/* Text from strangers: on a terminal, as a misspelling, as a file's name. */
#include "t/unit/unit.h"

#include "client/file_names.h"
#include "shared/text.h"

static void
nothing_acts_on_a_terminal(void **state G_GNUC_UNUSED)
{
	g_autofree char *shown =
	    text_printable("é\033[2J\n\x7f\xc2\x9b\xff\u2028!");

	assert_string_equal(shown, "é\\x1b[2J\\x0a\\u007f\\u009b\\xff\\u2028!");
}

static void
only_a_near_word_is_suggested(void **state G_GNUC_UNUSED)
{
	static const char *const keys[] = { "host", "port", "password",
		"SELF_SIGNED", NULL };

	assert_string_equal(text_nearest("prot", keys), "port");
	assert_string_equal(text_nearest("passwd", keys), "password");
	assert_string_equal(text_nearest("self-signed", keys), "SELF_SIGNED");
	assert_null(text_nearest("folder", keys));
}

static void
a_temporary_name_is_a_harmless_base_name(void **state G_GNUC_UNUSED)
{
	static const char *const rows[][3] = {
		{ "r%C3%A9sum%C3%A9%20%221%22.pdf", "text/plain",
		    "r_sum___1_.pdf" },
		{ "..%2F..%2Fetc%2Fpasswd", "a/b", "passwd" },
		{ "C%3A%5Cx%5C.bashrc.", "a/b", "bashrc" },
		{ "..", "application/pdf", "artifact.pdf" },
		{ "notes", "TEXT/plain; charset=utf-8", "notes.txt" },
		{ "%00", "a/b", "artifact" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *header =
		    g_strconcat("attachment; filename=\"x\"; filename*=UTF-8''",
		        rows[i][0], NULL);
		g_autofree char *name = temporary_name(header, rows[i][1]);

		assert_string_equal(name, rows[i][2]);
	}
}

static void
a_bad_byte_is_replaced_wherever_it_stands(void **state G_GNUC_UNUSED)
{
	static const char bad[] = { '\0', '\x80', '\xff' };

	for (size_t at = 0; at < 20; at++) {
		for (size_t i = 0; i < sizeof(bad); i++) {
			char text[] = "twenty plain letters\xc3\xa9";
			g_autofree char *expected = g_strdup_printf(
			    "%.*s\xef\xbf\xbd%s", (int)at, text, text + at + 1);
			g_autoptr(GString) out = g_string_new(NULL);

			text[at] = bad[i];
			text_append_utf8(out, text, sizeof(text) - 1);
			assert_string_equal(out->str, expected);
		}
	}
}

static void
any_bytes_are_mended_as_glib_mends_them(void **state G_GNUC_UNUSED)
{
	static const char *const pieces[] = { "a", "eight by", "\xc3\xa9",
		"\xe2\x82\xac", "\xf0\x9f\x99\x82", "\xc3", "\xa9",
		"\xed\xa0\x80" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 2000; round++) {
		g_autoptr(GString) text = g_string_new(NULL);
		g_autoptr(GString) out = g_string_new(NULL);
		g_autofree char *expected = NULL;

		for (int i = 0; i < round % 8; i++)
			g_string_append(text,
			    pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
		expected = g_utf8_make_valid(text->str, -1);
		text_append_utf8(out, text->str, text->len);
		assert_string_equal(out->str, expected);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_acts_on_a_terminal),
		cmocka_unit_test(only_a_near_word_is_suggested),
		cmocka_unit_test(a_temporary_name_is_a_harmless_base_name),
		cmocka_unit_test(a_bad_byte_is_replaced_wherever_it_stands),
		cmocka_unit_test(any_bytes_are_mended_as_glib_mends_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
