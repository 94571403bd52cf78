#include "plugins/mail/compose/enclosure.h"

#include <string.h>

#include "plugins/mail/compose/bcc.h"
#include "plugins/mail/compose/header.h"
#include "shared/artifacts.h"
#include "shared/media_type.h"
#include "shared/store.h"
#include "shared/text.h"

/* What one line of base64 holds, and its length with the line end. */
#define BASE64_LINE_BYTES 57
#define BASE64_LINE_LENGTH 78

#define MESSAGE_TYPE "message/rfc822"
#define TOKEN "[A-Za-z0-9!#$&^_.+-]+"
#define CONTENT_TYPE \
	"\\A" TOKEN "/" TOKEN "( *; *" TOKEN "=(" TOKEN \
	"|\"[ !#-\\[\\]-~]*\"))*\\z"

/* It has one of content, artifact_id and message. */
struct enclosure {
	char *filename; /* these two are NULL to keep the source's own */
	const char *content_type;

	GBytes *content;

	const char *artifact_id;
	const char *nonce;
	struct artifact *upload; /* once it is open */

	struct mailbox_message *message;
	const char *attachment_id; /* NULL for the whole message */
};

void
enclosure_free(void *data)
{
	struct enclosure *enclosure = data;

	g_free(enclosure->filename);
	g_clear_pointer(&enclosure->content, g_bytes_unref);
	g_clear_pointer(&enclosure->upload, artifact_free);
	g_free(enclosure);
}

bool
enclosure_is_message(const char *content_type)
{
	size_t length = strcspn(content_type, "; ");

	return length == strlen(MESSAGE_TYPE) &&
	    g_ascii_strncasecmp(content_type, MESSAGE_TYPE, length) == 0;
}

static bool
is_content_type(const char *text)
{
	return text != NULL && strlen(text) <= ENCLOSURE_MAX_TYPE_BYTES &&
	    g_regex_match_simple(CONTENT_TYPE, text, G_REGEX_RAW, 0);
}

/* GLib's decoder skips what it does not know, which would corrupt the file. */
static GBytes *
decode_base64(const char *text)
{
	g_autoptr(GString) digits = g_string_new(NULL);
	size_t padding = 0;
	size_t size;
	unsigned char *bytes;

	for (const char *c = text; *c != '\0'; c++) {
		if (*c == '=')
			padding++;
		else if (padding == 0 &&
		    (g_ascii_isalnum(*c) || *c == '+' || *c == '/'))
			g_string_append_c(digits, *c);
		else if (!g_ascii_isspace(*c))
			return NULL;
	}
	if (digits->len % 4 == 1 || padding > (4 - digits->len % 4) % 4)
		return NULL;
	while (digits->len % 4 != 0)
		g_string_append_c(digits, '=');
	bytes = g_base64_decode(digits->str, &size);
	return g_bytes_new_take(bytes, size);
}

/* These return NULL, or what is wrong with an item of attachments. */
static const char *
shape_fault(json_object *item)
{
	bool stored = value_get(item, "message_id") != NULL &&
	    value_get(item, "attachment_id") != NULL;
	bool given = value_get(item, "content_base64") != NULL &&
	    value_get(item, "filename") != NULL;
	bool uploaded = value_get(item, "artifact_id") != NULL &&
	    value_get(item, "nonce") != NULL;
	int own_keys = stored ? 2 + (value_get(item, "folder") != NULL) +
	        (value_get(item, "uidvalidity") != NULL) :
	    uploaded ? 2 :
	               1;
	int labels = (value_get(item, "filename") != NULL) +
	    (value_get(item, "content_type") != NULL);

	if ((stored || given || uploaded) &&
	    json_object_object_length(item) == own_keys + labels)
		return NULL;
	return "must be one of {folder, message_id, attachment_id}, "
	       "{filename, content_base64} and {artifact_id, nonce}";
}

static const char *
read_attachment(struct enclosure *enclosure, json_object *item)
{
	const char *filename = value_string(item, "filename");
	const char *base64 = value_string(item, "content_base64");

	enclosure->content_type = value_string(item, "content_type");
	enclosure->artifact_id = value_string(item, "artifact_id");
	enclosure->nonce = value_string(item, "nonce");
	enclosure->attachment_id = value_string(item, "attachment_id");
	if (filename != NULL) {
		enclosure->filename = g_strstrip(g_strdup(filename));
		if (*enclosure->filename == '\0' ||
		    strlen(filename) > ENCLOSURE_MAX_FILENAME_BYTES ||
		    text_has_control(filename))
			return "needs a filename of 1 to 900 bytes, with no "
			       "control characters";
	}
	if (enclosure->content_type != NULL &&
	    !is_content_type(enclosure->content_type))
		return "needs a content_type such as application/pdf";
	if (base64 != NULL &&
	    (enclosure->content = decode_base64(base64)) == NULL)
		return "has a content_base64 that is not base64";
	return shape_fault(item);
}

static bool
open_upload(struct call *call, struct enclosure *enclosure, struct error *err)
{
	if (enclosure->upload == NULL)
		enclosure->upload = artifact_open_upload(
		    enclosure->artifact_id, enclosure->nonce, call->agent, err);
	return enclosure->upload != NULL;
}

/* A message may go as it is; any other file grows by its encoding. */
static void
count_file(
    struct letter *letter, const struct enclosure *enclosure, int64_t size)
{
	const char *type = enclosure->content_type;

