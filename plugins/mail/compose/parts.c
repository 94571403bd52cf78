#include "plugins/mail/compose/parts.h"

#include "plugins/mail/compose/enclosure.h"
#include "plugins/mail/compose/header.h"
#include "shared/text.h"

#define MAX_LINE_BYTES 998
#define ENCODING "Content-Transfer-Encoding"

/* An enclosure on its way into the spool. */
struct arrival {
	struct spool *spool;
	char *filename;
	char *content_type;

	/* A message travels unencoded, if its bytes allow that. */
	bool as_message;
	bool eight_bit;
	bool after_cr;
	size_t column;
};

static void
multipart_take(GMimeMultipart *multipart, GMimeObject *part)
{
	g_mime_multipart_add(multipart, part);
	g_object_unref(part);
}

static void
take_content(GMimePart *part, GMimeStream *stream)
{
	GMimeDataWrapper *content = g_mime_data_wrapper_new_with_stream(
	    stream, GMIME_CONTENT_ENCODING_DEFAULT);

	g_mime_part_set_content(part, content);
	g_object_unref(content);
	g_object_unref(stream);
}

/* GMime would let a lone CR through, which some servers take for a line end. */
static GByteArray *
crlf_lines(const char *text)
{
	GString *lines = text_with_crlf(text);

	if (lines->len > 0 && lines->str[lines->len - 1] != '\n')
		g_string_append(lines, "\r\n");
	return g_bytes_unref_to_array(g_string_free_to_bytes(lines));
}

static GMimeObject *
text_new(const char *subtype, const char *text)
{
	GMimePart *part = g_mime_part_new_with_type("text", subtype);

	g_mime_object_set_content_type_parameter(
	    GMIME_OBJECT(part), "charset", "utf-8");
	take_content(
	    part, g_mime_stream_mem_new_with_byte_array(crlf_lines(text)));
	g_mime_part_set_content_encoding(part,
	    g_mime_part_get_best_content_encoding(
	        part, GMIME_ENCODING_CONSTRAINT_7BIT));
	return GMIME_OBJECT(part);
}

static GMimeObject *
body_new(const struct letter *letter)
{
	GMimeMultipart *both;

	if (letter->html_body == NULL)
		return text_new("plain",
		    letter->text_body != NULL ? letter->text_body : "");
	if (letter->text_body == NULL)
		return text_new("html", letter->html_body);
	both = g_mime_multipart_new_with_subtype("alternative");
	multipart_take(both, text_new("plain", letter->text_body));
	multipart_take(both, text_new("html", letter->html_body));
	return GMIME_OBJECT(both);
}

static bool
begin_arrival(void *context, const char *filename, const char *content_type,
    struct error *err G_GNUC_UNUSED)
{
	struct arrival *arrival = context;

	arrival->filename = g_strdup(filename);
	arrival->content_type = g_strdup(content_type);
	arrival->as_message = enclosure_is_message(content_type);
	return true;
}

static bool
continue_arrival(
    void *context, const char *bytes, size_t length, struct error *err)
{
	struct arrival *arrival = context;

	for (size_t i = 0; i < length && arrival->as_message; i++) {
		char c = bytes[i];

		arrival->column =
		    c == '\r' || c == '\n' ? 0 : arrival->column + 1;
		arrival->as_message = c != '\0' &&
		    arrival->column <= MAX_LINE_BYTES &&
		    (!arrival->after_cr || c == '\n');
		arrival->eight_bit |= (c & 0x80) != 0;
		arrival->after_cr = c == '\r';
	}
	return spool_write(arrival->spool, bytes, length, err);
}

/* A raw value is written as it stands; GMime would decode and redo another. */
static void
set_raw_header(GMimePart *part, const char *name, const char *value)
{
	GMimeHeaderList *headers =
	    g_mime_object_get_header_list(GMIME_OBJECT(part));
	g_autofree char *raw = g_strdup_printf(" %s\r\n", value);

	if (!g_mime_header_list_contains(headers, name))
		g_mime_header_list_append(headers, name, "none", NULL);
	g_mime_header_set_raw_value(
	    g_mime_header_list_get_header(headers, name), raw);
}

/* MIME forbids encoding these types. */
static bool
is_composite(const char *content_type)
{
	g_autofree char *type = g_ascii_strdown(content_type, -1);

	return g_str_has_prefix(type, "message/") ||
	    g_str_has_prefix(type, "multipart/");
}

static GMimePart *
labelled_part_new(const struct arrival *arrival)
{
	GMimePart *part = g_mime_part_new();
	const char *type = arrival->content_type;
	const char *filename = arrival->filename;
	GMimeContentEncoding encoding = GMIME_CONTENT_ENCODING_BASE64;
	g_autofree char *disposition = NULL;

	if (arrival->as_message && !arrival->after_cr) {
		encoding = arrival->eight_bit ? GMIME_CONTENT_ENCODING_8BIT :
		                                GMIME_CONTENT_ENCODING_7BIT;
	} else if (is_composite(type)) {
		if (filename == NULL && enclosure_is_message(type))
			filename = "message.eml";
		type = "application/octet-stream";
	}
	disposition = header_disposition(filename);
	set_raw_header(part, "Content-Type", type);
	set_raw_header(part, "Content-Disposition", disposition);
	g_mime_part_set_content_encoding(part, encoding);
	return part;
}

static GMimePart *
enclosure_part_new(struct call *call, const struct letter *letter,
    struct enclosure *enclosure, struct spool *spool, struct error *err)
{
	struct arrival arrival = { .spool = spool };
	const struct mailbox_sink sink = { begin_arrival, continue_arrival,
		&arrival };
	int64_t start = spool->size;
	GMimePart *part = NULL;

	if (enclosure_stream(call, letter, enclosure, &sink, err)) {
		GMimeStream *bytes = g_mime_stream_fs_new_with_bounds(
		    spool->fd, start, spool->size);

		g_mime_stream_fs_set_owner(GMIME_STREAM_FS(bytes), false);
		part = labelled_part_new(&arrival);
		take_content(part, bytes);
	}
	g_free(arrival.filename);
	g_free(arrival.content_type);
	return part;
}

GMimeObject *
parts_new(struct call *call, const struct letter *letter, struct spool *spool,
    struct error *err)
{
	GMimeMultipart *mixed;
	GMimeObject *body;

	if (letter->enclosures->len == 0)
		return body_new(letter);
	mixed = g_mime_multipart_new_with_subtype("mixed");
	for (unsigned i = 0; i < letter->enclosures->len; i++) {
		GMimePart *part = enclosure_part_new(
		    call, letter, letter->enclosures->pdata[i], spool, err);

		if (part == NULL) {
			g_object_unref(mixed);
			return NULL;
		}
		if (parts_are_eight_bit(GMIME_OBJECT(part)))
			g_mime_object_set_header(
			    GMIME_OBJECT(mixed), ENCODING, "8bit", NULL);
		multipart_take(mixed, GMIME_OBJECT(part));
	}
	/* Last, so that this copy is not held while the others are awaited. */
	body = body_new(letter);
	g_mime_multipart_insert(mixed, 0, body);
	g_object_unref(body);
	return GMIME_OBJECT(mixed);
}

bool
parts_are_eight_bit(GMimeObject *tree)
{
	return g_strcmp0(g_mime_object_get_header(tree, ENCODING), "8bit") == 0;
}
