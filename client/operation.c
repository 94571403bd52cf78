/* Commands that run an operation, or ask whether it would be allowed. */
#include <string.h>

#include "client/commands.h"
#include "client/files.h"
#include "shared/json_scan.h"
#include "shared/version.h"

#define MAX_ARGS_BYTES ((size_t)256 * 1024 * 1024)

static GString *
read_arguments(const char *flag, struct error *err)
{
	if (flag == NULL)
		return g_string_new("{}");
	if (flag[0] == '@')
		return read_text(flag + 1, MAX_ARGS_BYTES, err);
	if (g_str_equal(flag, "-"))
		return read_text(flag, MAX_ARGS_BYTES, err);
	return g_string_new(flag);
}

/*
 * The text goes out as it was given, so no number changes on the way. It is
 * only scanned, since parsing would hold it three times.
 */
static char *
request_body(const char *flag, struct error *err)
{
	g_autoptr(GString) text = read_arguments(flag, err);
	size_t members;

	if (text == NULL || !json_scan(text->str, text->len, &members, err)) {
		usage_error(err, "--args: %s", err->message);
		return NULL;
	}
	if (text->str[strspn(text->str, " \t\r\n")] != '{') {
		usage_error(err, "--args must be a JSON object");
		return NULL;
	}
	g_string_append_c(g_string_prepend(text, "{\"args\":"), '}');
	return g_string_free(g_steal_pointer(&text), FALSE);
}

static bool
post(const struct command_input *given, bool dry_run, struct error *err)
{
	g_autofree char *id =
	    g_uri_escape_string(given->operands[0], ":", FALSE);
	g_autofree char *path = g_strconcat(
	    API_ROOT "/operations/", id, dry_run ? "/check" : "", NULL);
	g_autofree char *body =
	    request_body(given->options->flags[FLAG_ARGS], err);
	struct request request = { .url = path,
		.body = body,
		.harmless = dry_run,
		.patience = dry_run ? WAIT_BRIEFLY : WAIT_FOR_VERDICT };

	return body != NULL &&
	    print_reply(given, session_json(given->session, &request, err));
}

bool
command_op_run(const struct command_input *given, struct error *err)
{
	return post(given, false, err);
}

bool
command_op_check(const struct command_input *given, struct error *err)
{
	return post(given, true, err);
}
