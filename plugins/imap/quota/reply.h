/* The QUOTAROOT and QUOTA responses (RFC 2087, RFC 9208). */
#pragma once

#include "plugins/imap/wire/response.h"

#define QUOTA_MAX_ROOTS 64

/*
 * A new array of the names, borrowed, of the roots that these responses give
 * for a folder. It is empty if they give none.
 */
GPtrArray *quota_read_roots(
    const GPtrArray *responses, const char *folder, struct error *err);

/* Whether this is a QUOTAROOT response that has the root. */
bool quota_names_root(const struct imap_response *response, const char *root);

/* The last QUOTA response about this root, or NULL. */
const struct imap_response *quota_find(
    const GPtrArray *responses, const char *root);

/* A new {root, unlimited, resources}. With no response there is no limit. */
json_object *quota_describe(
    const char *root, const struct imap_response *response, struct error *err);

/*
 * Whether an array of those, or NULL, leaves room for a message of this size,
 * which is 0 if it is unknown.
 */
bool quota_has_room(json_object *roots, uint64_t size);
