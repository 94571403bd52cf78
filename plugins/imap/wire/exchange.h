/*
 * An exchange is some commands, sent in one flush, and all that the server
 * says until each has its tagged reply. Here too is the only writer of
 * commands. A format is constant text with these conversions:
 *
 *	%s	any text, which is quoted or sent as a literal
 *	%f	a struct imap_folder * that passed imap_find_folder()
 *	%a	one word: a flag, date or section; an odd byte fails the run
 *	%t	more constant text, such as a list of FETCH items
 *	%u %l	a uint32_t, a uint64_t
 *	%U	a GArray * of uint32_t, not empty, as a sequence set
 */
#pragma once

#include "plugins/imap/wire/response.h"
#include "plugins/imap/wire/uids.h"

struct imap_span {
	size_t offset;
	size_t length;
};

/* A message to store: these bytes or, if they are NULL, the start of a file. */
struct imap_payload {
	const char *bytes;
	int file;
	uint64_t size;
};

struct imap_command {
	/* Set this to read .reply yourself; else NO or BAD fails the run. */
	bool may_fail;
	/* The tagged reply, once it has come. */
	struct imap_response *reply;
	/* After imap_run(): how many untagged responses came before it. */
	size_t heard;

	/* The rest is for the session. */
	GString *text; /* with no tag and no final CRLF */
	GArray *literals; /* the spans of .text to send as literals */
	bool unsendable;
	bool sent; /* whole, so that it may have taken effect */
	/* A last literal, unless its size is 0. */
	struct imap_payload payload;
	/* For AUTHENTICATE: answers the first challenge; borrowed. */
	const char *sasl_answer;
};

struct imap_exchange {
	GPtrArray *commands;
	/* The untagged responses to all the commands, in order of arrival. */
	GPtrArray *responses;
	/*
	 * Closes the open folder first. Dovecot would answer STATUS or APPEND
	 * about it from its selection, however stale.
	 */
	bool unselects;
	/* Unless 0: replies that take more fail with response_too_large. */
	size_t max_memory;
	/* If set, takes the contents of every BODY[...] item. */
	const struct imap_sink *sink;
};

typedef struct imap_exchange ImapExchange;

struct imap_exchange *imap_exchange_new(void);
void imap_exchange_free(struct imap_exchange *exchange);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImapExchange, imap_exchange_free)

/* Adds a command, which the exchange owns. */
struct imap_command *imap_ask(
    struct imap_exchange *exchange, const char *format, ...);
/* Continues a command. Spaces are the caller's to write. */
void imap_extend(struct imap_command *command, const char *format, ...);

/* Whether the command was answered OK. */
bool imap_succeeded(const struct imap_command *command);
/* Whether its reply has this response code, such as "BADCHARSET". */
bool imap_replied(const struct imap_command *command, const char *code);
/* Reports its NO or BAD, with replay safe. Returns false. */
bool imap_rejected(const struct imap_command *command, struct error *err);

/* The values after this code in a response, such as "COPYUID"; or NULL. */
const struct imap_value *imap_code_values(
    const struct imap_response *response, const char *code);

/* The numbers of all SEARCH responses: uint32_t, rising, each once. */
GArray *imap_search_results(const struct imap_exchange *exchange);
/* Likewise, the UIDs of all FETCH responses. */
GArray *imap_fetched_uids(const struct imap_exchange *exchange);
