/* The syntax that all of CSS shares. The text ends with NUL. */
#pragma once

#include "plugins/mail/mime/html/slice.h"

#define CSS_PIXELS_PER_EM 16

/* Skips blanks and comments. */
const char *css_skip(const char *at);

/*
 * The first of the stops that is outside comments, strings and brackets, or the
 * end. The stops are among ;!,{}) and ].
 */
const char *css_find(const char *at, const char *stops);

/* at is an opening bracket. Returns what follows its partner. */
const char *css_skip_block(const char *at);

/* These write as much as fits into out, decoded and ended with NUL. */

/* Reads a name, which may be empty, and returns what follows it. */
const char *css_read_name(const char *at, char *out, size_t size);
/* In lower case and trimmed, with one space for each stretch of blanks. */
void css_normalize(struct slice text, char *out, size_t size);

/*
 * Reads the length that normalized text starts with, roughly. em is the size of
 * the font, which percentages refer to as well. False if it is no length.
 */
bool css_length(const char *text, double em, double *pixels);
