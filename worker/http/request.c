#include "worker/http/request.h"

#include <string.h>

#define NO_HEADER (-1)
#define LONGEST_METHOD 16

static const char *const header_names[HEADER_KINDS] = {
	[HEADER_AUTHORIZATION] = "Authorization",
	[HEADER_CONTENT_TYPE] = "Content-Type",
	[HEADER_EXPECT] = "Expect",
	[HEADER_MCP_METHOD] = "Mcp-Method",
	[HEADER_MCP_NAME] = "Mcp-Name",
	[HEADER_MCP_VERSION] = "MCP-Protocol-Version",
	[HEADER_ORIGIN] = "Origin",
	[HEADER_TRANSFER_ENCODING] = "Transfer-Encoding",
};

/*
 * llhttp gets the head in one piece, so it reports each part of it once, in
 * place. It is given the same callbacks for trailers, which we ignore.
 */

static int
on_target(llhttp_t *parser, const char *at, size_t length)
{
	struct request *request = parser->data;

	for (size_t i = 0; i < length; i++)
		if (!g_ascii_isgraph(at[i]))
			return -1;
	request->target = request->head->str + (at - request->head->str);
	return 0;
}

static int
on_header_name(llhttp_t *parser, const char *at, size_t length)
{
	struct request *request = parser->data;

	request->current_header = NO_HEADER;
	if (request->has_head)
		return 0;
	if (memchr(at, ' ', length) != NULL)
		return -1;
	for (int i = 0; i < HEADER_KINDS; i++) {
		if (strlen(header_names[i]) != length ||
		    g_ascii_strncasecmp(header_names[i], at, length) != 0)
			continue;
		if (request->headers[i] != NULL)
			return -1;
		request->headers[i] = "";
		request->current_header = i;
	}
	return 0;
}

static int
on_header_value(llhttp_t *parser, const char *at, size_t length)
{
	struct request *request = parser->data;

	if (request->current_header != NO_HEADER && length > 0)
		request->headers[request->current_header] = at;
	return 0;
}

static int
on_head(llhttp_t *parser)
{
	struct request *request = parser->data;

	request->method = parser->method;
	request->keep_alive =
	    parser->http_minor == 1 && llhttp_should_keep_alive(parser);
	if ((parser->flags & F_CONTENT_LENGTH) != 0)
		request->declared_length =
		    (int64_t)MIN(parser->content_length, (uint64_t)INT64_MAX);
	/* An offer to change protocol is ours to ignore. */
	parser->upgrade = 0;
	return 0;
}

static int
on_body(llhttp_t *parser, const char *at, size_t length)
{
	struct request *request = parser->data;

	request->body_received += (int64_t)length;
	if (request->sink != NULL)
		g_string_append_len(request->sink, at, (ssize_t)length);
	return 0;
}

