/*
 * The parameters of Content-Type and Content-Disposition (RFC 2231). GMime's
 * parser cannot take them one by one, as an IMAP server gives them, and decodes
 * them with the faults that words.h names.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Maps names in lower case to values that are unquoted but still encoded. */
GHashTable *params_new(void);

/* The first of a name counts. */
void params_add(GHashTable *params, const char *name, const char *value);

/*
 * Adds the parameters of an unfolded field, which may be NULL. Returns what
 * comes before them for g_free(); NULL if that is nothing.
 */
char *params_parse(GHashTable *params, const char *field);
/* Whether that has to forgive quotes around it, or a comma behind it. */
bool params_are_sloppy(const char *field);

/* These join a value's pieces. The result is for g_free(); NULL if empty. */
char *params_bytes(GHashTable *params, const char *name);
char *params_text(GHashTable *params, const char *name);
