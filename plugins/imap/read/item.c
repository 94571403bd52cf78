#include "plugins/imap/read/item.h"

#include "plugins/imap/read/describe.h"
#include "plugins/imap/read/preview.h"
#include "plugins/imap/read/structure.h"
#include "plugins/imap/read/tour.h"

/* Each further part of a body takes one. */
#define MAX_PREVIEW_TRIPS 3

struct item *
item_new(struct shelf *shelf, uint32_t uid, int64_t rank)
{
	struct item *item = g_new(struct item, 1);

	*item = (struct item){ .shelf = shelf, .uid = uid, .rank = rank };
	return item;
}

static void
item_free(void *data)
{
	struct item *item = data;

	if (item == NULL)
		return;
	json_object_put(item->flags);
	summary_release(item->summary);
	preview_free(item->preview);
	g_free(item);
}

GPtrArray *
items_new(void)
{
	return g_ptr_array_new_with_free_func(item_free);
}

json_object *
item_flags(const struct imap_folder *folder, const struct row *row)
{
	json_object *flags = json_object_new_array_ext(2);

	for (const struct imap_value *flag =
	         imap_item(row_item(row, "FLAGS"), 0);
	     flag != NULL; flag = flag->next) {
		const char *shown = imap_name(flag) != NULL ?
		    imap_flag_shown(&folder->rights, flag->text) :
		    NULL;

		if (shown != NULL)
			value_append_string(flags, shown);
	}
	return flags;
}

/* No text is fetched that policy would not show. */
static unsigned
allowed(const struct shelf *shelf, unsigned need)
{
	return shelf->folder->rights.allows[IMAP_READ] ?
	    need :
	    need & ~(unsigned)NEED_SNIPPET;
}

char *
item_details(const struct shelf *shelf, unsigned need)
{
	if (!(allowed(shelf, need) & NEED_SNIPPET))
		return g_strdup(SUMMARY_ITEMS);

	g_autofree char *preview = preview_item(shelf);

	return g_strconcat(SUMMARY_ITEMS " ", preview, NULL);
}

static bool
lacks_details(const struct item *item, unsigned need)
{
	if (item->gone || item->preview != NULL || !(need & NEED_SUMMARY))
		return false;
	return item->summary == NULL ||
	    (item->summary->snippet == NULL &&
	        (allowed(item->shelf, need) & NEED_SNIPPET));
}

/* One that is unfinished is not cached, so that the next list tries again. */
static void
end_preview(struct item *item, bool finished)
{
	preview_complete(item->preview, item->summary);
	if (finished) {
		item->summary->row_start = describe_row_start(item);
		summary_remember(item->shelf, item->uid, item->summary);
	}
	g_clear_pointer(&item->preview, preview_free);
}

static void
absorb_details(struct item *item, const struct row *row, unsigned need)
{
	g_autoptr(Outline) outline =
	    structure_outline(row_item(row, "BODYSTRUCTURE"));

	summary_release(item->summary);
	item->summary = summary_new(row, summary_header(row), outline);
	if (!(allowed(item->shelf, need) & NEED_SNIPPET)) {
		summary_remember(item->shelf, item->uid, item->summary);
		return;
	}
	item->preview =
	    preview_new(item->shelf, row, g_steal_pointer(&outline));
	if (!preview_wants_more(item->preview))
		end_preview(item, true);
}

void
item_absorb(struct item *item, const struct row *row, unsigned need)
{
	if ((need & NEED_FLAGS) && row_item(row, "FLAGS") != NULL) {
		json_object_put(item->flags);
		item->flags = item_flags(item->shelf->folder, row);
	}
	if (lacks_details(item, need) && summary_header(row) != NULL)
		absorb_details(item, row, need);
}

/* Returns the rows, or NULL. */
static GPtrArray *
run(struct shelf *shelf, struct imap_exchange *exchange, struct error *err)
{
	if (exchange->commands->len > 0 &&
	    !shelf_run_fetch(shelf, exchange, err))
		return NULL;
	return rows_read(exchange);
}

