/*
 * Trees in which equal parts are one value. json-c takes 800 bytes for any
 * object, and most of what a thousand accounts say is the same. Nothing in such
 * a tree may be changed; value_copy() gives one that may.
 */
#pragma once

#include "shared/value.h"

/* The values met so far, for g_hash_table_unref(). They outlive it. */
GHashTable *sharing_new(void);

/*
 * Takes a value whose own members or items came from this call, and returns a
 * reference to the first that was equal to it.
 */
json_object *sharing_add(GHashTable *met, json_object *taken);

/*
 * value_put() for such a tree. Keys are shared too, and last as long as the
 * process. Only one thread may use this and sharing_decode().
 */
void sharing_put(json_object *object, const char *key, json_object *taken);

/* Appends text from which sharing_decode() makes the same tree, as shared. */
void sharing_encode(GString *out, json_object *tree);
/* Returns NULL if the text is not of that making. */
json_object *sharing_decode(const char *text, size_t length);
