#include "plugins/smtp/login.h"

#include <string.h>

#include "plugins/mail/oauth2.h"
#include "plugins/mail/sasl.h"

#define CHALLENGE 334
#define ACCEPTED 235
#define CLOSING 421
/* Microsoft's reply to one connection too many. */
#define TOO_MANY_CONNECTIONS 432
/* RFC 4954: a command keeps to 512 bytes, and a longer response goes alone. */
#define MAX_INITIAL_RESPONSE (512 - sizeof("AUTH PLAIN \r\n") + 1)

static bool
ask(struct smtp_session *session, const char *command, const char *argument,
    struct error *err)
{
	return smtp_write(session, err, "%s%s", command, argument) &&
	    smtp_read(session, err);
}

/* Does nothing if the server has stopped asking. */
static bool
answer(struct smtp_session *session, const char *text, struct error *err)
{
	g_autofree char *base64 =
	    g_base64_encode((const unsigned char *)text, strlen(text));

	return session->code != CHALLENGE || ask(session, "", base64, err);
}

static bool
was_accepted(struct smtp_session *session, struct error *err)
{
	if (session->code == ACCEPTED)
		return true;
	if (session->code == CLOSING || session->code == TOO_MANY_CONNECTIONS)
		return link_turned_away(session->link, err);
	if (session->code < 500)
		return smtp_refused(session, "the login", err);
	return error_set(err, ERROR_UPSTREAM_AUTH, "authentication_failed",
	    "The SMTP server refused this account's credentials (%d). The "
	    "operator should check them, and whether the provider wants an app "
	    "password or has SMTP logins turned off.",
	    session->code);
}

static bool
use_plain(struct smtp_session *session, const struct endpoint *endpoint,
    struct error *err)
{
	g_autofree char *base64 = sasl_plain_response(endpoint);

	if (strlen(base64) <= MAX_INITIAL_RESPONSE)
		return ask(session, "AUTH PLAIN ", base64, err);
	return ask(session, "AUTH PLAIN", "", err) &&
	    (session->code != CHALLENGE || ask(session, "", base64, err));
}

static bool
use_login(struct smtp_session *session, const struct endpoint *endpoint,
    struct error *err)
{
	return ask(session, "AUTH LOGIN", "", err) &&
	    answer(session, endpoint->username, err) &&
	    answer(session, endpoint->password, err);
}

static bool
use_cram_md5(struct smtp_session *session, const struct endpoint *endpoint,
    struct error *err)
{
	g_autofree unsigned char *challenge = NULL;
	g_autofree char *digest = NULL;
	g_autofree char *response = NULL;
	size_t length;

	if (!ask(session, "AUTH CRAM-MD5", "", err))
		return false;
	challenge =
	    g_base64_decode(session->reply->str + strlen("334 "), &length);
	digest = g_compute_hmac_for_data(G_CHECKSUM_MD5,
	    (const unsigned char *)endpoint->password,
	    strlen(endpoint->password), challenge, length);
	response = g_strdup_printf("%s %s", endpoint->username, digest);
	return answer(session, response, err);
}

static bool
use_token(void *session, const char *response, struct error *err)
{
	return ask(session, "AUTH XOAUTH2 ", response, err) &&
	    answer(session, "", err) && was_accepted(session, err);
}

static bool
logs_in(const struct account *account)
{
	return value_bool(account->settings, "authenticate") ||
	    oauth2_in_use(account);
}

bool
smtp_misses_credential(const struct account *account, const char *key)
{
	return logs_in(account) &&
	    *value_string(account->settings, key) == '\0' &&
	    !(oauth2_in_use(account) && strcmp(key, "password") == 0);
}

bool
smtp_log_in(struct smtp_session *session, const struct endpoint *endpoint,
    gint64 deadline, struct error *err)
{
	const struct smtp_extensions *offered = &session->extensions;
	bool answered;

	if (!logs_in(endpoint->account))
		return true;
	if (oauth2_in_use(endpoint->account))
		return offered->auth_xoauth2 ?
		    xoauth2_log_in(
		        endpoint, deadline, use_token, session, err) :
		    smtp_lacks("AUTH XOAUTH2", err);
	if (offered->auth_plain)
		answered = use_plain(session, endpoint, err);
	else if (offered->auth_login)
		answered = use_login(session, endpoint, err);
	else if (offered->auth_cram_md5)
		answered = use_cram_md5(session, endpoint, err);
	else
		return smtp_lacks("AUTH PLAIN, LOGIN or CRAM-MD5", err);
	return answered && was_accepted(session, err);
}
