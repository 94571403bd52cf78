/*
 * A key's record is key/NAME, {fingerprint, arguments, state, expires,
 * outcome}. The index expiry/TIME/NAME lets each new claim clear away a few
 * that have expired.
 *
 * Either digest proves a repeat. The fingerprint forgives spacing but covers
 * settings, which a reload may change. That of the arguments covers nothing
 * else, but a record may lack it.
 */
#include "plugins/smtp/claim.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "plugins/smtp/policy.h"
#include "plugins/smtp/records.h"
#include "shared/clock.h"
#include "shared/crypto.h"

#define SWEPT_AT_ONCE 32

struct claim {
	char *name;
	char *key;
	char *fingerprint;
	char *arguments;
	int lock;
	int64_t lifetime; /* seconds */
	json_object *record; /* as stored; NULL if there is none */
	bool unsent; /* the record is ours, and nothing has left */
};

struct sweep {
	struct txn *txn;
	int room;
};

static char *
record_key(const char *name)
{
	return g_strconcat("key/", name, NULL);
}

static char *
index_key(const char *name, json_object *record)
{
	return g_strdup_printf(
	    "expiry/%020" PRId64 "/%s", value_int(record, "expires"), name);
}

static bool
sweep_one(const char *key, json_object *entry, void *context)
{
	struct sweep *sweep = context;
	g_autofree char *name = g_strdup(strrchr(key, '/') + 1);
	g_autofree char *expired = record_key(name);

	if (value_int(entry, "expires") > clock_unix_seconds())
		return false;
	txn_delete(sweep->txn, SMTP_TABLE, key);
	txn_delete(sweep->txn, SMTP_TABLE, expired);
	return --sweep->room > 0;
}

/* Replaces the stored record, or removes it if record is NULL. */
static bool
write_record(struct claim *claim, json_object *record, struct error *err)
{
	g_autoptr(Txn) txn = txn_write(err);
	struct sweep sweep = { txn, SWEPT_AT_ONCE };

	if (txn == NULL)
		return false;
	if (claim->record != NULL) {
		g_autofree char *index = index_key(claim->name, claim->record);

		txn_delete(txn, SMTP_TABLE, index);
		txn_delete(txn, SMTP_TABLE, claim->key);
	}
	if (record != NULL) {
		g_autofree char *index = index_key(claim->name, record);
		g_autoptr(json_object) entry = json_object_new_object();

		value_put_int(entry, "expires", value_int(record, "expires"));
		txn_put(txn, SMTP_TABLE, index, entry);
		txn_put(txn, SMTP_TABLE, claim->key, record);
	}
	if (!txn_scan(txn, SMTP_TABLE, "expiry/", sweep_one, &sweep, err) ||
	    !txn_commit(&txn, err))
		return false;
	json_object_put(claim->record);
	claim->record = json_object_get(record);
	return true;
}

static bool
write_state(struct claim *claim, const char *state, json_object *outcome,
    struct error *err)
{
	g_autoptr(json_object) record = json_object_new_object();

	value_put_string(record, "fingerprint", claim->fingerprint);
	value_put_string(record, "arguments", claim->arguments);
	value_put_string(record, "state", state);
	value_put_int(
	    record, "expires", clock_unix_seconds() + claim->lifetime);
	value_put(record, "outcome", value_copy(outcome));
	return write_record(claim, record, err);
}

static bool
read_record(struct claim *claim, struct error *err)
{
	g_clear_pointer(&claim->record, json_object_put);
	return store_get(SMTP_TABLE, claim->key, &claim->record, err) ||
	    smtp_store_failed(err);
}

static bool
record_has(const struct claim *claim, const char *name, const char *text)
{
	return g_strcmp0(value_string(claim->record, name), text) == 0;
}

static bool
is_remembered(const struct claim *claim)
{
	return value_int(claim->record, "expires") > clock_unix_seconds();
}

static bool
is_in_state(const struct claim *claim, const char *state)
{
	return is_remembered(claim) && record_has(claim, "state", state);
}

static bool
conflict(const char *domain_code, const char *message, struct error *err)
{
	return error_set(err, ERROR_CONFLICT, domain_code, "%s", message);
}

