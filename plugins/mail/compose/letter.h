/*
 * A letter is a message that a caller has described in arguments. Sending and
 * saving a draft both go: permit, then compose. The call owns every result.
 */
#pragma once

#include "plugins/mail/address.h"
#include "plugins/mail/stored.h"
#include "shared/schema.h"

#define LETTER_MAX_RECIPIENTS 1000
#define LETTER_MAX_SUBJECT_BYTES 16384
/* Attachments and forwarded messages together. */
#define LETTER_MAX_ENCLOSURES 100

extern const struct field letter_reference_fields[];
extern const struct field letter_reference;
extern const struct field letter_attachment;

/* clang-format off */
#define LETTER_PARAMS \
	{ .name = "to", FIELD_STRING_LIST, \
	    .summary = "Recipients, each local@domain or Name " \
	    "<local@domain>. Needed to send, except in a reply." }, \
	{ .name = "subject", .type = FIELD_STRING, \
	    .summary = "One line. Needed to send, except in a reply." }, \
	{ .name = "text_body", .type = FIELD_STRING, \
	    .summary = "The message as plain text." }, \
	{ .name = "html_body", .type = FIELD_STRING, \
	    .summary = "The message as HTML, with or without text_body." }, \
	{ .name = "cc", FIELD_STRING_LIST, \
	    .summary = "Recipients of a copy." }, \
	{ .name = "bcc", FIELD_STRING_LIST, \
	    .summary = "Recipients whom the others do not see." }, \
	{ .name = "reply_to_message", .type = FIELD_RECORD, \
	    .fields = letter_reference_fields, \
	    .summary = "The stored message to answer, in its thread. to and " \
	    "subject come from it if they are left out." }, \
	{ .name = "reply_all", .type = FIELD_BOOL, \
	    .summary = "In a reply without cc, copy its other recipients." }, \
	{ .name = "forward", .type = FIELD_LIST, .item = &letter_reference, \
	    .summary = "Stored messages to attach whole, with their own " \
	    "attachments." }, \
	{ .name = "attachments", .type = FIELD_LIST, \
	    .item = &letter_attachment, \
	    .summary = "Each is {folder, message_id, attachment_id} from " \
	    "stored mail, {filename, content_base64}, or {artifact_id, " \
	    "nonce} from an upload." }

#define LETTER_DRAFT_PARAMS \
	LETTER_PARAMS, \
	{ .name = "from", .type = FIELD_STRING, \
	    .summary = "The sender, if you have no SMTP account of this " \
	    "account's name." }
/* clang-format on */

struct letter {
	const struct stored_mail *stored;
	bool draft;
	const struct address *from;
	/* Of struct address. A reply's are whole only once it is resolved. */
	GPtrArray *to;
	GPtrArray *cc;
	GPtrArray *bcc;
	char *subject; /* NULL if none was given */
	const char *text_body; /* these two are NULL if empty */
	const char *html_body;

	struct mailbox_message *answered; /* NULL unless it is a reply */
	bool copies_all;
	char *in_reply_to;
	GPtrArray *references; /* of strings; NULL until it is resolved */

	GPtrArray *enclosures; /* of struct enclosure */
	bool passes_on_stored_mail;
	int64_t least_bytes; /* what the message is known to reach */
};

/* Whether the call has any of LETTER_DRAFT_PARAMS. */
bool letter_is_described(const struct call *call);

/*
 * Validates LETTER_PARAMS, and applies IMAP policy to the stored mail that they
 * name. It uses no network.
 */
struct letter *letter_permit(struct call *call,
    const struct stored_mail *stored, const struct address *from,
    struct error *err);

/*
 * The same for LETTER_DRAFT_PARAMS. A draft may lack recipients, subject and
 * body, and it keeps its Bcc header.
 */
struct letter *letter_permit_draft(
    struct call *call, const struct stored_mail *stored, struct error *err);

/* Fetches what a reply takes from the message it answers, once. */
bool letter_resolve(
    struct call *call, struct letter *letter, struct error *err);

/* A new array of to, cc and bcc in that order, borrowing the addresses. */
GPtrArray *letter_recipients(const struct letter *letter);

/* Puts them in the audit log. */
void letter_note_recipients(struct call *call, const struct letter *letter);

/*
 * A digest of all that the caller asked for, and of the sender and the policy's
 * name. Take it before resolving. It is stored, so its recipe must not change.
 */
char *letter_fingerprint(const struct call *call, const struct letter *letter);

/* A finished message, with CRLF line ends, in a file that has no name. */
struct composed {
	int fd;
	uint64_t size;
	bool eight_bit;
	char *message_id; /* with its brackets */
};

/*
 * Resolves the letter and writes it out, fetching the stored mail that it
 * encloses: the call must hold no connection. Fails at the gate
 * max_message_bytes if it is larger than that. Every failure has replay safe.
 */
const struct composed *letter_compose(struct call *call, struct letter *letter,
    int64_t max_message_bytes, struct error *err);
