#include "plugins/smtp/outcome.h"

#include "plugins/smtp/copy.h"
#include "plugins/smtp/policy.h"
#include "shared/text.h"

json_object *
outcome_new(const struct submission *submission, json_object *report)
{
	json_object *outcome = json_object_new_object();

	value_put_string(
	    outcome, "message_id", submission->message->message_id);
	value_put_int(
	    outcome, "recipient_count", submission->recipients->entries);
	value_put(
	    outcome, "recipients", smtp_approved_list(submission->recipients));
	value_put(outcome, "refused", json_object_get(submission->refused));
	value_put(outcome, "sent_copy", json_object_get(report));
	return outcome;
}

/* For every error that follows a message which left. */
static void
add_details(json_object *outcome, struct error *err)
{
	json_object *report = value_get(outcome, "sent_copy");
	json_object *refused = value_get(outcome, "refused");

	error_detail(
	    err, "message_id", value_copy(value_get(outcome, "message_id")));
	if (value_count(refused) > 0)
		error_detail(err, "rejected", value_copy(refused));
	smtp_error_step(err, "smtp_submission",
	    value_count(refused) > 0 ? "partially_succeeded" : "succeeded");
	if (sent_copy_has_status(report, "saved"))
		smtp_error_step(err, "sent_copy", "succeeded");
	else if (sent_copy_has_status(report, "failed") ||
	    sent_copy_has_status(report, "unknown"))
		smtp_error_step(
		    err, "sent_copy", value_string(report, "status"));
}

static void
partly_refused(json_object *outcome, struct error *err)
{
	json_object *refused = value_get(outcome, "refused");
	g_autoptr(GString) list = g_string_new(NULL);
	size_t accepted = value_count(value_get(outcome, "recipients")) -
	    value_count(refused);

	value_each_item (refused, address)
		text_list_add(list, "%s", value_text(address));
	error_set(err, ERROR_PARTIAL, "recipients_partially_rejected",
	    "The message was sent to %zu of its recipients, so do not repeat "
	    "it. The SMTP server refused those in details.rejected: %s.",
	    accepted, list->str);
	smtp_error_counts(err, accepted, value_count(refused));
	add_details(outcome, err);
	error_retry(err, TRANSIENT_UNKNOWN, REPLAY_UNSAFE);
}

static void
copy_missing(struct call *call, json_object *outcome, json_object *shown,
    struct error *err)
{
	bool failed = sent_copy_has_status(shown, "failed");
	const char *reason = value_string(shown, "reason");
	enum replay replay = failed ? REPLAY_SAME_KEY : REPLAY_UNKNOWN;

	if (value_get(call->args, "idempotency_key") == NULL)
		replay = REPLAY_UNSAFE;
	error_set(err, ERROR_PARTIAL, "sent_copy_failed",
	    "The message was sent, but the copy that policy requires %s.",
	    failed ? "was not filed" : "may not have been filed");
	if (reason != NULL)
		error_append(err, reason);
	add_details(outcome, err);
	if (value_get(shown, "quota") != NULL)
		error_detail(
		    err, "quota", json_object_get(value_get(shown, "quota")));
	error_retry(err, TRANSIENT_UNKNOWN, replay);
}

void
outcome_not_recorded(json_object *outcome, struct error *err)
{
	error_set(err, ERROR_PARTIAL, "idempotency_record_failed",
	    "The message was sent, but the gateway could not record that. Do "
	    "not send it again.");
	add_details(outcome, err);
	smtp_error_step(err, "idempotency_record", "failed");
	error_retry(err, TRANSIENT_UNKNOWN, REPLAY_UNSAFE);
}

static void
carry(json_object *result, json_object *outcome, const char *key)
{
	value_put(result, key, value_copy(value_get(outcome, key)));
}

json_object *
outcome_answer(
    struct call *call, json_object *outcome, bool replayed, struct error *err)
{
	json_object *report = value_get(outcome, "sent_copy");
	g_autoptr(json_object) shown = sent_copy_show(call, report);
	json_object *result;

	call_note_string(call, "sent_copy", value_string(report, "status"));
	if (value_get(report, "folder") != NULL)
		call_note_string(
		    call, "sent_folder", value_string(report, "folder"));
	if (value_count(value_get(outcome, "refused")) > 0) {
		call_note(
		    call, "refused", value_copy(value_get(outcome, "refused")));
		partly_refused(outcome, err);
		return NULL;
	}
	if (smtp_policy(call->account)->copy_required &&
	    (sent_copy_has_status(report, "failed") ||
	        sent_copy_has_status(report, "unknown"))) {
		copy_missing(call, outcome, shown, err);
		return NULL;
	}
	result = json_object_new_object();
	value_put_bool(result, "ok", true);
	carry(result, outcome, "message_id");
	carry(result, outcome, "recipient_count");
	carry(result, outcome, "recipients");
	value_put(result, "sent_copy", g_steal_pointer(&shown));
	value_put_bool(result, "idempotency_replayed", replayed);
	return result;
}
