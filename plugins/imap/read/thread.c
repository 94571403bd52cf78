#include "plugins/imap/read/thread.h"

#include <string.h>

#include "plugins/imap/read/describe.h"
#include "plugins/imap/read/load.h"
#include "plugins/imap/read/matches.h"
#include "plugins/imap/session/listing.h"
#include "plugins/imap/session/validity.h"

#define MAX_SEARCHES 6 /* in each folder */
#define IDS_PER_SEARCH 10
#define MAX_ID_BYTES 250

struct thread {
	GPtrArray *shelves; /* those that may be searched */
	GPtrArray *ids; /* borrowed from summaries, in order of discovery */
	unsigned first_id; /* these two span the current search */
	unsigned end_id;
	GPtrArray *items;
	size_t weight; /* of those */
	bool truncated;
};

static bool
may_search(const struct imap_folder *folder)
{
	return folder->rights.allows[IMAP_READ] &&
	    folder->rights.allows[IMAP_SEARCH];
}

/* A folder that is denied or absent is passed over in silence. */
static bool
add_shelf(struct thread *thread, const struct shelf *home, const char *name,
    struct error *err)
{
	struct call *call = home->folder->call;
	g_auto(Error) refusal = { 0 };
	struct imap_folder *folder = imap_folder_approve(
	    call, home->folder->account, name, NULL, &refusal);

	if (folder == NULL || !may_search(folder) ||
	    g_str_equal(folder->name, home->folder->name))
		return true;
	if (!imap_find_folder(home->desk->imap, folder, err)) {
		if (err->code != ERROR_NOT_FOUND && err->code != ERROR_DENIED)
			return false;
		error_clear(err);
		return true;
	}

	/* The server's separator may have put it below a denied folder. */
	if (!may_search(folder))
		return true;

	struct shelf *shelf = call_new(call, struct shelf);

	*shelf = (struct shelf){ .desk = home->desk, .folder = folder };
	g_ptr_array_add(thread->shelves, shelf);
	return true;
}

static bool
add_shelves(struct thread *thread, struct shelf *home, struct error *err)
{
	g_autoptr(GPtrArray) sent =
	    imap_folders_of_kind(home->folder->account, "SENT");

	if (may_search(home->folder))
		g_ptr_array_add(thread->shelves, home);
	for (unsigned i = 0; i < sent->len; i++)
		if (!g_str_equal(sent->pdata[i], "INBOX") &&
		    !add_shelf(thread, home, sent->pdata[i], err))
			return false;
	return add_shelf(thread, home, "INBOX", err);
}

static bool
knows_id(const struct thread *thread, const char *id)
{
	return id != NULL &&
	    g_ptr_array_find_with_equal_func(
	        thread->ids, id, g_str_equal, NULL);
}

/* Servers match any part of a header, so only a whole id will do. */
static void
add_id(struct thread *thread, const char *id)
{
	if (id == NULL || *id != '<' || !g_str_has_suffix(id, ">") ||
	    strlen(id) < 3 || strlen(id) > MAX_ID_BYTES ||
	    !g_str_is_ascii(id) || knows_id(thread, id))
		return;
	if (thread->ids->len < MAX_SEARCHES * IDS_PER_SEARCH)
		g_ptr_array_add(thread->ids, (void *)id);
	else
		thread->truncated = true;
}

static void
add_own_ids(struct thread *thread, const struct envelope *envelope)
{
	unsigned count = g_strv_length(envelope->references);

	add_id(thread, envelope->message_id);
	add_id(thread, envelope->in_reply_to[0]);
	add_id(thread, envelope->references[0]);
	for (unsigned i = count; i-- > 0 && thread->ids->len < IDS_PER_SEARCH;)
		add_id(thread, envelope->references[i]);
}

/* A reply without References is not found by its ancestors, nor they by it. */
static void
follow(struct thread *thread, const struct envelope *envelope)
{
	if (envelope->references[0] != NULL || envelope->in_reply_to[0] == NULL)
		return;
	add_id(thread, envelope->message_id);
	add_id(thread, envelope->in_reply_to[0]);
}

static void
write_keys(struct imap_command *command, const void *context)
{
	const struct thread *thread = context;

	for (unsigned i = thread->first_id; i < thread->end_id; i++) {
		const char *id = thread->ids->pdata[i];

		imap_extend(command,
		    " %tOR HEADER Message-ID %s OR HEADER In-Reply-To %s "
		    "HEADER References %s",
		    i + 1 < thread->end_id ? "OR " : "", id, id, id);
	}
}

static bool
has_item(const struct thread *thread, const struct shelf *shelf, uint32_t uid)
{
	for (unsigned i = 0; i < thread->items->len; i++) {
		const struct item *item = thread->items->pdata[i];

		if (item->shelf == shelf && item->uid == uid)
			return true;
	}
	return false;
}

