#include "shared/call.h"

#include "shared/clock.h"
#include "shared/slots.h"

struct owned {
	void *thing;
	GDestroyNotify release;
};

void
call_begin(struct call *call, const struct deployment *deployment,
    const struct agent *agent)
{
	*call = (struct call){
		.deployment = deployment,
		.agent = agent,
		.deadline = clock_in_seconds(CALL_SECONDS),
		.owned = g_array_new(FALSE, FALSE, sizeof(struct owned)),
	};
}

void
call_end(struct call *call)
{
	if (call->owned == NULL)
		return;
	for (unsigned i = call->owned->len; i > 0; i--) {
		const struct owned *owned =
		    &g_array_index(call->owned, struct owned, i - 1);

		owned->release(owned->thing);
	}
	g_array_unref(call->owned);
	json_object_put(call->args);
	json_object_put(call->evidence);
	json_object_put(call->verdict);
	json_object_put(call->touched);
	json_object_put(call->artifacts);
	*call = (struct call){ 0 };
}

void *
call_own(struct call *call, void *thing, GDestroyNotify release)
{
	struct owned owned = { thing, release };

	if (thing != NULL)
		g_array_append_val(call->owned, owned);
	return thing;
}

void
call_note(struct call *call, const char *name, json_object *taken)
{
	if (call->touched == NULL)
		call->touched = json_object_new_object();
	value_put(call->touched, name, taken);
}

void
call_note_string(struct call *call, const char *name, const char *text)
{
	call_note(
	    call, name, text != NULL ? json_object_new_string(text) : NULL);
}

json_object *
call_note_list(struct call *call, const char *name)
{
	if (value_get(call->touched, name) == NULL)
		call_note(call, name, json_object_new_array());
	return value_get(call->touched, name);
}

bool
call_may_wait(struct call *call, struct error *err)
{
	int64_t slots = call->deployment->limits.max_blocking_workers;

	if (call->slot == NULL || slot_mark_waiting(call->slot, slots / 2))
		return true;
	if (slots < 2)
		error_invalid(err,
		    "This server has only one slot, so no call may wait. Ask "
		    "without waiting.");
	else
		error_set(err, ERROR_EXHAUSTED, NULL,
		    "Calls that wait may hold only half of the server's slots; "
		    "try again later, or without waiting.");
	return error_detail(
	    err, "max_blocking_workers", json_object_new_int64(slots));
}
