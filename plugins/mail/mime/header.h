/* The fields of a header, and the syntax that their values share. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct header_field {
	size_t name; /* its place among the names */
	char *value; /* unfolded, trimmed and still encoded; for g_free() */
	bool ends_input; /* so if more bytes exist, it may go on */
};

/*
 * Hands take() each field that has one of the names. Returns the length of the
 * header with its blank line, which is where the body starts.
 */
size_t header_walk(const char *bytes, size_t length, const char *const *names,
    size_t count, void (*take)(struct header_field, void *), void *data);

/* The same, where values[i] becomes the first value of names[i], or NULL. */
size_t header_scan(const char *bytes, size_t length, const char *const *names,
    char **values, size_t count);

/*
 * text starts with a quoted string or a comment. Appends what it holds to out,
 * which may be NULL, and returns what follows it.
 */
const char *header_unquote(const char *text, GString *out);

/* Whether all its quoted strings and comments are closed. */
bool header_is_balanced(const char *text);

/* The byte that two hexadecimal digits at text stand for, or -1. */
int header_hex_byte(const char *text);
