/* One invocation of an operation, as a plugin sees it. One thread uses it. */
#pragma once

#include "shared/deployment.h"
#include "shared/error.h"

#define CALL_SECONDS 120

struct operation;
struct slot;

struct call {
	const struct deployment *deployment;
	const struct agent *agent;
	const struct account *account;
	const struct operation *operation;
	json_object *args; /* see arguments_conform() */
	gint64 deadline; /* on the clock of g_get_monotonic_time() */
	struct slot *slot; /* NULL outside a worker */

	/* Only in a dry run: an object in which permit shows its reasons. */
	json_object *evidence;
	/* Members for the dry run's reply itself, beside "evidence". */
	json_object *verdict;

	json_object *touched; /* for the audit log; see call_note() */
	json_object *artifacts; /* for the reply; NULL while there are none */
	GArray *owned;
};

typedef struct call Call;

/* Starts the clock. The caller sets the other members that apply. */
void call_begin(struct call *call, const struct deployment *deployment,
    const struct agent *agent);

/* Releases args, the other values and all that call_own() was given. */
void call_end(struct call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_end)

/* Returns thing, which is released when the call ends, newest first. */
void *call_own(struct call *call, void *thing, GDestroyNotify release);

/* Zeroed memory that lives as long as the call. */
#define call_new(call, type) ((type *)call_own(call, g_new0(type, 1), g_free))

/*
 * Says in the audit log what the call touched: folders, ids, recipients, the
 * deciding rule. Never a body, subject, query, secret or nonce.
 */
void call_note(struct call *call, const char *name, json_object *taken);
void call_note_string(struct call *call, const char *name, const char *text);

/* The list noted under this name, to add to. */
json_object *call_note_list(struct call *call, const char *name);

/*
 * Declares that the call will mostly sleep. Fails with ERROR_EXHAUSTED if such
 * calls already hold half of the slots, and for good if there is only one.
 */
bool call_may_wait(struct call *call, struct error *err);
