/* Framing: finds where lines and literals end, within the byte budget. */
#include "plugins/imap/wire/response.h"

#include <inttypes.h>
#include <string.h>

#include "plugins/imap/wire/tokens.h"

/* A line buffer that has grown past this is not kept for the next response. */
#define KEPT_LINE_BYTES 65536

struct imap_parser {
	uint64_t budget;
	uint64_t bytes_left;
	size_t values_left;
	size_t growth;
	const struct imap_sink *sink;

	/* The response so far, without its literals and line ends. */
	GString *line;
	struct imap_head head;
	GArray *literals; /* NULL until there is one */
	size_t segment; /* where the line went on after the last literal */
	size_t literal_left;
	char *literal_end; /* NULL while one goes to the sink */
};

struct imap_parser *
imap_parser_new(void)
{
	struct imap_parser *parser = g_new0(struct imap_parser, 1);

	parser->line = g_string_new(NULL);
	return parser;
}

void
imap_parser_free(struct imap_parser *parser)
{
	if (parser == NULL)
		return;
	g_string_free(parser->line, TRUE);
	g_clear_pointer(&parser->literals, g_array_unref);
	g_free(parser);
}

void
imap_parser_budget(struct imap_parser *parser, uint64_t max_bytes,
    const struct imap_sink *sink)
{
	parser->budget = parser->bytes_left = max_bytes;
	parser->values_left = IMAP_MAX_VALUES;
	parser->sink = sink;
}

static bool
too_large(const struct imap_parser *parser, struct error *err)
{
	error_set(err, ERROR_UPSTREAM_PROTOCOL, "response_too_large",
	    "The IMAP server's reply is larger than this account allows "
	    "(%" PRIu64 " bytes, %d values). Ask for less at a time.",
	    parser->budget, IMAP_MAX_VALUES);
	return error_detail(
	    err, "max_response_bytes", json_object_new_uint64(parser->budget));
}

bool
imap_overflowed(const struct error *err)
{
	return g_str_equal(err->domain_code, "response_too_large");
}

static bool
is_section(const char *item)
{
	return g_ascii_strncasecmp(item, "BODY[", strlen("BODY[")) == 0;
}

static bool
begin_streaming(const struct imap_sink *sink, const char *item, uint64_t size,
    struct error *err)
{
	return sink->begin == NULL ||
	    sink->begin(sink->context, item, size, err);
}

static bool
may_stream(const struct imap_parser *parser)
{
	return parser->sink != NULL &&
	    imap_head_is(parser->line, &parser->head, "FETCH");
}

/* The BODY[...] item with which the line ends, for g_free(); or NULL. */
static char *
trailing_section(const struct imap_parser *parser)
{
	const char *start = parser->line->str + parser->segment;
	const char *end = parser->line->str + parser->line->len;

	while (end > start && end[-1] == ' ')
		end--;
	if (end == start || (end[-1] != ']' && end[-1] != '>'))
		return NULL;
	for (const char *item = end; item-- > start;)
		if (is_section(item))
			return g_strndup(item, end - item);
	return NULL;
}

/* Cuts a final {size} off the line. */
static bool
cut_literal_mark(struct imap_parser *parser, uint64_t *size)
{
	GString *line = parser->line;
	size_t digits;

	/* These end in free text, which may look like anything. */
	if (parser->head.status != IMAP_DATA || line->str[0] == '+')
		return false;
	if (line->len == parser->segment || line->str[line->len - 1] != '}')
		return false;
	digits = line->len - 1;
	while (
	    digits > parser->segment && g_ascii_isdigit(line->str[digits - 1]))
		digits--;
	if (digits == line->len - 1 || digits <= parser->head.end ||
	    digits == parser->segment || line->str[digits - 1] != '{')
		return false;
	*size = g_ascii_strtoull(line->str + digits, NULL, 10);
	g_string_truncate(line, digits - 1);
	return true;
}

static void
clear_literal(void *literal)
{
	g_free(((struct imap_literal *)literal)->bytes);
}

static bool
begin_literal(struct imap_parser *parser, uint64_t size, struct error *err)
{
	struct imap_literal literal = { parser->line->len, size, NULL };
	g_autofree char *item = NULL;

	if (size > MIN(parser->bytes_left, UINT32_MAX - 1))
		return too_large(parser, err);
	if (parser->literals == NULL) {
		parser->literals = g_array_new(FALSE, FALSE, sizeof(literal));
		g_array_set_clear_func(parser->literals, clear_literal);
	}
	if (parser->literals->len >= parser->values_left)
		return too_large(parser, err);
	if (may_stream(parser))
		item = trailing_section(parser);
	if (item == NULL) {
		literal.bytes = g_try_malloc(size + 1);
		if (literal.bytes == NULL)
			return too_large(parser, err);
		literal.bytes[size] = '\0';
		/* Now, so that a read waits for its turn with none of it. */
		parser->growth += size;
	}
	g_array_append_val(parser->literals, literal);
	parser->segment = parser->line->len;
	parser->literal_left = size;
	parser->literal_end = literal.bytes;
	return item == NULL || begin_streaming(parser->sink, item, size, err);
}

