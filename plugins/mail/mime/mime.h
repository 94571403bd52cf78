/*
 * Reading mail as strangers write it. Nothing in this folder fails or blocks:
 * whatever the bytes, the text that comes out is valid UTF-8 without NUL. All
 * calls are thread-safe once mime_start() has run.
 */
#pragma once

#include <glib.h>

/* Prepares GMime and libxml2. Call it before there are threads. */
void mime_start(void);

/*
 * Compiles a constant pattern for bytes into *kept, once. Its groups may share
 * a name. Thread-safe.
 */
const GRegex *mime_regex(GRegex **kept, const char *pattern);
