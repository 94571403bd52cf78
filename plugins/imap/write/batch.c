#include "plugins/imap/write/batch.h"

#include "plugins/imap/account.h"
#include "plugins/imap/policy/policy.h"
#include "plugins/imap/session/listing.h"
#include "plugins/imap/session/validity.h"
#include "shared/arguments.h"

static GArray *
owned(struct call *call, GArray *uids)
{
	return call_own(call, uids, (GDestroyNotify)g_array_unref);
}

static bool
add_id(GArray *uids, json_object *id, const char *what, struct error *err)
{
	uint32_t uid;

	if (!imap_uid_parse(value_text(id), what, &uid, err))
		return false;
	g_array_append_val(uids, uid);
	return true;
}

static bool
read_ids(struct batch *batch, json_object *args, struct error *err)
{
	json_object *one = value_get(args, "message_id");
	json_object *many = value_get(args, "message_ids");

	batch->single = one != NULL;
	if (one != NULL && many != NULL)
		return error_invalid(
		    err, "Give message_id or message_ids, not both.");
	if (one != NULL)
		return add_id(batch->wanted, one, "message_id", err);
	if (value_count(many) == 0) {
		error_invalid(
		    err, "Give message_id, or some ids in message_ids.");
		return arguments_lack(err, "message_id");
	}
	value_each_item (many, id) {
		char what[40];

		g_snprintf(what, sizeof(what), "message_ids[%zu]", id_index);
		if (!add_id(batch->wanted, id, what, err))
			return false;
	}
	imap_uids_sort(batch->wanted);
	return true;
}

/* A new array of those that are not among the exceptions, if any. */
static json_object *
ids_value(const GArray *uids, const GArray *exceptions)
{
	json_object *ids = json_object_new_array();

	for (size_t i = 0; i < uids->len; i++) {
		uint32_t uid = g_array_index(uids, uint32_t, i);

		if (exceptions == NULL || !imap_uids_have(exceptions, uid))
			value_append(ids, imap_uid_value(uid));
	}
	return ids;
}

bool
batch_read(struct batch *batch, struct call *call, struct error *err)
{
	size_t most = imap_account(call->account)->policy->max_batch;

	batch->call = call;
	batch->uidvalidity = value_int(call->args, "uidvalidity");
	batch->wanted = owned(call, imap_uids_new());
	batch->done = owned(call, imap_uids_new());
	batch->pending = owned(call, imap_uids_new());
	if (!read_ids(batch, call->args, err))
		return false;
	if (batch->wanted->len > most) {
		call_note_string(call, "rule", "max_batch");
		error_denied(err, "max_batch",
		    "Policy allows %zu ids in one call (max_batch), and "
		    "message_ids has %u. Split them over several calls.",
		    most, batch->wanted->len);
		return error_detail(
		    err, "max_batch", json_object_new_uint64(most));
	}
	call_note(call, "ids", ids_value(batch->wanted, NULL));
	return true;
}

/* Given more than its MESSAGELIMIT, a server acts on some and says OK. */
static bool
begin_part(const struct imap *imap, struct batch *batch)
{
	const char *limit = imap_capability_suffix(imap, "MESSAGELIMIT=");
	uint64_t most = limit != NULL ? g_ascii_strtoull(limit, NULL, 10) : 0;
	size_t count = batch->wanted->len - batch->begun;

	if (most > 0)
		count = MIN(count, most);
	g_array_set_size(batch->pending, 0);
	g_array_append_vals(batch->pending,
	    &g_array_index(batch->wanted, uint32_t, batch->begun), count);
	batch->begun += count;
	batch->opening = NULL;
	return count > 0;
}

struct imap *
batch_connect(struct batch *batch, struct error *err)
{
	g_autoptr(Imap) imap = NULL;

	if (!imap_validity_expect(
	        batch->folder, IMAP_ACTING, &batch->uidvalidity, err))
		return NULL;
	imap = imap_borrow(batch->call, batch->folder->account, err);
	if (imap == NULL || !imap_find_folder(imap, batch->folder, err))
		return NULL;
	begin_part(imap, batch);
	return g_steal_pointer(&imap);
}

