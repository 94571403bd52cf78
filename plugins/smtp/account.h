/* An SMTP account, compiled. */
#pragma once

#include "plugins/mail/address.h"
#include "plugins/mail/endpoint.h"

#define PLACEHOLDER_SENDER "agent@example.com"

struct smtp_account {
	struct endpoint *endpoint;
	struct address *from;
	const char *sent_folder; /* may be NULL */
	bool filed_by_provider;
};

static inline const struct smtp_account *
smtp_account(const struct account *account)
{
	return account->compiled;
}

extern const struct field smtp_account_schema[];

void *smtp_account_load(
    const struct account *account, struct findings *findings);
void smtp_account_free(void *compiled);
json_object *smtp_account_describe(const struct account *account);
