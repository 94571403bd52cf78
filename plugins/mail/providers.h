/* What is known of the big mail providers, for starter files and defaults. */
#pragma once

#include "shared/error.h"

struct starter;

struct provider_server {
	const char *host; /* NULL if the operator supplies it */
	int port;
	const char *tls;
	int max_connections;
};

/* An OAuth2 authorisation server. */
struct authority {
	const char *name;
	const char *page_url;
	const char *token_url;
	const char *scope;
	const char *redirect_uri;
	const char *page_options; /* more of the page's query */
};

struct provider {
	const char *name;
	struct provider_server imap;
	struct provider_server smtp;
	/* Folder names. The last three may be NULL. */
	const char *sent, *drafts, *trash, *junk, *archive;
	const char *views; /* a key for its unmarked views of mail, or NULL */
	bool files_sent_copy;
	bool self_signed;
	const char *password_advice; /* NULL if it takes no password */
	const struct authority *authority; /* NULL without OAuth2 */
};

/*
 * A NULL name gives a generic provider, with the folders Sent and Drafts. An
 * unknown one gives NULL with *err set.
 */
const struct provider *provider_find(const char *name, struct error *err);

/* By its own name or its provider's. Returns NULL with *err set. */
const struct authority *authority_find(const char *name, struct error *err);

/* Whether this submission server is known to file its own sent copy. */
bool provider_host_files_sent_copy(const char *smtp_host);

/*
 * Appends the commented settings that both kinds of starter account have: host,
 * port, username, password or oauth2, tls, verify_peer, ca_file,
 * timeout_seconds and max_connections. server is one of the provider's two.
 */
void provider_write_connection(GString *yaml, const struct provider *provider,
    const struct provider_server *server, const struct starter *starter);
