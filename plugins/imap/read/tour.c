#include "plugins/imap/read/tour.h"

#include "plugins/imap/session/listing.h"

struct tour {
	struct desk *desk;
	struct imap_exchange *exchange;
	GHashTable *stops; /* by shelf */
};

struct stop {
	/* Among the tour's commands. The first is EXAMINE. */
	unsigned first;
	unsigned last;
	struct imap_exchange answer;
};

static void
stop_free(void *data)
{
	struct stop *stop = data;

	g_clear_pointer(&stop->answer.responses, g_ptr_array_unref);
	g_free(stop);
}

struct tour *
tour_new(struct desk *desk)
{
	struct tour *tour = g_new(struct tour, 1);

	*tour = (struct tour){ desk, imap_exchange_new(),
		g_hash_table_new_full(NULL, NULL, NULL, stop_free) };
	return tour;
}

void
tour_free(struct tour *tour)
{
	if (tour == NULL)
		return;
	g_hash_table_unref(tour->stops);
	imap_exchange_free(tour->exchange);
	g_free(tour);
}

bool
tour_add(struct tour *tour, struct shelf *shelf, struct imap_exchange *exchange,
    struct error *err)
{
	GPtrArray *commands = tour->exchange->commands;
	struct stop *stop;

	if (exchange->commands->len == 0)
		return true;
	if (!imap_find_folder(tour->desk->imap, shelf->folder, err))
		return false;
	stop = g_new0(struct stop, 1);
	stop->first = commands->len;
	stop->last = stop->first + exchange->commands->len;
	g_hash_table_insert(tour->stops, shelf, stop);
	imap_ask(tour->exchange, "EXAMINE %f", shelf->folder);
	while (exchange->commands->len > 0)
		g_ptr_array_add(
		    commands, g_ptr_array_steal_index(exchange->commands, 0));
	return true;
}

void
tour_limit_memory(struct tour *tour, size_t bytes)
{
	tour->exchange->max_memory = bytes;
}

static struct imap_command *
command_at(const struct tour *tour, unsigned index)
{
	return tour->exchange->commands->pdata[index];
}

/* The UIDVALIDITY among some responses, or 0 unless there is exactly one. */
static uint32_t
only_uidvalidity(const GPtrArray *responses, size_t from, size_t to)
{
	uint32_t found = 0;

	for (size_t i = from; i < to; i++) {
		uint32_t value = imap_number32(
		    imap_code_values(responses->pdata[i], "UIDVALIDITY"));

		if (value != 0 && found != 0)
			return 0;
		found = MAX(found, value);
	}
	return found;
}

/* Whether each command was answered in full, and in its turn. */
static bool
went_well(const struct tour *tour, const struct stop *stop)
{
	for (unsigned i = stop->first; i <= stop->last; i++) {
		const struct imap_command *command = command_at(tour, i);

		if (!imap_succeeded(command) ||
		    imap_replied(command, "MESSAGELIMIT") ||
		    (i > 0 && command_at(tour, i - 1)->heard > command->heard))
			return false;
	}
	return true;
}

static void
read_stop(void *key, void *value, void *context)
{
	const struct tour *tour = context;
	struct shelf *shelf = key;
	struct stop *stop = value;
	const GPtrArray *responses = tour->exchange->responses;
	size_t start =
	    stop->first > 0 ? command_at(tour, stop->first - 1)->heard : 0;
	size_t opened = command_at(tour, stop->first)->heard;
	size_t end = command_at(tour, stop->last)->heard;
	uint32_t uidvalidity = only_uidvalidity(responses, start, end);

	if (!went_well(tour, stop) || opened == end || uidvalidity == 0 ||
	    (shelf->uidvalidity != 0 && shelf->uidvalidity != uidvalidity))
		return;
	shelf->uidvalidity = uidvalidity;
	stop->answer.responses = g_ptr_array_new();
	for (size_t i = opened; i < end; i++)
		g_ptr_array_add(stop->answer.responses, responses->pdata[i]);
}

bool
tour_run(struct tour *tour, struct error *err)
{
	if (tour->exchange->commands->len == 0)
		return true;
	for (unsigned i = 0; i < tour->exchange->commands->len; i++)
		command_at(tour, i)->may_fail = true;
	tour->desk->open = NULL;
	if (!imap_run(tour->desk->imap, tour->exchange, err))
		return false;
	g_hash_table_foreach(tour->stops, read_stop, tour);
	return true;
}

const struct imap_exchange *
tour_answer(const struct tour *tour, const struct shelf *shelf)
{
	const struct stop *stop = g_hash_table_lookup(tour->stops, shelf);

	return stop != NULL && stop->answer.responses != NULL ? &stop->answer :
	                                                        NULL;
}
