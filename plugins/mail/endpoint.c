/* Compiles and checks the account fields that both protocols have. */
#include "plugins/mail/endpoint.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "shared/crypto.h"
#include "shared/host.h"

/* The settings that a kept connection must have been opened with. */
static const char *const identity_fields[] = { "password", "oauth2", "tls",
	"verify_peer", "authenticate", NULL };

const char *
mail_protocol_name(enum mail_protocol protocol)
{
	return protocol == MAIL_IMAP ? "IMAP" : "SMTP";
}

/* A ca_file. One bundle takes a megabyte, so accounts share it. */
struct trust {
	X509_STORE *store;
	char *digest;
};

static void
trust_free(void *item)
{
	struct trust *trust = item;

	X509_STORE_free(trust->store);
	g_free(trust->digest);
	g_free(trust);
}

/* NULL if the text holds no certificate. */
static void *
parse_trust(const char *pem)
{
	BIO *text = BIO_new_mem_buf(pem, -1);
	X509_STORE *store = X509_STORE_new();
	struct trust *trust = g_new(struct trust, 1);
	X509 *certificate;
	int count = 0;

	while ((certificate = PEM_read_bio_X509_AUX(text, NULL, NULL, NULL))) {
		/* Reads its extensions now, before threads share it. */
		X509_check_purpose(certificate, -1, 0);
		count += X509_STORE_add_cert(store, certificate);
		X509_free(certificate);
	}
	ERR_clear_error();
	BIO_free(text);
	/* It may hold the server's own certificate, or an intermediate. */
	X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
	trust->store = store;
	trust->digest = sha256_hex(pem);
	if (count == 0)
		g_clear_pointer(&trust, trust_free);
	return trust;
}

static void
make_keys(
    struct endpoint *endpoint, json_object *settings, const struct trust *trust)
{
	g_autoptr(json_object) parts = json_object_new_array();
	g_autofree char *host = g_ascii_strdown(endpoint->host, -1);

	value_append_string(parts, mail_protocol_name(endpoint->protocol));
	value_append_string(parts, host);
	value_append(parts, json_object_new_int(endpoint->port));
	value_append_string(parts, endpoint->username);
	endpoint->login_key = sha256_of_json(parts);

	for (const char *const *name = identity_fields; *name != NULL; name++)
		value_append(parts, value_copy(value_get(settings, *name)));
	value_append_string(parts, trust != NULL ? trust->digest : NULL);
	endpoint->identity = sha256_of_json(parts);
}

static void
warn_of_exposure(const struct endpoint *endpoint, const char *owner,
    struct findings *findings)
{
	if (host_is_loopback(endpoint->host))
		return;
	if (endpoint->tls == MAIL_TLS_NONE)
		findings_warn(findings, owner, "tls",
		    "mail and credentials cross the network in clear text");
	else if (!endpoint->verify_peer)
		findings_warn(findings, owner, "verify_peer",
		    "anyone on the path can pose as the mail server; to trust "
		    "a private certificate, set ca_file instead");
}

static enum mail_tls
parse_tls(const char *name)
{
	if (strcmp(name, "none") == 0)
		return MAIL_TLS_NONE;
	return strcmp(name, "starttls") == 0 ? MAIL_TLS_STARTTLS :
	                                       MAIL_TLS_IMPLICIT;
}

struct endpoint *
endpoint_load(enum mail_protocol protocol, const struct account *account,
    struct findings *findings)
{
	json_object *settings = account->settings;
	const char *ca_file = value_string(settings, "ca_file");
	const struct trust *trust = NULL;
	double seconds = value_double(settings, "timeout_seconds");
	struct endpoint *endpoint = g_new0(struct endpoint, 1);
	unsigned found_before = findings->items->len;

	endpoint->account = account;
	endpoint->protocol = protocol;
	endpoint->host = value_string(settings, "host");
	endpoint->port = (int)value_int(settings, "port");
	endpoint->username = value_string(settings, "username");
	endpoint->password = value_string(settings, "password");
	endpoint->tls = parse_tls(value_string(settings, "tls"));
	endpoint->verify_peer = value_bool(settings, "verify_peer");
	endpoint->max_connections = (int)value_int(settings, "max_connections");

	/* It is so after `env bootstrap`, when other commands must work. */
	if (*endpoint->host == '\0')
		findings_warn(findings, account->key, "host", "is empty");
	if (!host_is_well_formed(endpoint->host))
		findings_fail(findings, account->key, "host",
		    "must be a host name or an IP address, with no scheme or "
		    "port");
	if (!(seconds > 0 && seconds <= ENDPOINT_MAX_TIMEOUT_SECONDS))
		findings_fail(findings, account->key, "timeout_seconds",
		    "must be above 0 and at most %d",
		    ENDPOINT_MAX_TIMEOUT_SECONDS);
	if (ca_file != NULL) {
		trust = deployment_parsed_file(
		    account->deployment, ca_file, parse_trust, trust_free);
		if (trust != NULL)
			endpoint->trust = trust->store;
		else
			findings_fail(findings, account->key, "ca_file",
			    "%s holds no certificate in PEM form", ca_file);
	}
	oauth2_check(account, findings);
	if (findings_failed_since(findings, found_before)) {
		endpoint_free(endpoint);
		return NULL;
	}
	endpoint->timeout = (gint64)(seconds * G_USEC_PER_SEC);
	make_keys(endpoint, settings, trust);
	warn_of_exposure(endpoint, account->key, findings);
	return endpoint;
}

void
endpoint_free(struct endpoint *endpoint)
{
	if (endpoint == NULL)
		return;
	g_free(endpoint->login_key);
	g_free(endpoint->identity);
	g_free(endpoint);
}
