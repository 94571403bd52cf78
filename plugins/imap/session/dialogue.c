#include "plugins/imap/session/dialogue.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "shared/bulk.h"
#include "shared/store.h"

/* The longest literal that LITERAL- lets a client send unasked. */
#define SMALL_LITERAL_BYTES 4096

/* Errands go ahead of an exchange, and their outcome does not matter. */
#define ERRAND_TAG 'e'
#define ID_ERRAND \
	"e1 ID (\"name\" \"Arbiter\" \"version\" \"" PACKAGE_VERSION "\")\r\n"
#define UNSELECT_ERRAND "e2 UNSELECT\r\n"

/* An exchange under way. Its commands have consecutive tags. */
struct turn {
	struct imap_dialogue *dialogue;
	struct imap_exchange *exchange;
	uint64_t first_tag;
	size_t begun;
	int errands; /* not yet answered */
	bool invited; /* by "+", to go on with a command */
};

/* A command's payload on its way out. */
struct sending {
	struct link *link;
	struct imap_command *command;
	uint64_t left;
};

struct imap_dialogue *
imap_dialogue_new(struct link *link, uint64_t max_response_bytes)
{
	struct imap_dialogue *dialogue = g_new0(struct imap_dialogue, 1);

	dialogue->link = link;
	dialogue->round_trip = G_MAXINT64;
	dialogue->parser = imap_parser_new();
	dialogue->max_response_bytes = max_response_bytes;
	dialogue->room = SIZE_MAX;
	dialogue->capabilities =
	    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	imap_parser_budget(dialogue->parser, max_response_bytes, NULL);
	return dialogue;
}

void
imap_dialogue_free(void *data)
{
	struct imap_dialogue *dialogue = data;

	imap_parser_free(dialogue->parser);
	g_hash_table_unref(dialogue->capabilities);
	g_free(dialogue->run.folder);
	g_free(dialogue->run.destination);
	g_free(dialogue);
}

bool
imap_dialogue_has(const struct imap_dialogue *dialogue, const char *capability)
{
	return g_hash_table_contains(dialogue->capabilities, capability);
}

static bool
count_memory(struct imap_dialogue *dialogue, struct error *err)
{
	size_t growth = imap_parser_growth(dialogue->parser);

	if (growth > dialogue->room)
		return error_set(err, ERROR_UPSTREAM_PROTOCOL,
		    "response_too_large",
		    "The IMAP server's description of this mail is too large "
		    "to read.");
	dialogue->room -= growth;
	/* At its end, a line swells to many times its size in one step. */
	if (imap_parser_unparsed(dialogue->parser) > BULK_BYTES)
		growth += BULK_HUGE_BYTES;
	return bulk_hold(growth, err);
}

struct imap_response *
imap_dialogue_read(struct imap_dialogue *dialogue, struct error *err)
{
	struct imap_response *response = NULL;

	while (response == NULL) {
		const char *bytes;
		size_t offered;
		size_t left;

		if (!link_peek(dialogue->link, &bytes, &offered, err))
			return NULL;
		left = offered;
		if (!imap_parser_feed(
		        dialogue->parser, &bytes, &left, &response, err))
			return NULL;
		link_skip(dialogue->link, offered - left);
		if (!count_memory(dialogue, err)) {
			imap_response_free(response);
			return NULL;
		}
	}
	if (response->status != IMAP_BYE)
		return response;
	imap_response_free(response);
	link_turned_away(dialogue->link, err);
	return NULL;
}

static void
renew_budget(const struct turn *turn)
{
	imap_parser_budget(turn->dialogue->parser,
	    turn->dialogue->max_response_bytes, turn->exchange->sink);
}

