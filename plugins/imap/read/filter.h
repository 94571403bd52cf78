/* What a caller asks of the messages to be found. All conditions must hold. */
#pragma once

#include "plugins/imap/read/matches.h"
#include "plugins/imap/read/summary.h"

#define FILTER_MAX_TEXT_BYTES 1024

enum filter_text {
	FILTER_QUERY,
	FILTER_FROM,
	FILTER_TO,
	FILTER_SUBJECT,
	FILTER_TEXTS
};

enum wish {
	WISH_ANY,
	WISH_YES,
	WISH_NO
};

struct filter {
	const char *texts[FILTER_TEXTS]; /* each may be NULL */
	enum wish unread;
	enum wish flagged;
	enum wish bulk;
	enum wish has_attachment;
	/* IMAP dates, or empty. */
	char since[12];
	char before[12];
	int64_t larger_than; /* or -1 */
	uint32_t after_uid; /* or 0 */
	/* A folder that the server will not open has no matches. */
	bool skips_refused;
	/* The server refused text that is not ASCII, so we compare it. */
	bool ascii_server;
};

/* Reads the call's arguments. The call owns the texts. */
bool filter_read(struct filter *filter, struct call *call, struct error *err);

/* Refuses a condition on a flag that policy hides in this folder. */
bool filter_gate_flags(const struct filter *filter,
    const struct imap_folder *folder, struct error *err);

/* Whether it has conditions for the server, and conditions for us. */
bool filter_asks_server(const struct filter *filter);
bool filter_needs_scan(const struct filter *filter);

bool filter_seeks_text(const struct filter *filter);

/*
 * A new array of the UIDs that meet the server's conditions, rising; or NULL.
 * early may be NULL.
 */
GArray *filter_search(struct filter *filter, struct shelf *shelf,
    struct early_fetch *early, struct error *err);

/*
 * Sets found[i], which starts as NULL, to the same for shelves[i]. A failure
 * may leave some set.
 */
bool filter_search_many(struct filter *filter, struct shelf *shelves,
    size_t count, GArray **found, struct error *err);

/* Whether a message meets our conditions. */
bool filter_admits(const struct filter *filter, const struct summary *summary);
