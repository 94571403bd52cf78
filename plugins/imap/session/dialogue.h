/* The state of one connection, and the carrying out of exchanges on it. */
#pragma once

#include "plugins/imap/wire/exchange.h"
#include "plugins/mail/link.h"

/* What one write leaves for the next; see select.h. */
struct write_run {
	char *folder;
	uint32_t uidvalidity;
	gint64 ends; /* any other exchange ends it too */
	char *destination; /* of the last move, if that named what it moved */
};

struct imap_dialogue {
	struct link *link;
	struct imap_parser *parser;
	uint64_t max_response_bytes;
	size_t room; /* memory left for the replies to this exchange */
	GHashTable *capabilities; /* a set of names in upper case */
	uint64_t last_tag;
	gint64 round_trip; /* the quickest exchange so far */
	/* ID goes out ahead of the next exchange, to save its round trip. */
	bool owes_id;

	bool has_open_folder;
	struct write_run run;
};

struct imap_dialogue *imap_dialogue_new(
    struct link *link, uint64_t max_response_bytes);
void imap_dialogue_free(void *dialogue);

bool imap_dialogue_has(
    const struct imap_dialogue *dialogue, const char *capability);

/* The next response, new. */
struct imap_response *imap_dialogue_read(
    struct imap_dialogue *dialogue, struct error *err);

/*
 * Sends the commands and reads until each has its reply, whatever that is. A
 * failure breaks the link.
 */
bool imap_dialogue_run(struct imap_dialogue *dialogue,
    struct imap_exchange *exchange, struct error *err);
