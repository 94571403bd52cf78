#include "worker/api/trail.h"

bool
trail_write(const struct exchange *exchange, struct audit_entry entry)
{
	char id[sizeof(exchange->id) + 24];

	entry.request_id = exchange->id;
	/* The log pairs a change's start with its end by this. */
	if (exchange->call > 0) {
		g_snprintf(
		    id, sizeof(id), "%s-%zu", exchange->id, exchange->call + 1);
		entry.request_id = id;
	}
	entry.agent = exchange->agent != NULL ? exchange->agent->name : NULL;
	entry.peer = exchange->peer;
	entry.microseconds = g_get_monotonic_time() - exchange->began;
	return audit_write(&entry);
}

bool
trail_start(const struct exchange *exchange, struct audit_entry entry,
    struct error *err)
{
	entry.outcome = "started";
	if (trail_write(exchange, entry))
		return true;
	error_set(err, ERROR_EXHAUSTED, NULL,
	    "The audit log cannot be written, so nothing was done. Tell the "
	    "operator, or try again later.");
	return error_retry(err, TRANSIENT_YES, REPLAY_SAFE);
}

void
trail_end(const struct exchange *exchange, struct audit_entry entry,
    const struct error *outcome)
{
	entry.outcome =
	    outcome->code == ERROR_NONE ? "ok" : error_code_name(outcome);
	if (outcome->domain_code[0] != '\0')
		entry.domain_code = outcome->domain_code;
	trail_write(exchange, entry);
}
