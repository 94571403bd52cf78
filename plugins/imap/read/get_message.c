#include <string.h>

#include "plugins/imap/params.h"
#include "plugins/imap/read/attachment.h"
#include "plugins/imap/read/describe.h"
#include "plugins/imap/read/operations.h"
#include "plugins/imap/read/reference.h"
#include "plugins/imap/read/thread.h"
#include "plugins/mail/mime/body.h"
#include "plugins/mail/mime/links.h"
#include "plugins/mail/mime/plain.h"
#include "shared/bulk.h"

/* Of the bodies in one reply, as JSON. A byte of a message can take six. */
#define MAX_SHOWN_BYTES ((size_t)4 << 20)
/* Of the names and Content-IDs of its attachments. */
#define MAX_LABEL_BYTES ((size_t)1 << 20)

static const struct field params[] = {
	ACCOUNT_PARAM,
	IMAP_MESSAGE_ID_PARAM,
	IMAP_FOLDER_PARAM,
	IMAP_UIDVALIDITY_PARAM,
	{ .name = "body",
	    FIELD_CHOICES("both", "text", "none"),
	    .fallback = "\"both\"",
	    .summary = "Text and HTML, only text (far shorter), or neither." },
	{ .name = "max_chars",
	    .type = FIELD_INT,
	    FIELD_RANGE(1, INT32_MAX),
	    .summary = "The most characters of each body to return." },
	{ .name = "offset",
	    .type = FIELD_INT,
	    FIELD_RANGE(0, INT32_MAX),
	    .summary = "Where to go on: an earlier reply's next_offset." },
	{ .name = "strip_quotes",
	    .type = FIELD_BOOL,
	    .fallback = "false",
	    .summary = "Leave quoted earlier messages out of the text." },
	{ .name = "links",
	    .type = FIELD_BOOL,
	    .fallback = "false",
	    .summary = "Also list the message's links." },
	{ .name = "thread",
	    .type = FIELD_BOOL,
	    .fallback = "false",
	    .summary = "Also list its conversation, oldest first." },
	{ 0 },
};

static const struct field result_fields[] = {
	IMAP_RESULT("account", FIELD_STRING),
	IMAP_RESULT("folder", FIELD_STRING),
	IMAP_RESULT("uidvalidity", FIELD_INT),
	IMAP_RESULT("message", FIELD_ANY),
	{ .name = "truncated", .type = FIELD_BOOL },
	{ .name = "next_offset", .type = FIELD_INT, .nullable = true },
	{ .name = "body_incomplete", .type = FIELD_BOOL },
	{ .name = "attachments_truncated", .type = FIELD_BOOL },
	{ .name = "hidden_text_removed", .type = FIELD_BOOL },
	{ .name = "links", .type = FIELD_LIST, .item = &field_any },
	{ .name = "thread", .type = FIELD_LIST, .item = &field_any },
	{ .name = "thread_truncated", .type = FIELD_BOOL },
	{ 0 },
};

static bool
body_is(const struct call *call, const char *choice)
{
	return g_str_equal(value_string(call->args, "body"), choice);
}

static const char *
skip_chars(const char *text, int64_t count)
{
	for (; text != NULL && count > 0 && *text != '\0'; count--)
		text = g_utf8_next_char(text);
	return text;
}

static size_t
escaped_size(unsigned char byte)
{
	if (byte >= ' ')
		return byte == '"' || byte == '\\' ? 2 : 1;
	return strchr("\b\f\n\r\t", byte) != NULL ? 2 : 6;
}

/* Lowers *max_chars, where 0 is no limit, to what fits in so many bytes. */
static void
fit_chars(const char *text, size_t bytes, int64_t *max_chars)
{
	int64_t chars = 0;
	size_t size = 0;

	if (text == NULL || strlen(text) <= bytes / 6)
		return;
	for (; *text != '\0' && size <= bytes; text++) {
		chars += (*text & 0xc0) != 0x80;
		size += escaped_size(*text);
	}
	if (size > bytes && (*max_chars == 0 || chars <= *max_chars))
		*max_chars = chars - 1;
}

/* Puts the start of the text. Returns whether more follows. */
static bool
put_stretch(
    json_object *message, const char *key, const char *text, int64_t max_chars)
{
	if (text == NULL) {
		value_put(message, key, NULL);
		return false;
	}

	const char *end =
	    max_chars > 0 ? skip_chars(text, max_chars) : strchr(text, '\0');

	value_put(
	    message, key, json_object_new_string_len(text, (int)(end - text)));
	return *end != '\0';
}

/* Links take up to half of it. */
static size_t
room_for_bodies(const GPtrArray *links)
{
	size_t taken = 0;

	for (unsigned i = 0; links != NULL && i < links->len; i++)
		taken +=
		    strlen(((const struct mime_link *)links->pdata[i])->url);
	return MAX_SHOWN_BYTES - MIN(taken, MAX_SHOWN_BYTES / 2);
}

static void
put_bodies(
    const struct call *call, json_object *result, const struct body *body)
{
	json_object *message = value_get(result, "message");
	const char *text = body_is(call, "none") ? NULL : body->text;
	int64_t offset = value_int(call->args, "offset");
	int64_t max_chars = value_int(call->args, "max_chars");
	const char *html = skip_chars(body->html, offset);
	size_t share = room_for_bodies(body->links) /
	    (text != NULL && html != NULL ? 2 : 1);
	g_autofree char *stripped = NULL;

	if (text != NULL && value_bool(call->args, "strip_quotes"))
		text = stripped = plain_strip_quotes(text);
	text = skip_chars(text, offset);
	fit_chars(text, share, &max_chars);
	fit_chars(html, share, &max_chars);

	bool truncated = put_stretch(message, "text_body", text, max_chars);

	truncated |= put_stretch(message, "html_body", html, max_chars);
	if (truncated || value_get(call->args, "max_chars") != NULL ||
	    value_get(call->args, "offset") != NULL) {
		value_put_bool(result, "truncated", truncated);
		value_put(result, "next_offset",
		    truncated ? json_object_new_int64(offset + max_chars) :
		                NULL);
	}
	if (body->cut)
		value_put_bool(result, "body_incomplete", true);
	if (body->hidden_text_removed)
		value_put_bool(result, "hidden_text_removed", true);
}

