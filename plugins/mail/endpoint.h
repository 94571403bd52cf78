/*
 * An endpoint is the part of an account that says how to reach a mail server
 * and log in. It never changes once loaded, so threads share it freely.
 */
#pragma once

#include <openssl/x509.h>

#include "plugins/mail/oauth2.h"
#include "shared/deployment.h"
#include "shared/logins.h"
#include "shared/schema.h"

#define ENDPOINT_MAX_TIMEOUT_SECONDS 86400

enum mail_protocol {
	MAIL_IMAP,
	MAIL_SMTP,
};

enum mail_tls {
	MAIL_TLS_NONE,
	MAIL_TLS_STARTTLS,
	MAIL_TLS_IMPLICIT,
};

/* Strings are borrowed from the account's settings, but for the two keys. */
struct endpoint {
	const struct account *account;
	enum mail_protocol protocol;
	const char *host;
	int port;
	const char *username; /* these two may be empty, never NULL */
	const char *password;
	enum mail_tls tls;
	bool verify_peer;
	X509_STORE *trust; /* borrowed; NULL for the machine's roots */
	gint64 timeout; /* microseconds for one connect, read or write */
	int max_connections;
	int64_t max_response_bytes; /* for IMAP, which sets it after loading */

	/*
	 * A digest of protocol, host, port and user name. It keys pools, caches
	 * and records, since two accounts may share a mailbox.
	 */
	char *login_key;
	/* A digest of that, the credentials and the TLS settings. */
	char *identity;
};

/*
 * The first entries of an account's schema. The arguments are the defaults, as
 * JSON text: ENDPOINT_FIELDS("993", "\"implicit\"", "4").
 */
/* clang-format off */
#define ENDPOINT_FIELDS(port, tls, max_connections) \
	{ .name = "policy", .type = FIELD_STRING, .fallback = "\"bot\"" }, \
	{ .name = "description", .type = FIELD_STRING, .fallback = "\"\"" }, \
	{ .name = "guidance", .type = FIELD_STRING, .fallback = "\"\"" }, \
	{ .name = "host", .type = FIELD_STRING, .fallback = "\"localhost\"" }, \
	{ .name = "port", .type = FIELD_INT, .fallback = (port), \
	    FIELD_RANGE(1, 65535) }, \
	{ .name = "username", .type = FIELD_STRING, .fallback = "\"\"" }, \
	{ .name = "password", .type = FIELD_STRING, .fallback = "\"\"", \
	    .secret = true }, \
	OAUTH2_FIELD, \
	{ .name = "tls", FIELD_CHOICES("none", "starttls", "implicit"), \
	    .fallback = (tls) }, \
	{ .name = "verify_peer", .type = FIELD_BOOL, .fallback = "true" }, \
	{ .name = "ca_file", .type = FIELD_STRING, .nullable = true, \
	    .names_file = true }, \
	{ .name = "timeout_seconds", .type = FIELD_FLOAT, \
	    .fallback = "30.0" }, \
	{ .name = "max_connections", .type = FIELD_INT, \
	    .fallback = (max_connections), FIELD_RANGE(1, MAX_LOGIN_SEATS) }
/* clang-format on */

/* For account_load. Returns NULL if it added a failure to findings. */
struct endpoint *endpoint_load(enum mail_protocol protocol,
    const struct account *account, struct findings *findings);
void endpoint_free(struct endpoint *endpoint);

/* "IMAP" or "SMTP", for messages. */
const char *mail_protocol_name(enum mail_protocol protocol);
