/* move_message and delete_message. */
#include "plugins/imap/account.h"
#include "plugins/imap/operations.h"
#include "plugins/imap/policy/access.h"
#include "plugins/imap/policy/labels.h"
#include "plugins/imap/session/listing.h"
#include "plugins/imap/write/removal.h"
#include "shared/io.h"
#include "shared/json.h"

static bool
selects(const struct imap_folder *source, const GPtrArray *const selectors[],
    const struct imap_folder *destination)
{
	return source->rights.may_move &&
	    imap_move_selects(selectors, destination->name, destination->kind);
}

/* Whether unreadable mail would have a way out there that it lacks here. */
static bool
releases_more(const struct imap_rights *there, const struct imap_rights *here)
{
	for (size_t test = 0; there->may_move && test < IMAP_TESTS; test++) {
		const GPtrArray *way = there->release_to[test];

		if (way != NULL && way->len > 0 &&
		    !(here->may_move && way == here->release_to[test]))
			return true;
	}
	return false;
}

/* Mail that may not be read must not go where it could be, unless by design. */
static bool
gate_exposure(const struct imap_folder *source,
    const struct imap_folder *destination, struct error *err)
{
	const struct imap_rights *here = &source->rights;
	const struct imap_rights *there = &destination->rights;
	bool exposes = there->allows[IMAP_READ] ||
	    (there->allows[IMAP_SEARCH] && !here->allows[IMAP_SEARCH]) ||
	    releases_more(there, here);

	if (here->allows[IMAP_READ] || !exposes ||
	    selects(source, here->release_to, destination))
		return true;
	return error_denied(err, "source_read",
	    "Policy denies read in the folder \"%.200s\" (set in %s), so its "
	    "mail may not go to \"%.200s\", which would let you see it.",
	    source->name,
	    imap_blame(source, source->rights.decided_by[IMAP_READ]),
	    destination->name);
}

static bool
gate_destination(const struct imap_folder *source,
    const struct imap_folder *destination, struct error *err)
{
	const struct imap_rights *rights = &source->rights;
	g_autoptr(json_object) shown = NULL;
	g_autofree char *move = NULL;

	if (imap_is_trash(destination) &&
	    !imap_gate(source, IMAP_DELETE, "delete", err))
		return false;
	if (g_strcmp0(destination->kind, "TRASH") == 0 ||
	    rights->moves_anywhere ||
	    selects(source, rights->move_to, destination))
		return true;
	shown = imap_rights_describe(rights);
	move = json_encode(value_get(shown, "move"));
	return error_denied(err, "destination_selector",
	    "Policy denies moving from \"%.100s\" to \"%.100s\". Its move, set "
	    "in %s, is %s.",
	    source->name, destination->name,
	    imap_blame(source, rights->move_decided_by), move);
}

static bool
gate_move(const struct removal *plan, struct error *err)
{
	return gate_destination(plan->batch.folder, plan->destination, err) &&
	    gate_exposure(plan->batch.folder, plan->destination, err);
}

static bool
differ(const struct imap_folder *source, const struct imap_folder *destination,
    struct error *err)
{
	if (!g_str_equal(source->name, destination->name))
		return true;
	return error_invalid(err, "The message is in \"%.200s\" already.%s",
	    source->name,
	    imap_is_trash(source) ?
	        " To destroy it, delete with permanent: true." :
	        "");
}

static void *
move_permit(struct call *call, struct error *err)
{
	struct removal *plan = call_new(call, struct removal);
	const char *name = imap_line_argument(call,
	    value_string(call->args, "destination_folder"),
	    "destination_folder", err);
	struct imap_folder *source;

	if (name == NULL || !batch_read(&plan->batch, call, err))
		return NULL;
	source = plan->batch.folder = imap_folder_assess(call, call->account,
	    value_string(call->args, "folder"), "source_folder", err);
	if (source == NULL)
		return NULL;
	plan->destination = imap_folder_assess(
	    call, call->account, name, "destination_folder", err);
	if (plan->destination == NULL ||
	    !differ(source, plan->destination, err) ||
	    !imap_gate_access(source, "source_access", err) ||
	    !imap_gate_access(plan->destination, "destination_access", err) ||
	    !gate_move(plan, err))
		return NULL;
	return plan;
}

static json_object *
move_run(struct call *call G_GNUC_UNUSED, void *data, struct error *err)
{
	struct removal *plan = data;
	g_auto(Descriptor) lock = removal_lock(plan, err);
	g_autoptr(Imap) imap =
	    lock >= 0 ? batch_connect(&plan->batch, err) : NULL;

	/* What LIST says of the two folders may change the verdict. */
	if (imap == NULL || !imap_find_folder(imap, plan->destination, err) ||
	    !gate_move(plan, err) || !removal_run(imap, plan, err))
		return NULL;
	return removal_result(plan, "source_folder", err);
}

static bool
no_trash(struct call *call, struct error *err)
{
	call_note_string(call, "rule", "trash_folder");
	return error_denied(err, "trash_folder",
	    "There is no accessible folder of kind TRASH to move the message "
	    "to. Deleting with permanent: true would destroy it for good.");
}

static bool
gate_trash(const struct imap_folder *source, const struct imap_folder *trash,
    struct error *err)
{
	return differ(source, trash, err) && gate_exposure(source, trash, err);
}