static void
recall(struct item *item, unsigned need)
{
	if (!lacks_details(item, need))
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

	for (guint i = 0; i < items->len; i++) {
		struct item *item = items->pdata[i];

		recall(item, need);
		if ((need & NEED_FLAGS) && item->flags == NULL)
			g_array_append_val(flagless, item->uid);
		if (lacks_details(item, need))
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

	for (guint i = 0; rows != NULL && i < items->len; i++) {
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
	if (!lacks_details(item, need))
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

	for (guint i = 0; i < items->len; i++) {
		const struct item *item = items->pdata[i];

		if (!lacks_details(item, need))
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

	for (guint i = 0; rows != NULL && i < items->len; i++) {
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

	for (guint i = 0; i < items->len; i++) {
		const struct item *item = items->pdata[i];

		if (item->preview != NULL)
			preview_ask(item->preview, exchange);
	}
	if (exchange->commands->len == 0)
		return true;

	g_autoptr(GPtrArray) rows = run(shelf, exchange, err);

	for (guint i = 0; rows != NULL && i < items->len; i++) {
		struct item *item = items->pdata[i];

		if (item->preview == NULL)
			continue;

		bool answered = preview_continue(item->preview, rows);

		if (last || !answered || !preview_wants_more(item->preview))
			end_preview(item, answered);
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

static bool
load_shelf(struct shelf *shelf, const GPtrArray *items, unsigned need,
    struct error *err)
{
	if (!shelf->overflowed) {
		imap_limit_replies(shelf->desk->imap, ITEMS_MAX_BYTES);

		bool loaded = load_together(shelf, items, need, err);

		imap_limit_replies(shelf->desk->imap, SIZE_MAX);
		if (loaded)
			return true;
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

void
items_absorb(
    const GPtrArray *items, const struct imap_exchange *answer, unsigned need)
{
	g_autoptr(GPtrArray) rows = answer != NULL ? rows_read(answer) : NULL;

	for (guint i = 0; rows != NULL && i < items->len; i++) {
		struct item *item = items->pdata[i];

		item_absorb(item, rows_find(rows, item->uid), need);
	}
}

/* As a rule this leaves load_shelf() nothing to ask for. */
static bool
load_on_tour(const GPtrArray *groups, unsigned need, struct error *err)
{
	struct shelf *first = shelf_of(groups->pdata[0]);
	g_autoptr(Tour) tour = tour_new(first->desk);
	g_autoptr(ImapExchange) exchange = imap_exchange_new();

	for (guint i = 0; i < groups->len; i++) {
		struct shelf *shelf = shelf_of(groups->pdata[i]);

		if (!shelf->overflowed)
			ask_for_lacking(
			    exchange, shelf, groups->pdata[i], need);
		if (!tour_add(tour, shelf, exchange, err))
			return false;
	}
	imap_limit_replies(first->desk->imap, ITEMS_MAX_BYTES);

	bool toured = tour_run(tour, err);

	imap_limit_replies(first->desk->imap, SIZE_MAX);
	for (guint i = 0; !toured && i < groups->len; i++)
		shelf_of(groups->pdata[i])->overflowed = true;
	if (!toured)
		return shelf_survive_overflow(first, err);
	for (guint i = 0; i < groups->len; i++)
		items_absorb(groups->pdata[i],
		    tour_answer(tour, shelf_of(groups->pdata[i])), need);
	return true;
}

bool
items_load(
    struct item *const *items, size_t count, unsigned need, struct error *err)
{
	g_autoptr(GPtrArray) groups = group_by_shelf(items, count);

	if (groups->len > 1 && !load_on_tour(groups, need, err))
		return false;
	for (guint i = 0; i < groups->len; i++)
		if (!load_shelf(shelf_of(groups->pdata[i]), groups->pdata[i],
		        need, err))
			return false;
	return true;
}
