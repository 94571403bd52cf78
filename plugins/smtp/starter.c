#include "plugins/smtp/starter.h"

#include "plugins/mail/providers.h"
#include "plugins/smtp/account.h"

#define POLICY(allowed_recipients) \
	"# See arbiter-smtp(5).\n" \
	"limits:\n" \
	"  # null is unlimited, and 0 allows nothing.\n" \
	"  max_messages_per_minute: 30\n" \
	"  max_recipients_per_message: 10\n" \
	"\n" \
	"# Blocks win. If both allow lists are empty, anyone else may be " \
	"written to.\n" \
	"recipient_policy:\n" \
	"  # Whole addresses.\n" \
	"  allowed_recipients: " allowed_recipients "\n" \
	"  blocked_recipients: []\n" \
	"  # example.org is that domain alone; '*.example.org' is those " \
	"below it.\n" \
	"  allowed_domain_patterns: []\n" \
	"  blocked_domain_patterns: []\n" \
	"\n" \
	"# Whether stored messages and their attachments may be sent on.\n" \
	"allow_forwarding: false\n" \
	"\n" \
	"# A copy is filed through the IMAP account of the same name.\n" \
	"sent_copy:\n" \
	"  enabled: true\n" \
	"  # warn sends anyway; fail reports a missing copy as an error.\n" \
	"  on_failure: warn\n" \
	"\n" \
	"# How long a repeated idempotency_key is answered without sending.\n" \
	"idempotency:\n" \
	"  expiration_days: 7\n"

const char smtp_example_policy[] = POLICY("[agent@example.com]");

const char smtp_example_account[] =
    "policy: bot_policy\n"
    "description: SMTP account for (${.from_email})\n"
    "host: smtp.example.com\n"
    "port: 587\n"
    "authenticate: true\n"
    "username: ${oc.env:SMTP_BOT_ACCOUNT_USERNAME}\n"
    "password: ${oc.env:SMTP_BOT_ACCOUNT_PASSWORD}\n";

const struct policy_variant smtp_variants[] = {
	{ "default-closed", "Sends only to the recipients that you list.",
	    smtp_example_policy },
	{ "default-open", "Sends to anyone.", POLICY("[]") },
	{ 0 },
};

char *
smtp_starter_account(const struct starter *starter, struct error *err)
{
	const struct provider *provider = provider_find(starter->provider, err);
	GString *yaml;

	if (provider == NULL)
		return NULL;
	yaml = g_string_new(NULL);
	g_string_append_printf(yaml,
	    "# See arbiter-smtp(5). Agents see the description and the "
	    "guidance.\n"
	    "policy: %s\n"
	    "description: SMTP account for (${.from_email})\n"
	    "guidance: ''\n"
	    "\n"
	    "# The sender of every message. Put your own address here.\n"
	    "from_email: " PLACEHOLDER_SENDER "\n"
	    "from_name: Arbiter\n"
	    "\n"
	    "authenticate: true\n",
	    starter->policy);
	provider_write_connection(yaml, provider, &provider->smtp, starter);
	g_string_append_printf(yaml,
	    "\n"
	    "sent_copy:\n"
	    "  # null is the IMAP account's folder of kind SENT.\n"
	    "  folder: null\n"
	    "  # true if the provider files a copy itself; null goes by the "
	    "host.\n"
	    "  filed_by_provider: %s\n",
	    provider->files_sent_copy ? "true" : "null");
	return g_string_free(yaml, FALSE);
}
