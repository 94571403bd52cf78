#include "worker/mcp/tools.h"

#include <string.h>

#include "shared/json.h"
#include "worker/api/catalogue.h"
#include "worker/mcp/content.h"

/* A new object, or NULL if the operation has none. */
static json_object *
own_defaults(const struct operation *operation)
{
	const char *text = operation->mcp_defaults;

	return text != NULL ? json_decode_own(text, strlen(text)) : NULL;
}

static void
explain_account(GString *text, const struct account *account)
{
	g_string_append_printf(text, "\n- %s", account->name);
	if (*account->description != '\0')
		g_string_append_printf(text, ": %s", account->description);
	if (*account->guidance != '\0')
		g_string_append_printf(
		    text, " Guidance: %s", account->guidance);
}

/* Narrows the schema of "account". Returns false if no account is left. */
static bool
offer_accounts(json_object *property, const struct agent *agent,
    const struct plugin *plugin, const struct operation *operation)
{
	g_autoptr(GString) text =
	    g_string_new(value_string(property, "description"));
	json_object *names = value_put_array(property, "enum");

	for (unsigned i = 0; i < agent->accounts->len; i++) {
		const struct account *account = agent->accounts->pdata[i];

		if (account->plugin != plugin ||
		    !catalogue_is_usable(account, operation))
			continue;
		value_append_string(names, account->name);
		explain_account(text, account);
	}
	value_put_string(property, "description", text->str);
	return value_count(names) > 0;
}

static json_object *
annotate(enum effect effect)
{
	json_object *hints = json_object_new_object();

	value_put_bool(hints, "readOnlyHint", effect == EFFECT_READ);
	value_put_bool(hints, "destructiveHint", effect == EFFECT_DESTROY);
	value_put_bool(hints, "idempotentHint",
	    effect == EFFECT_READ || effect == EFFECT_UPDATE);
	value_put_bool(hints, "openWorldHint", true);
	return hints;
}

static void
offer_tool(json_object *tools, const struct agent *agent,
    const struct plugin *plugin, const struct operation *operation)
{
	g_autoptr(json_object) input = schema_publish(operation->params);
	g_autoptr(json_object) defaults = own_defaults(operation);
	g_autofree char *name =
	    g_strconcat(plugin->name, "_", operation->name, NULL);
	json_object *properties = value_get(input, "properties");
	json_object *tool;

	if (!offer_accounts(
	        value_get(properties, "account"), agent, plugin, operation))
		return;
	value_each_member (defaults, member)
		value_put(value_get(properties, member.key), "default",
		    json_object_get(member.val));

	tool = value_append_object(tools);
	value_put_string(tool, "name", name);
	value_put_string(tool, "description", operation->summary);
	value_put(tool, "inputSchema", g_steal_pointer(&input));
	if (operation->result != NULL)
		value_put(
		    tool, "outputSchema", schema_publish(operation->result));
	value_put(tool, "annotations", annotate(operation->effect));
}

json_object *
tools_list(const struct agent *agent)
{
	json_object *tools = json_object_new_array();

	for (size_t p = 0; plugin_registry[p] != NULL; p++) {
		const struct plugin *plugin = plugin_registry[p];

		for (size_t o = 0; plugin->operations[o] != NULL; o++)
			offer_tool(tools, agent, plugin, plugin->operations[o]);
	}
	return tools;
}

/* A tool that is not offered is found too: policy then says why it is not. */
static bool
find_tool(struct invocation *invocation, const char *name)
{
	for (size_t i = 0; plugin_registry[i] != NULL; i++) {
		const struct plugin *plugin = plugin_registry[i];
		size_t length = strlen(plugin->name);

		if (strncmp(name, plugin->name, length) != 0 ||
		    name[length] != '_' ||
		    !catalogue_has_plugin(invocation->exchange->agent, plugin))
			continue;
		invocation->plugin = plugin;
		invocation->operation =
		    plugin_operation(plugin, name + length + 1);
		if (invocation->operation != NULL)
			return true;
	}
	return error_set(&invocation->err, ERROR_NOT_FOUND, NULL,
	    "Unknown tool: %.80s", name);
}

bool
tools_prepare(struct invocation *invocation, json_object *params)
{
	const char *name = value_string(params, "name");
	json_object *given = value_get(params, "arguments");
	g_autoptr(json_object) defaults = NULL;

	if (name == NULL ||
	    (given != NULL && !json_object_is_type(given, json_type_object)))
		return error_set(&invocation->err, ERROR_BAD_REQUEST, NULL,
		    "params needs a name, and an object as its arguments.");
	if (!find_tool(invocation, name)) {
		invocation_refused(
		    invocation->exchange, name, false, &invocation->err);
		return false;
	}
	defaults = own_defaults(invocation->operation);
	value_each_member (defaults, member)
		if (given != NULL && value_get(given, member.key) == NULL)
			value_put(
			    given, member.key, json_object_get(member.val));
	invocation->given = given;
	return true;
}

/*
 * A failure has no structured content, since clients would hold that to the
 * tool's output schema.
 */
void
tools_call(struct invocation *invocation, GString *out)
{
	bool done = invoke(invocation);
	g_autoptr(json_object) failure = done ?
	    NULL :
	    error_envelope(&invocation->err, invocation->plugin->name);
	g_autoptr(GString) text = g_string_new(NULL);

	json_append(text, done ? invocation->result : failure);
	g_clear_pointer(&invocation->result, json_object_put);
	g_string_append(out, "\"content\":[");
	content_append_json(out, text);
	value_each_item (invocation->artifacts, artifact) {
		g_string_append_c(out, ',');
		content_append_artifact(
		    out, artifact, invocation->exchange->deployment->base_url);
	}
	g_string_append(out, "],\"isError\":");
	g_string_append(out, done ? "false,\"structuredContent\":" : "true");
	if (done)
		g_string_append_len(out, text->str, (ssize_t)text->len);
}
