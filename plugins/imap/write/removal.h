/*
 * Taking messages out of a folder, for good or into another. Plain EXPUNGE and
 * CLOSE are never sent: they would also remove what others marked as deleted.
 */
#pragma once

#include "plugins/imap/write/batch.h"

#define REMOVAL_RESULTS \
	{ .name = "new_ids", .type = FIELD_MAP, .item = &field_string }, \
	{ \
		.name = "new_uidvalidity", .type = FIELD_INT \
	}

struct removal {
	struct batch batch;
	struct imap_folder *destination; /* NULL to destroy */
	/* What the server told of the copies; the call owns it. */
	json_object *new_ids;
	uint32_t new_uidvalidity;
};

/*
 * Servers let two sessions move one message at once, and then have it twice.
 * Take this before a connection. Returns a descriptor to close, or -1.
 */
int removal_lock(const struct removal *removal, struct error *err);

bool removal_run(struct imap *imap, struct removal *removal, struct error *err);

/* batch_result(), with destination_folder and REMOVAL_RESULTS. */
json_object *removal_result(const struct removal *removal,
    const char *source_member, struct error *err);
