/* A logged-in SMTP connection, and its commands and replies. */
#pragma once

#include "plugins/mail/pool.h"
#include "plugins/smtp/reply.h"

#define SMTP_IDLE_SECONDS 60
#define SMTP_LOGIN_NEEDED 530

struct smtp_session {
	struct link *link;
	struct smtp_extensions extensions;
	bool used; /* a send has had it before */
	int code; /* of the latest reply */
	GString *reply; /* its text, which never reaches a caller */
};

/* connection->session is a struct smtp_session. */
struct mail_connection *smtp_borrow(
    const struct endpoint *endpoint, gint64 deadline, struct error *err);

/* Queues a line. Its parts must have been checked: it quotes nothing. */
bool smtp_write(struct smtp_session *session, struct error *err,
    const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sends what is queued, and reads one reply with any code. */
bool smtp_read(struct smtp_session *session, struct error *err);

static inline bool
smtp_is_positive(const struct smtp_session *session)
{
	return session->code / 100 == 2;
}

/*
 * Sets the error for the latest reply, which was not the one hoped for, and
 * returns false. what is the thing refused: "the message".
 */
bool smtp_refused(
    struct smtp_session *session, const char *what, struct error *err);

/* What that reply means, as the end of a sentence; "" if nothing is known. */
const char *smtp_known_cause(const struct smtp_session *session);

/* Sets unsupported_capability, and returns false. */
bool smtp_lacks(const char *what, struct error *err);
