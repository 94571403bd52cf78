/*
 * One request and its reply, as routes see them. An exchange belongs to the
 * loop, except while its work runs; nothing in it needs a lock.
 */
#pragma once

#include "shared/deployment.h"
#include "shared/slots.h"
#include "worker/http/reply.h"

struct exchange;

/* Runs on a thread, and may block. */
typedef void exchange_work(struct exchange *exchange);

struct exchange {
	struct request request;
	struct reply reply;
	char id[17];
	const char *peer;
	/* Which of a batch's calls is being made, from 0, and since when. */
	size_t call;
	gint64 began;

	/* The route sets these. */
	struct deployment *deployment; /* a reference */
	const struct agent *agent; /* NULL for a stranger */
	char *names[2]; /* the variable parts of the path, decoded */
	struct slot *slot; /* released as the reply nears its end */

	/*
	 * Called again and again until it sets this member to NULL. Until there
	 * is a reply, each call comes when .body is complete or holds
	 * .body_batch bytes, which the call takes out. After that each comes
	 * when .reply.body has been sent, for the call to put more there.
	 */
	exchange_work *work;
	void *state; /* the work's own */
	GString *body; /* NULL if the work wants none */
	int64_t body_limit;
	int64_t body_batch;

	/*
	 * Set if the caller broke a limit or left. The next call of the work
	 * must then be its last, and reply with this error if it has not yet.
	 */
	struct error failure;
};

struct exchange *exchange_new(const char *peer);
void exchange_free(struct exchange *exchange);

/* json_decode() of the whole body, which is released: the work may be long. */
bool exchange_take_json(
    struct exchange *exchange, json_object **document, struct error *err);

/* Sets *err to the refusal of a body over that limit. Returns false. */
bool exchange_body_too_large(int64_t limit, struct error *err);
