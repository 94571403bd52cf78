/*
 * Stored mail, as the composer sees it. The IMAP plugin provides it, on the
 * terms of plugins/imap/mailbox.h.
 */
#pragma once

#include "shared/call.h"
#include "shared/io.h"

struct mailbox_message;

struct mailbox_sink {
	/* Called once, first. filename may be NULL. */
	bool (*begin)(void *context, const char *filename,
	    const char *content_type, struct error *err);
	byte_sink *write;
	void *context;
};

struct stored_mail {
	/*
	 * reference is a caller's {folder, message_id, uidvalidity}. It needs
	 * the caller's grant on the IMAP account of this name, and read on the
	 * folder. previous, which may be NULL, is returned if it is the same
	 * message, so that it is looked up only once.
	 */
	struct mailbox_message *(*permit)(struct call *call,
	    const char *account_name, json_object *reference,
	    struct mailbox_message *previous, struct error *err);
	/*
	 * A new {subject, from, reply_to, to, cc, message_id, references},
	 * decoded. subject and message_id are strings, and the rest are arrays
	 * of them. An address is "Name <local@domain>" or bare. All of it is a
	 * stranger's text. The member incomplete says whether a limit cut it.
	 */
	json_object *(*reply_headers)(
	    struct mailbox_message *message, struct error *err);
	/* An attachment, decoded, or the raw message if the id is NULL. */
	bool (*stream)(struct mailbox_message *message,
	    const char *attachment_id, const struct mailbox_sink *sink,
	    struct error *err);
};
