/* A message in a list, and what is known of it so far. */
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
	size_t made; /* what bulk_made() was told of that */
	bool gone;
	bool unreadable; /* the server has it, but would not give its header */
	struct preview *preview; /* while its snippet is being read */
};

struct item *item_new(struct shelf *shelf, uint32_t uid, int64_t rank);

/* A new array that owns the items put in it. */
GPtrArray *items_new(void);

/* The FETCH items for NEED_SUMMARY and NEED_SNIPPET, for g_free(). */
char *item_details(const struct shelf *shelf, unsigned need);
char *item_flags_and_details(const struct shelf *shelf, unsigned need);

/* Takes in whatever the row has of the need. */
void item_absorb(struct item *item, const struct row *row, unsigned need);
/* The same for several, from an exchange that may be NULL. */
void items_absorb(struct item *const *items, size_t count,
    const struct imap_exchange *answer, unsigned need);

/* For one that will not be shown after all. */
void item_drop_summary(struct item *item);

/* Whether the need takes a summary or snippet that is not yet on its way. */
bool item_lacks_details(const struct item *item, unsigned need);

/* Unless it is finished it is not cached, so that the next list tries again. */
void item_end_preview(struct item *item, bool finished);

/* A new array of the flags in the row that policy shows. */
json_object *item_flags(
    const struct imap_folder *folder, const struct row *row);
