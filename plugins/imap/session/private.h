/* A borrowed connection, as the files of this folder see it. */
#pragma once

#include "plugins/imap/session/dialogue.h"
#include "plugins/imap/session/session.h"
#include "plugins/mail/pool.h"

struct imap {
	struct call *call;
	const struct account *account;
	struct mail_connection *connection;
	bool answered; /* the connection has been seen to work in this call */
	bool changed; /* a command that changes something has gone out */
};

/* NULL once the connection is lost. */
struct imap_dialogue *imap_dialogue_of(const struct imap *imap);

/* Keeps a connection in a doubtful state from being used again. */
void imap_abandon(struct imap *imap);
