#include "shared/bare_word.h"

#include <glib.h>
#include <string.h>

static const char *const nulls[] = { "", "~", "null", "Null", "NULL", NULL };
static const char *const truths[] = { "yes", "Yes", "YES", "true", "True",
	"TRUE", "on", "On", "ON", NULL };
static const char *const falsehoods[] = { "no", "No", "NO", "false", "False",
	"FALSE", "off", "Off", "OFF", NULL };

#define SIXTIETHS "(?::[0-5]?[0-9])++"

static const char integer_pattern[] =
    "[-+]?(?:0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*+(?:" SIXTIETHS
    ")?)$";
static const char real_pattern[] =
    "(?:[-+]?[0-9][0-9_]*+(?:\\.[0-9_]*+(?:[eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+"
    "|" SIXTIETHS "\\.[0-9_]*)|\\.[0-9][0-9_]*+(?:[eE][-+][0-9]+)?"
    "|[-+]?\\.(?:inf|Inf|INF)|\\.(?:nan|NaN|NAN))$";

static bool
matches(GRegex **regex, const char *pattern, const char *text)
{
	if (*regex == NULL)
		*regex = g_regex_new(pattern,
		    G_REGEX_ANCHORED | G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0,
		    NULL);
	return g_regex_match(*regex, text, 0, NULL);
}

enum bare_type
bare_word_type(const char *text)
{
	static GRegex *integers, *reals;

	if (g_strv_contains(nulls, text))
		return BARE_NULL;
	if (strchr("+-.0123456789", text[0]) != NULL) {
		if (matches(&integers, integer_pattern, text))
			return BARE_INTEGER;
		return matches(&reals, real_pattern, text) ? BARE_REAL :
		                                             BARE_STRING;
	}
	if (g_strv_contains(truths, text))
		return BARE_TRUE;
	return g_strv_contains(falsehoods, text) ? BARE_FALSE : BARE_STRING;
}

bool
bare_word_is_string(const char *text)
{
	/* Strings to us, but not to every reader. */
	static const char *const words[] = { "y", "Y", "n", "N", "<<", "=",
		NULL };
	static GRegex *dates_and_numbers;

	return bare_word_type(text) == BARE_STRING &&
	    !g_strv_contains(words, text) &&
	    !matches(&dates_and_numbers,
	        "[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:$|[Tt ])|0o[0-7]+$"
	        "|[-+]?\\.?[0-9]+(?:[eE][-+]?[0-9]+)?$",
	        text);
}
