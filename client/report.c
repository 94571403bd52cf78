#include "client/report.h"

#include <stdio.h>

#include "shared/json.h"
#include "shared/text.h"

/* In err->details, the envelope that the server sent. */
#define SERVER_ENVELOPE "envelope"
/* And there, the advice of our own for want of that. */
#define OWN_REPLAY "replay"

bool
server_error(struct error *err, long status, const GString *body)
{
	g_autoptr(json_object) envelope = json_decode_own(body->str, body->len);
	const char *code = value_string(value_get(envelope, "error"), "code");
	const char *message =
	    value_string(value_get(envelope, "error"), "message");

	if (code == NULL || message == NULL)
		return client_error(err, "HTTP %ld%s%s", status,
		    body->len > 0 ? ": " : "",
		    message != NULL ? message : body->str);
	client_error(err, "HTTP %ld %s: %s", status, code, message);
	return error_detail(err, SERVER_ENVELOPE, g_steal_pointer(&envelope));
}

bool
outcome_in_doubt(struct error *err)
{
	return error_detail(err, OWN_REPLAY, json_object_new_string("unknown"));
}

json_object *
report_envelope(const struct error *err)
{
	json_object *envelope = value_get(err->details, SERVER_ENVELOPE);
	json_object *body, *retry;

	if (envelope != NULL)
		return json_object_get(envelope);
	envelope = json_object_new_object();
	body = value_put_object(envelope, "error");
	value_put_string(body, "code",
	    err->code == ERROR_INVALID ? "usage_error" : "client_error");
	value_put_string(body, "message", err->message);
	retry = value_put_object(body, "retry");
	value_put_string(retry, "transient", "unknown");
	value_put_string(retry, "replay", "unknown");
	return envelope;
}

static void G_GNUC_PRINTF(1, 2) print_line(const char *format, ...)
{
	g_autofree char *line = NULL;
	g_autofree char *shown = NULL;
	va_list arguments;

	va_start(arguments, format);
	line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	shown = text_printable(line);
	(void)fprintf(stderr, "%s\n", shown);
}

/*
 * Doing an operation again may send mail twice, so the warning must show, with
 * all that the caller might otherwise repeat the call to learn.
 */
static void
report_replay(const struct error *err)
{
	json_object *error = value_at(err->details, SERVER_ENVELOPE ".error");
	const char *replay = value_text(value_at(error, "retry.replay"));
	g_autofree char *details = NULL;

	if (replay == NULL)
		replay = value_string(err->details, OWN_REPLAY);
	if (replay == NULL || g_str_equal(replay, "safe"))
		return;
	print_line(
	    "  Repeating the call may not be safe (retry.replay: %s).", replay);
	if (value_get(error, "details") == NULL)
		return;
	details = json_encode(value_get(error, "details"));
	print_line("  Details: %s", details);
}

void
report_text(const char *area, const struct error *err)
{
	print_line("Arbiter %s error: %s", area, err->message);
	report_replay(err);
}
