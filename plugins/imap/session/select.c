#include "plugins/imap/session/select.h"

#include "plugins/imap/session/listing.h"
#include "plugins/imap/session/private.h"
#include "plugins/imap/session/validity.h"

/* A run may pause for a round trip divided by this. */
#define RUN_PAUSE_DIVISOR 4

/*
 * Advances *index to the response that gives UIDVALIDITY, if there is one: what
 * precedes it may be about the folder that was open before.
 */
static uint32_t
find_uidvalidity(const GPtrArray *responses, size_t *index)
{
	for (; *index < responses->len; ++*index) {
		uint32_t value = imap_number32(
		    imap_code_values(responses->pdata[*index], "UIDVALIDITY"));

		if (value != 0)
			return value;
	}
	return 0;
}

static void
read_view(GPtrArray *responses, struct imap_view *view)
{
	size_t start = 0;

	*view = (struct imap_view){ .uidvalidity =
		                        find_uidvalidity(responses, &start) };
	for (size_t i = 0; i < responses->len; i++) {
		const struct imap_response *response = responses->pdata[i];

		if (g_str_equal(response->name, "EXISTS"))
			view->exists = response->number;
		else if (g_str_equal(response->name, "EXPUNGE") && i > start &&
		    view->exists > 0)
			view->exists--;
	}
	while (start-- > 0) {
		const struct imap_response *response = responses->pdata[start];

		if (response->status == IMAP_DATA)
			g_ptr_array_remove_index(responses, start);
	}
}

/* The folder may have gone since it was last listed. */
static bool
explain_refusal(struct imap *imap, struct imap_folder *folder,
    const struct imap_command *open, struct error *err)
{
	if (open->reply->status == IMAP_BAD)
		imap_abandon(imap);
	else if (!imap_find_folder_afresh(imap, folder, err) &&
	    err->code == ERROR_NOT_FOUND)
		return false;
	return imap_rejected(open, err);
}

static struct imap_command *
ask_to_open(struct imap_exchange *exchange, int position, const char *verb,
    const struct imap_folder *folder)
{
	GPtrArray *commands = exchange->commands;
	struct imap_command *open = imap_ask(exchange, "%t %f", verb, folder);

	g_ptr_array_insert(commands, position,
	    g_ptr_array_steal_index(commands, commands->len - 1));
	return open;
}

/* Returns the opening command, or NULL. */
static const struct imap_command *
open_folder(struct imap *imap, const char *verb, struct imap_folder *folder,
    uint32_t uidvalidity, struct imap_exchange *exchange,
    struct imap_view *view, struct error *err)
{
	const struct imap_command *open;
	bool ran;

	if (!imap_find_folder(imap, folder, err))
		return NULL;
	open = ask_to_open(exchange, 0, verb, folder);
	ran = imap_run(imap, exchange, err);
	if (open->reply == NULL)
		return NULL;
	read_view(exchange->responses, view);
	if (!imap_succeeded(open))
		ran = explain_refusal(imap, folder, open, err);
	else if (view->uidvalidity == 0)
		ran = imap_malformed(err, "the folder has no UIDVALIDITY");
	else if (uidvalidity != 0 && view->uidvalidity != uidvalidity)
		ran = imap_validity_changed(folder, err);
	return ran ? open : NULL;
}

bool
imap_examine(struct imap *imap, struct imap_folder *folder,
    uint32_t uidvalidity, struct imap_exchange *exchange,
    struct imap_view *view, struct error *err)
{
	g_autoptr(ImapExchange) alone = NULL;

	/* What a sink has taken could not be discarded. */
	if (exchange->sink != NULL)
		alone = imap_exchange_new();
	if (open_folder(imap, "EXAMINE", folder, uidvalidity,
	        alone != NULL ? alone : exchange, view, err) == NULL)
		return false;
	return alone == NULL || imap_run(imap, exchange, err);
}

bool
imap_cannot_change(
    const struct imap_folder *folder, const char *what, struct error *err)
{
	error_set(err, ERROR_UPSTREAM_REJECTED, "command_rejected",
	    "The IMAP server does not let this login change %.80s in the "
	    "folder \"%.200s\".",
	    what, folder->name);
	error_detail(err, "imap_status", json_object_new_string("NO"));
	return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

bool
imap_select(struct imap *imap, struct imap_folder *folder, uint32_t uidvalidity,
    struct imap_exchange *exchange, struct imap_view *view, struct error *err)
{
	const struct imap_command *open = open_folder(
	    imap, "SELECT", folder, uidvalidity, exchange, view, err);

	if (open == NULL)
		return false;
	/* There STORE would say OK, and do nothing. */
	return !imap_replied(open, "READ-ONLY") ||
	    imap_cannot_change(folder, "anything", err);
}

bool
imap_in_run(const struct imap *imap, const struct imap_folder *folder,
    uint32_t uidvalidity)
{
	const struct write_run *run = &imap_dialogue_of(imap)->run;

	return g_get_monotonic_time() < run->ends &&
	    g_str_equal(run->folder, folder->name) &&
	    run->uidvalidity == uidvalidity;
}

static void
continue_run(struct imap_dialogue *dialogue, const struct imap_folder *folder,
    uint32_t uidvalidity)
{
	g_free(dialogue->run.folder);
	dialogue->run.folder = g_strdup(folder->name);
	dialogue->run.uidvalidity = uidvalidity;
	dialogue->run.ends =
	    g_get_monotonic_time() + dialogue->round_trip / RUN_PAUSE_DIVISOR;
}

static bool
replaced_meanwhile(const struct imap_folder *folder, struct error *err)
{
	error_set(err, ERROR_CONFLICT, "uidvalidity_changed",
	    "The server renumbered the folder \"%.200s\" just as this change "
	    "was sent, so it may have reached other messages that now have "
	    "these ids. Tell the mailbox's owner, and list the folder again.",
	    folder->name);
	return error_retry(err, TRANSIENT_NO, REPLAY_UNSAFE);
}

bool
imap_change_and_select(struct imap *imap, const struct imap_folder *folder,
    uint32_t uidvalidity, struct imap_exchange *exchange, struct error *err)
{
	const struct imap_command *open =
	    ask_to_open(exchange, 1, "SELECT", folder);
	const struct imap_command *write = exchange->commands->pdata[0];
	struct imap_view view;
	bool finished;

	for (size_t i = 0; i < exchange->commands->len; i++) {
		struct imap_command *command = exchange->commands->pdata[i];

		command->may_fail = true;
	}
	/* A new connection would have no folder selected. */
	imap->answered = true;
	finished = imap_change(imap, exchange, err);
	read_view(exchange->responses, &view);
	if (view.uidvalidity != 0 && view.uidvalidity != uidvalidity)
		return replaced_meanwhile(folder, err);
	if (write->reply == NULL)
		return false;
	error_clear(err);
	if (finished && view.uidvalidity != 0 && imap_succeeded(open) &&
	    !imap_replied(open, "READ-ONLY"))
		continue_run(imap_dialogue_of(imap), folder, uidvalidity);
	return true;
}

bool
imap_reports_moves(
    const struct imap *imap, const struct imap_folder *destination)
{
	return g_strcmp0(imap_dialogue_of(imap)->run.destination,
	           destination->name) == 0;
}

void
imap_set_reports_moves(
    struct imap *imap, const struct imap_folder *destination, bool reports)
{
	struct write_run *run = &imap_dialogue_of(imap)->run;

	g_free(run->destination);
	run->destination = reports ? g_strdup(destination->name) : NULL;
}
