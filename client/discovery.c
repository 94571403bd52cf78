/* Commands that ask the server what it offers. */
#include <string.h>

#include "client/commands.h"
#include "client/output.h"
#include "shared/text.h"
#include "shared/version.h"

#define PATH(...) ((const char *const[]){ __VA_ARGS__, NULL })

bool
print_reply(const struct command_input *given, json_object *reply)
{
	if (reply == NULL)
		return false;
	output_value(stdout, given->options, reply);
	json_object_put(reply);
	return true;
}

static json_object *
get(const struct command_input *given, const char *const *segments,
    struct error *err)
{
	g_autoptr(GString) path = g_string_new(API_ROOT);

	for (; *segments != NULL; segments++)
		g_string_append_uri_escaped(
		    g_string_append_c(path, '/'), *segments, ":", FALSE);
	return session_json(
	    given->session, &(struct request){ .url = path->str }, err);
}

static void
warn_if_staged(const struct command_input *given, json_object *info)
{
	g_autofree char *url = text_printable(given->settings->url);

	if (g_strcmp0(value_string(info, "deployment_scope"), "staged") == 0)
		(void)fprintf(stderr,
		    "Heads up: connected to staged Arbiter at %s.\n", url);
}

bool
command_info_server(const struct command_input *given, struct error *err)
{
	json_object *info = get(given, PATH("info"), err);

	if (info == NULL)
		return false;
	warn_if_staged(given, info);
	value_put_string(info, "server_url", given->settings->url);
	return print_reply(given, info);
}

static json_object *
get_plugin_part(const struct command_input *given, struct error *err)
{
	const char *const *word = given->operands;
	unsigned count = given->operand_count;

	if (count == 0)
		return get(given, PATH("plugins"), err);
	if (count == 1)
		return get(given, PATH("plugins", word[0]), err);
	if (count == 2 && g_str_equal(word[1], "accounts"))
		return get(given, PATH("plugins", word[0], "accounts"), err);
	if (count == 3 && g_str_equal(word[1], "account"))
		return get(
		    given, PATH("plugins", word[0], "accounts", word[2]), err);
	if (count == 3 && g_str_equal(word[1], "policy"))
		return get(
		    given, PATH("plugins", word[0], "policies", word[2]), err);
	usage_error(err,
	    "after the plugin, expected: accounts, account NAME or policy "
	    "NAME");
	return NULL;
}

bool
command_plugins(const struct command_input *given, struct error *err)
{
	g_auto(Error) ignored = { 0 };
	g_autoptr(json_object) info = NULL;

	if (!print_reply(given, get_plugin_part(given, err)))
		return false;
	info = get(given, PATH("info"), &ignored);
	warn_if_staged(given, info);
	return true;
}

static json_object *
plugin_names(json_object *reply)
{
	json_object *summary = json_object_new_object();
	json_object *names = value_put_array(summary, "plugins");

	value_each_item (value_get(reply, "plugins"), plugin)
		value_append_string(names, value_string(plugin, "id"));
	return summary;
}

static json_object *
operations_by_id(const char *plugin, json_object *reply)
{
	json_object *summary = json_object_new_object();
	json_object *operations = value_put_object(summary, "operations");

	value_put_string(summary, "kind", "ops");
	value_put_string(summary, "plugin", plugin);
	value_each_item (value_get(reply, "operations"), operation) {
		const char *id = value_string(operation, "id");
		json_object *entry;

		if (id == NULL)
			continue;
		entry = value_put_object(operations, id);
		value_put_string(
		    entry, "summary", value_string(operation, "summary"));
		value_put_string(entry, "when_to_use",
		    value_string(operation, "when_to_use"));
	}
	return summary;
}

bool
command_op_list(const struct command_input *given, struct error *err)
{
	const char *plugin =
	    given->operand_count > 0 ? given->operands[0] : NULL;
	g_autoptr(json_object) reply = get(given,
	    plugin != NULL ? PATH("plugins", plugin, "operations") :
	                     PATH("plugins"),
	    err);

	return reply != NULL &&
	    print_reply(given,
	        plugin != NULL ? operations_by_id(plugin, reply) :
	                         plugin_names(reply));
}

bool
command_op_describe(const struct command_input *given, struct error *err)
{
	const char *name = given->operands[0];
	g_autoptr(json_object) plugin = NULL;
	g_autoptr(json_object) listing = NULL;

	if (strchr(name, ':') != NULL)
		return print_reply(
		    given, get(given, PATH("operations", name), err));
	if ((plugin = get(given, PATH("plugins", name), err)) == NULL ||
	    (listing = get(given, PATH("plugins", name, "operations"), err)) ==
	        NULL)
		return false;
	value_put_string(plugin, "kind", "plugin");
	value_put(plugin, "operations",
	    json_object_get(value_get(listing, "operations")));
	return print_reply(given, g_steal_pointer(&plugin));
}