static bool
fill_literal(struct imap_parser *parser, const char *bytes, size_t length,
    struct error *err)
{
	parser->literal_left -= length;
	if (parser->literal_end == NULL)
		return parser->sink->write(
		    parser->sink->context, bytes, length, err);
	parser->literal_end = mempcpy(parser->literal_end, bytes, length);
	return true;
}

/* A server may quote a short section in place of sending a literal. */
static bool
stream_quoted(const struct imap_sink *sink,
    const struct imap_response *response, struct error *err)
{
	for (const struct imap_value *name = imap_item(response->values, 0);
	     name != NULL && name->next != NULL; name = name->next->next) {
		const struct imap_value *value = name->next;

		if (value->type != IMAP_STRING || !is_section(name->text))
			continue;
		if (!begin_streaming(sink, name->text, value->length, err) ||
		    !sink->write(
		        sink->context, value->text, value->length, err))
			return false;
	}
	return true;
}

static bool
end_response(struct imap_parser *parser, struct imap_response **response,
    struct error *err)
{
	size_t values_before = parser->values_left;

	*response = imap_tokenize(parser->line, &parser->head, parser->literals,
	    &parser->values_left);
	parser->growth +=
	    (values_before - parser->values_left) * sizeof(struct imap_value);
	if (*response == NULL)
		return too_large(parser, err);
	if (may_stream(parser) &&
	    !stream_quoted(parser->sink, *response, err)) {
		g_clear_pointer(response, imap_response_free);
		return false;
	}
	g_clear_pointer(&parser->literals, g_array_unref);
	parser->segment = 0;
	if (parser->line->allocated_len > KEPT_LINE_BYTES) {
		g_string_free(parser->line, TRUE);
		parser->line = g_string_new(NULL);
	}
	g_string_truncate(parser->line, 0);
	return true;
}

static bool
end_line(struct imap_parser *parser, struct imap_response **response,
    struct error *err)
{
	GString *line = parser->line;
	uint64_t size;

	g_string_truncate(line, line->len - 1);
	if (line->len > parser->segment && line->str[line->len - 1] == '\r')
		g_string_truncate(line, line->len - 1);
	if (line->len == 0)
		return true;
	/* Exchange has sent the report of a MOVE with nothing before it. */
	if (parser->literals == NULL &&
	    g_str_has_prefix(line->str, "[COPYUID "))
		g_string_prepend(line, "* OK ");
	if (parser->literals == NULL)
		imap_read_head(line, &parser->head);
	if (cut_literal_mark(parser, &size))
		return begin_literal(parser, size, err);
	return end_response(parser, response, err);
}

bool
imap_parser_feed(struct imap_parser *parser, const char **bytes, size_t *length,
    struct imap_response **response, struct error *err)
{
	*response = NULL;
	while (*length > 0 && *response == NULL) {
		const char *piece = *bytes;
		const char *newline = NULL;
		size_t taken = MIN(*length, parser->literal_left);

		if (parser->literal_left == 0) {
			newline = memchr(piece, '\n', *length);
			taken = newline != NULL ?
			    (size_t)(newline - piece) + 1 :
			    *length;
		}
		if (taken > parser->bytes_left)
			return too_large(parser, err);
		parser->bytes_left -= taken;
		*bytes += taken;
		*length -= taken;
		if (parser->literal_left > 0) {
			if (!fill_literal(parser, piece, taken, err))
				return false;
			continue;
		}
		parser->growth += taken;
		g_string_append_len(parser->line, piece, (ssize_t)taken);
		if (newline != NULL && !end_line(parser, response, err))
			return false;
	}
	return true;
}

size_t
imap_parser_growth(struct imap_parser *parser)
{
	size_t growth = parser->growth;

	parser->growth = 0;
	return growth;
}

size_t
imap_parser_unparsed(const struct imap_parser *parser)
{
	return parser->line->len;
}

GPtrArray *
imap_responses_new(void)
{
	return g_ptr_array_new_with_free_func(
	    (GDestroyNotify)imap_response_free);
}

GPtrArray *
imap_parse(const char *bytes, size_t length, struct error *err)
{
	g_autoptr(ImapParser) parser = imap_parser_new();
	g_autoptr(GPtrArray) responses = imap_responses_new();

	imap_parser_budget(parser, length, NULL);
	while (length > 0) {
		struct imap_response *response;

		if (!imap_parser_feed(parser, &bytes, &length, &response, err))
			return NULL;
		if (response != NULL)
			g_ptr_array_add(responses, response);
	}
	return g_steal_pointer(&responses);
}
