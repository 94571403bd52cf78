/* One request to a token endpoint. It blocks. */
#pragma once

#include "shared/error.h"
#include "shared/value.h"

#define GRANT_SECONDS 30
#define GRANT_MAX_REPLY_BYTES 65536

struct grant {
	char *access_token;
	char *refresh_token; /* NULL if the old one stays good */
	int64_t lifetime; /* of the access token, in seconds */
	bool client_refused; /* a new sign-in would fail too */
};

typedef struct grant Grant;

void grant_clear(struct grant *grant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grant, grant_clear)

/* Adds name=value to a form or a query. An empty value is left out. */
void grant_form_add(GString *form, const char *name, const char *value);

/* Whether secrets may be sent there: https, or http to a loopback address. */
bool grant_url_is_safe(const char *url);

/*
 * Posts form, with the client's credentials added, to the token_url of an
 * oauth2 record. trusted_pem is NULL for the machine's roots. A refusal is
 * ERROR_UPSTREAM_AUTH, and its message names the standard error code.
 */
bool grant_request(json_object *oauth2, const char *trusted_pem, GString *form,
    gint64 deadline, struct grant *grant, struct error *err);

/* Sets the error for an endpoint that is too slow. Returns false. */
bool grant_error_timeout(struct error *err);