/* The command that this answers, if it was waiting for an answer. */
static struct imap_command *
answered_command(const struct turn *turn, const struct imap_response *response)
{
	struct imap_command *command;
	uint64_t tag;

	if (response->status == IMAP_DATA || response->status == IMAP_PREAUTH ||
	    response->tag[0] != 'a' ||
	    !g_ascii_string_to_unsigned(response->tag + 1, 10, turn->first_tag,
	        turn->first_tag + turn->begun - 1, &tag, NULL))
		return NULL;
	command = turn->exchange->commands->pdata[tag - turn->first_tag];
	return command->reply == NULL ? command : NULL;
}

static bool
hear(struct turn *turn, bool expects_invitation, struct error *err)
{
	struct imap_response *response;
	struct imap_command *command;
	bool understood = true;

	response = imap_dialogue_read(turn->dialogue, err);
	if (response == NULL)
		return false;
	if (g_str_equal(response->tag, "*")) {
		g_ptr_array_add(turn->exchange->responses, response);
		return true;
	}
	command = answered_command(turn, response);
	if (command != NULL) {
		command->reply = response;
		command->heard = turn->exchange->responses->len;
		renew_budget(turn);
		return true;
	}
	if (expects_invitation && g_str_equal(response->tag, "+"))
		turn->invited = true;
	else if (turn->errands > 0 && response->tag[0] == ERRAND_TAG)
		turn->errands--;
	else
		understood = false;
	imap_response_free(response);
	return understood || imap_malformed(err, "a line answers no command");
}

/* Reads until the server invites more of the command, or answers it. */
static bool
await_invitation(
    struct turn *turn, const struct imap_command *command, struct error *err)
{
	turn->invited = false;
	if (!link_flush(turn->dialogue->link, err))
		return false;
	while (!turn->invited && command->reply == NULL)
		if (!hear(turn, true, err))
			return false;
	return true;
}

static bool
say(const struct turn *turn, const char *text, struct error *err)
{
	return link_write(turn->dialogue->link, text, strlen(text), err);
}

static bool
announce_literal(struct turn *turn, const struct imap_command *command,
    uint64_t size, bool unasked, struct error *err)
{
	char mark[32];

	g_snprintf(mark, sizeof(mark), "{%" PRIu64 "%s}\r\n", size,
	    unasked ? "+" : "");
	if (!say(turn, mark, err))
		return false;
	if (unasked)
		return true;
	if (!await_invitation(turn, command, err))
		return false;
	return !imap_succeeded(command) ||
	    imap_malformed(err, "it accepted a command before its end");
}

/* Each send_ call stops early, with success, if the command is refused. */
static bool
send_text(struct turn *turn, struct imap_command *command, struct error *err)
{
	struct imap_dialogue *dialogue = turn->dialogue;
	const GString *text = command->text;
	size_t done = 0;

	for (size_t i = 0; i < command->literals->len; i++) {
		struct imap_span literal =
		    g_array_index(command->literals, struct imap_span, i);
		bool unasked = imap_dialogue_has(dialogue, "LITERAL+") ||
		    (imap_dialogue_has(dialogue, "LITERAL-") &&
		        literal.length <= SMALL_LITERAL_BYTES);

		if (!link_write(dialogue->link, text->str + done,
		        literal.offset - done, err) ||
		    !announce_literal(
		        turn, command, literal.length, unasked, err))
			return false;
		if (command->reply != NULL)
			return true;
		done = literal.offset;
	}
	return say(turn, text->str + done, err);
}

static bool
send_piece(void *context, const char *bytes, size_t length, struct error *err)
{
	struct sending *sending = context;

	sending->left -= length;
	/* A server may store it without waiting for the line's end. */
	sending->command->sent = sending->left == 0;
	return link_write(sending->link, bytes, length, err);
}

/*
 * Always waits to be invited. That finds a dead connection, and often a full
 * mailbox, while it is still certain that nothing was stored.
 */
