/* UID SEARCH, and its answer in either form. */
#pragma once

#include "plugins/imap/read/shelf.h"

/* A search that finds more than this is refused. */
#define MATCHES_MAX 2000000

/* This many is a usual page, and little to fetch in vain. */
#define MATCHES_EARLY 20

/*
 * Fetches the oldest MATCHES_EARLY matches in the search's own round trip, if
 * the server can. Most searches find no more, and IMAP has no widespread way to
 * name the newest.
 */
struct early_fetch {
	const char *items;
	/* For the caller to free; may stay NULL. */
	struct imap_exchange *answer;
};

struct search {
	/* Continues the command, with a space before each key. */
	void (*write_keys)(struct imap_command *command, const void *context);
	const void *context;
	bool non_ascii;
	struct early_fetch *early; /* or NULL; only for matches_find() */
	/* Set on a failure: the server takes only ASCII. */
	bool charset_refused;
};

/* A new array of uint32_t, rising; or NULL. */
GArray *matches_find(
    struct shelf *shelf, struct search *search, struct error *err);

/*
 * Searches several folders in one round trip. found[i] becomes a new array as
 * above, or stays NULL where the reply is anything but plain: matches_find()
 * then knows what to do.
 */
bool matches_find_many(struct shelf *shelves, size_t count,
    const struct search *search, GArray **found, struct error *err);
