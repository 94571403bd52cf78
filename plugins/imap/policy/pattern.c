#include "plugins/imap/policy/pattern.h"

#include <string.h>

#include "plugins/imap/names.h"
#include "plugins/imap/policy/matcher.h"

#define SEGMENT_RUN "[^.]*?"

struct imap_pattern {
	char *key;
	size_t plain_length; /* before the first wildcard */
	pcre2_code *regex; /* NULL if there is none */
	GPtrArray *captures; /* "{name}" for each group */
};

static const char *
write_plain(GString *regex, const char *at)
{
	g_string_append_printf(regex, "\\x{%x}", g_utf8_get_char(at));
	return g_utf8_next_char(at);
}

static const char *
write_class(GString *regex, const char *at, const char *end)
{
	bool negated = at[1] == '!';
	const char *first = at + (negated ? 2 : 1);

	g_string_append(regex, negated ? "[^." : "[");
	for (at = first; at < end;) {
		if (*at == '-' && at > first && at + 1 < end)
			g_string_append_c(regex, *at++);
		at = write_plain(regex, at);
	}
	g_string_append_c(regex, ']');
	return end + 1;
}

static void
write_matcher(GString *regex, const char *at)
{
	while (*at != '\0') {
		const char *end = *at == '[' ? imap_class_end(at) : NULL;

		if (end != NULL) {
			at = write_class(regex, at, end);
		} else if (g_str_has_prefix(at, "**")) {
			g_string_append(regex, ".*?");
			at += 2;
		} else if (*at == '*' || *at == '?') {
			g_string_append(
			    regex, *at++ == '*' ? SEGMENT_RUN : "[^.]");
		} else {
			at = write_plain(regex, at);
		}
	}
}

static bool
add_capture(struct imap_pattern *pattern, const char *name, char **problem)
{
	g_autofree char *capture = g_strdup_printf("{%s}", name);

	if (name[0] == '\0' || g_ascii_isdigit(name[0]) ||
	    name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")] !=
	        '\0')
		*problem = g_strdup_printf(
		    "the name in %s is not an identifier", capture);
	else if (g_ptr_array_find_with_equal_func(
	             pattern->captures, capture, g_str_equal, NULL))
		*problem = g_strdup_printf("%s appears twice", capture);
	else
		g_ptr_array_add(pattern->captures, g_steal_pointer(&capture));
	return *problem == NULL;
}

/* Translates {matcher:name?}, and returns what follows it; or NULL. */
static const char *
write_braces(struct imap_pattern *pattern, GString *regex, const char *at,
    char **problem)
{
	const char *end = strchr(at, '}');
	g_autofree char *inside = NULL;
	bool optional;
	char *colon;

	if (end == NULL) {
		*problem = g_strdup("a { is not closed");
		return NULL;
	}
	optional = end[-1] == '?';
	inside = g_strndup(at + 1, end - at - 1 - optional);
	colon = strrchr(inside, ':');
	if (!add_capture(pattern, colon != NULL ? colon + 1 : inside, problem))
		return NULL;
	if (colon != NULL)
		*colon = '\0';
	g_string_append(regex, "(?:(");
	write_matcher(regex, colon != NULL ? inside : "*");
	g_string_append_c(regex, ')');
	end++;
	if (optional && *end == '.')
		end = write_plain(regex, end);
	g_string_append(regex, optional ? ")?" : ")");
	return end;
}

static bool
compile(struct imap_pattern *pattern, char **problem)
{
	g_autoptr(GString) regex = g_string_new("\\A");
	const char *at = pattern->key;
	int stars = 0;

	while (at != NULL && *at != '\0') {
		if (*at == '{') {
			at = write_braces(pattern, regex, at, problem);
		} else if (*at == '*') {
			g_ptr_array_add(pattern->captures,
			    g_strdup_printf("{%d}", stars++));
			g_string_append(regex, "(" SEGMENT_RUN ")");
			at++;
		} else {
			at = write_plain(regex, at);
		}
	}
	g_string_append(regex, "\\z");
	if (at != NULL)
		pattern->regex = imap_regex_compile(regex->str, problem);
	return pattern->regex != NULL;
}