static bool
send_payload(struct turn *turn, struct imap_command *command, struct error *err)
{
	const struct imap_payload *payload = &command->payload;
	struct sending sending = { turn->dialogue->link, command,
		payload->size };

	if (!announce_literal(turn, command, payload->size, false, err))
		return false;
	if (command->reply != NULL)
		return true;
	if (payload->bytes != NULL)
		return send_piece(&sending, payload->bytes, payload->size, err);
	return store_read_file(
	    payload->file, payload->size, send_piece, &sending, err);
}

/* A second challenge describes a failure, and wants an empty line. */
static bool
send_sasl(struct turn *turn, struct imap_command *command, struct error *err)
{
	const char *const answers[] = { command->sasl_answer, "" };

	for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
		if (!await_invitation(turn, command, err))
			return false;
		if (command->reply != NULL)
			break;
		if (!say(turn, answers[i], err) || !say(turn, "\r\n", err))
			return false;
	}
	return true;
}

static bool
send_errands(struct turn *turn, struct error *err)
{
	struct imap_dialogue *dialogue = turn->dialogue;
	bool identifies = dialogue->owes_id;
	bool unselects = turn->exchange->unselects &&
	    dialogue->has_open_folder &&
	    imap_dialogue_has(dialogue, "UNSELECT");

	dialogue->owes_id = false;
	if (unselects)
		dialogue->has_open_folder = false;
	turn->errands = identifies + unselects;
	return (!identifies || say(turn, ID_ERRAND, err)) &&
	    (!unselects || say(turn, UNSELECT_ERRAND, err));
}

static bool
send_command(struct turn *turn, struct imap_command *command, struct error *err)
{
	char tag[32];

	g_snprintf(
	    tag, sizeof(tag), "a%" PRIu64 " ", ++turn->dialogue->last_tag);
	turn->begun++;
	if (g_str_has_prefix(command->text->str, "EXAMINE ") ||
	    g_str_has_prefix(command->text->str, "SELECT "))
		turn->dialogue->has_open_folder = true;
	if (!say(turn, tag, err) || !send_text(turn, command, err))
		return false;
	if (command->reply == NULL && command->payload.size > 0 &&
	    !send_payload(turn, command, err))
		return false;
	if (command->reply != NULL)
		return true;
	command->sent = true;
	if (!say(turn, "\r\n", err))
		return false;
	return command->sasl_answer == NULL || send_sasl(turn, command, err);
}

static bool
take_turn(struct turn *turn, struct error *err)
{
	const GPtrArray *commands = turn->exchange->commands;

	if (!send_errands(turn, err))
		return false;
	for (size_t i = 0; i < commands->len; i++)
		if (!send_command(turn, commands->pdata[i], err))
			return false;
	if (!link_flush(turn->dialogue->link, err))
		return false;
	for (size_t i = 0; i < commands->len; i++) {
		const struct imap_command *command = commands->pdata[i];

		while (command->reply == NULL || turn->errands > 0)
			if (!hear(turn, false, err))
				return false;
	}
	return true;
}

bool
imap_dialogue_run(struct imap_dialogue *dialogue,
    struct imap_exchange *exchange, struct error *err)
{
	struct turn turn = { .dialogue = dialogue,
		.exchange = exchange,
		.first_tag = dialogue->last_tag + 1 };
	gint64 began = g_get_monotonic_time();

	if (exchange->commands->len == 0)
		return true;
	for (size_t i = 0; i < exchange->commands->len; i++) {
		const struct imap_command *command =
		    exchange->commands->pdata[i];

		if (command->unsendable)
			return error_invalid(err,
			    "An argument has a character that IMAP cannot "
			    "carry in that place.");
	}
	dialogue->run.ends = 0;
	dialogue->room =
	    exchange->max_memory != 0 ? exchange->max_memory : SIZE_MAX;
	renew_budget(&turn);
	if (!take_turn(&turn, err)) {
		link_break(dialogue->link);
		return false;
	}
	dialogue->round_trip =
	    MIN(dialogue->round_trip, g_get_monotonic_time() - began);
	return true;
}
