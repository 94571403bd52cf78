/* The reply to a request, as it is put together. */
#pragma once

#include "worker/http/request.h"

struct reply {
	int status; /* 0 until there is a reply */
	GString *headers; /* beyond the usual ones; may be NULL */
	GString *body;
	int64_t length; /* of the whole body; -1 if .body is all of it */
};

/* The value must be free of control characters. */
void reply_header(struct reply *reply, const char *name, const char *value);

/* Sets the status and the type, and returns the body to be filled. */
GString *reply_begin(struct reply *reply, int status, const char *type);
void reply_json(struct reply *reply, int status, json_object *value);
/* plugin is as for error_envelope(). */
void reply_error(
    struct reply *reply, const struct error *err, const char *plugin);
/* The same for an error of the core that has only a message. */
void reply_refuse(struct reply *reply, enum error_code code, const char *format,
    ...) G_GNUC_PRINTF(3, 4);

/* On the loop: makes .body the first bytes to send, head included. */
void reply_frame(
    struct reply *reply, const struct request *request, const char *id);
