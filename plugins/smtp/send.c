/* The gates of a send and its steps, in order. */
#include "plugins/smtp/send.h"

#include <string.h>

#include "plugins/imap/mailbox.h"
#include "plugins/mail/compose/spool.h"
#include "plugins/smtp/account.h"
#include "plugins/smtp/claim.h"
#include "plugins/smtp/copy.h"
#include "plugins/smtp/kept.h"
#include "plugins/smtp/outcome.h"
#include "plugins/smtp/policy.h"
#include "plugins/smtp/rate.h"
#include "shared/io.h"

struct plan {
	struct letter *letter;
	const struct approved_recipients *recipients;
	const char *key; /* may be NULL */
};

static bool
read_key(struct call *call, struct plan *plan, struct error *err)
{
	const char *given = value_string(call->args, "idempotency_key");

	if (given == NULL)
		return true;
	plan->key = call_own(call, g_strstrip(g_strdup(given)), g_free);
	return (*plan->key != '\0' &&
	           strlen(plan->key) <= SMTP_MAX_KEY_BYTES) ||
	    error_invalid(err,
	        "The argument idempotency_key must have 1 to %d bytes.",
	        SMTP_MAX_KEY_BYTES);
}

static bool
permit_content(
    struct call *call, const struct letter *letter, struct error *err)
{
	const struct smtp_policy *policy = smtp_policy(call->account);

	if (letter->passes_on_stored_mail && !policy->allow_forwarding)
		return error_denied(err, "allow_forwarding",
		    "Policy has allow_forwarding: false, so stored mail and "
		    "its attachments may not be sent on. A reply, and files of "
		    "your own, may be sent.");
	return letter->least_bytes <= policy->max_message_bytes ||
	    spool_too_large(policy->max_message_bytes, err);
}

/* The steps that a real call takes later, since a replay skips them. */
static bool
check_later_steps(struct call *call, const struct plan *plan, struct error *err)
{
	const struct sent_copy *copy = sent_copy_plan(call);

	if (plan->letter->answered != NULL &&
	    (plan->letter->to->len == 0 || plan->letter->copies_all))
		value_put_string(
		    call->evidence, "derived_recipients", "deferred");
	value_put(
	    call->evidence, "sent_copy", sent_copy_show(call, copy->report));
	if (!sent_copy_preflight(call, copy, err))
		return error_denied(err, "sent_copy", "%s", err->message);
	return smtp_rate_check(call, err);
}

static void *
send_permit(struct call *call, struct error *err)
{
	struct plan *plan = call_new(call, struct plan);

	if (!read_key(call, plan, err))
		return NULL;
	plan->letter = letter_permit(
	    call, &mailbox_stored_mail, smtp_account(call->account)->from, err);
	if (plan->letter == NULL)
		return NULL;
	if (call->evidence != NULL)
		value_put_string(
		    call->evidence, "account", call->account->name);
	plan->recipients = smtp_approve(call, plan->letter, err);
	if (plan->recipients == NULL ||
	    !permit_content(call, plan->letter, err) ||
	    (call->evidence != NULL && !check_later_steps(call, plan, err)))
		return NULL;
	return plan;
}

static bool
approve_reply(struct call *call, struct plan *plan, struct error *err)
{
	if (!letter_resolve(call, plan->letter, err))
		return false;
	plan->recipients = smtp_approve(call, plan->letter, err);
	return plan->recipients != NULL ||
	    error_append(err,
	        "The message that you answer supplied recipients, but you may "
	        "choose them with to and cc.");
}

/* All that comes before the server is called. */
static const struct composed *
prepare(struct call *call, struct plan *plan, struct sent_copy *copy,
    struct error *err)
{
	const struct composed *message;

	if (smtp_policy(call->account)->copy_required)
		sent_copy_probe(call, copy);
	if (!sent_copy_preflight(call, copy, err))
		return NULL;
	if (plan->letter->answered != NULL && !approve_reply(call, plan, err))
		return NULL;
	message = letter_compose(call, plan->letter,
	    smtp_policy(call->account)->max_message_bytes, err);
	return message != NULL && smtp_rate_record(call, err) ? message : NULL;
}

static bool
mark_uncertain(void *claim, struct error *err)
{
	return claim == NULL || claim_mark_uncertain(claim, err);
}

static bool
record(struct claim *claim, json_object *outcome)
{
	g_auto(Error) logged = { 0 };

	return claim == NULL || claim_complete(claim, outcome, &logged);
}

/*
 * The copy is on record as unknown while it is filed, so that after a crash no
 * replay files a second one. False if the outcome could not be recorded.
 */
static bool
file_first_copy(struct call *call, struct claim *claim, json_object *outcome,
    struct sent_copy *copy, const struct composed *message)
{
	if (copy->folder != NULL) {
		sent_copy_begin(copy);
		/* If this fails the key stays uncertain, which is as safe. */
		record(claim, outcome);
		sent_copy_save(call, copy, message->fd, message->size);
	}
	if (claim != NULL && sent_copy_has_status(copy->report, "failed"))
		kept_add(claim_name(claim), message,
		    smtp_policy(call->account)->key_seconds);
	return record(claim, outcome);
}