static void
put_links(json_object *result, const GPtrArray *links)
{
	json_object *array = value_put_array(result, "links");

	for (unsigned i = 0; i < links->len; i++) {
		const struct mime_link *link = links->pdata[i];
		json_object *object = value_append_object(array);

		value_put_string(object, "text", link->text);
		value_put_string(object, "url", link->url);
	}
}

static size_t
length_of(const char *text)
{
	return text != NULL ? strlen(text) : 0;
}

static void
put_attachments(json_object *result, const struct outline *outline)
{
	json_object *array =
	    value_put_array(value_get(result, "message"), "attachments");
	size_t bytes = 0;

	for (unsigned i = 0; i < outline->leaves->len; i++) {
		const struct part *leaf = outline->leaves->pdata[i];

		if (!outline_lists(leaf))
			continue;
		bytes += length_of(leaf->filename) +
		    length_of(leaf->content_id) + length_of(leaf->disposition);
		if (bytes > MAX_LABEL_BYTES) {
			value_put_bool(result, "attachments_truncated", true);
			return;
		}
		value_append(array, attachment_describe(leaf, -1));
	}
}

static json_object *
describe_header(struct opened *opened)
{
	const struct envelope *envelope = &opened->summary->envelope;
	struct item item = { .shelf = opened->shelf,
		.uid = opened->uid,
		.flags = g_steal_pointer(&opened->flags),
		.summary = opened->summary };
	json_object *message = item_describe(&item, ALL_MEMBERS);

	value_put(message, "reply_to", describe_mailboxes(envelope->reply_to));
	value_put_string(message, "in_reply_to", envelope->in_reply_to[0]);
	value_put(message, "references", describe_ids(envelope->references));
	return message;
}

/* As JSON; only as exact as it takes to compare it with BULK_BYTES. */
static size_t
shown_size(const char *text)
{
	size_t size = 0;

	if (length_of(text) <= BULK_BYTES / 12)
		return length_of(text);
	for (; *text != '\0' && size <= BULK_BYTES; text++)
		size += escaped_size(*text);
	return size;
}

static bool
put_message(const struct call *call, json_object *result, struct opened *opened,
    bool with_body, struct error *err)
{
	struct body body = { 0 };

	if (with_body)
		body_read(&body, opened->outline,
		    (struct body_request){ .html = body_is(call, "both"),
		        .text_alone = body_is(call, "text"),
		        .links = value_bool(call->args, "links") });
	/* A message that is too small to wait can make a large reply. */
	if (!bulk_work_on(shown_size(body.text) + shown_size(body.html), err)) {
		body_clear(&body);
		return false;
	}

	json_object *message = describe_header(opened);
	g_autofree char *snippet = body_snippet(&body);

	if (*snippet != '\0')
		value_put_string(message, "snippet", snippet);
	value_put(result, "message", message);
	put_bodies(call, result, &body);
	put_attachments(result, opened->outline);
	if (body.links != NULL)
		put_links(result, body.links);
	body_clear(&body);
	return true;
}

/* So that the next get of a large message asks for just its body. */
static void
remember_if_large(const struct opened *opened)
{
	if (opened->summary->size <= OPENED_WHOLE_BYTES)
		return;

	g_autoptr(Summary) known = summary_recall(opened->shelf, opened->uid);

	if (known == NULL)
		summary_remember(opened->shelf, opened->uid, opened->summary);
}

static json_object *
run(struct call *call, void *plan, struct error *err)
{
	const struct reference *reference = plan;
	bool with_body =
	    !body_is(call, "none") || value_bool(call->args, "links");
	g_auto(Desk) desk = { 0 };
	struct shelf shelf;

	if (!reference_reach(reference, IMAP_READING, &desk, &shelf, err))
		return NULL;

	/* Then EXAMINE can only confirm what the store has. */
	bool remembered = reference->uidvalidity == 0 && shelf.uidvalidity != 0;
	g_autoptr(Opened) opened =
	    opened_new(&shelf, reference->uid, with_body, err);
	g_autoptr(json_object) result =
	    imap_result_new(call, reference->folder);

	if (opened == NULL ||
	    (value_bool(call->args, "thread") &&
	        !thread_put(result, opened, err)))
		return NULL;
	desk_release(&desk);
	if (!remembered &&
	    !imap_validity_remember(shelf.folder, shelf.uidvalidity, err))
		return NULL;
	remember_if_large(opened);
	value_put_int(result, "uidvalidity", shelf.uidvalidity);
	if (!put_message(call, result, opened, with_body, err))
		return NULL;
	return g_steal_pointer(&result);
}

const struct operation imap_get_message_operation = {
	.name = "get_message",
	.summary = "Read one message: headers, body and the list of its "
	           "attachments. It stays unread.",
	.params = params,
	.result = result_fields,
	.effect = EFFECT_READ,
	.mcp_defaults = "{\"body\": \"text\"}",
	.permit = reference_permit,
	.run = run,
	.usable = imap_ever_reads,
};