static int
on_end(llhttp_t *parser)
{
	struct request *request = parser->data;

	request->complete = true;
	return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {
	.on_url = on_target,
	.on_header_field = on_header_name,
	.on_header_value = on_header_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

void
request_init(struct request *request)
{
	llhttp_init(&request->parser, HTTP_REQUEST, &callbacks);
	request->parser.data = request;
	request->head = g_string_sized_new(255);
	request->declared_length = -1;
	request->current_header = NO_HEADER;
}

void
request_clear(struct request *request)
{
	g_string_free(request->head, TRUE);
}

bool
request_has_begun(const struct request *request)
{
	return request->head->len > 0;
}

static bool
malformed(struct error *err, const char *why)
{
	return error_set(
	    err, ERROR_BAD_REQUEST, NULL, "Malformed HTTP request: %s.", why);
}

static bool
parser_failed(const llhttp_t *parser, struct error *err)
{
	const char *at = llhttp_get_error_pos(parser);
	const char *reason = llhttp_get_error_reason(parser);

	if (llhttp_get_errno(parser) == HPE_INVALID_CONTENT_LENGTH &&
	    strstr(reason, "overflow") != NULL &&
	    at[strspn(at, "0123456789")] == '\r')
		return error_set(err, ERROR_BODY_TOO_LARGE, NULL,
		    "The Content-Length is too large.");
	if (llhttp_get_errno(parser) == HPE_USER)
		reason = "a bad character or a repeated header";
	return malformed(err, reason);
}

/* Ends each value in place, now that llhttp has read past it. */
static void
terminate_headers(struct request *request)
{
	char *head = request->head->str;

	for (int i = 0; i < HEADER_KINDS; i++) {
		char *value;

		if (request->headers[i] == NULL || *request->headers[i] == '\0')
			continue;
		value = head + (request->headers[i] - head);
		value[strcspn(value, "\r")] = '\0';
		g_strchomp(value);
	}
}

static void
split_target(struct request *request)
{
	char *target = request->target;
	char *query;

	target[strcspn(target, " \r")] = '\0';
	query = strchr(target, '?');
	if (query != NULL) {
		*query = '\0';
		request->query = query + 1;
	}
	/* The absolute form, as proxies send it. */
	if (*target != '/' && strstr(target, "://") != NULL)
		target = strchrnul(strstr(target, "://") + 3, '/');
	request->path = target;
}

static bool
parse_head(struct request *request, struct error *err)
{
	llhttp_t *parser = &request->parser;
	const char *coding, *expect;
	llhttp_errno_t result;

	result = llhttp_execute(parser, request->head->str, request->head->len);
	if (result != HPE_OK && result != HPE_PAUSED)
		return parser_failed(parser, err);
	if (parser->http_major != 1 || request->target == NULL)
		return malformed(err, "only HTTP/1.1 is spoken");
	terminate_headers(request);
	split_target(request);

	coding = request->headers[HEADER_TRANSFER_ENCODING];
	if (coding != NULL &&
	    (g_ascii_strcasecmp(coding, "chunked") != 0 ||
	        request->declared_length >= 0 || parser->http_minor == 0))
		return malformed(err,
		    "Transfer-Encoding must be chunked, with no "
		    "Content-Length");
	expect = request->headers[HEADER_EXPECT];
	request->expects_continue = expect != NULL && parser->http_minor == 1 &&
	    g_ascii_strcasecmp(expect, "100-continue") == 0;
	request->has_head = true;
	return true;
}

/* Versions of llhttp differ in what they forgive, so lines are checked here. */
static bool
append_to_head(
    GString *head, const char *bytes, size_t length, struct error *err)
{
	bool starts_line = head->len > 0 && head->str[head->len - 1] == '\n';

	if (head->len + length > REQUEST_MAX_HEAD)
		return error_set(err, ERROR_HEAD_TOO_LARGE, NULL,
		    "The request line and headers exceed %d bytes.",
		    REQUEST_MAX_HEAD);
	if (starts_line && (*bytes == ' ' || *bytes == '\t'))
		return malformed(err, "a header is folded");
	g_string_append_len(head, bytes, (ssize_t)length);
	if (head->str[head->len - 1] == '\n' &&
	    (head->len < 2 || head->str[head->len - 2] != '\r'))
		return malformed(err, "a line does not end with CRLF");
	return true;
}

ssize_t
request_read_head(struct request *request, const char *bytes, size_t length,
    struct error *err)
{
	GString *head = request->head;
	const char *at = bytes;
	const char *end = bytes + length;

	while (head->len == 0 && at < end && (*at == '\r' || *at == '\n'))
		at++;
	while (at < end && !request->has_head) {
		const char *newline = memchr(at, '\n', end - at);
		const char *next = newline != NULL ? newline + 1 : end;

		if (!append_to_head(head, at, next - at, err))
			return -1;
		at = next;
		if (head->len > 3 &&
		    memcmp(head->str + head->len - 3, "\n\r\n", 3) == 0 &&
		    !parse_head(request, err))
			return -1;
	}
	return at - bytes;
}

ssize_t
request_read_body(struct request *request, const char *bytes, size_t length,
    GString *sink, struct error *err)
{
	llhttp_t *parser = &request->parser;
	llhttp_errno_t result;

	request->sink = sink;
	result = llhttp_execute(parser, bytes, length);
	if (result == HPE_OK)
		return (ssize_t)length;
	if (result == HPE_PAUSED)
		return llhttp_get_error_pos(parser) - bytes;
	malformed(err, llhttp_get_error_reason(parser));
	return -1;
}

bool
request_could_begin(const char *bytes, size_t length)
{
	static const llhttp_settings_t none;
	llhttp_t parser;

	llhttp_init(&parser, HTTP_REQUEST, &none);
	return llhttp_execute(&parser, bytes, MIN(length, LONGEST_METHOD)) !=
	    HPE_INVALID_METHOD;
}

char *
request_parameter(const struct request *request, const char *name)
{
	g_auto(GStrv) pairs = NULL;
	size_t length = strlen(name);

	if (request->query == NULL)
		return NULL;
	pairs = g_strsplit(request->query, "&", -1);
	for (char **pair = pairs; *pair != NULL; pair++)
		if (strncmp(*pair, name, length) == 0 && (*pair)[length] == '=')
			return g_uri_unescape_string(
			    g_strdelimit(*pair + length + 1, "+", ' '), NULL);
	return NULL;
}
