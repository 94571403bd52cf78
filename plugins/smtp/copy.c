#include "plugins/smtp/copy.h"

#include "plugins/imap/mailbox.h"
#include "plugins/smtp/account.h"
#include "plugins/smtp/policy.h"

/* The copy gets this long even if the send used up the call's time. */
#define LEAST_TIME (60 * G_TIME_SPAN_SECOND)

static void
set_status(struct sent_copy *copy, const char *status, const char *error_type,
    const char *reason)
{
	value_put_string(copy->report, "status", status);
	if (error_type == NULL) {
		json_object_object_del(copy->report, "reason");
		json_object_object_del(copy->report, "error_type");
		return;
	}
	value_put_string(copy->report, "reason", reason);
	value_put_string(copy->report, "error_type", error_type);
}

/* IMAP's own words advise another call, which here would send again. */
static const char *
reason_for(const struct error *err)
{
	if (err->code == ERROR_NOT_FOUND)
		return "The IMAP server does not have the folder for sent "
		       "copies.";
	if (err->code == ERROR_EXHAUSTED)
		return "The gateway had no connection or other resource free "
		       "for the IMAP server.";
	return err->message;
}

static void
set_failure(struct sent_copy *copy, const char *status, const struct error *err)
{
	json_object *quota = value_get(err->details, "quota");

	set_status(copy, status,
	    *err->domain_code != '\0' ? err->domain_code : error_code_name(err),
	    reason_for(err));
	if (quota != NULL)
		value_put(copy->report, "quota", json_object_get(quota));
}

static void
resolve(struct call *call, struct sent_copy *copy, const struct account *imap)
{
	const char *name = smtp_account(call->account)->sent_folder;
	g_auto(Error) err = { 0 };

	if (name == NULL && (name = mailbox_sent_folder(imap, &err)) == NULL) {
		set_failure(copy, "skipped", &err);
		return;
	}
	value_put_string(copy->report, "folder", name);
	copy->folder = mailbox_permit_copy(call, imap, name, &err);
	if (copy->folder == NULL)
		set_failure(copy, "failed", &err);
}

struct sent_copy *
sent_copy_plan(struct call *call)
{
	const char *name = call->account->name;
	const struct account *imap =
	    deployment_account(call->deployment, "imap", name);
	struct sent_copy *copy = call_new(call, struct sent_copy);
	/* IMAP's evidence is not for a caller who may have no grant there. */
	json_object *evidence = g_steal_pointer(&call->evidence);

	copy->report = call_own(call, json_object_new_object(), value_release);
	set_status(copy, "resolved", NULL, NULL);
	value_put_string(copy->report, "account", name);
	if (!smtp_policy(call->account)->copy_enabled)
		set_status(copy, "disabled", NULL, NULL);
	else if (smtp_account(call->account)->filed_by_provider)
		set_status(copy, "provider", NULL, NULL);
	else if (imap == NULL)
		set_status(copy, "skipped", "imap_account_missing",
		    "There is no IMAP account of the same name.");
	else
		resolve(call, copy, imap);
	call->evidence = evidence;
	return copy;
}

void
sent_copy_probe(struct call *call, struct sent_copy *copy)
{
	g_auto(Error) err = { 0 };

	if (copy->folder == NULL ||
	    mailbox_probe_copy(call, copy->folder, &err))
		return;
	copy->folder = NULL;
	set_failure(copy, "failed", &err);
}

bool
sent_copy_preflight(
    struct call *call, const struct sent_copy *copy, struct error *err)
{
	g_autoptr(json_object) shown = sent_copy_show(call, copy->report);
	const char *reason = value_string(shown, "reason");

	if (!smtp_policy(call->account)->copy_required ||
	    value_get(copy->report, "reason") == NULL)
		return true;
	error_set(err, ERROR_PLUGIN, "sent_copy_preflight_failed",
	    "Policy lets no mail leave without a sent copy "
	    "(sent_copy.on_failure), and none can be filed.");
	if (reason != NULL)
		error_append(err, reason);
	return error_retry(err, TRANSIENT_UNKNOWN, REPLAY_SAFE);
}

void
sent_copy_begin(struct sent_copy *copy)
{
	set_status(copy, "unknown", "interrupted",
	    "The gateway was interrupted while it filed the copy.");
}

void
sent_copy_save(struct call *call, struct sent_copy *copy, int fd, uint64_t size)
{
	g_auto(Error) err = { 0 };
	enum mailbox_outcome outcome;

	call->deadline =
	    MAX(call->deadline, g_get_monotonic_time() + LEAST_TIME);
	/* The pool's short wait suits callers who can come back later. */
	do {
		error_clear(&err);
		outcome = mailbox_save_copy(call, copy->folder, fd, size, &err);
	} while (outcome == MAILBOX_FAILED &&
	    g_str_equal(err.domain_code, "connections_busy") &&
	    g_get_monotonic_time() < call->deadline);
	if (outcome == MAILBOX_SAVED)
		set_status(copy, "saved", NULL, NULL);
	else
		set_failure(copy,
		    outcome == MAILBOX_FAILED ? "failed" : "unknown", &err);
}

bool
sent_copy_has_status(json_object *report, const char *status)
{
	return g_strcmp0(value_string(report, "status"), status) == 0;
}

json_object *
sent_copy_show(const struct call *call, json_object *report)
{
	json_object *shown;

	if (call->agent->name == NULL ||
	    agent_account(call->agent, "imap", call->account->name) != NULL)
		return value_copy(report);
	shown = json_object_new_object();
	value_put_string(shown, "status", value_string(report, "status"));
	return shown;
}
