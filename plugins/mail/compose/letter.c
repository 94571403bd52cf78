/* Reads a letter from a call's arguments. */
#include "plugins/mail/compose/letter.h"

#include <string.h>

#include "plugins/mail/compose/enclosure.h"
#include "shared/arguments.h"
#include "shared/crypto.h"
#include "shared/text.h"

#define REFERENCE_FIELDS(needed) \
	{ .name = "folder", \
		.type = FIELD_STRING, \
		.summary = "Its folder, in the IMAP account of this name." }, \
	    { .name = "message_id", \
		    .type = FIELD_STRING, \
		    .required = (needed), \
		    .summary = "Its id in that folder." }, \
	{ \
		.name = "uidvalidity", .type = FIELD_INT, \
		FIELD_RANGE(1, UINT32_MAX), \
		.summary = "The uidvalidity that came with the id." \
	}

const struct field letter_reference_fields[] = {
	REFERENCE_FIELDS(true),
	{ 0 },
};

const struct field letter_reference = {
	.type = FIELD_RECORD,
	.fields = letter_reference_fields,
};

static const struct field attachment_fields[] = {
	REFERENCE_FIELDS(false),
	{ .name = "attachment_id",
	    .type = FIELD_STRING,
	    .summary = "The attachment's id in that message." },
	{ .name = "filename",
	    .type = FIELD_STRING,
	    .summary = "The name that recipients see." },
	{ .name = "content_base64",
	    .type = FIELD_STRING,
	    .summary = "A small file's bytes. Upload a large one." },
	{ .name = "content_type",
	    .type = FIELD_STRING,
	    .summary = "Such as application/pdf." },
	{ .name = "artifact_id",
	    .type = FIELD_STRING,
	    .summary = "From an upload that you made." },
	{ .name = "nonce",
	    .type = FIELD_STRING,
	    .summary = "From the same upload." },
	{ 0 },
};

const struct field letter_attachment = {
	.type = FIELD_RECORD,
	.fields = attachment_fields,
};

static const struct field draft_params[] = { LETTER_DRAFT_PARAMS, { 0 } };

bool
letter_is_described(const struct call *call)
{
	for (const struct field *param = draft_params; param->name; param++)
		if (value_get(call->args, param->name) != NULL)
			return true;
	return false;
}

static void
letter_free(void *data)
{
	struct letter *letter = data;

	g_ptr_array_unref(letter->to);
	g_ptr_array_unref(letter->cc);
	g_ptr_array_unref(letter->bcc);
	g_free(letter->subject);
	g_free(letter->in_reply_to);
	g_clear_pointer(&letter->references, g_ptr_array_unref);
	g_ptr_array_unref(letter->enclosures);
	g_free(letter);
}

static bool
read_addresses(
    struct call *call, const char *param, GPtrArray *list, struct error *err)
{
	value_each_item (value_get(call->args, param), item) {
		g_autofree char *text = g_strstrip(g_strdup(value_text(item)));
		struct address *address;
		const char *fault;

		if (*text == '\0')
			continue;
		address = address_parse(text, &fault);
		if (address == NULL)
			return error_invalid(err, "The address in %s[%zu] %s.",
			    param, item_index, fault);
		g_ptr_array_add(list, address);
	}
	return true;
}

static bool
read_recipients(struct call *call, struct letter *letter, struct error *err)
{
	size_t entries = value_count(value_get(call->args, "to")) +
	    value_count(value_get(call->args, "cc")) +
	    value_count(value_get(call->args, "bcc"));

	if (entries > LETTER_MAX_RECIPIENTS)
		return error_invalid(err,
		    "The arguments to, cc and bcc may hold at most %d entries "
		    "in all.",
		    LETTER_MAX_RECIPIENTS);
	if (!read_addresses(call, "to", letter->to, err) ||
	    !read_addresses(call, "cc", letter->cc, err) ||
	    !read_addresses(call, "bcc", letter->bcc, err))
		return false;
	/* Before any gate, so that the audit log shows a refusal's too. */
	letter_note_recipients(call, letter);
	return true;
}

static bool
read_subject(struct call *call, struct letter *letter, struct error *err)
{
	const char *given = value_string(call->args, "subject");
	g_autofree char *untabbed = NULL;

	if (given == NULL)
		return true;
	letter->subject = g_strstrip(g_strdup(given));
	untabbed = g_strdelimit(g_strdup(letter->subject), "\t", ' ');
	if (text_has_control(untabbed))
		return error_invalid(err,
		    "The argument subject must be one line, with no control "
		    "characters.");
	if (strlen(untabbed) > LETTER_MAX_SUBJECT_BYTES)
		return error_invalid(err,
		    "The argument subject is longer than %d bytes.",
		    LETTER_MAX_SUBJECT_BYTES);
	return true;
}

static const char *
read_body(struct call *call, struct letter *letter, const char *param)
{
	const char *body = value_string(call->args, param);

	if (body == NULL || *body == '\0')
		return NULL;
	letter->least_bytes += (int64_t)strlen(body);
	return body;
}

static bool
is_ready_to_send(
    struct call *call, const struct letter *letter, struct error *err)
{
	bool reply = value_get(call->args, "reply_to_message") != NULL;
	bool lacks_subject =
	    letter->subject == NULL ? !reply : *letter->subject == '\0';

