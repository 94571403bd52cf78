#include "plugins/imap/read/page.h"

#include "plugins/imap/read/load.h"
#include "plugins/imap/read/newest.h"
#include "plugins/imap/read/ranking.h"
#include "plugins/imap/session/validity.h"

#define SCAN_STEP 200
#define FOLDERS_PER_TRIP 50

struct page {
	struct page_request *request;
	/* In order; they meet the server's conditions. */
	GPtrArray *candidates;
	bool more; /* there are candidates beyond those */
	int64_t total; /* of candidates, on all pages */
	const struct item *last; /* that was examined */
	GPtrArray *chosen; /* borrows from candidates */
};

static size_t
candidates_wanted(const struct page_request *request)
{
	return filter_needs_scan(&request->filter) ? PAGE_SCAN_MESSAGES :
	                                             request->limit;
}

static bool
take_newest(struct page *page, struct shelf *shelf, struct error *err)
{
	const struct page_request *request = page->request;
	GPtrArray *items = page->candidates;
	size_t wanted = candidates_wanted(request);
	unsigned need = members_need(request->members);

	if (filter_needs_scan(&request->filter))
		need &= NEED_FLAGS;
	if (!newest_items(shelf, request->after, wanted, need, items, err))
		return false;
	page->total = shelf->exists;
	page->more = items->len == wanted &&
	    ((const struct item *)items->pdata[wanted - 1])->rank > 1;
	return true;
}

static void
take_uids(struct page *page, struct shelf *shelf, const GArray *uids)
{
	const struct page_request *request = page->request;

	page->total = uids->len;
	for (unsigned i = uids->len; i-- > 0 && !page->more;) {
		uint32_t uid = g_array_index(uids, uint32_t, i);

		if (request->after != NULL && uid >= request->after->uid)
			continue;
		page->more =
		    page->candidates->len == candidates_wanted(request);
		if (!page->more)
			g_ptr_array_add(
			    page->candidates, item_new(shelf, uid, 0));
	}
}

/* What to fetch along with the search, for g_free(); or NULL. */
static char *
early_items(const struct page_request *request, const struct shelf *shelf)
{
	unsigned need = members_need(request->members);

	if (need == 0 || request->after != NULL ||
	    filter_needs_scan(&request->filter))
		return NULL;
	/* Other filters are mostly polled, so the cache has what they find. */
	if (!(need & NEED_SUMMARY) || !filter_seeks_text(&request->filter))
		return g_strdup("FLAGS");
	return item_flags_and_details(shelf, need);
}

static bool
take_matches(struct page *page, struct shelf *shelf, struct error *err)
{
	struct page_request *request = page->request;
	g_autofree char *items = early_items(request, shelf);
	struct early_fetch early = { .items = items };
	g_autoptr(GArray) uids = filter_search(
	    &request->filter, shelf, items != NULL ? &early : NULL, err);
	g_autoptr(ImapExchange) answer = early.answer;

	if (uids == NULL)
		return false;
	take_uids(page, shelf, uids);
	items_absorb((struct item **)page->candidates->pdata,
	    page->candidates->len, answer, members_need(request->members));
	return true;
}

static bool
rank_folders(struct page *page, struct ranking *ranking, struct shelf *shelves,
    size_t count, struct error *err)
{
	GArray *found[FOLDERS_PER_TRIP] = { 0 };
	bool ok = filter_search_many(
	              &page->request->filter, shelves, count, found, err) &&
	    ranking_add(ranking, shelves, count, found, err);

	for (size_t i = 0; i < count; i++) {
		g_autoptr(GArray) uids = found[i];

		page->total += ok ? uids->len : 0;
	}
	return ok;
}

static bool
take_ranked(
    struct page *page, struct shelf *shelves, size_t count, struct error *err)
{
	struct page_request *request = page->request;
	/* A refused charset can turn any search into a scan, half way. */
	struct ranking ranking = { .by_size = request->by_size,
		.after = request->after,
		.count = MAX(PAGE_SCAN_MESSAGES, request->limit) + 1,
		.items = page->candidates };