/* Adds an item for each new match. */
static bool
find_in(struct thread *thread, struct shelf *shelf, struct error *err)
{
	g_autofree char *wanted = item_flags_and_details(shelf, NEED_ALL);
	struct early_fetch early = { .items = wanted };
	struct search search = {
		.write_keys = write_keys, .context = thread, .early = &early
	};
	g_autoptr(GArray) uids = matches_find(shelf, &search, err);
	g_autoptr(ImapExchange) answer = early.answer;
	unsigned first = thread->items->len;
	struct item **items;

	if (uids == NULL)
		return false;
	thread->truncated |= uids->len > THREAD_MAX_MESSAGES;
	for (unsigned i = 1; i <= MIN(uids->len, THREAD_MAX_MESSAGES); i++) {
		uint32_t uid = g_array_index(uids, uint32_t, uids->len - i);

		if (!has_item(thread, shelf, uid))
			g_ptr_array_add(thread->items, item_new(shelf, uid, 0));
	}
	items = (struct item **)thread->items->pdata;
	/* The first is the message itself. */
	if (items[0]->shelf == shelf)
		items_absorb(items, 1, answer, NEED_ALL);
	items_absorb(
	    items + first, thread->items->len - first, answer, NEED_ALL);
	return true;
}

static bool
search_shelf(struct thread *thread, struct shelf *shelf, struct error *err)
{
	unsigned first = thread->items->len;

	if (!find_in(thread, shelf, err)) {
		/* Some servers will not search these headers. */
		if (!shelf->refused &&
		    (err->code != ERROR_UPSTREAM_REJECTED ||
		        shelf->desk->imap == NULL))
			return false;
		error_clear(err);
		thread->truncated = true;
		return true;
	}
	if (!items_load((struct item **)thread->items->pdata + first,
	        thread->items->len - first, NEED_ALL, err))
		return false;
	for (unsigned i = first; i < thread->items->len; i++) {
		struct item *item = thread->items->pdata[i];

		if (thread->weight > ITEMS_MAX_BYTES) {
			g_ptr_array_set_size(thread->items, (int)i);
			thread->truncated = true;
			break;
		}
		if (!item_finish(item, NEED_ALL, &thread->weight, err))
			return false;
		if (!item->gone)
			follow(thread, &item->summary->envelope);
	}
	return imap_validity_remember(shelf->folder, shelf->uidvalidity, err);
}

static bool
search_shelves(struct thread *thread, struct error *err)
{
	for (int round = 0;
	     round < MAX_SEARCHES && thread->end_id < thread->ids->len;
	     round++) {
		thread->first_id = thread->end_id;
		thread->end_id =
		    MIN(thread->first_id + IDS_PER_SEARCH, thread->ids->len);
		for (unsigned i = 0; i < thread->shelves->len; i++)
			if (thread->weight > ITEMS_MAX_BYTES)
				thread->truncated = true;
			else if (!search_shelf(
			             thread, thread->shelves->pdata[i], err))
				return false;
	}
	thread->truncated |= thread->end_id < thread->ids->len;
	return true;
}

static int
compare_arrivals(const void *left, const void *right)
{
	const struct item *a = *(struct item *const *)left;
	const struct item *b = *(struct item *const *)right;
	int64_t later =
	    a->summary->arrival.seconds - b->summary->arrival.seconds;

	if (later != 0)
		return later > 0 ? 1 : -1;

	/* Within a second, a reply still comes after what it answers. */
	int deeper = (int)g_strv_length(a->summary->envelope.references) -
	    (int)g_strv_length(b->summary->envelope.references);

	return deeper != 0 ? deeper : imap_uid_compare(&a->uid, &b->uid);
}

static void
put_items(json_object *result, const struct thread *thread)
{
	g_autoptr(GPtrArray) present = g_ptr_array_new();
	json_object *array = value_put_array(result, "thread");

	for (unsigned i = 0; i < thread->items->len; i++) {
		struct item *item = thread->items->pdata[i];

		if (!item->gone)
			g_ptr_array_add(present, item);
	}
	g_ptr_array_sort(present, compare_arrivals);

	unsigned first = present->len - MIN(present->len, THREAD_MAX_MESSAGES);

	/* The oldest are left out, but never the message itself. */
	for (unsigned i = 0; i < first; i++)
		if (present->pdata[i] == thread->items->pdata[0])
			present->pdata[first] = present->pdata[i];
	for (unsigned i = first; i < present->len; i++)
		value_append(
		    array, item_describe(present->pdata[i], ALL_MEMBERS));
	if (thread->truncated || first > 0)
		value_put_bool(result, "thread_truncated", true);
}

static void
note_folders(struct call *call, const struct thread *thread)
{
	json_object *names = json_object_new_array();

	for (unsigned i = 0; i < thread->shelves->len; i++) {
		const struct shelf *shelf = thread->shelves->pdata[i];

		value_append_string(names, shelf->folder->name);
	}
	call_note(call, "folders", names);
}

bool
thread_put(json_object *result, const struct opened *opened, struct error *err)
{
	g_autoptr(GPtrArray) shelves = g_ptr_array_new();
	g_autoptr(GPtrArray) ids = g_ptr_array_new();
	g_autoptr(GPtrArray) items = items_new();
	struct thread thread = {
		.shelves = shelves, .ids = ids, .items = items
	};

	g_ptr_array_add(items, item_new(opened->shelf, opened->uid, 0));
	add_own_ids(&thread, &opened->summary->envelope);
	if (!add_shelves(&thread, opened->shelf, err) ||
	    !search_shelves(&thread, err) ||
	    !items_load((struct item **)items->pdata, 1, NEED_ALL, err) ||
	    !item_finish(items->pdata[0], NEED_ALL, &thread.weight, err))
		return false;
	note_folders(opened->shelf->folder->call, &thread);
	put_items(result, &thread);
	return true;
}
