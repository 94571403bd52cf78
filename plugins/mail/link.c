/* Buffered reads and writes, with deadlines, on what dial() connected. */
#include "plugins/mail/link.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "plugins/mail/dial.h"

#define BUFFER_BYTES 65536

struct link {
	CURL *curl;
	curl_socket_t socket;
	enum mail_protocol protocol;
	char *hello;
	gint64 timeout;
	gint64 deadline;
	bool broken;
	bool drained; /* the last read found nothing, not even inside TLS */
	size_t queued; /* in output */
	size_t start; /* the unread part of input */
	size_t end;
	char *input;
	char *output;
};

struct link *
link_dial(const struct endpoint *endpoint, gint64 deadline, struct error *err)
{
	char *hello = NULL;
	CURL *curl = dial(endpoint, deadline, &hello, err);
	struct link *link;

	if (curl == NULL)
		return NULL;
	link = g_new0(struct link, 1);
	link->curl = curl;
	link->protocol = endpoint->protocol;
	link->hello = hello;
	link->input = g_malloc(BUFFER_BYTES);
	link->output = g_malloc(BUFFER_BYTES);
	curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &link->socket);
	link_set_patience(link, endpoint->timeout, deadline);
	return link;
}

void
link_close(struct link *link)
{
	if (link == NULL)
		return;
	curl_easy_cleanup(link->curl);
	g_free(link->hello);
	g_free(link->input);
	g_free(link->output);
	g_free(link);
}

const char *
link_hello(const struct link *link)
{
	return link->hello;
}

void
link_set_patience(struct link *link, gint64 timeout, gint64 deadline)
{
	link->timeout = timeout;
	link->deadline = deadline;
}

void
link_break(struct link *link)
{
	link->broken = true;
}

bool
link_is_broken(const struct link *link)
{
	return link->broken;
}

static bool
lost(struct link *link, struct error *err)
{
	link_break(link);
	return dial_error_connection(
	    link->protocol, "dropped the connection", err);
}

static bool
timed_out(struct link *link, struct error *err)
{
	link_break(link);
	return dial_error_timeout(link->protocol, err);
}

bool
link_turned_away(struct link *link, struct error *err)
{
	link_break(link);
	return dial_error_connection(link->protocol, DIAL_TURNED_AWAY, err);
}

/* When a read or write that starts now must have made progress. */
static gint64
next_deadline(const struct link *link)
{
	return MIN(link->deadline, g_get_monotonic_time() + link->timeout);
}

/* Only after CURLE_AGAIN: poll() cannot see what TLS holds already. */
static bool
await(struct link *link, short events, gint64 until, struct error *err)
{
	struct pollfd watched = { .fd = link->socket, .events = events };
	gint64 left = until - g_get_monotonic_time();

	if (left <= 0)
		return timed_out(link, err);
	if (poll(&watched, 1, (int)((left + 999) / 1000)) < 0 && errno != EINTR)
		return lost(link, err);
	return true;
}

/* A server that never pauses must not outlast the deadline either. */
static bool
may_go_on(struct link *link, struct error *err)
{
	if (link->broken)
		return lost(link, err);
	return g_get_monotonic_time() < link->deadline || timed_out(link, err);
}

bool
link_flush(struct link *link, struct error *err)
{
	gint64 until = next_deadline(link);
	size_t done = 0;

	while (done < link->queued) {
		size_t sent = 0;
		CURLcode code;

		if (!may_go_on(link, err))
			return false;
		code = curl_easy_send(link->curl, link->output + done,
		    link->queued - done, &sent);
		if (code == CURLE_OK) {
			done += sent;
			until = next_deadline(link);
		} else if (code != CURLE_AGAIN) {
			/* The server may have said why. */
			link_is_alive(link);
			return lost(link, err);
		} else if (!await(link, POLLOUT, until, err)) {
			return false;
		}
	}
	link->queued = 0;
	return true;
}

bool
link_write(
    struct link *link, const void *bytes, size_t length, struct error *err)
{
	const char *next = bytes;

	if (link->broken)
		return lost(link, err);
	while (length > 0) {
		size_t piece;

		if (link->queued == BUFFER_BYTES && !link_flush(link, err))
			return false;
		piece = MIN(length, BUFFER_BYTES - link->queued);
		memcpy(link->output + link->queued, next, piece);
		link->queued += piece;
		next += piece;
		length -= piece;
	}
	return true;
}

/* Adds what has arrived to the input. The end of the stream is an error. */
static CURLcode
receive(struct link *link)
{
	size_t got = 0;
	CURLcode code;

	if (link->start == link->end)
		link->start = link->end = 0;
	code = curl_easy_recv(link->curl, link->input + link->end,
	    BUFFER_BYTES - link->end, &got);
	link->drained = code == CURLE_AGAIN;
	if (code != CURLE_OK)
		return code;
	link->end += got;
	return got > 0 ? CURLE_OK : CURLE_RECV_ERROR;
}

static bool
refill(struct link *link, struct error *err)
{
	gint64 until;
	CURLcode code;

	if (!link_flush(link, err) || !may_go_on(link, err))
		return false;
	until = next_deadline(link);
	do {
		if (link->drained && !await(link, POLLIN, until, err))
			return false;
	} while ((code = receive(link)) == CURLE_AGAIN);
	return code == CURLE_OK || lost(link, err);
}

bool
link_peek(
    struct link *link, const char **bytes, size_t *length, struct error *err)
{
	if (link->start == link->end && !refill(link, err))
		return false;
	*bytes = link->input + link->start;
	*length = link->end - link->start;
	return true;
}

void
link_skip(struct link *link, size_t length)
{
	g_assert(length <= link->end - link->start);
	link->start += length;
}

bool
link_read_line(
    struct link *link, GString *line, size_t limit, struct error *err)
{
	const char *newline = NULL;

	while (newline == NULL && limit > 0) {
		const char *bytes;
		size_t length;

		if (!link_peek(link, &bytes, &length, err))
			return false;
		length = MIN(length, limit);
		newline = memchr(bytes, '\n', length);
		if (newline != NULL)
			length = (size_t)(newline - bytes) + 1;
		g_string_append_len(line, bytes, (ssize_t)length);
		link_skip(link, length);
		limit -= length;
	}
	return true;
}

bool
link_is_alive(struct link *link)
{
	CURLcode code = CURLE_OK;

	/* A server's last words come before the end, so read past them. */
	while (!link->broken && code == CURLE_OK &&
	    (link->end < BUFFER_BYTES || link->start == link->end))
		code = receive(link);
	if (code != CURLE_AGAIN)
		link_break(link);
	return !link->broken;
}

bool
link_has_unread(const struct link *link)
{
	return link->start < link->end;
}

void
link_say_farewell(struct link *link, const char *command)
{
	size_t sent;

	if (!link->broken && command != NULL)
		curl_easy_send(link->curl, command, strlen(command), &sent);
}
