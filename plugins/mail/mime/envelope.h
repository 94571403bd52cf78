/* What the header of a message says about it, decoded. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The fields that are read, for asking a server for just those. */
#define ENVELOPE_FIELDS \
	"Subject From To Cc Reply-To Date Message-ID In-Reply-To References " \
	"List-Id List-Unsubscribe"

/* No more of a header than this is read. */
#define ENVELOPE_MAX_BYTES 65536
/* Of more in one field, the first and the latest are kept. */
#define ENVELOPE_MAX_IDS 100

/* What is missing is empty, never NULL. */
struct envelope {
	char *subject;
	char *date; /* RFC 5322 form, in the sender's zone */
	char *message_id;
	/* Of struct mime_mailbox. Repeated To and Cc fields are joined. */
	GPtrArray *from;
	GPtrArray *to;
	GPtrArray *cc;
	GPtrArray *reply_to;
	/* Message ids with their brackets, in printable ASCII. */
	char **in_reply_to;
	char **references;
	bool bulk; /* came through a mailing list */
	bool incomplete; /* a limit may have cost it addresses or fields */
};

/* bytes holds a header, which may be followed by the body. */
void envelope_parse(
    struct envelope *envelope, const char *bytes, size_t length);
void envelope_clear(struct envelope *envelope);
