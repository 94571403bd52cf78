#include "plugins/imap/read/newest.h"

#include "plugins/imap/read/cache.h"

/* How many may have arrived, for the last list's range to serve again. */
#define ARRIVALS 64

/* The UIDs that the last first page of this length spanned. */
struct span {
	uint32_t low;
	uint32_t high;
};

struct walk {
	struct shelf *shelf;
	GPtrArray *items;
	size_t count;
	unsigned need;
	uint64_t below; /* a UID */
};

/* It is needed before the folder's UIDVALIDITY is known. */
static struct cache_key
span_key(const struct shelf *shelf, size_t count)
{
	return shelf_key(
	    &(struct shelf){ .folder = shelf->folder }, CACHE_SPAN, count);
}

static void
remember_span(const struct walk *walk, const struct span *old)
{
	if (walk->items->len == 0)
		return;

	const struct item *first = walk->items->pdata[0];
	const struct item *last = walk->items->pdata[walk->items->len - 1];

	if (old != NULL && old->low == last->uid && old->high == first->uid)
		return;

	struct span *span = g_atomic_rc_box_new(struct span);

	*span = (struct span){ last->uid, first->uid };
	cache_put(span_key(walk->shelf, walk->count), span,
	    g_atomic_rc_box_release, sizeof(*span));
	g_atomic_rc_box_release(span);
}

static void
take_row(struct walk *walk, const struct row *row)
{
	struct item *item = item_new(walk->shelf, row->uid, row->number);

	item_absorb(item, row, walk->need);
	g_ptr_array_add(walk->items, item);
	walk->below = row->uid;
}

static bool
saw_expunge(const struct imap_exchange *exchange)
{
	for (unsigned i = 0; i < exchange->responses->len; i++) {
		const struct imap_response *response =
		    exchange->responses->pdata[i];

		if (g_str_equal(response->name, "EXPUNGE"))
			return true;
	}
	return false;
}

/*
 * Opens the folder and, in the same round trip, asks for the UIDs where the
 * page was before. It takes the rows that prove to be the folder's last.
 */
static bool
try_span(struct walk *walk, const struct span *span, struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();

	imap_ask(exchange, "UID FETCH %u:%u (UID FLAGS)", span->low,
	    (uint32_t)MIN((uint64_t)span->high + ARRIVALS, UINT32_MAX))
	    ->may_fail = true;
	walk->shelf->desk->open = NULL;
	if (!shelf_run(walk->shelf, exchange, err))
		return false;
	if (saw_expunge(exchange))
		return shelf_open(walk->shelf, err);

	g_autoptr(GPtrArray) rows = rows_read(exchange);

	for (unsigned i = rows->len;
	     i-- > 0 && walk->items->len < walk->count;) {
		const struct row *row = rows->pdata[i];

		if (row->number != walk->shelf->exists - walk->items->len)
			break;
		take_row(walk, row);
	}
	return true;
}

static bool
fetch_places(struct walk *walk, uint32_t low, uint32_t high, bool with_details,
    struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	g_autofree char *details = item_details(walk->shelf, walk->need);

	imap_ask(exchange, "FETCH %u:%u (UID FLAGS)", low, high);
	if (with_details && (walk->need & NEED_SUMMARY))
		imap_ask(exchange, "FETCH %u:%u (UID %t)", low, high, details)
		    ->may_fail = true;
	exchange->max_memory = ITEMS_MAX_BYTES;
	if (!shelf_run_fetch(walk->shelf, exchange, err)) {
		g_clear_pointer(&exchange, imap_exchange_free);
		return with_details &&
		    shelf_survive_overflow(walk->shelf, err) &&
		    fetch_places(walk, low, high, false, err);
	}

	g_autoptr(GPtrArray) rows = rows_read(exchange);

	for (unsigned i = rows->len;
	     i-- > 0 && walk->items->len < walk->count;) {
		const struct row *row = rows->pdata[i];

		if (row->number >= low && row->number <= high &&
		    row->uid < walk->below)
			take_row(walk, row);
	}
	return true;
}

/*
 * A message's place only falls as others leave, so a page starts at or below
 * top. Mostly the first step finds it all.
 */
static bool
walk_down(struct walk *walk, uint32_t top, struct error *err)
{
	for (bool first = true; top > 0 && walk->items->len < walk->count;
	     first = false) {
		size_t step =
		    first ? walk->count - walk->items->len : SHELF_COMMAND_UIDS;

		step = MIN(MIN(step, SHELF_COMMAND_UIDS), top);
		if (!fetch_places(
		        walk, top - (uint32_t)step + 1, top, first, err))
			return false;
		top -= (uint32_t)step;
	}
	return true;
}

static bool
first_page(struct walk *walk, const struct span *span, struct error *err)
{
	if (!(span != NULL ? try_span(walk, span, err) :
	                     shelf_open(walk->shelf, err)) ||
	    !walk_down(walk, walk->shelf->exists - walk->items->len, err))
		return false;
	remember_span(walk, span);
	return true;
}

bool
newest_items(struct shelf *shelf, const struct position *after, size_t count,
    unsigned need, GPtrArray *items, struct error *err)
{
	struct walk walk = { shelf, items, count, need,
		after != NULL ? after->uid : UINT64_MAX };

	if (after != NULL)
		return shelf_open(shelf, err) &&
		    walk_down(&walk,
		        (uint32_t)MIN(after->rank - 1, shelf->exists), err);

	struct span *span = cache_get(span_key(shelf, count));
	bool ok = first_page(&walk, span, err);

	g_clear_pointer(&span, g_atomic_rc_box_release);
	return ok;
}
