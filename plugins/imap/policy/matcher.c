#include "plugins/imap/policy/matcher.h"

#include <string.h>

#include "plugins/imap/names.h"

#define INBOX "INBOX"
#define INBOX_LENGTH (sizeof(INBOX) - 1)

/* The next INBOX that is not in upper case, or NULL. */
static const char *
find_odd_inbox(const char *text)
{
	for (; *text != '\0'; text++)
		if (g_ascii_strncasecmp(text, INBOX, INBOX_LENGTH) == 0 &&
		    !g_str_has_prefix(text, INBOX))
			return text;
	return NULL;
}

/* A search for Inbox/a, though changed to INBOX/a, must find Old/Inbox/a. */
static char *
regex_source(const struct imap_matcher *matcher)
{
	if (matcher->odd_inbox != matcher->source ||
	    !g_str_has_prefix(matcher->text, INBOX))
		return g_strdup(matcher->text);
	return g_strdup_printf("(?:" INBOX "|%.*s)%s", (int)INBOX_LENGTH,
	    matcher->source, matcher->text + INBOX_LENGTH);
}

struct imap_matcher *
imap_matcher_new(enum imap_test test, const char *source, char **problem)
{
	struct imap_matcher *matcher = g_new0(struct imap_matcher, 1);
	g_autofree char *expression = NULL;

	matcher->test = test;
	matcher->source = source;
	matcher->text = imap_name_decode(source);
	if (test == IMAP_GLOB || test == IMAP_REGEX)
		matcher->odd_inbox = find_odd_inbox(source);
	if (test == IMAP_EXACT ||
	    (test == IMAP_GLOB && matcher->odd_inbox == NULL))
		matcher->stem_length =
		    strcspn(matcher->text, test == IMAP_GLOB ? "*?[" : "");
	if (test != IMAP_REGEX)
		return matcher;
	expression = regex_source(matcher);
	matcher->regex = imap_regex_compile(expression, problem);
	if (matcher->regex != NULL)
		return matcher;
	imap_matcher_free(matcher);
	return NULL;
}

void
imap_matcher_free(void *data)
{
	struct imap_matcher *matcher = data;

	if (matcher == NULL)
		return;
	pcre2_code_free(matcher->regex);
	g_free(matcher->text);
	g_free(matcher);
}

const char *
imap_class_end(const char *bracket)
{
	const char *first = bracket + (bracket[1] == '!' ? 2 : 1);

	return *first != '\0' ? strchr(first + 1, ']') : NULL;
}

static bool
class_has(const char *bracket, const char *end, gunichar c)
{
	bool negated = bracket[1] == '!';
	const char *at = bracket + (negated ? 2 : 1);

	while (at < end) {
		gunichar low = g_utf8_get_char(at);
		gunichar high = low;

		at = g_utf8_next_char(at);
		if (*at == '-' && at + 1 < end) {
			high = g_utf8_get_char(at + 1);
			at = g_utf8_next_char(at + 1);
		}
		if (low <= c && c <= high)
			return !negated;
	}
	return negated;
}

/* The rest of the glob, if it matches the name's first character. */
static const char *
glob_step(const char *glob, const char *name)
{
	const char *end = *glob == '[' ? imap_class_end(glob) : NULL;

	if (end != NULL)
		return class_has(glob, end, g_utf8_get_char(name)) ? end + 1 :
		                                                     NULL;
	if (*glob == '?' ||
	    (*glob == *name && g_utf8_get_char(glob) == g_utf8_get_char(name)))
		return g_utf8_next_char(glob);
	return NULL;
}

/* Only the latest star is ever retried, which bounds the work. */
static bool
glob_matches(const char *glob, const char *name)
{
	const char *after_star = NULL;
	const char *star_end = NULL;

	while (*name != '\0') {
		if (*glob == '*') {
			after_star = ++glob;
			star_end = name;
			continue;
		}
		glob = glob_step(glob, name);
		if (glob != NULL) {
			name = g_utf8_next_char(name);
		} else if (after_star != NULL) {
			glob = after_star;
			name = star_end = g_utf8_next_char(star_end);
		} else {
			return false;
		}
	}
	return glob[strspn(glob, "*")] == '\0';
}

enum imap_match
imap_matcher_test(
    const struct imap_matcher *matcher, const char *name, const char *kind)
{
	bool matches;

	if (matcher->test == IMAP_REGEX)
		return imap_regex_search(matcher->regex, name, NULL);
	if (matcher->test == IMAP_GLOB)
		matches = glob_matches(matcher->text, name);
	else
		matches = g_strcmp0(matcher->text,
		              matcher->test == IMAP_KIND ? kind : name) == 0;
	return matches ? IMAP_MATCH : IMAP_MISS;
}

bool
imap_matcher_denies(
    const struct imap_matcher *matcher, const char *name, const char *kind)
{
	if (imap_matcher_test(matcher, name, kind) != IMAP_MISS)
		return true;
	if (matcher->odd_inbox == NULL || !g_str_has_prefix(name, INBOX) ||
	    strcspn(name, "./") != INBOX_LENGTH)
		return false;
	for (const char *at = matcher->odd_inbox; at != NULL;
	     at = find_odd_inbox(at + 1)) {
		g_autofree char *respelt = g_strdup_printf(
		    "%.*s%s", (int)INBOX_LENGTH, at, name + INBOX_LENGTH);

		if (imap_matcher_test(matcher, respelt, kind) != IMAP_MISS)
			return true;
	}
	return false;
}

bool
imap_matcher_looks_mistaken(const struct imap_matcher *matcher)
{
	const char *text = matcher->text;
	size_t length;

	if (matcher->test != IMAP_GLOB || text[0] != '[')
		return false;
	length = strspn(text + 1, G_CSET_A_2_Z G_CSET_a_2_z " ");
	return length > 0 && text[length + 1] == ']';
}
