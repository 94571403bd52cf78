/* An IMAP account, compiled. */
#pragma once

#include "shared/deployment.h"
#include "shared/schema.h"

/* The plugin's table in the store. */
#define IMAP_TABLE "imap"

struct endpoint;

struct imap_account {
	struct endpoint *endpoint;
	const struct imap_policy *policy;
	/* Names the mailbox in caches and records. It holds no secret. */
	const char *login_key;
	char *default_folder; /* may be NULL */
	struct imap_labels *labels;
	struct imap_denials *denials;
	int64_t max_message_bytes;
	int64_t max_preview_bytes;
	int64_t max_response_bytes;
};

static inline const struct imap_account *
imap_account(const struct account *account)
{
	return account->compiled;
}

extern const struct field imap_account_schema[];

void *imap_account_load(
    const struct account *account, struct findings *findings);
void imap_account_free(void *compiled);
json_object *imap_account_describe(const struct account *account);

/* "username" or "password", if the other is set and that is not; or NULL. */
const char *imap_missing_credential(const struct account *account);
