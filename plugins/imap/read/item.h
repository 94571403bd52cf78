/* A message in a list, and the fetching of what is to be shown of it. */
#pragma once

#include "plugins/imap/read/summary.h"

/*
 * The memory for the items of one page or thread, and for the replies that
 * describe many at once. Strangers decide how much each takes.
 */
#define ITEMS_MAX_BYTES ((size_t)2 << 20)

/* Sets of these say what to fetch. */
enum {
	NEED_FLAGS = 1,
	NEED_SUMMARY = 2,
	NEED_SNIPPET = 4, /* goes with NEED_SUMMARY */
	NEED_ALL = 7,
};

struct item {
	struct shelf *shelf;
	uint32_t uid;
	/* What it is sorted by, or its place in the folder's sequence. */
	int64_t rank;

	json_object *flags; /* those that policy shows; NULL until fetched */
	struct summary *summary;
	bool gone;
	bool unreadable; /* the server has it, but would not give its header */
	struct preview *preview; /* while its snippet is being read */
};

struct item *item_new(struct shelf *shelf, uint32_t uid, int64_t rank);

/* A new array that owns the items put in it. */
GPtrArray *items_new(void);

/* The FETCH items for NEED_SUMMARY and NEED_SNIPPET, for g_free(). */
char *item_details(const struct shelf *shelf, unsigned need);

/* Takes in whatever the row has of the need. */
void item_absorb(struct item *item, const struct row *row, unsigned need);
/* The same for an array of items, from an exchange that may be NULL. */
void items_absorb(
    const GPtrArray *items, const struct imap_exchange *answer, unsigned need);

/*
 * Fetches what the items still lack and the cache does not have, all at once,
 * unless that is too much. They may be of several folders.
 */
bool items_load(
    struct item *const *items, size_t count, unsigned need, struct error *err);

/*
 * Call this on each before its use. It then has all that is needed, or is
 * .gone. Adds its memory to *weight.
 */
bool item_finish(
    struct item *item, unsigned need, size_t *weight, struct error *err);

/* A new array of the flags in the row that policy shows. */
json_object *item_flags(
    const struct imap_folder *folder, const struct row *row);
