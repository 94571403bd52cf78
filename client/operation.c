/* Commands that run an operation, or ask whether it would be allowed. */
#include <string.h>

#include "client/commands.h"
#include "client/files.h"
#include "shared/json.h"
#include "shared/version.h"

#define MAX_ARGS_BYTES ((size_t)256 * 1024 * 1024)

static char *
read_arguments(const char *flag, struct error *err)
{
	if (flag == NULL)
		return g_strdup("{}");
	if (flag[0] == '@')
		return read_text_file(flag + 1, MAX_ARGS_BYTES, err);
	if (g_str_equal(flag, "-"))
		return read_text_file(flag, MAX_ARGS_BYTES, err);
	return g_strdup(flag);
}

/* The text goes out as it was given, so no number changes on the way. */
static char *
request_body(const char *flag, struct error *err)
{
	g_autofree char *text = read_arguments(flag, err);
	g_autoptr(json_object) args = NULL;

	if (text == NULL || !json_decode(text, strlen(text), &args, err))
		usage_error(err, "--args: %s", err->message);
	else if (!json_object_is_type(args, json_type_object))
		usage_error(err, "--args must be a JSON object");
	else
		return g_strconcat("{\"args\":", text, "}", NULL);
	return NULL;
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
