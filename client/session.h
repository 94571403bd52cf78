/* HTTPS to the server, on one kept connection. One thread uses a session. */
#pragma once

#include <curl/curl.h>
#include <stdio.h>

#include "client/settings.h"
#include "shared/io.h"
#include "shared/value.h"

struct session;
typedef struct session Session;

enum patience {
	WAIT_BRIEFLY, /* 30 s in all */
	WAIT_FOR_VERDICT, /* past the server's own deadlines for an operation */
	WAIT_WHILE_MOVING, /* until 30 s pass without a byte */
};

/* A GET, unless .head, .body or .upload makes it a HEAD, POST or PUT. */
struct request {
	const char *url; /* absolute, or a path on the server */
	enum patience patience;
	bool without_token;
	bool head;
	bool harmless; /* though it has a body, it changes nothing */
	const char *body; /* JSON */
	FILE *upload;
	curl_off_t upload_size;
	const char *const *headers; /* ends with NULL; may be NULL */
	byte_sink *sink; /* takes a successful reply; else it is kept */
	void *context;
};

struct session *session_new(const struct settings *settings);
void session_free(struct session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* Fails unless the status is 2xx. What may take effect is never repeated. */
bool session_send(
    struct session *session, const struct request *request, struct error *err);

/* The same, for a JSON object, which it returns, new, in place of the body. */
json_object *session_json(
    struct session *session, const struct request *request, struct error *err);

/* Of the last reply. A header that it lacks gives "". */
long session_status(const struct session *session);
const GString *session_body(const struct session *session);
const char *session_header(const struct session *session, const char *name);