	if (letter->to->len == 0 && !reply) {
		error_invalid(err,
		    "The argument to needs at least one address%s.",
		    lacks_subject ? ", and subject is needed" : "");
		arguments_lack(err, "to");
		return lacks_subject && arguments_lack(err, "subject");
	}
	if (lacks_subject) {
		error_invalid(err, "The argument subject is missing or blank.");
		return arguments_lack(err, "subject");
	}
	if (letter->text_body == NULL && letter->html_body == NULL &&
	    value_count(value_get(call->args, "forward")) == 0 &&
	    value_count(value_get(call->args, "attachments")) == 0)
		return error_invalid(err,
		    "The message is empty. Give text_body, html_body or "
		    "something to attach.");
	return true;
}

static bool
read_reply(struct call *call, struct letter *letter, struct error *err)
{
	json_object *reference = value_get(call->args, "reply_to_message");

	if (reference == NULL)
		return !value_bool(call->args, "reply_all") ||
		    error_invalid(
		        err, "The argument reply_all needs reply_to_message.");
	letter->copies_all = value_bool(call->args, "reply_all") &&
	    value_get(call->args, "cc") == NULL;
	letter->answered = letter->stored->permit(
	    call, call->account->name, reference, NULL, err);
	return letter->answered != NULL;
}

static struct letter *
read_letter(struct call *call, const struct stored_mail *stored,
    const struct address *from, bool draft, struct error *err)
{
	struct letter *letter =
	    call_own(call, g_new0(struct letter, 1), letter_free);

	letter->stored = stored;
	letter->draft = draft;
	letter->from = from;
	letter->to = address_list_new();
	letter->cc = address_list_new();
	letter->bcc = address_list_new();
	letter->enclosures = g_ptr_array_new_with_free_func(enclosure_free);
	letter->text_body = read_body(call, letter, "text_body");
	letter->html_body = read_body(call, letter, "html_body");
	if (read_recipients(call, letter, err) &&
	    read_subject(call, letter, err) &&
	    (draft || is_ready_to_send(call, letter, err)) &&
	    read_reply(call, letter, err) &&
	    enclosures_permit(call, letter, err))
		return letter;
	return NULL;
}

struct letter *
letter_permit(struct call *call, const struct stored_mail *stored,
    const struct address *from, struct error *err)
{
	return read_letter(call, stored, from, false, err);
}

/* A new address, or NULL. */
static struct address *
draft_sender(struct call *call, struct error *err)
{
	const struct account *smtp =
	    agent_account(call->agent, "smtp", call->account->name);
	const char *text = value_string(call->args, "from");
	const char *fault = "is needed, since you have no SMTP account of this "
	                    "account's name";
	g_autoptr(Address) given = NULL;
	g_autoptr(Address) own = NULL;

	if (text != NULL)
		given = address_parse(text, &fault);
	if (given == NULL && (text != NULL || smtp == NULL)) {
		error_invalid(err, "The argument from %s.", fault);
		return NULL;
	}
	if (smtp == NULL)
		return g_steal_pointer(&given);
	own = address_new(value_string(smtp->settings, "from_name"),
	    value_string(smtp->settings, "from_email"), &fault);
	g_assert(own != NULL);
	if (given != NULL && strcmp(given->folded, own->folded) != 0) {
		error_invalid(err,
		    "This account writes only as %s, so leave out the argument "
		    "from.",
		    own->mailbox);
		return NULL;
	}
	return g_steal_pointer(&own);
}

struct letter *
letter_permit_draft(
    struct call *call, const struct stored_mail *stored, struct error *err)
{
	struct address *from = draft_sender(call, err);

	if (from == NULL)
		return NULL;
	call_own(call, from, address_release);
	return read_letter(call, stored, from, true, err);
}

GPtrArray *
letter_recipients(const struct letter *letter)
{
	GPtrArray *all = g_ptr_array_new();

	g_ptr_array_extend(all, letter->to, NULL, NULL);
	g_ptr_array_extend(all, letter->cc, NULL, NULL);
	g_ptr_array_extend(all, letter->bcc, NULL, NULL);
	return all;
}

void
letter_note_recipients(struct call *call, const struct letter *letter)
{
	g_autoptr(GPtrArray) all = letter_recipients(letter);
	json_object *list = json_object_new_array();

	for (unsigned i = 0; i < all->len; i++) {
		const struct address *address = all->pdata[i];

		value_append_string(list, address->mailbox);
	}
	call_note(call, "recipients", list);
}

static void
add_addresses(json_object *parts, const GPtrArray *list)
{
	json_object *items = json_object_new_array();

	for (unsigned i = 0; i < list->len; i++) {
		const struct address *address = list->pdata[i];

		value_append_string(items, address->name);
		value_append_string(items, address->mailbox);
	}
	value_append(parts, items);
}

/* In the schema's order, since the caller's order of keys means nothing. */
static void
add_record(json_object *parts, json_object *record)
{
	for (const struct field *field = attachment_fields; field->name;
	     field++)
		value_append(
		    parts, json_object_get(value_get(record, field->name)));
}

char *
letter_fingerprint(const struct call *call, const struct letter *letter)
{
	g_autoptr(json_object) parts = json_object_new_array();

	value_append_string(parts, call->account->name);
	value_append_string(parts, call->account->policy->name);
	value_append_string(parts, letter->from->mailbox);
	value_append_string(parts, letter->from->name);
	add_addresses(parts, letter->to);
	add_addresses(parts, letter->cc);
	add_addresses(parts, letter->bcc);
	value_append_string(parts, letter->subject);
	value_append_string(parts, letter->text_body);
	value_append_string(parts, letter->html_body);
	value_append(parts, json_object_new_boolean(letter->copies_all));
	add_record(parts, value_get(call->args, "reply_to_message"));
	value_each_item (value_get(call->args, "forward"), item)
		add_record(parts, item);
	value_each_item (value_get(call->args, "attachments"), item)
		add_record(parts, item);
	return sha256_of_json(parts);
}
