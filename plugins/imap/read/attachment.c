#include "plugins/imap/read/attachment.h"

#include <string.h>

#define ID_PREFIX "part-"
/* Decoded bytes are passed on in pieces of about this size. */
#define PIECE_BYTES 65536

struct stream {
	struct shelf *shelf;
	const char *section;
	const struct mailbox_sink *sink;
	struct transfer_decoder *decoder;
	GString *decoded;
	bool begun;
};

const struct part *
attachment_find(const struct opened *opened, const char *id, struct error *err)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(id));
	const struct part *leaf = NULL;
	uint64_t number;

	if (g_str_has_prefix(trimmed, ID_PREFIX) &&
	    g_ascii_string_to_unsigned(
	        trimmed + strlen(ID_PREFIX), 10, 1, UINT_MAX, &number, NULL))
		leaf = outline_attachment(opened->outline, (unsigned)number);
	if (leaf == NULL)
		error_set(err, ERROR_NOT_FOUND, "attachment_not_found",
		    "The message has no attachment with that attachment_id. "
		    "get_message lists the ids, such as \"part-2\".");
	return leaf;
}

static bool
pass_on(const struct mailbox_sink *sink, GString *decoded, struct error *err)
{
	bool ok = decoded->len == 0 ||
	    sink->write(sink->context, decoded->str, decoded->len, err);

	g_string_truncate(decoded, 0);
	return ok;
}

/* In pieces, since a message that was fetched whole may be large. */
static bool
stream_at_hand(
    const struct part *leaf, const struct mailbox_sink *sink, struct error *err)
{
	g_autoptr(TransferDecoder) decoder =
	    transfer_decoder_new(leaf->encoding);
	g_autoptr(GString) decoded = g_string_new(NULL);

	for (size_t at = 0; at < leaf->content_length; at += PIECE_BYTES) {
		transfer_decoder_step(decoder, leaf->content + at,
		    MIN(PIECE_BYTES, leaf->content_length - at), decoded);
		if (!pass_on(sink, decoded, err))
			return false;
	}
	transfer_decoder_finish(decoder, decoded);
	return pass_on(sink, decoded, err);
}

static bool
count(void *size, const char *bytes G_GNUC_UNUSED, size_t length,
    struct error *err G_GNUC_UNUSED)
{
	*(int64_t *)size += (int64_t)length;
	return true;
}

json_object *
attachment_describe(const struct part *leaf, int64_t size)
{
	json_object *object = json_object_new_object();
	char id[32];

	if (size < 0 && part_is_at_hand(leaf)) {
		size = 0;
		stream_at_hand(leaf,
		    &(struct mailbox_sink){ .write = count, .context = &size },
		    NULL);
	}
	g_snprintf(id, sizeof(id), ID_PREFIX "%u", leaf->number);
	value_put_string(object, "id", id);
	value_put_string(object, "filename", leaf->filename);
	value_put_string(object, "content_type", leaf->type);
	value_put_int(object, "size",
	    size >= 0 ? size : transfer_estimate(leaf->encoding, leaf->size));
	if (size < 0)
		value_put_bool(object, "size_exact", false);
	value_put_string(object, "disposition", leaf->disposition);
	value_put_string(object, "content_id", leaf->content_id);
	value_put_bool(
	    object, "inline", g_strcmp0(leaf->disposition, "inline") == 0);
	return object;
}

static bool
stream_begin(void *context, const char *item, uint64_t size, struct error *err)
{
	struct stream *stream = context;
	g_autofree char *section = row_section(item);

	if (stream->begun || g_strcmp0(section, stream->section) != 0)
		return imap_malformed(
		    err, "it sent a part that was not asked for");
	stream->begun = true;
	return opened_gate_size(
	    stream->shelf, (int64_t)MIN(size, INT64_MAX), err);
}

static bool
stream_write(void *context, const char *bytes, size_t length, struct error *err)
{
	struct stream *stream = context;

	transfer_decoder_step(stream->decoder, bytes, length, stream->decoded);
	return stream->decoded->len < PIECE_BYTES ||
	    pass_on(stream->sink, stream->decoded, err);
}

static bool
stream_from_server(struct shelf *shelf, uint32_t uid, const struct part *leaf,
    const struct mailbox_sink *sink, struct error *err)
{
	const char *section = leaf != NULL ? leaf->section : "";
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	g_autoptr(TransferDecoder) decoder = transfer_decoder_new(
	    leaf != NULL ? leaf->encoding : TRANSFER_IDENTITY);
	g_autoptr(GString) decoded = g_string_new(NULL);
	g_autoptr(GPtrArray) rows = NULL;
	struct stream stream = { shelf, section, sink, decoder, decoded,
		false };

	exchange->sink =
	    &(struct imap_sink){ stream_begin, stream_write, &stream };
	imap_ask(exchange, "UID FETCH %u (UID BODY.PEEK[%a])", uid, section);

	const struct row *row =
	    opened_fetch_row(shelf, uid, exchange, &rows, err);
	const struct imap_value *body = row_body(row, section);

	if (row == NULL)
		return false;
	/* Some servers give nothing, and say OK, once a message has left. */
	if (!stream.begun || body == NULL ||
	    (body->length == 0 && (leaf == NULL || leaf->size > 0)))
		return imap_malformed(err, "it left out the part itself");
	transfer_decoder_finish(decoder, decoded);
	return pass_on(sink, decoded, err);
}

bool
attachment_stream(struct shelf *shelf, uint32_t uid, const struct part *leaf,
    const struct mailbox_sink *sink, struct error *err)
{
	if (leaf == NULL || !part_is_at_hand(leaf))
		return stream_from_server(shelf, uid, leaf, sink, err);
	return stream_at_hand(leaf, sink, err);
}
