/* A stretch of HTML or CSS, borrowed. Inline, since all the parsing uses it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

struct slice {
	const char *start;
	size_t length;
};

/* An initializer, from a string literal. */
#define SLICE(text) \
	{ \
		text, sizeof(text) - 1 \
	}

static inline struct slice
slice_of(const char *text)
{
	return (struct slice){ text, strlen(text) };
}

static inline struct slice
slice_between(const char *start, const char *end)
{
	return (struct slice){ start, (size_t)(end - start) };
}

static inline const char *
slice_end(struct slice slice)
{
	return slice.start + slice.length;
}

/* g_ascii_tolower() is a call into the library. */
static inline char
lower(char byte)
{
	return (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
}

/* This and the next ignore the case of ASCII letters. */
static inline bool
slice_same(struct slice left, struct slice right)
{
	if (left.length != right.length)
		return false;
	for (size_t i = 0; i < left.length; i++)
		if (lower(left.start[i]) != lower(right.start[i]))
			return false;
	return true;
}

static inline bool
slice_is(struct slice slice, const char *word)
{
	return slice_same(slice, slice_of(word));
}

/* Takes the first word off a list with blanks between. Empty at the end. */
static inline struct slice
slice_take_word(struct slice *list)
{
	const char *start = list->start, *end = slice_end(*list), *at;

	while (start < end && g_ascii_isspace(*start))
		start++;
	for (at = start; at < end && !g_ascii_isspace(*at);)
		at++;
	*list = slice_between(at, end);
	return slice_between(start, at);
}

static inline bool
slice_is_blank(struct slice text)
{
	return slice_take_word(&text).length == 0;
}