	if (type == NULL && enclosure->upload != NULL)
		type = enclosure->upload->content_type;
	else if (type == NULL)
		type = media_type_of_name(enclosure->filename);
	letter->least_bytes += type != NULL && enclosure_is_message(type) ?
	    size :
	    size / BASE64_LINE_BYTES * BASE64_LINE_LENGTH;
}

/* Of the enclosure before the newest; or NULL. */
static struct mailbox_message *
previous_message(const struct letter *letter)
{
	const GPtrArray *all = letter->enclosures;
	const struct enclosure *previous =
	    all->len > 1 ? all->pdata[all->len - 2] : NULL;

	return previous != NULL ? previous->message : NULL;
}

static bool
permit_source(struct call *call, struct letter *letter,
    struct enclosure *enclosure, json_object *item, struct error *err)
{
	if (enclosure->content != NULL) {
		count_file(letter, enclosure,
		    (int64_t)g_bytes_get_size(enclosure->content));
		return true;
	}
	if (enclosure->artifact_id == NULL) {
		letter->passes_on_stored_mail = true;
		enclosure->message = letter->stored->permit(call,
		    call->account->name, item, previous_message(letter), err);
		return enclosure->message != NULL;
	}
	value_append_string(
	    call_note_list(call, "uploads"), enclosure->artifact_id);
	/* A real call opens it later: a replay must outlive the upload. */
	if (call->evidence == NULL)
		return true;
	if (!open_upload(call, enclosure, err))
		return false;
	count_file(letter, enclosure, enclosure->upload->size);
	return true;
}

static struct enclosure *
add_enclosure(struct letter *letter)
{
	struct enclosure *enclosure = g_new0(struct enclosure, 1);

	g_ptr_array_add(letter->enclosures, enclosure);
	return enclosure;
}

bool
enclosures_permit(struct call *call, struct letter *letter, struct error *err)
{
	json_object *attachments = value_get(call->args, "attachments");
	json_object *forward = value_get(call->args, "forward");

	if (value_count(attachments) + value_count(forward) >
	    LETTER_MAX_ENCLOSURES)
		return error_invalid(err,
		    "The arguments attachments and forward may hold at most %d "
		    "items in all.",
		    LETTER_MAX_ENCLOSURES);
	value_each_item (forward, item) {
		struct enclosure *enclosure = add_enclosure(letter);

		enclosure->content_type = MESSAGE_TYPE;
		if (!permit_source(call, letter, enclosure, item, err))
			return false;
	}
	value_each_item (attachments, item) {
		struct enclosure *enclosure = add_enclosure(letter);
		const char *fault = read_attachment(enclosure, item);

		if (fault != NULL)
			return error_invalid(err,
			    "The argument attachments[%zu] %s.", item_index,
			    fault);
		if (!permit_source(call, letter, enclosure, item, err))
			return false;
	}
	return true;
}

/* Stands between a source and the sink, to choose the name and the type. */
struct labeller {
	const struct enclosure *enclosure;
	const struct mailbox_sink *sink;
};

static bool
label(void *context, const char *filename, const char *content_type,
    struct error *err)
{
	const struct labeller *labeller = context;
	const struct enclosure *enclosure = labeller->enclosure;
	g_autofree char *name = header_clean(
	    enclosure->filename != NULL ? enclosure->filename : filename,
	    ENCLOSURE_MAX_FILENAME_BYTES);

	if (enclosure->content_type != NULL)
		content_type = enclosure->content_type;
	else if (!is_content_type(content_type))
		content_type = "application/octet-stream";
	return labeller->sink->begin(labeller->sink->context,
	    *name != '\0' ? name : NULL, content_type, err);
}

static bool
pass_on(void *context, const char *bytes, size_t length, struct error *err)
{
	const struct labeller *labeller = context;

	return labeller->sink->write(
	    labeller->sink->context, bytes, length, err);
}

/* Its type goes by its name, unless the caller gave one. */
static bool
stream_content(struct labeller *labeller, struct error *err)
{
	const struct enclosure *enclosure = labeller->enclosure;
	const char *usual = media_type_of_name(enclosure->filename);
	size_t size;
	const char *bytes = g_bytes_get_data(enclosure->content, &size);
	bool is_utf8 = g_str_has_prefix(usual, "text/") && size > 0 &&
	    g_utf8_validate_len(bytes, size, NULL);
	g_autofree char *type =
	    g_strconcat(usual, is_utf8 ? "; charset=utf-8" : "", NULL);

	return label(labeller, NULL, type, err) &&
	    pass_on(labeller, bytes, size, err);
}

bool
enclosure_stream(struct call *call, const struct letter *letter,
    struct enclosure *enclosure, const struct mailbox_sink *sink,
    struct error *err)
{
	struct labeller labeller = { enclosure, sink };
	const struct mailbox_sink labelled = { label, pass_on, &labeller };

	if (enclosure->message != NULL && enclosure->attachment_id == NULL)
		return bcc_stream_without(
		    letter->stored, enclosure->message, &labelled, err);
	if (enclosure->message != NULL)
		return letter->stored->stream(enclosure->message,
		    enclosure->attachment_id, &labelled, err);
	if (enclosure->content != NULL)
		return stream_content(&labeller, err);
	return open_upload(call, enclosure, err) &&
	    label(&labeller, enclosure->upload->filename,
	        enclosure->upload->content_type, err) &&
	    store_read_file(enclosure->upload->fd,
	        (uint64_t)enclosure->upload->size, sink->write, sink->context,
	        err);
}
