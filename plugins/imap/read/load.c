#include "plugins/imap/read/load.h"

#include "plugins/imap/read/preview.h"
#include "plugins/imap/read/tour.h"

/* Each further part of a body takes one. */
#define MAX_PREVIEW_TRIPS 3

/* Returns the rows, or NULL. */
static GPtrArray *
run(struct shelf *shelf, struct imap_exchange *exchange, struct error *err)
{
	/* After an overflow they are asked for singly. */
	exchange->max_memory =
	    shelf->overflowed ? SUMMARY_MAX_REPLY_BYTES : ITEMS_MAX_BYTES;
	if (exchange->commands->len > 0 &&
	    !shelf_run_fetch(shelf, exchange, err))
		return NULL;
	return rows_read(exchange);
}

static void
recall(struct item *item, unsigned need)
{
	if (!item_lacks_details(item, need))
		return;
	summary_release(item->summary);
	item->summary = summary_recall(item->shelf, item->uid);
}

static void
ask_for_lacking(struct imap_exchange *exchange, const struct shelf *shelf,
    const GPtrArray *items, unsigned need)
{
	g_autoptr(GArray) flagless = imap_uids_new();
	g_autoptr(GArray) unknown = imap_uids_new();
	g_autofree char *details = item_details(shelf, need);

	for (unsigned i = 0; i < items->len; i++) {
		struct item *item = items->pdata[i];

		recall(item, need);
		if ((need & NEED_FLAGS) && item->flags == NULL)
			g_array_append_val(flagless, item->uid);
		if (item_lacks_details(item, need))
			g_array_append_val(unknown, item->uid);
	}
	shelf_ask_fetch(exchange, flagless, "FLAGS", false);
	shelf_ask_fetch(exchange, unknown, details, true);
}

static bool
fetch_together(struct shelf *shelf, const GPtrArray *items, unsigned need,
    struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();

	ask_for_lacking(exchange, shelf, items, need);

	g_autoptr(GPtrArray) rows = run(shelf, exchange, err);

	for (unsigned i = 0; rows != NULL && i < items->len; i++) {
		struct item *item = items->pdata[i];
		const struct row *row = rows_find(rows, item->uid);

		item_absorb(item, row, need);
		if (!(need & NEED_FLAGS) || item->flags != NULL)
			continue;
		item->gone = row == NULL;
		item->flags = json_object_new_array();
	}
	return rows != NULL;
}

static void
absorb_or_give_up(struct item *item, const struct row *row, unsigned need)
{
	item_absorb(item, row, need);
	if (!item_lacks_details(item, need))
		return;
	item->gone = row == NULL;
	item->unreadable = true;
	summary_release(item->summary);
	item->summary = summary_new(row, NULL, NULL);
	item->summary->snippet = g_strdup("");
}

/*
 * A message that the server chokes on can end a FETCH of many. So the rest are
 * asked for one by one and piece by piece, and last whether they still exist.
 */
static bool
fetch_apart(struct shelf *shelf, const GPtrArray *items, unsigned need,
    bool with_structure, struct error *err)
{
	static const char *const pieces[] = { SUMMARY_FACTS, SUMMARY_HEADER,
		"BODYSTRUCTURE" };
	size_t piece_count = G_N_ELEMENTS(pieces) - !with_structure;
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	g_autoptr(GArray) uids = imap_uids_new();

	for (unsigned i = 0; i < items->len; i++) {
		const struct item *item = items->pdata[i];

		if (!item_lacks_details(item, need))
			continue;
		g_array_append_val(uids, item->uid);
		for (size_t j = 0; j < piece_count; j++)
			imap_ask(exchange, "UID FETCH %u (UID %t)", item->uid,
			    pieces[j])
			    ->may_fail = true;
	}
	if (uids->len == 0)
		return true;
	shelf_ask_fetch(exchange, uids, "FLAGS", false);
	/* Only a fresh view of the folder shows what has left it. */
	shelf->desk->open = NULL;

	g_autoptr(GPtrArray) rows = run(shelf, exchange, err);

	for (unsigned i = 0; rows != NULL && i < items->len; i++) {
		struct item *item = items->pdata[i];

		absorb_or_give_up(item, rows_find(rows, item->uid), need);
	}
	return rows != NULL;
}

static bool
read_further(
    struct shelf *shelf, const GPtrArray *items, bool last, struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();

	for (unsigned i = 0; i < items->len; i++) {
		const struct item *item = items->pdata[i];

		if (item->preview != NULL)
			preview_ask(item->preview, exchange);
	}
	if (exchange->commands->len == 0)
		return true;

	g_autoptr(GPtrArray) rows = run(shelf, exchange, err);

	for (unsigned i = 0; rows != NULL && i < items->len; i++) {
		struct item *item = items->pdata[i];

		if (item->preview == NULL)
			continue;

		bool answered = preview_continue(item->preview, rows);

		if (last || !answered || !preview_wants_more(item->preview))
			item_end_preview(item, answered);
	}
	return rows != NULL;
}

