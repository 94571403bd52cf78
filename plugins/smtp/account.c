#include "plugins/smtp/account.h"

#include <string.h>

#include "plugins/mail/providers.h"
#include "plugins/smtp/login.h"

static const struct field sent_copy_fields[] = {
	{ .name = "folder", .type = FIELD_STRING, .nullable = true },
	{ .name = "filed_by_provider", .type = FIELD_BOOL, .nullable = true },
	{ 0 },
};

const struct field smtp_account_schema[] = {
	ENDPOINT_FIELDS("587", "\"starttls\"", "2"),
	{ .name = "authenticate", .type = FIELD_BOOL, .fallback = "false" },
	{ .name = "from_email",
	    .type = FIELD_STRING,
	    .fallback = "\"" PLACEHOLDER_SENDER "\"" },
	{ .name = "from_name",
	    .type = FIELD_STRING,
	    .fallback = "\"Arbiter\"" },
	{ .name = "sent_copy",
	    .type = FIELD_RECORD,
	    .fields = sent_copy_fields },
	{ 0 },
};

static struct address *
load_sender(const struct account *account, struct findings *findings)
{
	const char *name = value_string(account->settings, "from_name");
	const char *email = value_string(account->settings, "from_email");
	const char *fault;
	g_autoptr(Address) bare = address_new("", email, &fault);
	struct address *from;

	if (bare == NULL) {
		findings_fail(findings, account->key, "from_email", "%s",
		    strchr(email, '<') != NULL ?
		        "must be a bare address; the name goes in from_name" :
		        fault);
		return NULL;
	}
	if (g_str_equal(email, PLACEHOLDER_SENDER))
		findings_warn(findings, account->key, "from_email",
		    "is still the placeholder; put your own address there");
	from = address_new(name, email, &fault);
	if (from == NULL)
		findings_fail(findings, account->key, "from_name", "%s", fault);
	return from;
}

static bool
load_sent_copy(struct smtp_account *smtp, const struct account *account,
    struct findings *findings)
{
	json_object *settings = value_get(account->settings, "sent_copy");
	const char *folder = value_string(settings, "folder");

	smtp->sent_folder = folder;
	smtp->filed_by_provider =
	    value_get(settings, "filed_by_provider") != NULL ?
	    value_bool(settings, "filed_by_provider") :
	    provider_host_files_sent_copy(
	        value_string(account->settings, "host"));
	return folder == NULL || folder[strspn(folder, " \t\r\n")] != '\0' ||
	    findings_fail(findings, account->key, "sent_copy.folder",
	        "must name a folder, or be null");
}

void *
smtp_account_load(const struct account *account, struct findings *findings)
{
	struct smtp_account *smtp = g_new0(struct smtp_account, 1);

	if (smtp_misses_credential(account, "username"))
		findings_warn(findings, account->key, "username", "is empty");
	if (smtp_misses_credential(account, "password"))
		findings_warn(findings, account->key, "password", "is empty");
	smtp->endpoint = endpoint_load(MAIL_SMTP, account, findings);
	smtp->from = load_sender(account, findings);
	if (load_sent_copy(smtp, account, findings) && smtp->endpoint != NULL &&
	    smtp->from != NULL)
		return smtp;
	smtp_account_free(smtp);
	return NULL;
}

void
smtp_account_free(void *compiled)
{
	struct smtp_account *smtp = compiled;

	if (smtp == NULL)
		return;
	endpoint_free(smtp->endpoint);
	address_free(smtp->from);
	g_free(smtp);
}

json_object *
smtp_account_describe(const struct account *account)
{
	const struct smtp_account *smtp = smtp_account(account);
	json_object *config = json_object_new_object();

	value_put_string(config, "from_email", smtp->from->mailbox);
	value_put_string(config, "from_name", smtp->from->name);
	value_put_string(
	    value_put_object(config, "sent_copy"), "folder", smtp->sent_folder);
	return config;
}
