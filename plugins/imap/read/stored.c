/* The part of mailbox.h that reads stored mail, for composing with it. */
#include "plugins/imap/params.h"
#include "plugins/imap/read/attachment.h"
#include "plugins/imap/read/describe.h"
#include "plugins/imap/read/reference.h"
#include "shared/bulk.h"

struct mailbox_message {
	struct reference reference;
	/* Its attachments share one reading of its structure, if small. */
	struct opened *opened;
	unsigned uses_left;
};

static void
forget_structure(void *data)
{
	struct mailbox_message *message = data;

	g_clear_pointer(&message->opened, opened_free);
}

static bool
is_same(const struct reference *left, const struct reference *right)
{
	return left->uid == right->uid &&
	    left->uidvalidity == right->uidvalidity &&
	    g_str_equal(left->folder->name, right->folder->name);
}

static void
note_source(struct call *call, const struct reference *reference,
    const char *attachment_id)
{
	json_object *source =
	    value_append_object(call_note_list(call, "sources"));

	value_put_string(source, "folder", reference->folder->name);
	value_put(source, "message_id", imap_uid_value(reference->uid));
	if (attachment_id != NULL)
		value_put_string(source, "attachment_id", attachment_id);
}

static struct mailbox_message *
permit_message(struct call *call, const char *account_name, json_object *given,
    struct mailbox_message *previous, struct error *err)
{
	const struct account *account =
	    agent_account(call->agent, "imap", account_name);
	struct mailbox_message *message =
	    call_new(call, struct mailbox_message);
	struct reference *reference = &message->reference;

	if (account == NULL) {
		error_invalid(err,
		    "Stored mail comes from the IMAP account \"%s\", and this "
		    "caller has none of that name.",
		    account_name);
		return NULL;
	}
	if (!imap_uid_parse(value_string(given, "message_id"), "message_id",
	        &reference->uid, err))
		return NULL;
	reference->uidvalidity = (uint32_t)value_int(given, "uidvalidity");
	reference->folder = imap_folder_assess(
	    call, account, value_string(given, "folder"), NULL, err);
	if (reference->folder == NULL)
		return NULL;
	note_source(call, reference, value_string(given, "attachment_id"));
	if (!imap_gate_access(reference->folder, "folder_access", err) ||
	    !imap_gate(reference->folder, IMAP_READ, "get_message", err))
		return NULL;
	if (previous != NULL && is_same(&previous->reference, reference))
		message = previous;
	else
		call_own(call, message, forget_structure);
	message->uses_left++;
	return message;
}

static struct summary *
fetch_header(struct shelf *shelf, uint32_t uid, struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	g_autoptr(GPtrArray) rows = NULL;

	imap_ask(exchange, "UID FETCH %u (UID %t)", uid,
	    SUMMARY_FACTS " " SUMMARY_HEADER);

	const struct row *row =
	    opened_fetch_row(shelf, uid, exchange, &rows, err);

	if (row == NULL)
		return NULL;
	if (summary_header(row) == NULL) {
		imap_malformed(err, "it left out the message's header");
		return NULL;
	}
	return summary_new(row, summary_header(row), NULL);
}

static json_object *
describe_for_reply(const struct envelope *envelope)
{
	json_object *headers = json_object_new_object();

	value_put_string(headers, "subject", envelope->subject);
	value_put(headers, "from", describe_mailboxes(envelope->from));
	value_put(headers, "reply_to", describe_mailboxes(envelope->reply_to));
	value_put(headers, "to", describe_mailboxes(envelope->to));
	value_put(headers, "cc", describe_mailboxes(envelope->cc));
	value_put_bool(headers, "incomplete", envelope->incomplete);
	value_put_string(headers, "message_id", envelope->message_id);
	/* RFC 5322 lets In-Reply-To stand in for them. */
	value_put(headers, "references",
	    describe_ids(envelope->references[0] != NULL ?
	            envelope->references :
	            envelope->in_reply_to));
	return headers;
}

static json_object *
reply_headers(struct mailbox_message *message, struct error *err)
{
	const struct reference *reference = &message->reference;
	g_auto(Desk) desk = { 0 };
	struct shelf shelf;

	if (!reference_reach(reference, IMAP_ACTING, &desk, &shelf, err))
		return NULL;

	g_autoptr(Summary) summary = fetch_header(&shelf, reference->uid, err);

	return summary != NULL ? describe_for_reply(&summary->envelope) : NULL;
}

static bool
stream_message(struct shelf *shelf, uint32_t uid,
    const struct mailbox_sink *sink, struct error *err)
{
	g_autoptr(Summary) summary = fetch_header(shelf, uid, err);

	return summary != NULL && opened_gate_size(shelf, summary->size, err) &&
	    sink->begin(sink->context, NULL, "message/rfc822", err) &&
	    attachment_stream(shelf, uid, NULL, sink, err);
}

static bool
stream_attachment(struct shelf *shelf, struct mailbox_message *message,
    const char *id, const struct mailbox_sink *sink, struct error *err)
{
	uint32_t uid = message->reference.uid;
	const struct part *leaf = NULL;

	if (message->opened == NULL)
		message->opened = opened_new(shelf, uid, false, err);
	if (message->opened != NULL)
		leaf = attachment_find(message->opened, id, err);
	if (leaf == NULL)
		return false;

	g_autofree char *type = part_labelled_type(leaf);

	return sink->begin(sink->context, leaf->filename, type, err) &&
	    attachment_stream(shelf, uid, leaf, sink, err);
}

static bool
stream(struct mailbox_message *message, const char *attachment_id,
    const struct mailbox_sink *sink, struct error *err)
{
	struct reference *reference = &message->reference;
	g_auto(Desk) desk = { 0 };
	struct shelf shelf;
	bool ok;

	if (!reference_reach(reference, IMAP_ACTING, &desk, &shelf, err))
		return false;
	/* Composing comes before anything is sent or stored. */
	bulk_begin();
	ok = attachment_id == NULL ?
	    stream_message(&shelf, reference->uid, sink, err) :
	    stream_attachment(&shelf, message, attachment_id, sink, err);
	/* The structure holds only while the folder is not renumbered. */
	reference->uidvalidity = shelf.uidvalidity;
	if (--message->uses_left == 0 || bulk_holds_much())
		forget_structure(message);
	bulk_end();
	return ok;
}

const struct stored_mail mailbox_stored_mail = {
	.permit = permit_message,
	.reply_headers = reply_headers,
	.stream = stream,
};
