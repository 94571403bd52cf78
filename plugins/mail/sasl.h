/* The ways of logging in that both protocols have. */
#pragma once

#include "plugins/mail/endpoint.h"

/* The base64 response for PLAIN, for g_free(). */
char *sasl_plain_response(const struct endpoint *endpoint);

/*
 * Sends the base64 response, and answers an error challenge with an empty line.
 * A refusal is ERROR_UPSTREAM_AUTH.
 */
typedef bool xoauth2_attempt(
    void *session, const char *response, struct error *err);

/* Tries the stored token and, if that is refused, once more with a new one. */
bool xoauth2_log_in(const struct endpoint *endpoint, gint64 deadline,
    xoauth2_attempt *attempt, void *session, struct error *err);
