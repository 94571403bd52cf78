#include "worker/http/connection.h"

#include "shared/bulk.h"
#include "shared/clock.h"
#include "shared/log.h"
#include "shared/metrics.h"
#include "worker/http/threads.h"
#include "worker/http/transport.h"

/* Steps that one connection may take before the others have a turn. */
#define STEPS_PER_TURN 64
#define STOPPING_LINGER_SECONDS 1

enum state {
	READING_HEAD,
	READING_BODY,
	MEASURING_EXCESS, /* bytes beyond the declared length */
	WORKING, /* a thread has the exchange */
	SENDING,
	SKIPPING_BODY,
	LINGERING,
};

struct connection {
	struct connections *all;
	GList link;
	struct transport transport;
	enum state state;
	gint64 deadline;
	gint64 work_began;
	struct exchange *exchange; /* NULL between requests */
	struct job job;
	size_t sent; /* of the reply's body */
	size_t unsent; /* see bulk_count_unsent() */
	bool framed; /* the reply has its head */
	bool used; /* it has had a request */
	bool lost; /* it waits only for its work to end */
	char peer[PEER_SIZE];
};

static enum io
enter(struct connection *connection, enum state state, int seconds)
{
	connection->state = state;
	connection->deadline = clock_in_seconds(seconds);
	return IO_DONE;
}

/* Bytes that move buy time, which cannot be hoarded. */
static void
credit(struct connection *connection, int64_t bytes, int lag_seconds)
{
	gint64 most = clock_in_seconds(lag_seconds);

	connection->deadline += bytes * G_USEC_PER_SEC / MIN_BYTES_PER_SECOND;
	connection->deadline = MIN(connection->deadline, most);
}

static enum io
start_work(struct connection *connection)
{
	connection->state = WORKING;
	connection->work_began = g_get_monotonic_time();
	threads_run(connection->all->threads, &connection->job);
	return IO_WAIT;
}

void
connection_close(struct connection *connection)
{
	struct connections *all = connection->all;

	transport_close(&connection->transport);
	if (connection->exchange != NULL)
		slot_release(&connection->exchange->slot);
	g_clear_pointer(&connection->exchange, exchange_free);
	bulk_count_unsent(&connection->unsent, 0);
	g_queue_unlink(&all->members, &connection->link);
	g_free(connection);
	metrics_set_connections(all->members.length);
	if (all->stopping && all->members.length == 0)
		event_base_loopexit(all->base, NULL);
}

/* Closes at once. Work that is under way gets its last call. */
static void
drop(struct connection *connection, enum error_code why)
{
	struct exchange *exchange = connection->exchange;

	if (exchange == NULL || exchange->work == NULL) {
		connection_close(connection);
		return;
	}
	transport_close(&connection->transport);
	connection->lost = true;
	error_set(&exchange->failure, why, "connection_lost",
	    "The connection was lost.");
	start_work(connection);
}

/* Closing with input unread would reset the socket, and lose the reply. */
static enum io
linger(struct connection *connection)
{
	g_clear_pointer(&connection->exchange, exchange_free);
	transport_shut_down(&connection->transport);
	return enter(connection, LINGERING,
	    connection->all->stopping ? STOPPING_LINGER_SECONDS :
	                                LINGER_SECONDS);
}

static enum io
end_exchange(struct connection *connection)
{
	const struct request *request = &connection->exchange->request;

	if (!request->keep_alive || connection->all->stopping)
		return linger(connection);
	if (!request->complete)
		return enter(connection, SKIPPING_BODY, BODY_LAG_SECONDS);
	g_clear_pointer(&connection->exchange, exchange_free);
	connection->framed = false;
	return enter(connection, READING_HEAD, IDLE_SECONDS);
}

static bool
can_take_another_request(const struct connection *connection)
{
	const struct exchange *exchange = connection->exchange;
	const struct request *request = &exchange->request;

	if (connection->all->stopping || exchange->failure.code != ERROR_NONE)
		return false;
	return request->complete ||
	    (!request->expects_continue && request->declared_length >= 0 &&
	        request->declared_length <= MAX_SKIPPED_BYTES);
}

static enum io
start_reply(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;

	if (!can_take_another_request(connection))
		exchange->request.keep_alive = false;
	reply_frame(&exchange->reply, &exchange->request, exchange->id);
	metrics_count_reply(exchange->reply.status);
	connection->framed = true;
	return enter(connection, SENDING, REPLY_LAG_SECONDS);
}

static enum io
refuse_for_shutdown(struct connection *connection)
{
	struct error *failure = &connection->exchange->failure;

	error_set(failure, ERROR_EXHAUSTED, NULL,
	    "The server is stopping; try again later.");
	error_retry(failure, TRANSIENT_YES, REPLAY_SAFE);
	return start_work(connection);
}

