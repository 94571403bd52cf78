/* The making of a connection with libcurl. */
#pragma once

#include <curl/curl.h>

#include "plugins/mail/link.h"

/*
 * A handle that is connected, under TLS if the endpoint asks for it. *hello
 * becomes what link_hello() describes, for g_free().
 */
CURL *dial(const struct endpoint *endpoint, gint64 deadline, char **hello,
    struct error *err);

/*
 * First, for every handle: no proxy, no TLS before 1.2, and an end after that
 * many microseconds.
 */
void dial_prepare(CURL *curl, gint64 patience);

/*
 * Makes a handle trust that store, which must outlive its connecting, or the
 * machine's roots if it is NULL.
 */
void dial_trust(CURL *curl, X509_STORE *trust);

/* For each mail plugin's start hook: prepares libcurl. */
void dial_start(void);

#define DIAL_TURNED_AWAY "is busy or is closing the connection"

/* These set the link's errors, and return false. */
bool dial_error_timeout(enum mail_protocol protocol, struct error *err);
bool dial_error_connection(
    enum mail_protocol protocol, const char *what, struct error *err);