static const char *
fate(const struct claim *claim)
{
	if (is_in_state(claim, "pending"))
		return "is being sent now";
	if (is_in_state(claim, "uncertain"))
		return "may have been sent";
	if (value_count(value_get(claim_outcome(claim), "refused")) > 0)
		return "was sent to some of its recipients";
	return "was sent";
}

static bool
is_same_message(const struct claim *claim, struct error *err)
{
	return !is_remembered(claim) ||
	    record_has(claim, "fingerprint", claim->fingerprint) ||
	    record_has(claim, "arguments", claim->arguments) ||
	    error_set(err, ERROR_CONFLICT, "idempotency_payload_conflict",
	        "This idempotency_key belongs to a message that %s. This call "
	        "does not match it, and sent nothing. Use a new key only if "
	        "you mean to send a second message.",
	        fate(claim));
}

/* A replay waits its turn, but nobody waits for a send. */
static bool
take_lock(struct claim *claim, gint64 deadline, struct error *err)
{
	if (!read_record(claim, err))
		return false;
	claim->lock = store_lock(SMTP_TABLE, claim->name,
	    is_in_state(claim, "complete") ? deadline : 0, err);
	if (claim->lock >= 0)
		return true;
	if (err->code != ERROR_CONFLICT)
		return smtp_store_failed(err);
	return is_same_message(claim, err) &&
	    conflict("idempotency_in_progress",
	        "Another call is sending with this idempotency_key. Repeat "
	        "this call shortly to learn the result.",
	        err);
}

static bool
reserve_or_replay(struct claim *claim, struct error *err)
{
	if (!read_record(claim, err))
		return false;
	if (is_in_state(claim, "complete"))
		return is_same_message(claim, err);
	if (is_in_state(claim, "uncertain"))
		return is_same_message(claim, err) &&
		    conflict("idempotency_in_progress",
		        "The outcome of the send with this idempotency_key is "
		        "uncertain: the server's answer was lost, and the "
		        "message may have been sent. Find out before sending "
		        "it under a new key.",
		        err);
	claim->unsent = write_state(claim, "pending", NULL, err);
	return claim->unsent || smtp_store_failed(err);
}

struct claim *
claim_take(struct call *call, const char *key, const char *fingerprint,
    struct error *err)
{
	g_autoptr(Claim) claim = g_new0(struct claim, 1);

	claim->name = smtp_record_name(call->account, call->agent->name, key);
	claim->key = record_key(claim->name);
	claim->fingerprint = g_strdup(fingerprint);
	claim->arguments = sha256_of_json(call->args);
	claim->lock = -1;
	claim->lifetime = smtp_policy(call->account)->key_seconds;
	if (!take_lock(claim, call->deadline, err) ||
	    !reserve_or_replay(claim, err))
		return NULL;
	return g_steal_pointer(&claim);
}

void
claim_release(struct claim *claim)
{
	g_auto(Error) logged = { 0 };

	if (claim == NULL)
		return;
	if (claim->unsent)
		write_record(claim, NULL, &logged);
	if (claim->lock >= 0)
		close(claim->lock);
	json_object_put(claim->record);
	g_free(claim->name);
	g_free(claim->key);
	g_free(claim->fingerprint);
	g_free(claim->arguments);
	g_free(claim);
}

json_object *
claim_outcome(const struct claim *claim)
{
	return value_get(claim->record, "outcome");
}

const char *
claim_name(const struct claim *claim)
{
	return claim->name;
}

bool
claim_mark_uncertain(struct claim *claim, struct error *err)
{
	if (!write_state(claim, "uncertain", NULL, err))
		return smtp_store_failed(err);
	claim->unsent = false;
	return true;
}

void
claim_mark_unsent(struct claim *claim)
{
	claim->unsent = true;
}

bool
claim_complete(struct claim *claim, json_object *outcome, struct error *err)
{
	return write_state(claim, "complete", outcome, err);
}

bool
claims_probe(struct error *err)
{
	g_autofree char *name = random_token(16);
	g_autofree char *key = record_key(name);
	struct claim probe = {
		.name = name, .key = key, .lifetime = CALL_SECONDS
	};
	bool ok = write_state(&probe, "pending", NULL, err) &&
	    read_record(&probe, err) &&
	    (is_in_state(&probe, "pending") || smtp_store_failed(err)) &&
	    write_record(&probe, NULL, err);

	json_object_put(probe.record);
	return ok;
}