/* A body that runs past its declared length is not the one that was meant. */
static enum io
end_body(struct connection *connection)
{
	const struct transport *transport = &connection->transport;

	if (transport->available == 0 ||
	    request_could_begin(transport->input, transport->available))
		return start_work(connection);
	error_set(&connection->exchange->failure, ERROR_BAD_REQUEST, NULL,
	    "The request body is longer than it was declared to be; "
	    "Content-Length counts bytes.");
	return enter(connection, MEASURING_EXCESS, EXCESS_SECONDS);
}

/* Goes on with what the route, or the latest call of the work, asks for. */
static enum io
proceed(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;

	if (connection->framed) {
		connection->state = SENDING;
		return IO_DONE;
	}
	if (exchange->reply.status != 0)
		return start_reply(connection);
	if (exchange->body == NULL)
		return start_work(connection);
	if (exchange->request.complete)
		return end_body(connection);
	if (connection->all->stopping)
		return refuse_for_shutdown(connection);

	connection->state = READING_BODY;
	if (exchange->request.expects_continue) {
		exchange->request.expects_continue = false;
		g_string_assign(
		    exchange->reply.body, "HTTP/1.1 100 Continue\r\n\r\n");
		connection->state = SENDING;
	}
	return IO_DONE;
}

static enum io
route(struct connection *connection)
{
	struct connections *all = connection->all;

	g_queue_unlink(&all->members, &connection->link);
	g_queue_push_tail_link(&all->members, &connection->link);
	connection->used = true;
	all->route(connection->exchange, all->context);
	if (connection->exchange->body != NULL)
		connection->deadline = clock_in_seconds(BODY_LAG_SECONDS);
	return proceed(connection);
}

static enum io
read_head(struct connection *connection)
{
	struct transport *transport = &connection->transport;
	enum io io = transport_fill(transport);
	struct exchange *exchange;
	ssize_t taken;

	if (io != IO_DONE)
		return io;
	if (connection->exchange == NULL) {
		connection->exchange = exchange_new(connection->peer);
		if (connection->used)
			connection->deadline = clock_in_seconds(HEAD_SECONDS);
	}
	exchange = connection->exchange;
	taken = request_read_head(&exchange->request, transport->input,
	    transport->available, &exchange->failure);
	if (taken < 0)
		return route(connection);
	transport_consume(transport, taken);
	return exchange->request.has_head ? route(connection) : IO_DONE;
}

/* IO_ENDED comes with the exchange's failure set. */
static enum io
take_body(struct connection *connection, GString *sink)
{
	struct transport *transport = &connection->transport;
	struct exchange *exchange = connection->exchange;
	int64_t before = exchange->request.body_received;
	enum io io = transport_fill(transport);
	ssize_t taken;

	if (io == IO_ENDED)
		error_set(&exchange->failure, ERROR_BAD_REQUEST, NULL,
		    "The request body was cut short.");
	if (io != IO_DONE)
		return io;
	taken = request_read_body(&exchange->request, transport->input,
	    transport->available, sink, &exchange->failure);
	if (taken < 0)
		return IO_ENDED;
	transport_consume(transport, taken);
	credit(connection, exchange->request.body_received - before,
	    BODY_LAG_SECONDS);
	return IO_DONE;
}

static enum io
read_body(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	enum io io = take_body(connection, exchange->body);

	if (io == IO_WAIT)
		return io;
	if (exchange->request.body_received > exchange->body_limit)
		exchange_body_too_large(
		    exchange->body_limit, &exchange->failure);
	if (exchange->failure.code != ERROR_NONE)
		return start_work(connection);
	if (!exchange->request.complete &&
	    (int64_t)exchange->body->len < exchange->body_batch)
		return IO_DONE;
	connection->all->review(exchange, connection->all->context);
	return exchange->request.complete ? end_body(connection) :
	                                    start_work(connection);
}

/* The request is refused already; this only finds out whether for its size. */
static enum io
measure_excess(struct connection *connection)
{
	struct transport *transport = &connection->transport;
	struct exchange *exchange = connection->exchange;
	enum io io = transport_fill(transport);

	if (io != IO_DONE)
		return io == IO_WAIT ? io : start_work(connection);
	exchange->request.body_received += (int64_t)transport->available;
	transport_consume(transport, transport->available);
	if (exchange->request.body_received <= exchange->body_limit)
		return IO_DONE;
	exchange_body_too_large(exchange->body_limit, &exchange->failure);
	return start_work(connection);
}

static enum io
skip_body(struct connection *connection)
{
	enum io io = take_body(connection, NULL);

	if (io == IO_DONE && connection->exchange->request.complete)
		return end_exchange(connection);
	return io;
}

/* Before the end, so that a caller never meets its own last call. */
static bool
may_release_slot(size_t left)
{
	return left <= (bulk_too_much_is_unsent() ? SSL3_RT_MAX_PLAIN_LENGTH :
	                                            SLOTLESS_REPLY_BYTES);
}

