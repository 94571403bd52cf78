#include "plugins/mail/sasl.h"

#include <string.h>

#include "plugins/mail/oauth2.h"

char *
sasl_plain_response(const struct endpoint *endpoint)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%c%s%c%s", '\0', endpoint->username, '\0',
	    endpoint->password);
	return g_base64_encode((const unsigned char *)text->str, text->len);
}

static char *
xoauth2_response(const char *username, const char *token)
{
	g_autofree char *text = g_strdup_printf(
	    "user=%s\001auth=Bearer %s\001\001", username, token);

	return g_base64_encode((const unsigned char *)text, strlen(text));
}

bool
xoauth2_log_in(const struct endpoint *endpoint, gint64 deadline,
    xoauth2_attempt *attempt, void *session, struct error *err)
{
	g_autofree char *refused = NULL;

	for (;;) {
		g_autofree char *token = oauth2_access_token(
		    endpoint->account, refused, deadline, err);
		g_autofree char *response = NULL;

		if (token == NULL)
			return false;
		response = xoauth2_response(endpoint->username, token);
		if (attempt(session, response, err))
			return true;
		if (refused != NULL || err->code != ERROR_UPSTREAM_AUTH)
			return false;
		error_clear(err);
		refused = g_steal_pointer(&token);
	}
}
