#include "plugins/imap/write/removal.h"

#include "plugins/imap/account.h"
#include "plugins/imap/session/listing.h"
#include "plugins/imap/session/validity.h"
#include "plugins/imap/write/failure.h"
#include "shared/clock.h"
#include "shared/store.h"

#define TRIES 2
#define LOCK_WAIT_SECONDS 30

static const char *const deleted[] = { "\\Deleted", NULL };

static const struct procedure moving = {
	.domain_code = "move_cleanup_failed",
	.steps =
	    (const char *const[]){ "copy", "mark_deleted", "expunge", NULL },
	.state = "The mail was copied to its destination, but may also still "
	         "be in the source folder. Moving it again would make "
	         "another copy.",
	.replay = REPLAY_UNSAFE,
};

static const struct procedure destroying = {
	.domain_code = "delete_cleanup_failed",
	.steps = (const char *const[]){ "mark_deleted", "expunge", NULL },
	.state = "The mail was marked as deleted, but may still be in the "
	         "folder.",
	.replay = REPLAY_UNKNOWN,
};

/* Pairs the two sets of a COPYUID code, and adds the sources to copied. */
static void
read_copyuid(
    struct removal *removal, const struct imap_value *values, GArray *copied)
{
	size_t most = removal->batch.pending->len;
	g_autoptr(GArray) from = imap_uid_set(imap_after(values, 1), most);
	g_autoptr(GArray) to = imap_uid_set(imap_after(values, 2), most);

	if (from == NULL || to == NULL || from->len != to->len)
		return;
	removal->new_uidvalidity = imap_number32(values);
	for (size_t i = 0; i < from->len; i++) {
		uint32_t uid = g_array_index(from, uint32_t, i);
		g_autoptr(json_object) key = imap_uid_value(uid);

		if (!imap_uids_have(removal->batch.pending, uid))
			continue;
		g_array_append_val(copied, uid);
		value_put(removal->new_ids, value_text(key),
		    imap_uid_value(g_array_index(to, uint32_t, i)));
	}
}

static const struct imap_command *
ask_to_send(struct imap_exchange *exchange, const struct removal *removal,
    const char *verb)
{
	struct imap_command *command = imap_ask(exchange, "UID %t %U %f", verb,
	    removal->batch.pending, removal->destination);

	command->may_fail = true;
	return command;
}

/* A new array of the messages that the server says it moved or copied. */
static GArray *
read_report(struct removal *removal, const struct imap_exchange *exchange,
    const struct imap_command *command)
{
	GArray *taken = imap_uids_new();

	for (size_t i = 0; i < exchange->responses->len; i++)
		read_copyuid(removal,
		    imap_code_values(exchange->responses->pdata[i], "COPYUID"),
		    taken);
	read_copyuid(
	    removal, imap_code_values(command->reply, "COPYUID"), taken);
	imap_uids_sort(taken);
	return taken;
}

/* A login without the right to expunge may be told OK all the same. */
static bool
confirm_gone(struct imap *imap, const struct batch *batch, struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	g_autoptr(GArray) left = NULL;

	imap_ask(exchange, "UID FETCH %U (UID)", batch->pending);
	if (!imap_run(imap, exchange, err))
		return false;
	left = imap_fetched_uids(exchange);
	for (size_t i = 0; i < left->len; i++)
		if (imap_uids_have(
		        batch->pending, g_array_index(left, uint32_t, i)))
			return imap_cannot_change(
			    batch->folder, "which messages are", err);
	return true;
}

/*
 * After a test of what is there. What was not reported, and has gone, was taken
 * by another client, unless the server reported nothing at all.
 */
static bool
settle_move(struct imap *imap, struct removal *removal, bool reported,
    struct error *err)
{
	struct batch *batch = &removal->batch;

