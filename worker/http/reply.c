#include "worker/http/reply.h"

#include <event2/util.h>
#include <stdio.h>
#include <time.h>

#include "shared/json.h"

static void
append_header(GString *out, const char *name, const char *value)
{
	g_string_append(out, name);
	g_string_append_len(out, ": ", 2);
	g_string_append(out, value);
	g_string_append_len(out, "\r\n", 2);
}

void
reply_header(struct reply *reply, const char *name, const char *value)
{
	if (reply->headers == NULL)
		reply->headers = g_string_new(NULL);
	append_header(reply->headers, name, value);
}

GString *
reply_begin(struct reply *reply, int status, const char *type)
{
	reply->status = status;
	reply_header(reply, "Content-Type", type);
	return reply->body;
}

void
reply_json(struct reply *reply, int status, json_object *value)
{
	json_append(reply_begin(reply, status, "application/json"), value);
}

void
reply_error(struct reply *reply, const struct error *err, const char *plugin)
{
	g_autoptr(json_object) envelope = error_envelope(err, plugin);
	char seconds[16];

	reply_json(reply, error_http_status(err), envelope);
	if (reply->status == HTTP_STATUS_UNAUTHORIZED)
		reply_header(reply, "WWW-Authenticate", "Bearer");
	if (reply->status == HTTP_STATUS_TOO_MANY_REQUESTS ||
	    reply->status == HTTP_STATUS_SERVICE_UNAVAILABLE) {
		g_snprintf(
		    seconds, sizeof(seconds), "%d", MAX(err->retry_after, 1));
		reply_header(reply, "Retry-After", seconds);
	}
}

void
reply_refuse(struct reply *reply, enum error_code code, const char *format, ...)
{
	g_auto(Error) err = { 0 };
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	error_set(&err, code, NULL, "%s", message);
	reply_error(reply, &err, NULL);
}

static const char *
reason_phrase(int status)
{
	static const struct {
		int status;
		const char *phrase;
	} phrases[] = {
		{ 200, "OK" },
		{ 202, "Accepted" },
		{ 307, "Temporary Redirect" },
		{ 400, "Bad Request" },
		{ 401, "Unauthorized" },
		{ 403, "Forbidden" },
		{ 404, "Not Found" },
		{ 405, "Method Not Allowed" },
		{ 408, "Request Timeout" },
		{ 409, "Conflict" },
		{ 410, "Gone" },
		{ 413, "Content Too Large" },
		{ 422, "Unprocessable Content" },
		{ 429, "Too Many Requests" },
		{ 431, "Request Header Fields Too Large" },
		{ 500, "Internal Server Error" },
		{ 502, "Bad Gateway" },
		{ 503, "Service Unavailable" },
		{ 504, "Gateway Timeout" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
		if (phrases[i].status == status)
			return phrases[i].phrase;
	return "";
}

static const char *
current_date(void)
{
	static char text[32];
	static time_t shown;
	time_t now = time(NULL);
	struct tm parts;

	if (now != shown)
		evutil_date_rfc1123(text, sizeof(text), gmtime_r(&now, &parts));
	shown = now;
	return text;
}

void
reply_frame(struct reply *reply, const struct request *request, const char *id)
{
	int64_t length =
	    reply->length >= 0 ? reply->length : (int64_t)reply->body->len;
	char head[320];
	int head_length;

	if (request->method == HTTP_HEAD)
		g_string_truncate(reply->body, 0);
	head_length = snprintf(head, sizeof(head),
	    "HTTP/1.1 %d %s\r\n"
	    "Date: %s\r\n"
	    "Content-Length: %" G_GINT64_FORMAT "\r\n"
	    "Cache-Control: no-store\r\n"
	    "X-Request-Id: %s\r\n%s",
	    reply->status, reason_phrase(reply->status), current_date(), length,
	    id, request->keep_alive ? "" : "Connection: close\r\n");
	if (reply->headers == NULL)
		reply->headers = g_string_new(NULL);
	g_string_prepend_len(reply->headers, head, head_length);
	g_string_append_len(reply->headers, "\r\n", 2);
	g_string_prepend_len(
	    reply->body, reply->headers->str, (ssize_t)reply->headers->len);
}
