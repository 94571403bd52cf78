/*
 * Finds the parts in the bytes of a message. GMime's parser will not do: it
 * always takes an attached message apart and writes it out anew, which changes
 * its bytes; it has no limit on the number of parts; and of a message that is
 * only begun it cannot say which parts are whole.
 */
#pragma once

#include "plugins/mail/mime/part.h"

/* The fields that say how to read a body, for asking a server for them. */
#define SPLIT_FIELDS \
	"Content-Type Content-Transfer-Encoding Content-Disposition"

/*
 * Whether a header's type or encoding is written so badly that servers describe
 * the message as plain, unencoded text, whatever it is.
 */
bool split_is_sloppy(const char *header, size_t length);

/* A new tree, whose contents point into bytes. */
struct part *split_message(const char *bytes, size_t length);
/* The same where more bytes follow that are not at hand. */
struct part *split_message_start(const char *bytes, size_t length);

/*
 * These give the leaves of a tree that a server described what content they
 * have in the first bytes of the message, or of one part's content. cut says
 * that there are more.
 */
void split_fill_message(
    struct part *root, const char *bytes, size_t length, bool cut);
void split_fill_part(
    struct part *part, const char *bytes, size_t length, bool cut);