	imap_set_reports_moves(imap, removal->destination, reported);
	if (batch->pending->len > 0 && !confirm_gone(imap, batch, err))
		return error_retry(err, err->transient, REPLAY_UNKNOWN);
	if (!reported)
		batch_advance(batch, NULL);
	g_array_set_size(batch->pending, 0);
	return true;
}

/* Another client took some away, which fails the command for the rest too. */
static bool
may_try_again(const struct imap_command *command, bool is_last)
{
	return !is_last && imap_replied(command, "EXPUNGEISSUED");
}

static bool
send_move(
    struct imap *imap, struct removal *removal, bool is_last, struct error *err)
{
	struct batch *batch = &removal->batch;
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	const struct imap_command *move =
	    ask_to_send(exchange, removal, "MOVE");
	bool answered = imap_change_and_select(
	    imap, batch->folder, batch->uidvalidity, exchange, err);
	g_autoptr(GArray) moved = read_report(removal, exchange, move);

	if (!answered && err->code == ERROR_CONFLICT && moved->len > 0) {
		error_detail(err, "destination_folder",
		    json_object_new_string(removal->destination->name));
		error_detail(err, "new_ids", json_object_get(removal->new_ids));
	}
	if (!answered)
		return false;
	batch_advance(batch, moved);
	if (!imap_succeeded(move))
		return may_try_again(move, is_last) ||
		    write_refused_by(imap, move, removal->destination, err);
	return batch->opening == NULL ||
	    settle_move(imap, removal, moved->len > 0, err);
}

static size_t
count_expunges(const struct imap_exchange *exchange)
{
	size_t count = 0;

	for (size_t i = 0; i < exchange->responses->len; i++) {
		const struct imap_response *response =
		    exchange->responses->pdata[i];

		count += g_str_equal(response->name, "EXPUNGE");
	}
	return count;
}

/* Removes the pending messages, as the steps from this one on. */
static bool
expunge(struct imap *imap, struct batch *batch,
    const struct procedure *procedure, size_t step, struct error *err)
{
	g_autoptr(ImapExchange) marking = imap_exchange_new();
	g_autoptr(ImapExchange) removing = imap_exchange_new();
	const struct imap_command *mark = imap_ask(
	    marking, "UID STORE %U +FLAGS.SILENT (\\Deleted)", batch->pending);
	const struct imap_command *remove =
	    imap_ask(removing, "UID EXPUNGE %U", batch->pending);

	if (!imap_change(imap, marking, err))
		return write_half_done(procedure, step, mark, err);
	if (!imap_change(imap, removing, err) ||
	    (count_expunges(removing) != batch->pending->len &&
	        !confirm_gone(imap, batch, err)))
		return write_half_done(procedure, step + 1, remove, err);
	batch_advance(batch, NULL);
	return true;
}

static bool
copy_and_expunge(
    struct imap *imap, struct removal *removal, bool is_last, struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	const struct imap_command *command =
	    ask_to_send(exchange, removal, "COPY");
	g_autoptr(GArray) copied = NULL;

	if (!imap_change(imap, exchange, err))
		return false;
	if (!imap_succeeded(command))
		return may_try_again(command, is_last) ||
		    write_refused_by(imap, command, removal->destination, err);
	/* Only what is safely in the destination may go. */
	copied = read_report(removal, exchange, command);
	if (copied->len > 0)
		batch_narrow(&removal->batch, copied);
	return expunge(imap, &removal->batch, &moving, 1, err);
}

static bool
uses_move(const struct imap *imap, const struct removal *removal)
{
	return removal->destination != NULL && imap_has(imap, "MOVE");
}

/* Leaves pending what needs another try. */
static bool
try_removal(
    struct imap *imap, struct removal *removal, bool is_last, struct error *err)
{
	struct batch *batch = &removal->batch;