/* As far as the account's keys tell; choose_trash() has the last word. */
static bool
gate_configured_trash(const struct imap_folder *source, struct error *err)
{
	struct call *call = source->call;
	const struct imap_account *account = imap_account(call->account);
	g_autoptr(GPtrArray) names =
	    imap_labels_of_kind(account->labels, "TRASH");

	for (size_t i = 0; i < names->len; i++) {
		g_autoptr(ImapFolder) candidate =
		    imap_judge(account, names->pdata[i], NULL);
		const struct imap_folder *trash;

		if (!candidate->accessible)
			continue;
		trash = imap_folder_assess(
		    call, call->account, candidate->name, "trash_folder", err);
		return trash != NULL && gate_trash(source, trash, err);
	}
	return imap_labels_have_pattern(account->labels, "TRASH") ||
	    no_trash(call, err);
}

static void *
delete_permit(struct call *call, struct error *err)
{
	struct removal *plan = call_new(call, struct removal);
	bool permanent = value_bool(call->args, "permanent");

	if (!batch_read(&plan->batch, call, err))
		return NULL;
	call_note(call, "permanent", json_object_new_boolean(permanent));
	if (call->evidence != NULL)
		value_put_bool(call->evidence, "permanent", permanent);
	plan->batch.folder = imap_folder_argument(call, IMAP_DELETE, err);
	if (plan->batch.folder == NULL ||
	    (!permanent && !gate_configured_trash(plan->batch.folder, err)))
		return NULL;
	return plan;
}

static bool
choose_trash(struct imap *imap, struct removal *plan, struct error *err)
{
	struct call *call = plan->batch.call;
	const struct imap_labels *labels = imap_account(call->account)->labels;
	struct imap_exchange *exchange = imap_exchange_new();
	const GPtrArray *entries;

	imap_ask_list(exchange);
	if (!batch_open_with(imap, &plan->batch, exchange, err))
		return false;
	entries = imap_take_list(imap, exchange);
	for (size_t i = 0; i < entries->len; i++) {
		const struct imap_entry *entry = entries->pdata[i];
		const char *kind =
		    imap_labels_find(labels, entry->name, NULL).kind;

		if (entry->selectable && g_strcmp0(kind, "TRASH") == 0)
			plan->destination =
			    imap_folder_listed(call, call->account, entry);
		if (plan->destination == NULL)
			continue;
		call_note_string(call, "trash_folder", entry->name);
		return gate_trash(plan->batch.folder, plan->destination, err);
	}
	return no_trash(call, err);
}

static json_object *
delete_run(struct call *call, void *data, struct error *err)
{
	struct removal *plan = data;
	g_auto(Descriptor) lock = removal_lock(plan, err);
	g_autoptr(Imap) imap =
	    lock >= 0 ? batch_connect(&plan->batch, err) : NULL;
	bool permanent = value_bool(call->args, "permanent");
	json_object *result;

	if (imap == NULL || (!permanent && !choose_trash(imap, plan, err)) ||
	    !removal_run(imap, plan, err))
		return NULL;
	result = removal_result(plan, "folder", err);
	if (result != NULL)
		value_put_bool(result, "permanent", permanent);
	return result;
}

static bool
delete_usable(const struct account *account)
{
	return imap_ever_allows(account, IMAP_DELETE);
}

static bool
allows_moving(const struct imap_block *block)
{
	return block->may_move;
}

static bool
move_usable(const struct account *account)
{
	return delete_usable(account) ||
	    imap_policy_has_block(imap_account(account)->policy, allows_moving);
}

static const struct field move_params[] = {
	ACCOUNT_PARAM,
	BATCH_PARAMS,
	{ .name = "destination_folder",
	    .type = FIELD_STRING,
	    .required = true,
	    .summary = "The full name of the folder to move to." },
	{ 0 },
};

static const struct field move_result[] = {
	BATCH_RESULTS,
	IMAP_RESULT("source_folder", FIELD_STRING),
	IMAP_RESULT("destination_folder", FIELD_STRING),
	REMOVAL_RESULTS,
	{ 0 },
};

const struct operation imap_move_message_operation = {
	.name = "move_message",
	.summary = "Move one message or several to another folder, where they "
	           "get new ids.",
	.params = move_params,
	.result = move_result,
	.effect = EFFECT_DESTROY,
	.permit = move_permit,
	.run = move_run,
	.usable = move_usable,
};

static const struct field delete_params[] = {
	ACCOUNT_PARAM,
	BATCH_PARAMS,
	{ .name = "permanent",
	    .type = FIELD_BOOL,
	    .fallback = "false",
	    .summary = "Destroy it for good, in place of moving it to the "
	               "trash." },
	{ 0 },
};

static const struct field delete_result[] = {
	BATCH_RESULTS,
	IMAP_RESULT("folder", FIELD_STRING),
	IMAP_RESULT("permanent", FIELD_BOOL),
	{ .name = "destination_folder",
	    .type = FIELD_STRING,
	    .nullable = true },
	REMOVAL_RESULTS,
	{ 0 },
};

const struct operation imap_delete_message_operation = {
	.name = "delete_message",
	.summary = "Move one message or several to the trash, or destroy them.",
	.params = delete_params,
	.result = delete_result,
	.effect = EFFECT_DESTROY,
	.permit = delete_permit,
	.run = delete_run,
	.usable = delete_usable,
};
