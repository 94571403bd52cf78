/*
 * The people named in From, To and the like. Lenient: for reading only. GMime's
 * parser would decode the names with the faults that words.h names.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Of one field. The large providers deliver to no more. */
#define MAILBOXES_MAX 500

struct mime_mailbox {
	char *name; /* decoded; NULL if there is none */
	char *address; /* as written, so not known to be valid */
};

/*
 * A new array of the mailboxes in an unfolded field, which may be NULL. Groups
 * give their members.
 */
GPtrArray *mime_mailboxes_parse(const char *field);

/*
 * Adds those of a further field to such an array. If the field is cut, a last
 * one that may be unfinished is left out. False if there were too many.
 */
bool mime_mailboxes_add(GPtrArray *mailboxes, const char *field, bool cut);

/* `Name <address>` for g_free(), with the name quoted if it needs it. */
char *mime_mailbox_format(const struct mime_mailbox *mailbox);
