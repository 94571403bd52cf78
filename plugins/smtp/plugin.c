/* The SMTP plugin's table, and its live test. */
#include "plugins/mail/dial.h"
#include "plugins/mail/mime/mime.h"
#include "plugins/mail/oauth2.h"
#include "plugins/smtp/account.h"
#include "plugins/smtp/claim.h"
#include "plugins/smtp/copy.h"
#include "plugins/smtp/kept.h"
#include "plugins/smtp/login.h"
#include "plugins/smtp/policy.h"
#include "plugins/smtp/send.h"
#include "plugins/smtp/starter.h"

static bool
has_credentials(const struct account *account, struct error *err)
{
	if (smtp_misses_credential(account, "username") ||
	    smtp_misses_credential(account, "password"))
		return error_invalid(err,
		    "the account logs in, but its username or password is "
		    "empty");
	return true;
}

static bool
server_answers(struct call *call, struct error *err)
{
	g_autoptr(MailConnection) connection = smtp_borrow(
	    smtp_account(call->account)->endpoint, call->deadline, err);
	struct smtp_session *session;

	if (connection == NULL)
		return false;
	session = connection->session;
	return smtp_write(session, err, "NOOP") && smtp_read(session, err) &&
	    (smtp_is_positive(session) || smtp_refused(session, "NOOP", err));
}

static bool
test_sent_copy(struct call *call, struct findings *findings, struct error *err)
{
	struct sent_copy *copy = sent_copy_plan(call);
	const char *reason;

	sent_copy_probe(call, copy);
	if (!sent_copy_preflight(call, copy, err))
		return false;
	if ((reason = value_string(copy->report, "reason")) != NULL)
		findings_warn(findings, call->account->key, NULL,
		    "No sent copy can be filed. %s", reason);
	return true;
}

static void
live_test(struct call *call, struct findings *findings)
{
	g_auto(Error) err = { 0 };

	if (!has_credentials(call->account, &err) ||
	    !server_answers(call, &err) || !claims_probe(&err) ||
	    !test_sent_copy(call, findings, &err))
		findings_fail(
		    findings, call->account->key, NULL, "%s", err.message);
}

static void
start(void)
{
	dial_start();
	mime_start();
}

static void
tidy(void)
{
	pools_tidy();
	kept_tidy();
}

static const struct operation *const operations[] = {
	&smtp_send_email_operation,
	NULL,
};

const struct plugin smtp_plugin = {
	.name = "smtp",
	.summary = "Send mail through an SMTP server.",
	.operations = operations,
	.account_schema = smtp_account_schema,
	.policy_schema = smtp_policy_schema,
	.policy_load = smtp_policy_load,
	.policy_free = smtp_policy_free,
	.account_load = smtp_account_load,
	.account_free = smtp_account_free,
	.policy_describe = smtp_policy_describe,
	.account_describe = smtp_account_describe,
	.live_test = live_test,
	.variants = smtp_variants,
	.starter_account = smtp_starter_account,
	.example_account = smtp_example_account,
	.example_policy = smtp_example_policy,
	.activation_warning = smtp_policy_warning,
	.consent = &oauth2_consent,
	.start = start,
	.tidy = tidy,
};