	if (!batch_open(imap, batch, err))
		return false;
	if (batch->pending->len == 0)
		return true;
	if (uses_move(imap, removal))
		return send_move(imap, removal, is_last, err);
	if (!batch_may_store(batch, deleted, err))
		return false;
	return removal->destination != NULL ?
	    copy_and_expunge(imap, removal, is_last, err) :
	    expunge(imap, batch, &destroying, 0, err);
}

static bool
remove_part(struct imap *imap, void *data, struct error *err)
{
	struct removal *removal = data;
	struct batch *batch = &removal->batch;

	/* Nothing was tested first, so what is not reported stays pending. */
	if (uses_move(imap, removal) &&
	    imap_in_run(imap, batch->folder, batch->uidvalidity) &&
	    imap_reports_moves(imap, removal->destination) &&
	    !send_move(imap, removal, false, err))
		return false;
	for (int try = 1; batch->pending->len > 0; try++) {
		if (!try_removal(imap, removal, try == TRIES, err))
			return false;
		batch->opening = NULL;
	}
	return true;
}

/* Elsewhere Gmail's expunge takes off a label, and says OK all the same. */
static bool
can_destroy(const struct imap *imap, const struct imap_folder *folder,
    struct error *err)
{
	static const char *const final[] = { "TRASH", "JUNK", "DRAFTS", NULL };

	if (!imap_has(imap, "X-GM-EXT-1") ||
	    (folder->kind != NULL && g_strv_contains(final, folder->kind)))
		return true;
	error_set(err, ERROR_PLUGIN, "unsupported_capability",
	    "Gmail would keep this mail in All Mail. Delete it without "
	    "permanent, and then with permanent in the trash. Nothing was "
	    "changed.");
	return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

int
removal_lock(const struct removal *removal, struct error *err)
{
	const struct imap_folder *folder = removal->batch.folder;
	const GArray *uids = removal->batch.wanted;
	g_autofree char *name = g_strjoin("\n", "removal",
	    imap_account(folder->account)->login_key, folder->name, NULL);
	int lock =
	    store_lock_span(IMAP_TABLE, name, g_array_index(uids, uint32_t, 0),
	        g_array_index(uids, uint32_t, uids->len - 1),
	        clock_in_seconds(LOCK_WAIT_SECONDS), err);

	if (lock < 0 && err->code == ERROR_CONFLICT)
		error_set(err, ERROR_CONFLICT, "move_in_progress",
		    "Another call is still moving or deleting mail in this "
		    "folder. Nothing was changed; try again later.");
	if (lock < 0)
		error_retry(err, TRANSIENT_YES, REPLAY_SAFE);
	return lock;
}

bool
removal_run(struct imap *imap, struct removal *removal, struct error *err)
{
	struct batch *batch = &removal->batch;
	bool moves = removal->destination != NULL;

	removal->new_ids =
	    call_own(batch->call, json_object_new_object(), value_release);
	if (moves ? !imap_find_folder(imap, removal->destination, err) :
	            !can_destroy(imap, batch->folder, err))
		return false;
	if (!uses_move(imap, removal) && !imap_has(imap, "UIDPLUS"))
		return imap_lacks(
		    "UIDPLUS", "to remove one message and spare others", err);
	return batch_run(imap, batch, remove_part, removal, err);
}

json_object *
removal_result(
    const struct removal *removal, const char *source_member, struct error *err)
{
	const struct imap_folder *destination = removal->destination;
	json_object *result = batch_result(&removal->batch, source_member, err);

	if (result == NULL)
		return NULL;
	value_put_string(result, "destination_folder",
	    destination != NULL ? destination->name : NULL);
	if (destination == NULL)
		return result;
	value_put(result, "new_ids", json_object_get(removal->new_ids));
	call_note(removal->batch.call, "new_ids", value_copy(removal->new_ids));
	if (removal->new_uidvalidity != 0) {
		value_put_int(
		    result, "new_uidvalidity", removal->new_uidvalidity);
		imap_validity_note(destination, removal->new_uidvalidity);
	}
	return result;
}
