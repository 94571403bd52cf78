/* An IMAP policy, compiled. */
#pragma once

#include "plugins/imap/policy/block.h"
#include "shared/schema.h"

/* The most that max_batch may be: its ids fit the line that servers take. */
#define IMAP_MAX_BATCH 5000

struct imap_rule {
	size_t number; /* from 1 */
	const char *key; /* "deny_exact" */
	bool allows;
	struct imap_matcher *matcher;
};

struct imap_policy {
	GArray *rules;
	bool has_deny_rule;
	bool has_deny_kind;
	GPtrArray *blocks; /* the defaults, then "folders" in order */
	size_t max_batch;
	json_object *quota; /* its settings */
};

extern const struct field imap_policy_schema[];

void *imap_policy_load(const struct policy *policy, struct findings *findings);
void imap_policy_free(void *compiled);
json_object *imap_policy_describe(const struct policy *policy);

/* Whether some block passes the test. */
bool imap_policy_has_block(const struct imap_policy *policy,
    bool (*test)(const struct imap_block *block));
bool imap_policy_ever_allows(
    const struct imap_policy *policy, enum imap_decision decision);