static json_object *
send_anew(struct call *call, struct plan *plan, struct claim *claim,
    struct error *err)
{
	struct sent_copy *copy = sent_copy_plan(call);
	g_autoptr(json_object) refused = json_object_new_array();
	g_autoptr(json_object) outcome = NULL;
	struct submission submission = {
		.message = prepare(call, plan, copy, err),
		.before_final_dot = mark_uncertain,
		.context = claim,
		.refused = refused,
	};

	if (submission.message == NULL)
		return NULL;
	submission.recipients = plan->recipients;
	call_note_string(
	    call, "rfc822_message_id", submission.message->message_id);
	if (!smtp_submit(call, &submission, err)) {
		if (claim != NULL && err->replay == REPLAY_SAFE)
			claim_mark_unsent(claim);
		return NULL;
	}
	outcome = outcome_new(&submission, copy->report);
	if (file_first_copy(call, claim, outcome, copy, submission.message))
		return outcome_answer(call, outcome, false, err);
	outcome_not_recorded(outcome, err);
	return NULL;
}

/* As file_first_copy(), from the bytes that it kept. */
static bool
retry_copy(struct call *call, struct claim *claim, json_object *outcome)
{
	struct sent_copy *copy = sent_copy_plan(call);
	uint64_t size;
	g_auto(Descriptor) fd =
	    copy->folder != NULL ? kept_open(claim_name(claim), &size) : -1;

	if (fd < 0)
		return true;
	value_put(outcome, "sent_copy", json_object_get(copy->report));
	sent_copy_begin(copy);
	if (!record(claim, outcome))
		return false;
	sent_copy_save(call, copy, fd, size);
	if (!sent_copy_has_status(copy->report, "failed"))
		kept_remove(claim_name(claim));
	return record(claim, outcome);
}

static json_object *
replay(struct call *call, struct claim *claim, struct error *err)
{
	g_autoptr(json_object) outcome = value_copy(claim_outcome(claim));

	call_note(call, "replayed", json_object_new_boolean(true));
	call_note_string(
	    call, "rfc822_message_id", value_string(outcome, "message_id"));
	if (!sent_copy_has_status(value_get(outcome, "sent_copy"), "failed") ||
	    retry_copy(call, claim, outcome))
		return outcome_answer(call, outcome, true, err);
	outcome_not_recorded(outcome, err);
	return NULL;
}

static json_object *
send_run(struct call *call, void *approved, struct error *err)
{
	struct plan *plan = approved;
	g_autofree char *fingerprint = NULL;
	g_autoptr(Claim) claim = NULL;

	if (plan->key == NULL)
		return send_anew(call, plan, NULL, err);
	fingerprint = letter_fingerprint(call, plan->letter);
	claim = claim_take(call, plan->key, fingerprint, err);
	if (claim == NULL)
		return NULL;
	if (claim_outcome(claim) != NULL)
		return replay(call, claim, err);
	/* An expired use of the key may have left another message. */
	kept_remove(claim_name(claim));
	return send_anew(call, plan, claim, err);
}

static bool
send_usable(const struct account *account)
{
	const struct smtp_policy *policy = smtp_policy(account);

	return policy->max_messages_per_minute > 0 &&
	    policy->max_recipients_per_message > 0 &&
	    policy->max_message_bytes > 0;
}

static const struct field params[] = {
	ACCOUNT_PARAM,
	LETTER_PARAMS,
	{ .name = "idempotency_key",
	    .type = FIELD_STRING,
	    .summary = "Any text that is unique to this message. Repeating the "
	               "call with it never sends the message twice." },
	{ 0 },
};

static const struct field sent_copy_fields[] = {
	{ .name = "status",
	    FIELD_CHOICES("saved", "disabled", "provider", "skipped", "failed",
	        "unknown"),
	    .required = true },
	{ .name = "account", .type = FIELD_STRING },
	{ .name = "folder", .type = FIELD_STRING },
	{ .name = "reason", .type = FIELD_STRING },
	{ .name = "error_type", .type = FIELD_STRING },
	{ .name = "quota", .type = FIELD_LIST, .item = &field_any },
	{ 0 },
};

static const struct field result[] = {
	{ .name = "ok", .type = FIELD_BOOL, .required = true },
	{ .name = "message_id",
	    .type = FIELD_STRING,
	    .required = true,
	    .summary = "The Message-ID header." },
	{ .name = "recipient_count", .type = FIELD_INT, .required = true },
	{ .name = "recipients", FIELD_STRING_LIST, .required = true },
	{ .name = "sent_copy",
	    .type = FIELD_RECORD,
	    .fields = sent_copy_fields,
	    .required = true },
	{ .name = "idempotency_replayed",
	    .type = FIELD_BOOL,
	    .required = true },
	{ 0 },
};

const struct operation smtp_send_email_operation = {
	.name = "send_email",
	.summary = "Send a message, a reply or a forward, to recipients that "
	           "the account's policy allows.",
	.params = params,
	.result = result,
	.effect = EFFECT_CREATE,
	.takes_uploads = true,
	.permit = send_permit,
	.run = send_run,
	.usable = send_usable,
};
