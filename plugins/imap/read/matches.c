#include "plugins/imap/read/matches.h"

#include "plugins/imap/read/item.h"
#include "plugins/imap/read/tour.h"

/* For MATCHES_MAX ids of ten digits, from a server that has no ranges. */
#define MAX_REPLY_BYTES ((size_t)24 << 20)

static bool
impossible(struct error *err)
{
	return imap_malformed(err,
	    "a search found ids that cannot be, or more "
	    "than " G_STRINGIFY(MATCHES_MAX));
}

static bool
add_matches(
    GArray *uids, const struct imap_exchange *exchange, struct error *err)
{
	g_autoptr(GArray) listed = imap_search_results(exchange);

	if (uids->len + listed->len > MATCHES_MAX)
		return impossible(err);
	g_array_append_vals(uids, listed->data, listed->len);
	for (unsigned i = 0; i < exchange->responses->len; i++) {
		const struct imap_response *response =
		    exchange->responses->pdata[i];
		const struct imap_value *value = response->values;

		if (!g_str_equal(response->name, "ESEARCH"))
			continue;
		while (value != NULL && !imap_is(value, "ALL"))
			value = value->next;
		if (value == NULL || value->next == NULL)
			continue;

		g_autoptr(GArray) set = imap_uid_set(
		    value->next, MATCHES_MAX - MIN(uids->len, MATCHES_MAX));

		if (set == NULL)
			return impossible(err);
		g_array_append_vals(uids, set->data, set->len);
	}
	return true;
}

static struct imap_command *
ask_search(struct imap_exchange *exchange, const struct imap *imap,
    const struct search *search, bool saves)
{
	struct imap_command *command = imap_ask(exchange, "UID SEARCH");

	if (saves)
		imap_extend(command, " RETURN (ALL SAVE)");
	else if (imap_has(imap, "ESEARCH"))
		imap_extend(command, " RETURN (ALL)");
	if (search->non_ascii)
		imap_extend(command, " CHARSET UTF-8");
	search->write_keys(command, search->context);
	command->may_fail = true;
	return command;
}

static bool
can_fetch_early(const struct imap *imap)
{
	return imap_has(imap, "SEARCHRES") &&
	    (imap_has(imap, "PARTIAL") || imap_has(imap, "CONTEXT=SEARCH"));
}

/* "$" is what the last search saved (RFC 5182), which PARTIAL cuts short. */
static void
ask_early(struct imap_exchange *exchange, const char *items)
{
	imap_ask(exchange, "UID SEARCH RETURN (SAVE PARTIAL 1:%u) $",
	    (uint32_t)MATCHES_EARLY)
	    ->may_fail = true;
	imap_ask(exchange, "UID FETCH $ (UID %t)", items)->may_fail = true;
	exchange->max_memory = ITEMS_MAX_BYTES;
}

/*
 * Searches below *floor, unless that is 0. A server that limits its work says
 * how far down it got (RFC 9738), which becomes *floor; else that is 0.
 */
static bool
search_below(struct shelf *shelf, struct search *search, uint32_t *floor,
    GArray *uids, struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	bool early = search->early != NULL && *floor == 0 &&
	    can_fetch_early(shelf->desk->imap);
	struct imap_command *command =
	    ask_search(exchange, shelf->desk->imap, search, early);

	exchange->max_memory = MAX_REPLY_BYTES;
	if (*floor != 0)
		imap_extend(command, " UID 1:%u", *floor - 1);
	if (early)
		ask_early(exchange, search->early->items);
	if (!shelf_run(shelf, exchange, err)) {
		/* The message that broke it may not even be on the page. */
		bool again =
		    early && (imap_succeeded(command) || imap_overflowed(err));

		search->early = NULL;
		g_clear_pointer(&exchange, imap_exchange_free);
		return again && shelf_reconnect(shelf, err) &&
		    search_below(shelf, search, floor, uids, err);
	}
	if (early && imap_replied(command, "NOTSAVED")) {
		search->early = NULL;
		return search_below(shelf, search, floor, uids, err);
	}
	if (!imap_succeeded(command)) {
		search->charset_refused = imap_replied(command, "BADCHARSET");
		return imap_rejected(command, err);
	}

	uint32_t reached = imap_number32(
	    imap_after(imap_code_values(command->reply, "MESSAGELIMIT"), 1));

	if (*floor != 0 && reached >= *floor)
		return imap_malformed(err, "a search makes no progress");
	*floor = reached;
	if (!add_matches(uids, exchange, err))
		return false;
	if (early)
		search->early->answer = g_steal_pointer(&exchange);
	return true;
}

GArray *
matches_find(struct shelf *shelf, struct search *search, struct error *err)
{
	g_autoptr(GArray) uids = imap_uids_new();
	uint32_t floor = 0;

	do {
		if (!search_below(shelf, search, &floor, uids, err))
			return NULL;
	} while (floor > 1);
	imap_uids_sort(uids);
	return g_steal_pointer(&uids);
}

static GArray *
read_answer(const struct imap_exchange *answer)
{
	g_autoptr(GArray) uids = imap_uids_new();
	g_auto(Error) ignored = { 0 };

	if (answer == NULL || !add_matches(uids, answer, &ignored))
		return NULL;
	imap_uids_sort(uids);
	return g_steal_pointer(&uids);
}

bool
matches_find_many(struct shelf *shelves, size_t count,
    const struct search *search, GArray **found, struct error *err)
{
	g_autoptr(Tour) tour = tour_new(shelves->desk);
	g_autoptr(ImapExchange) exchange = imap_exchange_new();

	for (size_t i = 0; i < count; i++) {
		ask_search(exchange, shelves->desk->imap, search, false);
		if (!tour_add(tour, &shelves[i], exchange, err))
			return false;
	}
	tour_limit_memory(tour, MAX_REPLY_BYTES);
	if (!tour_run(tour, err))
		return false;
	for (size_t i = 0; i < count; i++)
		found[i] = read_answer(tour_answer(tour, &shelves[i]));
	return true;
}
