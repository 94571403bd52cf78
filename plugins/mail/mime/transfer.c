#include "plugins/mail/mime/transfer.h"

#include <gmime/gmime.h>
#include <stdbool.h>
#include <string.h>

/* A count, and four letters for each three of up to 63 bytes. */
#define MAX_UU_LINE 85

struct transfer_decoder {
	enum transfer_encoding encoding;
	/* GLib decodes base64: GMime drops what follows inner padding. */
	int pending;
	unsigned bits;
	GMimeEncoding quoted;
	/* GMime's uudecode reads on past the end when fed in chunks. */
	char line[MAX_UU_LINE + 1];
	size_t line_length;
	bool begun;
};

enum transfer_encoding
transfer_encoding_named(const char *name)
{
	if (name == NULL)
		return TRANSFER_IDENTITY;
	switch (g_mime_content_encoding_from_string(name)) {
	case GMIME_CONTENT_ENCODING_BASE64:
		return TRANSFER_BASE64;
	case GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE:
		return TRANSFER_QUOTED_PRINTABLE;
	case GMIME_CONTENT_ENCODING_UUENCODE:
		return TRANSFER_UUENCODE;
	default:
		return TRANSFER_IDENTITY;
	}
}

int64_t
transfer_estimate(enum transfer_encoding encoding, int64_t encoded)
{
	/* The bytes in a full line, over its length with CRLF. */
	if (encoding == TRANSFER_BASE64)
		return encoded / 78 * 57 + encoded % 78 * 3 / 4;
	if (encoding == TRANSFER_UUENCODE)
		return encoded / 63 * 45;
	return encoded;
}

struct transfer_decoder *
transfer_decoder_new(enum transfer_encoding encoding)
{
	struct transfer_decoder *decoder = g_new0(struct transfer_decoder, 1);

	decoder->encoding = encoding;
	g_mime_encoding_init_decode(
	    &decoder->quoted, GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);
	return decoder;
}

static void
base64_step(struct transfer_decoder *decoder, const char *bytes, size_t length,
    GString *out)
{
	size_t start = out->len;

	g_string_set_size(out, start + length / 4 * 3 + 3);
	g_string_truncate(out,
	    start +
	        g_base64_decode_step(bytes, length,
	            (unsigned char *)out->str + start, &decoder->pending,
	            &decoder->bits));
}

static void
quoted_step(struct transfer_decoder *decoder, const char *bytes, size_t length,
    GString *out)
{
	size_t start = out->len;

	g_string_set_size(
	    out, start + g_mime_encoding_outlen(&decoder->quoted, length));
	g_string_truncate(out,
	    start +
	        g_mime_encoding_step(
	            &decoder->quoted, bytes, length, out->str + start));
}

static unsigned
uu_digit(const struct transfer_decoder *decoder, size_t index)
{
	return index < decoder->line_length ?
	    (unsigned)(decoder->line[index] - ' ') & 63 :
	    0;
}

static void
uu_end_line(struct transfer_decoder *decoder, GString *out)
{
	decoder->line[decoder->line_length] = '\0';
	if (!decoder->begun || strcmp(decoder->line, "end") == 0) {
		decoder->begun = g_str_has_prefix(decoder->line, "begin ");
	} else {
		/* The count is not believed past what the line holds. */
		size_t count = MIN(
		    uu_digit(decoder, 0), (decoder->line_length + 2) / 4 * 3);

		for (size_t i = 0; i < count; i++) {
			size_t at = 1 + i / 3 * 4 + i % 3;
			unsigned pair = uu_digit(decoder, at) << 6 |
			    uu_digit(decoder, at + 1);

			g_string_append_c(out, (char)(pair >> (4 - i % 3 * 2)));
		}
	}
	decoder->line_length = 0;
}

static void
uu_step(struct transfer_decoder *decoder, const char *bytes, size_t length,
    GString *out)
{
	for (size_t i = 0; i < length; i++)
		if (bytes[i] == '\n')
			uu_end_line(decoder, out);
		else if (bytes[i] != '\r' && decoder->line_length < MAX_UU_LINE)
			decoder->line[decoder->line_length++] = bytes[i];
}

void
transfer_decoder_step(struct transfer_decoder *decoder, const char *bytes,
    size_t length, GString *out)
{
	if (length == 0)
		return;
	if (decoder->encoding == TRANSFER_BASE64)
		base64_step(decoder, bytes, length, out);
	else if (decoder->encoding == TRANSFER_QUOTED_PRINTABLE)
		quoted_step(decoder, bytes, length, out);
	else if (decoder->encoding == TRANSFER_UUENCODE)
		uu_step(decoder, bytes, length, out);
	else
		g_string_append_len(out, bytes, (ssize_t)length);
}

void
transfer_decoder_finish(struct transfer_decoder *decoder, GString *out)
{
	/* Supplies padding that was left out. One letter alone is no byte. */
	if (ABS(decoder->pending) >= 2)
		base64_step(
		    decoder, "==", (size_t)(4 - ABS(decoder->pending)), out);
}

void
transfer_decoder_free(struct transfer_decoder *decoder)
{
	g_free(decoder);
}

void
transfer_decode(enum transfer_encoding encoding, const char *bytes,
    size_t length, GString *out)
{
	g_autoptr(TransferDecoder) decoder = transfer_decoder_new(encoding);

	transfer_decoder_step(decoder, bytes, length, out);
	transfer_decoder_finish(decoder, out);
}
