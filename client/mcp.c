/*
 * The bridge from MCP on stdio to POST /mcp. It passes messages through
 * unchanged, and adds only the headers that HTTP asks for.
 */
#include <pthread.h>
#include <string.h>

#include "client/commands.h"
#include "shared/json.h"
#include "shared/text.h"

/* A call that waits for mail must not hold up the others. */
#define MAX_CALLS_AT_ONCE 8
#define RPC_PARSE_ERROR (-32700)
#define RPC_SERVER_ERROR (-32000)
#define REVISION_KEY "io.modelcontextprotocol/protocolVersion"

struct bridge {
	const struct settings *settings;
	pthread_mutex_t lock;
	GQueue idle_sessions; /* under the lock */
	const char *revision; /* interned; what initialize agreed on */
};

static void
write_line(const char *line)
{
	flockfile(stdout);
	(void)puts(line);
	(void)fflush(stdout);
	funlockfile(stdout);
}

static void
write_error(json_object *id, int code, const struct error *err)
{
	g_autoptr(json_object) reply = json_object_new_object();
	json_object *body = value_put_object(reply, "error");
	g_autofree char *line = NULL;

	value_put_string(reply, "jsonrpc", "2.0");
	value_put(reply, "id", json_object_get(id));
	value_put_int(body, "code", code);
	value_put_string(body, "message", err->message);
	value_put(body, "data", report_envelope(err));
	line = json_encode(reply);
	write_line(line);
}

/* Every request needs its answer, in a batch too; a notification gets none. */
static void
fail_requests(json_object *message, const struct error *err)
{
	value_each_item (message, request)
		fail_requests(request, err);
	if (value_get(message, "id") != NULL &&
	    value_get(message, "method") != NULL)
		write_error(value_get(message, "id"), RPC_SERVER_ERROR, err);
}

static void
add_header(GPtrArray *headers, const char *name, const char *value)
{
	g_autofree char *encoded = NULL;

	if (value == NULL)
		return;
	if (g_str_is_ascii(value) && !text_has_control(value)) {
		g_ptr_array_add(
		    headers, g_strdup_printf("%s: %s", name, value));
		return;
	}
	encoded = g_base64_encode((const unsigned char *)value, strlen(value));
	g_ptr_array_add(
	    headers, g_strdup_printf("%s: =?base64?%s?=", name, encoded));
}

static GPtrArray *
headers_for(struct bridge *bridge, json_object *message)
{
	GPtrArray *headers = g_ptr_array_new_with_free_func(g_free);
	json_object *params = value_get(message, "params");
	const char *revision =
	    value_string(value_get(params, "_meta"), REVISION_KEY);

	add_header(headers, "MCP-Protocol-Version",
	    revision != NULL ? revision :
	                       g_atomic_pointer_get(&bridge->revision));
	add_header(headers, "Mcp-Method", value_string(message, "method"));
	add_header(headers, "Mcp-Name", value_string(params, "name"));
	g_ptr_array_add(headers, NULL);
	return headers;
}

static void
remember_revision(struct bridge *bridge, json_object *reply)
{
	const char *revision =
	    value_string(value_get(reply, "result"), "protocolVersion");

	if (revision != NULL)
		g_atomic_pointer_set(
		    &bridge->revision, g_intern_string(revision));
}

static void
relay(struct bridge *bridge, struct session *session, const char *line,
    json_object *message)
{
	g_autoptr(GPtrArray) headers = headers_for(bridge, message);
	struct request request = {
		.url = "/mcp",
		.patience = WAIT_FOR_VERDICT,
		.body = line,
		.headers = (const char *const *)headers->pdata,
	};
	g_auto(Error) err = { 0 };
	bool sent = session_send(session, &request, &err);
	const GString *body = session_body(session);
	g_autoptr(json_object) reply = NULL;

	if (!sent ||
	    g_strcmp0(value_string(message, "method"), "initialize") == 0)
		reply = json_decode_own(body->str, body->len);
	remember_revision(bridge, reply);
	/* A host would wait for ever on a refusal that has no id. */
	if (!sent && value_get(reply, "id") == NULL) {
		report_text("tool", &err);
		fail_requests(message, &err);
	} else if (body->len > 0) {
		write_line(body->str);
	}
}

/* The one used last, whose connection is the likeliest to be open. */
static struct session *
borrow_session(struct bridge *bridge)
{
	struct session *session;

	pthread_mutex_lock(&bridge->lock);
	session = g_queue_pop_head(&bridge->idle_sessions);
	pthread_mutex_unlock(&bridge->lock);
	return session != NULL ? session : session_new(bridge->settings);
}

static void
handle_line(struct bridge *bridge, const char *line)
{
	g_autoptr(json_object) message = json_decode_own(line, strlen(line));
	g_auto(Error) err = { 0 };
	struct session *session;

	if (message == NULL) {
		client_error(&err, "the line is not JSON");
		write_error(NULL, RPC_PARSE_ERROR, &err);
		return;
	}
	session = borrow_session(bridge);
	relay(bridge, session, line, message);
	pthread_mutex_lock(&bridge->lock);
	g_queue_push_head(&bridge->idle_sessions, session);
	pthread_mutex_unlock(&bridge->lock);
}

/* getline() locks the stream, so each line goes whole to one thread. */
static void *
handle_lines(void *bridge)
{
	g_autofree char *line = NULL;
	size_t capacity = 0;

	while (getline(&line, &capacity, stdin) >= 0)
		if (*g_strstrip(line) != '\0')
			handle_line(bridge, line);
	return NULL;
}

bool
command_mcp(const struct command_input *given, struct error *err)
{
	struct bridge bridge = { .settings = given->settings,
		.lock = PTHREAD_MUTEX_INITIALIZER };
	pthread_t others[MAX_CALLS_AT_ONCE - 1];
	size_t started = 0;

	while (started < G_N_ELEMENTS(others) &&
	    pthread_create(&others[started], NULL, handle_lines, &bridge) == 0)
		started++;
	handle_lines(&bridge);
	while (started > 0)
		pthread_join(others[--started], NULL);
	while (!g_queue_is_empty(&bridge.idle_sessions))
		session_free(g_queue_pop_head(&bridge.idle_sessions));
	return !ferror(stdin) ||
	    client_error(err, "cannot read standard input");
}
