#include "worker/api/operations.h"

#include "worker/api/admission.h"
#include "worker/api/catalogue.h"
#include "worker/api/invocation.h"

/* Returns the "args" alone, since the call may last and the rest be large. */
static json_object *
decode_body(struct exchange *exchange, struct error *err)
{
	g_autoptr(json_object) document = NULL;
	json_object *args;

	if (!exchange_take_json(exchange, &document, err))
		return NULL;
	args = value_get(document, "args");
	if (json_object_is_type(document, json_type_object) &&
	    (args == NULL || json_object_is_type(args, json_type_object)))
		return args != NULL ? json_object_get(args) :
		                      json_object_new_object();
	error_set(err, ERROR_BAD_REQUEST, NULL,
	    "The body must be a JSON object of the form {\"args\": {...}}.");
	return NULL;
}

static void
reply_with_result(struct reply *reply, struct invocation *invocation)
{
	g_autoptr(json_object) envelope = json_object_new_object();

	value_put(envelope, "result", g_steal_pointer(&invocation->result));
	value_put(envelope, "artifacts",
	    invocation->artifacts != NULL ?
	        g_steal_pointer(&invocation->artifacts) :
	        json_object_new_array());
	value_put_array(envelope, "warnings");
	reply_json(reply, HTTP_STATUS_OK, envelope);
}

static void
answer(struct exchange *exchange, bool dry_run)
{
	g_auto(Invocation)
	    invocation = { .exchange = exchange, .dry_run = dry_run };
	struct error *err = &exchange->failure;
	g_autoptr(json_object) args = NULL;
	const char *id = exchange->names[0];

	exchange->work = NULL;
	if (err->code == ERROR_NONE) {
		err = &invocation.err;
		args = decode_body(exchange, err);
	}
	if (args != NULL)
		invocation.operation = catalogue_operation(
		    exchange->agent, id, &invocation.plugin, err);
	if (invocation.operation == NULL) {
		invocation_refused(exchange, id, dry_run, err);
		reply_error(&exchange->reply, err, NULL);
		return;
	}

	invocation.given = args;
	if (!invoke(&invocation))
		reply_error(&exchange->reply, err, invocation.plugin->name);
	else if (dry_run)
		reply_json(&exchange->reply, HTTP_STATUS_OK, invocation.result);
	else
		reply_with_result(&exchange->reply, &invocation);
}

static void
run(struct exchange *exchange)
{
	answer(exchange, false);
}

static void
check(struct exchange *exchange)
{
	answer(exchange, true);
}

void
operation_start(struct exchange *exchange)
{
	admit_with_body(exchange, run);
}

void
operation_start_check(struct exchange *exchange)
{
	admit_with_body(exchange, check);
}
