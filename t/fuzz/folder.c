/* A line with a folder key or an access rule, then a line with a name. */
#include "t/fuzz/fuzz.h"

#include <fnmatch.h>

#include "plugins/imap/names.h"
#include "plugins/imap/policy/matcher.h"
#include "plugins/imap/policy/pattern.h"

/* Modified UTF-7 (RFC 3501, 5.1.3), with a run for each character. */
static char *
encode_name(const char *name)
{
	GString *out = g_string_new(NULL);

	for (const char *c = name; *c != '\0'; c = g_utf8_next_char(c)) {
		if (g_utf8_get_char(c) < 0x80) {
			g_string_append_len(
			    out, *c == '&' ? "&-" : c, 1 + (*c == '&'));
			continue;
		}

		size_t length = 0;
		g_autofree char *units = g_convert(c, g_utf8_next_char(c) - c,
		    "UTF-16BE", "UTF-8", NULL, &length, NULL);
		g_autofree char *digits =
		    g_base64_encode((unsigned char *)units, length);

		g_strdelimit(digits, "/", ',');
		g_string_append_printf(
		    out, "&%.*s-", (int)strcspn(digits, "="), digits);
	}
	return g_string_free(out, FALSE);
}

static void
check_name(const char *name)
{
	g_autofree char *decoded = imap_name_decode(name);
	g_autofree char *encoded = encode_name(name);
	g_autofree char *back = imap_name_decode(encoded);
	g_autofree char *expected = g_strdup(name);

	require(is_line(decoded));
	imap_name_fix_inbox(expected);
	require_same(back, expected);
}

static void
check_key(const char *key, const char *name)
{
	g_autofree char *problem = NULL;
	struct imap_pattern *pattern = imap_pattern_new(key, &problem);

	require((pattern == NULL) == (problem != NULL));
	if (pattern == NULL)
		return;

	const char *literal = imap_pattern_literal(pattern);
	bool matches = imap_pattern_test(pattern, name) == IMAP_MATCH;
	g_autofree char *expanded = imap_pattern_expand(pattern, name, "{0}");

	if (literal != NULL) {
		require(matches == g_str_equal(literal, name));
		require(imap_pattern_test(pattern, literal) == IMAP_MATCH);
	}
	/* A capture is a piece of the name. */
	require(is_text(expanded));
	require(g_str_equal(expanded, "{0}") ||
	    (matches && strstr(name, expanded) != NULL));
	imap_pattern_free(pattern);
}

/* The C library goes by bytes, and has more syntax within brackets. */
static bool
libc_can_judge(const char *glob, const char *name)
{
	const char *bracket = strrchr(glob, '[');

	return g_str_is_ascii(glob) && g_str_is_ascii(name) &&
	    (bracket == NULL ||
	        (strpbrk(glob, "^:.=") == NULL &&
	            imap_class_end(bracket) != NULL));
}

static void
check_glob(const char *source, const char *name)
{
	g_autofree char *problem = NULL;
	struct imap_matcher *glob =
	    imap_matcher_new(IMAP_GLOB, source, &problem);
	bool matches = imap_matcher_test(glob, name, NULL) == IMAP_MATCH;

	if (libc_can_judge(glob->text, name))
		require(
		    matches == (fnmatch(glob->text, name, FNM_NOESCAPE) == 0));
	imap_matcher_free(glob);
}

void
fuzz_folder(const struct input *input)
{
	const char *rest;
	g_autofree char *rule = first_line(input->text, &rest);
	g_autofree char *name = first_line(rest, &rest);

	/* Other names and rules are refused before they get this far. */
	if (!is_text(rule) || !is_line(name))
		return;
	check_name(name);
	check_key(rule, name);
	check_glob(rule, name);
}
