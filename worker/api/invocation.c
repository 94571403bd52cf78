#include "worker/api/invocation.h"

#include "shared/arguments.h"
#include "shared/bulk.h"
#include "shared/log.h"
#include "shared/metrics.h"
#include "worker/api/catalogue.h"
#include "worker/api/trail.h"

/* So that nobody reads a dry run as mail that was sent. */
static char *
audited_name(const char *id, bool dry_run)
{
	return g_strconcat(id, dry_run ? "/check" : "", NULL);
}

static bool
find_account(struct call *call, const struct plugin *plugin, struct error *err)
{
	const char *name = value_string(call->args, "account");
	g_autofree char *names = NULL;

	call->account = agent_account(call->agent, plugin->name, name);
	if (call->account != NULL)
		return true;
	names = catalogue_account_names(call->agent, plugin);
	return error_invalid(err, "Unknown %s account '%.80s'. Use one of: %s.",
	    plugin->name, name, names);
}

/* Returns the approved plan, or NULL. */
static void *
permit(struct invocation *invocation, struct call *call)
{
	if (!find_account(call, invocation->plugin, &invocation->err))
		return NULL;
	return call->operation->permit(call, &invocation->err);
}

static json_object *
perform(
    struct invocation *invocation, struct call *call, struct audit_entry entry)
{
	void *plan = permit(invocation, call);
	json_object *result;

	if (plan == NULL)
		return NULL;
	entry.touched = call->touched;
	if (call->operation->effect != EFFECT_READ &&
	    !trail_start(invocation->exchange, entry, &invocation->err))
		return NULL;
	result = call->operation->run(call, plan, &invocation->err);
	/* It may have got over a failure on its way. */
	if (result != NULL)
		error_clear(&invocation->err);
	return result;
}

/* A refusal stays in invocation->err, for the audit log. */
static json_object *
judge(struct invocation *invocation, struct call *call, const char *id)
{
	struct error *err = &invocation->err;
	json_object *verdict;
	bool allowed;

	call->evidence = json_object_new_object();
	call->verdict = json_object_new_object();
	allowed = call->args != NULL && permit(invocation, call) != NULL;
	if (allowed)
		error_clear(err);
	else if (err->code == ERROR_NONE || err->code == ERROR_INTERNAL ||
	    err->code == ERROR_EXHAUSTED)
		return NULL;

	verdict = json_object_new_object();
	value_put_string(verdict, "operation", id);
	value_put_bool(verdict, "allowed", allowed);
	if (!allowed)
		value_put_string(verdict, "why_not", err->message);
	if (!allowed &&
	    (err->code == ERROR_INVALID || err->domain_code[0] == '\0'))
		return verdict;
	if (!allowed)
		value_put_string(verdict, "failed_gate", err->domain_code);
	value_put(verdict, "evidence", json_object_get(call->evidence));
	value_each_member (call->verdict, member)
		value_put(verdict, member.key, json_object_get(member.val));
	return verdict;
}

bool
invoke(struct invocation *invocation)
{
	const struct exchange *exchange = invocation->exchange;
	const struct operation *operation = invocation->operation;
	g_autofree char *id = catalogue_id(invocation->plugin, operation);
	g_autofree char *name = audited_name(id, invocation->dry_run);
	struct audit_entry entry = {
		.operation = name,
		.account = value_string(invocation->given, "account"),
	};
	struct error *err = &invocation->err;
	g_auto(Call) call = { 0 };

	/* Parsing took up to four times the body's size. */
	if (exchange->request.body_received > BULK_BYTES)
		bulk_trim();
	call_begin(&call, exchange->deployment, exchange->agent);
	if (operation->effect == EFFECT_READ)
		bulk_begin();
	else
		bulk_end();
	call.operation = operation;
	call.slot = exchange->slot;
	call.args =
	    arguments_conform(operation->params, invocation->given, err);
	if (call.args != NULL)
		entry.account = value_string(call.args, "account");
	/* A value of the right type gets a verdict, even if out of range. */
	if (invocation->dry_run &&
	    (call.args != NULL || err->domain_code[0] != '\0'))
		invocation->result = judge(invocation, &call, id);
	else if (call.args != NULL)
		invocation->result = perform(invocation, &call, entry);
	if (invocation->result == NULL && err->code == ERROR_NONE) {
		log_error("%s failed without saying why", id);
		error_set(err, ERROR_INTERNAL, NULL, "Internal error.");
	}

	entry.touched = call.touched;
	trail_end(exchange, entry, err);
	if (!invocation->dry_run)
		metrics_count_operation(operation, err->code,
		    g_get_monotonic_time() - exchange->began);
	if (invocation->result == NULL)
		return false;
	error_clear(err);
	invocation->artifacts = g_steal_pointer(&call.artifacts);
	return true;
}

void
invocation_refused(const struct exchange *exchange, const char *id,
    bool dry_run, const struct error *err)
{
	g_autofree char *name = audited_name(id, dry_run);

	trail_end(exchange, (struct audit_entry){ .operation = name }, err);
}

void
invocation_clear(struct invocation *invocation)
{
	g_clear_pointer(&invocation->result, json_object_put);
	g_clear_pointer(&invocation->artifacts, json_object_put);
	error_clear(&invocation->err);
}
