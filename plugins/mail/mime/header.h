/* The fields of a header, and the syntax that their values share. */
#pragma once

#include <glib.h>

/*
 * Finds the first field of each name, in one pass. values[i] becomes the
 * unfolded, trimmed and still encoded value for g_free(), or NULL. Returns the
 * length of the header with its blank line, which is where the body starts.
 */
size_t header_scan(const char *bytes, size_t length, const char *const *names,
    char **values, size_t count);

/*
 * text starts with a quoted string or a comment. Appends what it holds to out,
 * which may be NULL, and returns what follows it.
 */
const char *header_unquote(const char *text, GString *out);

/* The byte that two hexadecimal digits at text stand for, or -1. */
int header_hex_byte(const char *text);