static bool
report_progress(const struct batch *batch, struct error *err)
{
	if (batch->done->len == 0)
		return false;
	error_append(
	    err, "The messages in details.done were dealt with before that.");
	if (err->replay == REPLAY_SAFE)
		err->replay = REPLAY_UNKNOWN;
	return error_detail(err, "done", ids_value(batch->done, NULL));
}

bool
batch_run(struct imap *imap, struct batch *batch, batch_step *step, void *plan,
    struct error *err)
{
	do {
		if (!step(imap, plan, err))
			return report_progress(batch, err);
	} while (begin_part(imap, batch));
	return true;
}

bool
batch_open_with(struct imap *imap, struct batch *batch,
    struct imap_exchange *taken, struct error *err)
{
	g_autoptr(GArray) present = NULL;
	struct imap_view view;

	batch->opening =
	    call_own(batch->call, taken, (GDestroyNotify)imap_exchange_free);
	imap_ask(taken, "UID FETCH %U (UID)", batch->pending);
	if (!imap_select(
	        imap, batch->folder, batch->uidvalidity, taken, &view, err))
		return false;
	if (batch->uidvalidity == 0 &&
	    !imap_validity_remember(batch->folder, view.uidvalidity, err))
		return false;
	batch->uidvalidity = view.uidvalidity;
	present = imap_fetched_uids(taken);
	batch_narrow(batch, present);
	return true;
}

bool
batch_open(struct imap *imap, struct batch *batch, struct error *err)
{
	return batch->opening != NULL || batch->pending->len == 0 ||
	    batch_open_with(imap, batch, imap_exchange_new(), err);
}

bool
batch_may_store(
    const struct batch *batch, const char *const *flags, struct error *err)
{
	const GPtrArray *responses = batch->opening->responses;
	const struct imap_value *kept = NULL;

	for (size_t i = responses->len; i-- > 0 && kept == NULL;)
		kept = imap_code_values(responses->pdata[i], "PERMANENTFLAGS");
	for (; kept != NULL && *flags != NULL; flags++)
		if (!imap_contains(kept, *flags) &&
		    ((*flags)[0] == '\\' || !imap_contains(kept, "\\*")))
			return imap_cannot_change(batch->folder, *flags, err);
	return true;
}

void
batch_narrow(struct batch *batch, const GArray *uids)
{
	uint32_t *pending = (uint32_t *)batch->pending->data;
	size_t kept = 0;

	for (size_t i = 0; i < batch->pending->len; i++)
		if (imap_uids_have(uids, pending[i]))
			pending[kept++] = pending[i];
	g_array_set_size(batch->pending, kept);
}

void
batch_advance(struct batch *batch, const GArray *uids)
{
	uint32_t *pending = (uint32_t *)batch->pending->data;
	size_t kept = 0;

	for (size_t i = 0; i < batch->pending->len; i++) {
		if (uids == NULL || imap_uids_have(uids, pending[i]))
			g_array_append_val(batch->done, pending[i]);
		else
			pending[kept++] = pending[i];
	}
	g_array_set_size(batch->pending, kept);
	imap_uids_sort(batch->done);
}

json_object *
batch_result(
    const struct batch *batch, const char *folder_member, struct error *err)
{
	uint32_t first = g_array_index(batch->wanted, uint32_t, 0);
	json_object *result;

	if (batch->single && batch->done->len == 0) {
		imap_message_not_found(batch->folder, first, err);
		return NULL;
	}
	result = imap_success_new(batch->call);
	value_put_string(result, folder_member, batch->folder->name);
	if (batch->single) {
		value_put(result, "message_id", imap_uid_value(first));
		return result;
	}
	value_put_int(result, "count", batch->done->len);
	value_put(result, "not_found", ids_value(batch->wanted, batch->done));
	if (batch->done->len < batch->wanted->len)
		call_note(batch->call, "not_found",
		    ids_value(batch->wanted, batch->done));
	return result;
}
