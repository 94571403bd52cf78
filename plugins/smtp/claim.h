/*
 * Idempotency keys. A claim is the sole right to act under one key: a lock that
 * ends with its call or its process, and a record that outlives both.
 *
 *   pending    nothing has left. Without the lock, its sender has died.
 *   uncertain  the final dot may have gone, and no answer is known.
 *   complete   the server took the message; the record has the outcome.
 */
#pragma once

#include "shared/call.h"

#define SMTP_MAX_KEY_BYTES 1024

struct claim;
typedef struct claim Claim;

/*
 * Fails with a conflict if the key is in use, is uncertain, or was used for
 * a call with other arguments and another fingerprint.
 */
struct claim *claim_take(struct call *call, const char *key,
    const char *fingerprint, struct error *err);
/* Accepts NULL. A key that is still pending becomes free. */
void claim_release(struct claim *claim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claim, claim_release)

/* What an earlier send recorded, borrowed; NULL if it is still to be sent. */
json_object *claim_outcome(const struct claim *claim);

/* The name for a file that belongs with the key. */
const char *claim_name(const struct claim *claim);

bool claim_mark_uncertain(struct claim *claim, struct error *err);
/* After the server has refused the message. */
void claim_mark_unsent(struct claim *claim);
/* It may be called again as the outcome grows. */
bool claim_complete(
    struct claim *claim, json_object *outcome, struct error *err);

/* Writes, reads and deletes a record. */
bool claims_probe(struct error *err);
