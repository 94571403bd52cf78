/* The environment variables that the unresolved tree refers to. */
#include "master/config/state.h"

#include <string.h>

#include "master/config/env.h"
#include "master/config/expression.h"
#include "master/config/resolve.h"
#include "shared/plugin.h"

struct scan {
	struct config *config;
	struct resolver *resolver;
	GPtrArray *variables;
	GHashTable *by_name;
};

static void
variable_free(void *data)
{
	struct config_variable *variable = data;

	g_free(variable->name);
	g_free(variable->fallback);
	g_free(variable);
}

static const char *
owning_plugin(const struct node *node)
{
	while (node_depth(node) > 3)
		node = node->parent;
	if (node_depth(node) < 3 || node->key == NULL ||
	    (g_strcmp0(node->parent->key, "account") != 0 &&
	        g_strcmp0(node->parent->key, "policy") != 0))
		return NULL;

	const struct plugin *plugin = plugin_find(node->key);

	return plugin != NULL ? plugin->name : NULL;
}

/* As it would be written in the env file; "" if it cannot or must not be. */
static char *
spell_default(const struct node *node, const struct expression *fallback)
{
	if (fallback->type == EXPRESSION_JOIN && fallback->parts->len == 1)
		fallback = expression_part(fallback, 0);
	if (fallback->text == NULL || node->secret ||
	    strpbrk(fallback->text, "\r\n") != NULL ||
	    (fallback->type == EXPRESSION_WORD &&
	        g_ascii_strcasecmp(fallback->text, "null") == 0))
		return g_strdup("");
	return g_strdup(fallback->text);
}

static void
note(struct scan *scan, struct node *node, const struct expression *call)
{
	const struct expression *fallback = expression_part(call, 1);
	const char *name = resolve_name(scan->resolver, node, call);

	if (name == NULL)
		return;

	struct config_variable *variable =
	    g_hash_table_lookup(scan->by_name, name);

	if (variable == NULL) {
		variable = g_new0(struct config_variable, 1);
		variable->name = g_strdup(name);
		variable->satisfied =
		    env_lookup(scan->config->env, name) != NULL;
		if (fallback != NULL)
			variable->fallback = spell_default(node, fallback);
		g_ptr_array_add(scan->variables, variable);
		g_hash_table_insert(scan->by_name, variable->name, variable);
	}
	if (fallback == NULL)
		g_clear_pointer(&variable->fallback, g_free);
	if (variable->plugin == NULL)
		variable->plugin = owning_plugin(node);
}

static void
scan_expression(
    struct scan *scan, struct node *node, const struct expression *expression)
{
	if (expression->type == EXPRESSION_ENV)
		note(scan, node, expression);
	for (unsigned i = 0; i < expression->parts->len; i++)
		scan_expression(scan, node, expression_part(expression, i));
}

static void
scan_node(struct scan *scan, struct node *node)
{
	node_each (node, child)
		scan_node(scan, child);
	if (!node_is_interpolation(node))
		return;

	g_autofree char *problem = NULL;
	g_autoptr(Expression) parsed = expression_parse(node->text, &problem);

	if (parsed != NULL)
		scan_expression(scan, node, parsed);
}

GPtrArray *
config_variables(struct config *config)
{
	/* A name that cannot be worked out is for `config check` to report. */
	g_autoptr(Findings) unheard = findings_new();
	g_autoptr(Resolver) resolver = resolver_new(
	    config->arena, config->root, config->env, RESOLVE_READING, unheard);
	g_autoptr(GHashTable) by_name =
	    g_hash_table_new(g_str_hash, g_str_equal);
	struct scan scan = { config, resolver,
		g_ptr_array_new_with_free_func(variable_free), by_name };

	scan_node(&scan, config->root);
	return scan.variables;
}
