/* The text files that the client reads. */
#pragma once

#include "shared/error.h"

/*
 * The whole of a file, or of standard input for "-", without a byte-order
 * mark. Returns NULL if it is over the limit or holds a NUL.
 */
GString *read_text(const char *path, size_t limit, struct error *err);
/* The same, for g_free(). */
char *read_text_file(const char *path, size_t limit, struct error *err);
