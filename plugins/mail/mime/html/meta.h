/* The charset that HTML names for itself. */
#pragma once

#include <stddef.h>

/* Browsers must look at 1024, and Word's tags come later than that. */
#define META_MAX_BYTES 4096

/*
 * The label of the first <meta> that names a usable charset, for g_free(); or
 * NULL. A byte order mark of UTF-8 overrules it.
 */
char *meta_charset(const char *bytes, size_t length);
