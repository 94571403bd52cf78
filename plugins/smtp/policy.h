/* An SMTP policy, compiled. */
#pragma once

#include "shared/deployment.h"
#include "shared/schema.h"

#define SMTP_MAX_EXPIRATION_DAYS 36500
#define SMTP_UNLIMITED INT64_MAX

struct smtp_policy {
	int64_t max_messages_per_minute; /* these three may be SMTP_UNLIMITED */
	int64_t max_recipients_per_message;
	int64_t max_message_bytes;
	int64_t key_seconds; /* how long an idempotency key is remembered */
	bool allow_forwarding;
	bool copy_enabled;
	bool copy_required;

	/* Sets of the entries, in lower case. */
	GHashTable *allowed_recipients;
	GHashTable *blocked_recipients;
	GHashTable *allowed_domains;
	GHashTable *blocked_domains;
};

static inline const struct smtp_policy *
smtp_policy(const struct account *account)
{
	return account->policy->compiled;
}

extern const struct field smtp_policy_schema[];

void *smtp_policy_load(const struct policy *policy, struct findings *findings);
void smtp_policy_free(void *compiled);
json_object *smtp_policy_describe(const struct policy *policy);
const char *smtp_policy_warning(json_object *settings);

/* For a dry run's evidence: a new number, or NULL if it is unlimited. */
json_object *smtp_limit_value(int64_t limit);
