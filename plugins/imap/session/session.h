/*
 * A logged-in connection, borrowed from the account's pool for one call. Every
 * function blocks, until the call's deadline at most. Errors have replay safe
 * until a command has gone out through imap_change().
 */
#pragma once

#include "plugins/imap/wire/exchange.h"
#include "shared/call.h"

struct imap;
typedef struct imap Imap;

/* A call holds one at a time. */
struct imap *imap_borrow(
    struct call *call, const struct account *account, struct error *err);
/* Keeps the connection for the next call, if it is sound. Accepts NULL. */
void imap_release(struct imap *imap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Imap, imap_release)

/* Whether the server announced a capability, given in upper case. */
bool imap_has(const struct imap *imap, const char *capability);

/*
 * Runs commands that change nothing, in one round trip. If this is the first
 * use of a kept connection and it turns out dead, a new one takes its place.
 * See select.h for commands that need a folder.
 */
bool imap_run(
    struct imap *imap, struct imap_exchange *exchange, struct error *err);

/* Runs commands that change something. They are never repeated. */
bool imap_change(
    struct imap *imap, struct imap_exchange *exchange, struct error *err);

/*
 * What follows the prefix in a capability such as "MESSAGELIMIT=1000",
 * borrowed; NULL if none starts so.
 */
const char *imap_capability_suffix(const struct imap *imap, const char *prefix);

/* Reports unsupported_capability. needed_for completes "which is needed". */
bool imap_lacks(
    const char *capability, const char *needed_for, struct error *err);
