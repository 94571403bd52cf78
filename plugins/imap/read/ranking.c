#include "plugins/imap/read/ranking.h"

#include <string.h>

#include "plugins/imap/read/tour.h"

/* The rows that one round trip brings, and that memory then holds. */
#define TRIP_ROWS (10 * SHELF_COMMAND_UIDS)

static struct position
position_of(const struct item *item)
{
	return (struct position){ .folder = item->shelf->folder->name,
		.uid = item->uid,
		.rank = item->rank };
}

/* Negative if left comes first. No two messages are equal. */
static int
compare_positions(struct position left, struct position right)
{
	int by_folder;

	if (left.rank != right.rank)
		return left.rank > right.rank ? -1 : 1;
	by_folder = strcmp(left.folder, right.folder);
	return by_folder != 0 ? by_folder :
	                        imap_uid_compare(&right.uid, &left.uid);
}

static int
compare_items(const void *left, const void *right)
{
	return compare_positions(position_of(*(struct item *const *)left),
	    position_of(*(struct item *const *)right));
}

static const char *
rank_item(const struct ranking *ranking)
{
	return ranking->by_size ? "RFC822.SIZE" : "INTERNALDATE";
}

void
ranking_settle(struct ranking *ranking)
{
	GPtrArray *items = ranking->items;

	g_ptr_array_sort(items, compare_items);
	if (items->len < ranking->count)
		return;
	g_ptr_array_set_size(items, (int)ranking->count);
	ranking->worst = items->pdata[items->len - 1];
}

static void
rank_row(struct ranking *ranking, struct shelf *shelf, const struct row *row)
{
	struct position position = { .folder = shelf->folder->name,
		.uid = row->uid,
		.rank = ranking->by_size ? row_size(row) :
		                           row_arrival(row).seconds };

	if ((ranking->after != NULL &&
	        compare_positions(*ranking->after, position) >= 0) ||
	    (ranking->worst != NULL &&
	        compare_positions(position, position_of(ranking->worst)) >= 0))
		return;
	g_ptr_array_add(
	    ranking->items, item_new(shelf, row->uid, position.rank));
	if (ranking->items->len == 2 * ranking->count)
		ranking_settle(ranking);
}

/* From the newest, which mostly win and so rule the others out. */
static void
rank_answer(struct ranking *ranking, struct shelf *shelf,
    const struct imap_exchange *answer)
{
	g_autoptr(GPtrArray) rows = rows_read(answer);

	for (unsigned i = rows->len; i-- > 0;)
		/* Without the item, it is news of some other message. */
		if (row_item(rows->pdata[i], rank_item(ranking)) != NULL)
			rank_row(ranking, shelf, rows->pdata[i]);
}

static bool
rank_alone(struct ranking *ranking, struct shelf *shelf, const GArray *uids,
    struct error *err)
{
	for (unsigned left = uids->len; left > 0;) {
		g_autoptr(ImapExchange) exchange = imap_exchange_new();
		g_autoptr(GArray) some = imap_uids_new();
		unsigned count = MIN(left, TRIP_ROWS);

		left -= count;
		g_array_append_vals(
		    some, &g_array_index(uids, uint32_t, left), count);
		shelf_ask_fetch(exchange, some, rank_item(ranking), false);
		if (!shelf_run_fetch(shelf, exchange, err))
			return false;
		rank_answer(ranking, shelf, exchange);
	}
	return true;
}

bool
ranking_add(struct ranking *ranking, struct shelf *shelves, size_t count,
    GArray *const *found, struct error *err)
{
	g_autoptr(Tour) tour = tour_new(shelves->desk);
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	unsigned room = count > 1 ? TRIP_ROWS : 0;

	for (size_t i = 0; i < count; i++) {
		if (found[i]->len > room)
			continue;
		room -= found[i]->len;
		shelf_ask_fetch(exchange, found[i], rank_item(ranking), false);
		if (!tour_add(tour, &shelves[i], exchange, err))
			return false;
	}
	if (!tour_run(tour, err))
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct imap_exchange *answer =
		    tour_answer(tour, &shelves[i]);

		if (answer != NULL)
			rank_answer(ranking, &shelves[i], answer);
		else if (!rank_alone(ranking, &shelves[i], found[i], err))
			return false;
	}
	return true;
}