	for (size_t i = 0; i < count; i += FOLDERS_PER_TRIP)
		if (!rank_folders(page, &ranking, shelves + i,
		        MIN(FOLDERS_PER_TRIP, count - i), err))
			return false;
	ranking_settle(&ranking);
	page->more = page->candidates->len > candidates_wanted(request);
	if (page->more)
		g_ptr_array_set_size(
		    page->candidates, (int)candidates_wanted(request));
	return true;
}

static bool
take_candidates(
    struct page *page, struct shelf *shelves, size_t count, struct error *err)
{
	const struct page_request *request = page->request;

	if (request->by_size || request->across_folders)
		return take_ranked(page, shelves, count, err);
	if (filter_asks_server(&request->filter))
		return take_matches(page, shelves, err);
	return take_newest(page, shelves, err);
}

static bool
choose(struct page *page, struct error *err)
{
	const struct filter *filter = &page->request->filter;
	bool scans = filter_needs_scan(filter);
	struct item **items = (struct item **)page->candidates->pdata;
	size_t count = page->candidates->len, weight = 0, at = 0;

	for (; at < count && page->chosen->len < page->request->limit &&
	     weight <= ITEMS_MAX_BYTES;
	     at++) {
		size_t with_it = weight;

		page->last = items[at];
		if (scans && at % SCAN_STEP == 0 &&
		    !items_load(items + at, MIN(SCAN_STEP, count - at),
		        NEED_SUMMARY, err))
			return false;
		if (scans &&
		    !item_finish(items[at], NEED_SUMMARY, &with_it, err))
			return false;
		if (scans &&
		    (items[at]->gone ||
		        !filter_admits(filter, items[at]->summary))) {
			item_drop_summary(items[at]);
			continue;
		}
		g_ptr_array_add(page->chosen, items[at]);
		weight = with_it;
	}
	page->more |= at < count;
	return true;
}

/* A page that grows too large ends early, and its cursor leads to the rest. */
static bool
load_chosen(struct page *page, struct error *err)
{
	unsigned need = members_need(page->request->members);
	struct item **items = (struct item **)page->chosen->pdata;
	size_t count = page->chosen->len, weight = 0, at = 0;

	if (!items_load(items, count, need, err))
		return false;
	for (; at < count && weight <= ITEMS_MAX_BYTES; at++)
		if (!item_finish(items[at], need, &weight, err))
			return false;
	if (at < count) {
		page->last = items[at - 1];
		page->more = true;
		g_ptr_array_set_size(page->chosen, (int)at);
	}
	return true;
}

static bool
put_messages(const struct page *page, json_object *result, struct error *err)
{
	json_object *messages = value_put_array(result, "messages");
	const struct shelf *shown = NULL;

	for (unsigned i = 0; i < page->chosen->len; i++) {
		struct item *item = page->chosen->pdata[i];

		if (item->gone)
			continue;
		if (page->request->across_folders && item->shelf != shown &&
		    !imap_validity_remember(
		        item->shelf->folder, item->shelf->uidvalidity, err))
			return false;
		shown = item->shelf;
		value_append(
		    messages, describe_row(item, page->request->members));
	}
	return true;
}

static bool
put_extent(const struct page *page, json_object *result, struct error *err)
{
	const struct page_request *request = page->request;
	g_autofree char *cursor = NULL;

	if (!filter_needs_scan(&request->filter))
		value_put_int(result, "total", page->total);
	else if (request->after == NULL && !page->more)
		value_put_int(result, "total", page->chosen->len);
	else
		value_put(result, "total", NULL);
	if (page->more) {
		cursor = cursor_issue(request->search, page->last, err);
		if (cursor == NULL)
			return false;
	}
	value_put_string(result, "next_cursor", cursor);
	return true;
}

bool
page_find(struct page_request *request, struct shelf *shelves, size_t count,
    json_object *result, struct error *err)
{
	g_autoptr(GPtrArray) candidates = items_new();
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	struct page page = {
		.request = request, .candidates = candidates, .chosen = chosen
	};

	return take_candidates(&page, shelves, count, err) &&
	    choose(&page, err) && load_chosen(&page, err) &&
	    put_messages(&page, result, err) && put_extent(&page, result, err);
}
