/* The part of a starter account that says how to reach its provider. */
#include "plugins/mail/providers.h"

#include <string.h>

#include "shared/plugin.h"

/*
 * The variables leave the protocol out of their names, so that the IMAP and
 * SMTP accounts of one name share a sign-in.
 */
static void
write_oauth2(GString *yaml, const struct authority *authority,
    const struct starter *starter, const char *margin)
{
	const char *account = strchr(starter->variables, '_');

	g_string_append_printf(yaml, "%soauth2:\n", margin);
	g_string_append_printf(
	    yaml, "%s  token_url: %s\n", margin, authority->token_url);
	g_string_append_printf(yaml,
	    "%s  client_id: ${oc.env:OAUTH%s_CLIENT_ID}\n", margin, account);
	g_string_append_printf(yaml,
	    "%s  client_secret: ${oc.env:OAUTH%s_CLIENT_SECRET,''}\n", margin,
	    account);
	g_string_append_printf(yaml,
	    "%s  refresh_token: ${oc.env:OAUTH%s_REFRESH_TOKEN}\n", margin,
	    account);
}

static void
write_credentials(GString *yaml, const struct provider *provider,
    const struct starter *starter)
{
	bool takes_password = provider->password_advice != NULL;

	if (takes_password)
		g_string_append_printf(
		    yaml, "# %s\n", provider->password_advice);
	g_string_append_printf(
	    yaml, "username: ${oc.env:%s_USERNAME}\n", starter->variables);
	if (takes_password)
		g_string_append_printf(yaml,
		    "password: ${oc.env:%s_PASSWORD}\n", starter->variables);
	if (provider->authority == NULL)
		return;
	g_string_append_printf(yaml,
	    "# %s `arbiter-server oauth login` gets\n"
	    "# the refresh token; see arbiter-providers(7).\n",
	    takes_password ? "Or put this in place of the password." :
	                     "This provider takes no password.");
	write_oauth2(
	    yaml, provider->authority, starter, takes_password ? "# " : "");
}

void
provider_write_connection(GString *yaml, const struct provider *provider,
    const struct provider_server *server, const struct starter *starter)
{
	const char *variables = starter->variables;

	g_string_append(yaml,
	    "# ${oc.env:NAME} comes from the env file, to which\n"
	    "# `arbiter-server env bootstrap` adds it.\n");
	if (server->host != NULL)
		g_string_append_printf(
		    yaml, "host: %s\nport: %d\n", server->host, server->port);
	else
		g_string_append_printf(yaml,
		    "host: ${oc.env:%s_HOST}\nport: ${oc.env:%s_PORT,%d}\n",
		    variables, variables, server->port);
	write_credentials(yaml, provider, starter);
	g_string_append_printf(yaml,
	    "\n# implicit (TLS from the first byte), starttls or none.\n"
	    "tls: %s\n"
	    "verify_peer: true\n",
	    server->tls);
	if (provider->self_signed)
		g_string_append_printf(yaml,
		    "# The path of the certificate that the bridge exports.\n"
		    "ca_file: ${oc.env:%s_CA_FILE}\n",
		    variables);
	else
		g_string_append(yaml,
		    "# For a private CA, name its certificate; nothing else is "
		    "then trusted.\n"
		    "# ca_file: /etc/arbiter/mail-ca.pem\n");
	g_string_append_printf(yaml,
	    "timeout_seconds: 30\n"
	    "# Over all workers. Providers count your other mail programs "
	    "too.\n"
	    "max_connections: %d\n",
	    server->max_connections);
}
