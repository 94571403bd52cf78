/* Folder names, the globs of access rules, and the patterns of folder keys. */
#include "t/unit/unit.h"

#include <fnmatch.h>

#include "plugins/imap/names.h"
#include "plugins/imap/policy/matcher.h"
#include "plugins/imap/policy/pattern.h"

static void
names_have_one_spelling(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "~peter/mail/&U,BTFw-/&ZeVnLIqe-",
		    "~peter/mail/台北/日本語" },
		{ "&2D3c7A-", "📬" },
		{ "R&-D", "R&D" },
		{ "R&D-Lab", "R&D-Lab" },
		{ "&AFA-rivate", "&AFA-rivate" },
		{ "&2D0-", "&2D0-" },
		{ "&AOk", "&AOk" },
		{ "inBox", "INBOX" },
		{ "inbox.a", "INBOX.a" },
		{ "inbox/inbox", "INBOX/inbox" },
		{ "inboxes", "inboxes" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = imap_name_decode(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

static enum imap_match
match(enum imap_test test, const char *source, const char *name)
{
	g_autofree char *problem = NULL;
	struct imap_matcher *matcher = imap_matcher_new(test, source, &problem);
	enum imap_match outcome = imap_matcher_test(matcher, name, NULL);

	imap_matcher_free(matcher);
	return outcome;
}

static void
globs_go_by_code_point_and_have_no_escapes(void **state G_GNUC_UNUSED)
{
	assert_int_equal(match(IMAP_GLOB, "?t[à-ü]", "été"), IMAP_MATCH);
	assert_int_equal(match(IMAP_GLOB, "è*", "été"), IMAP_MISS);
	assert_int_equal(match(IMAP_GLOB, "a*", "a/b.c"), IMAP_MATCH);
	assert_int_equal(match(IMAP_GLOB, "a\\*", "a\\b"), IMAP_MATCH);
	assert_int_equal(match(IMAP_GLOB, "a[b", "a[b"), IMAP_MATCH);
	assert_int_equal(match(IMAP_GLOB, "[[]G]/*", "[G]/x"), IMAP_MATCH);
	assert_int_equal(match(IMAP_GLOB, "a*", "A"), IMAP_MISS);
}

static char *
random_text(GRand *dice, const char *const *scraps, int kinds)
{
	GString *text = g_string_new(NULL);

	for (int left = g_rand_int_range(dice, 0, 6); left > 0; left--)
		g_string_append(text, scraps[g_rand_int_range(dice, 0, kinds)]);
	return g_string_free(text, FALSE);
}

static void
globs_agree_with_the_c_library(void **state G_GNUC_UNUSED)
{
	static const char *const scraps[] = { "a", "b", "/", "]", "-", "*", "*",
		"?", "[ab]", "[!a]", "[a-b]", "[]a]", "[a-]" };
	g_autoptr(GRand) dice = g_rand_new_with_seed(2);

	for (int round = 0; round < 50000; round++) {
		g_autofree char *glob =
		    random_text(dice, scraps, G_N_ELEMENTS(scraps));
		g_autofree char *name = random_text(dice, scraps, 5);

		assert_int_equal(match(IMAP_GLOB, glob, name) == IMAP_MATCH,
		    fnmatch(glob, name, FNM_NOESCAPE) == 0);
	}
}

static void
a_runaway_expression_is_undecided(void **state G_GNUC_UNUSED)
{
	assert_int_equal(match(IMAP_REGEX, "b.d", "abcde"), IMAP_MATCH);
	assert_int_equal(match(IMAP_REGEX, "^(a+)+$",
	                     "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"),
	    IMAP_UNDECIDED);
}

static void
keys_match_whole_names_and_capture(void **state G_GNUC_UNUSED)
{
	static const char years[] = "Archives.{**:p?}.{[0-9][0-9]*:year}";
	/* The key, the name, and any match's "{0}|{1}|{p}|{year}". */
	static const char *const cases[][3] = {
		{ years, "Archives.2026", "{0}|{1}|{p}|2026" },
		{ years, "Archives.old.er.2026", "{0}|{1}|old.er|2026" },
		{ years, "Archives.old", NULL },
		{ "*.{p}.*", "a/b.c.d", "a/b|d|c|{year}" },
		{ "*-*", "a-b-c", "a|b-c|{p}|{year}" },
		{ "*", "a.b", NULL },
		{ "[G]/?*", "[G]/?x", "x|{1}|{p}|{year}" },
		{ "[G]/?*", "G/xx", NULL },
		{ "{a:b?:p}", "a:bé", "{0}|{1}|a:bé|{year}" },
		{ "a{[!x]:p}b", "a.b", NULL },
		{ "a{[!x]:p}b", "ayb", "{0}|{1}|y|{year}" },
		{ "inbox.*", "INBOX.{1}", "{1}|{1}|{p}|{year}" },
		{ "Sent", "Sent2", NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *problem = NULL;
		struct imap_pattern *key =
		    imap_pattern_new(cases[i][0], &problem);
		g_autofree char *text =
		    imap_pattern_expand(key, cases[i][1], "{0}|{1}|{p}|{year}");

		assert_int_equal(imap_pattern_test(key, cases[i][1]),
		    cases[i][2] != NULL ? IMAP_MATCH : IMAP_MISS);
		if (cases[i][2] != NULL)
			assert_string_equal(text, cases[i][2]);
		imap_pattern_free(key);
	}
}

static void
malformed_keys_are_refused(void **state G_GNUC_UNUSED)
{
	static const char *const keys[] = { "a{b", "{a}{a}", "{}", "{?}", "{0}",
		"{a-b}", "{*:}", "{[z-a]:x}" };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		g_autofree char *problem = NULL;

		assert_null(imap_pattern_new(keys[i], &problem));
		assert_non_null(problem);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_have_one_spelling),
		cmocka_unit_test(globs_go_by_code_point_and_have_no_escapes),
		cmocka_unit_test(globs_agree_with_the_c_library),
		cmocka_unit_test(a_runaway_expression_is_undecided),
		cmocka_unit_test(keys_match_whole_names_and_capture),
		cmocka_unit_test(malformed_keys_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