static bool
finish_previews(struct shelf *shelf, const GPtrArray *items, struct error *err)
{
	for (int trip = 1; trip <= MAX_PREVIEW_TRIPS; trip++)
		if (!read_further(shelf, items, trip == MAX_PREVIEW_TRIPS, err))
			return false;
	return true;
}

static bool
load_together(struct shelf *shelf, const GPtrArray *items, unsigned need,
    struct error *err)
{
	return fetch_together(shelf, items, need, err) &&
	    fetch_apart(shelf, items, need, true, err) &&
	    finish_previews(shelf, items, err);
}

/* If even that is too much, it does without the message's structure. */
static bool
load_alone(struct item *item, unsigned need, struct error *err)
{
	struct shelf *shelf = item->shelf;
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	g_ptr_array_add(alone, item);
	return load_together(shelf, alone, need, err) ||
	    (shelf_survive_overflow(shelf, err) &&
	        fetch_apart(shelf, alone, need, false, err) &&
	        finish_previews(shelf, alone, err));
}

/* Connecting again gives up the turns of bulk.h, so little may be held. */
static void
forget_summaries(const GPtrArray *items)
{
	for (unsigned i = 0; i < items->len; i++) {
		struct item *item = items->pdata[i];

		g_clear_pointer(&item->preview, preview_free);
		if (!item->unreadable)
			item_drop_summary(item);
	}
}

static bool
load_shelf(struct shelf *shelf, const GPtrArray *items, unsigned need,
    struct error *err)
{
	if (!shelf->overflowed) {
		if (load_together(shelf, items, need, err))
			return true;
		forget_summaries(items);
		if (!shelf_survive_overflow(shelf, err))
			return false;
	}
	return fetch_together(shelf, items, need & NEED_FLAGS, err);
}

bool
item_finish(struct item *item, unsigned need, size_t *weight, struct error *err)
{
	if (item->shelf->overflowed && !load_alone(item, need, err))
		return false;
	if (item->summary != NULL)
		*weight += item->summary->weight;
	return true;
}

static struct shelf *
shelf_of(const GPtrArray *group)
{
	return ((struct item *)group->pdata[0])->shelf;
}

/* An array of items for each shelf. */
static GPtrArray *
group_by_shelf(struct item *const *items, size_t count)
{
	g_autoptr(GHashTable) by_shelf = g_hash_table_new(NULL, NULL);
	GPtrArray *groups =
	    g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (size_t i = 0; i < count; i++) {
		GPtrArray *group =
		    g_hash_table_lookup(by_shelf, items[i]->shelf);

		if (group == NULL) {
			group = g_ptr_array_new();
			g_ptr_array_add(groups, group);
			g_hash_table_insert(by_shelf, items[i]->shelf, group);
		}
		g_ptr_array_add(group, items[i]);
	}
	return groups;
}

/* As a rule this leaves load_shelf() nothing to ask for. */
static bool
load_on_tour(const GPtrArray *groups, unsigned need, struct error *err)
{
	struct shelf *first = shelf_of(groups->pdata[0]);
	g_autoptr(Tour) tour = tour_new(first->desk);
	g_autoptr(ImapExchange) exchange = imap_exchange_new();

	for (unsigned i = 0; i < groups->len; i++) {
		struct shelf *shelf = shelf_of(groups->pdata[i]);

		if (!shelf->overflowed)
			ask_for_lacking(
			    exchange, shelf, groups->pdata[i], need);
		if (!tour_add(tour, shelf, exchange, err))
			return false;
	}
	tour_limit_memory(tour, ITEMS_MAX_BYTES);
	if (!tour_run(tour, err)) {
		for (unsigned i = 0; i < groups->len; i++)
			shelf_of(groups->pdata[i])->overflowed = true;
		return shelf_survive_overflow(first, err);
	}
	for (unsigned i = 0; i < groups->len; i++) {
		const GPtrArray *group = groups->pdata[i];

		items_absorb((struct item **)group->pdata, group->len,
		    tour_answer(tour, shelf_of(group)), need);
	}
	return true;
}

bool
items_load(
    struct item *const *items, size_t count, unsigned need, struct error *err)
{
	g_autoptr(GPtrArray) groups = group_by_shelf(items, count);

	if (groups->len > 1 && !load_on_tour(groups, need, err))
		return false;
	for (unsigned i = 0; i < groups->len; i++)
		if (!load_shelf(shelf_of(groups->pdata[i]), groups->pdata[i],
		        need, err))
			return false;
	return true;
}