static enum io
send_reply(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	GString *out = exchange->reply.body;
	size_t before = connection->sent;

	if (exchange->work == NULL && may_release_slot(out->len - before))
		slot_release(&exchange->slot);
	if (before < out->len) {
		enum io io = transport_send(&connection->transport,
		    out->str + before, out->len - before, &connection->sent);

		if (io != IO_DONE)
			return io;
		if (connection->framed)
			credit(connection, (int64_t)(connection->sent - before),
			    REPLY_LAG_SECONDS);
		if (connection->sent < out->len)
			return IO_DONE;
	}
	g_string_truncate(out, 0);
	connection->sent = 0;
	bulk_count_unsent(&connection->unsent, 0);
	if (!connection->framed)
		return proceed(connection);
	if (exchange->work != NULL)
		return start_work(connection);
	return end_exchange(connection);
}

static enum io
step(struct connection *connection)
{
	switch (connection->state) {
	case READING_HEAD:
		return read_head(connection);
	case READING_BODY:
		return read_body(connection);
	case MEASURING_EXCESS:
		return measure_excess(connection);
	case SENDING:
		return send_reply(connection);
	case SKIPPING_BODY:
		return skip_body(connection);
	case LINGERING:
		return transport_discard(&connection->transport);
	case WORKING:
		break;
	}
	/* The next request, or the news of a hang-up, can wait. */
	transport_pause(&connection->transport);
	return IO_WAIT;
}

/* Goes on from a step that gave io. The connection may be gone afterwards. */
static void
advance(struct connection *connection, enum io io)
{
	for (int i = 0; io == IO_DONE && i < STEPS_PER_TURN; i++)
		io = step(connection);
	if (io == IO_DONE)
		transport_yield(&connection->transport);
	else if (io == IO_ENDED)
		drop(connection, ERROR_BAD_REQUEST);
}

static void
on_socket(
    evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
	struct connection *connection = context;

	transport_woken(&connection->transport);
	advance(connection, IO_DONE);
}

static void
run_work(void *context)
{
	struct connection *connection = context;
	struct exchange *exchange = connection->exchange;

	log_set_request(exchange->id);
	exchange->work(exchange);
	bulk_count_unsent(&connection->unsent, exchange->reply.body->len);
	bulk_end();
	log_set_request(NULL);
}

static void
on_work_done(void *context)
{
	struct connection *connection = context;

	if (connection->lost) {
		connection_close(connection);
		return;
	}
	/* Our own time does not count against the caller. */
	connection->deadline += g_get_monotonic_time() - connection->work_began;
	advance(connection, proceed(connection));
}

void
connection_enforce_deadline(struct connection *connection, gint64 now)
{
	struct exchange *exchange = connection->exchange;

	if (connection->state == WORKING || now < connection->deadline)
		return;
	if (connection->state == READING_BODY) {
		error_set(&exchange->failure, ERROR_TOO_SLOW, NULL,
		    "The request body came slower than %d bytes a second.",
		    MIN_BYTES_PER_SECOND);
		start_work(connection);
	} else if (connection->state == MEASURING_EXCESS) {
		start_work(connection);
	} else if (connection->state != READING_HEAD) {
		drop(connection, ERROR_TOO_SLOW);
	} else if (exchange != NULL && request_has_begun(&exchange->request)) {
		error_set(&exchange->failure, ERROR_TOO_SLOW, NULL,
		    "The request's headers took more than %d seconds.",
		    HEAD_SECONDS);
		advance(connection, route(connection));
	} else {
		transport_shut_down(&connection->transport);
		connection_close(connection);
	}
}

void
connection_open(struct connections *all, int fd, SSL_CTX *tls, const char *peer)
{
	struct connection *connection = g_new0(struct connection, 1);

	if (!transport_open(&connection->transport, all->base, fd, tls,
	        on_socket, connection)) {
		g_free(connection);
		return;
	}
	connection->all = all;
	connection->link.data = connection;
	connection->job = (struct job){
		.run = run_work,
		.done = on_work_done,
		.context = connection,
	};
	g_strlcpy(connection->peer, peer, sizeof(connection->peer));
	enter(connection, READING_HEAD, HEAD_SECONDS);
	g_queue_push_tail_link(&all->members, &connection->link);
	metrics_count(COUNTER_CONNECTIONS);
	metrics_set_connections(all->members.length);
}

bool
connection_is_idle(const struct connection *connection)
{
	return connection->state == READING_HEAD ||
	    connection->state == SKIPPING_BODY ||
	    connection->state == LINGERING;
}

bool
connection_has_work(const struct connection *connection)
{
	return connection->state == WORKING ||
	    (connection->exchange != NULL &&
	        connection->exchange->work != NULL);
}

void
connection_stop(struct connection *connection)
{
	if (connection->state == READING_HEAD)
		connection_close(connection);
	else if (connection->state == READING_BODY)
		refuse_for_shutdown(connection);
	else if (connection_is_idle(connection))
		connection->deadline =
		    clock_in_seconds(STOPPING_LINGER_SECONDS);
}
