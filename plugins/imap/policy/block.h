/* A policy's operation_defaults, or one entry of its "folders". */
#pragma once

#include "plugins/imap/policy/matcher.h"
#include "plugins/imap/policy/pattern.h"
#include "shared/deployment.h"

#define IMAP_UNSET (-1)

enum imap_move_form {
	IMAP_MOVE_UNSET,
	IMAP_MOVE_BOOLEAN,
	IMAP_MOVE_MAPPING,
};

struct imap_block {
	const char *key; /* these two are NULL for the defaults */
	struct imap_pattern *pattern;
	int allows[IMAP_DECISIONS]; /* or IMAP_UNSET */
	bool denies_below; /* imap_block_apply_below() would do something */
	enum imap_move_form move_form;
	bool may_move;
	GPtrArray *move_to[IMAP_TESTS]; /* NULL where unset */
	int system_flags[IMAP_SYSTEM_FLAGS]; /* or IMAP_UNSET */
	GArray *user_flags;
};

/* Where in which policy a setting stands, for reporting its faults. */
struct imap_place {
	const struct policy *policy;
	struct findings *findings;
	const char *key;
};

/* Returns NULL if it reported a failure. */
struct imap_matcher *imap_matcher_load(
    const struct imap_place *place, enum imap_test test, const char *source);

/* Reports its faults, after which the block is only good for freeing. */
struct imap_block *imap_block_load(const struct policy *policy, const char *key,
    json_object *settings, struct findings *findings);
void imap_block_free(void *block);

/* Lays what the block sets over the rights. */
void imap_block_apply(
    const struct imap_block *block, struct imap_rights *rights);
/* The same for a folder below one that it matches. */
void imap_block_apply_below(
    const struct imap_block *block, struct imap_rights *rights);

/* Whether it denies anything at all. */
bool imap_block_restricts(const struct imap_block *block);
/* Whether it may deny something that the rights allow. */
bool imap_block_withholds(
    const struct imap_block *block, const struct imap_rights *rights);