struct imap_pattern *
imap_pattern_new(const char *key, char **problem)
{
	struct imap_pattern *pattern = g_new0(struct imap_pattern, 1);

	*problem = NULL;
	pattern->key = imap_name_decode(key);
	pattern->plain_length = strcspn(pattern->key, "*{");
	pattern->captures = g_ptr_array_new_with_free_func(g_free);
	if (pattern->key[pattern->plain_length] == '\0' ||
	    compile(pattern, problem))
		return pattern;
	imap_pattern_free(pattern);
	return NULL;
}

struct imap_pattern *
imap_pattern_load(const char *key, const char *owner, struct findings *findings)
{
	g_autofree char *path = g_strconcat("folders.", key, NULL);
	g_autofree char *problem = NULL;
	struct imap_pattern *pattern = imap_pattern_new(key, &problem);

	if (pattern == NULL)
		findings_fail(findings, owner, path,
		    "this folder pattern is malformed: %s", problem);
	return pattern;
}

void
imap_pattern_free(struct imap_pattern *pattern)
{
	if (pattern == NULL)
		return;
	pcre2_code_free(pattern->regex);
	g_ptr_array_unref(pattern->captures);
	g_free(pattern->key);
	g_free(pattern);
}

const char *
imap_pattern_literal(const struct imap_pattern *pattern)
{
	return pattern->regex == NULL ? pattern->key : NULL;
}

enum imap_match
imap_pattern_test(const struct imap_pattern *pattern, const char *name)
{
	if (strncmp(pattern->key, name, pattern->plain_length) != 0)
		return IMAP_MISS;
	if (pattern->regex != NULL)
		return imap_regex_search(pattern->regex, name, NULL);
	return name[pattern->plain_length] == '\0' ? IMAP_MATCH : IMAP_MISS;
}

bool
imap_pattern_misses_for_dots(
    const struct imap_pattern *pattern, const char *name)
{
	g_autofree char *dotless = NULL;

	if (strncmp(pattern->key, name, pattern->plain_length) != 0 ||
	    imap_pattern_test(pattern, name) != IMAP_MISS)
		return false;
	dotless = g_strdup(name);
	/* No key spells out a control character. */
	g_strdelimit(dotless + pattern->plain_length, ".", '\1');
	return imap_pattern_test(pattern, dotless) == IMAP_MATCH;
}

/* Appends the capture that text starts with. Returns the length of its name. */
static size_t
append_capture(GString *out, const struct imap_pattern *pattern,
    const PCRE2_SIZE *spans, const char *name, const char *text)
{
	for (size_t i = 0; i < pattern->captures->len; i++) {
		const char *capture = pattern->captures->pdata[i];
		const PCRE2_SIZE *span = spans + 2 * (i + 1);

		if (span[0] == PCRE2_UNSET || !g_str_has_prefix(text, capture))
			continue;
		g_string_append_len(
		    out, name + span[0], (ssize_t)(span[1] - span[0]));
		return strlen(capture);
	}
	return 0;
}

char *
imap_pattern_expand(
    const struct imap_pattern *pattern, const char *name, const char *text)
{
	pcre2_match_data *groups;
	GString *out;
	bool matched;

	if (pattern->regex == NULL || strchr(text, '{') == NULL)
		return g_strdup(text);
	groups = pcre2_match_data_create_from_pattern(pattern->regex, NULL);
	matched = imap_regex_search(pattern->regex, name, groups) == IMAP_MATCH;
	out = g_string_new(NULL);
	while (*text != '\0') {
		size_t used = 0;

		if (matched)
			used = append_capture(out, pattern,
			    pcre2_get_ovector_pointer(groups), name, text);
		if (used == 0)
			g_string_append_c(out, *text++);
		text += used;
	}
	pcre2_match_data_free(groups);
	return g_string_free(out, FALSE);
}
