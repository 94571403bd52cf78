#include "master/config/document.h"

#include <string.h>

#include "master/config/conform.h"
#include "master/config/file.h"
#include "master/config/report.h"
#include "master/config/resolve.h"
#include "shared/plugin.h"
#include "shared/sharing.h"
#include "shared/text.h"

struct builder {
	struct config *config;
	struct resolver *resolver;
	struct findings *findings;
	json_object *files;
	GHashTable *met; /* NULL while what is built may yet be changed */
	bool is_published; /* agents or logs may see what is being built */
	bool has_unknown_plugin;
};

static bool
build_file(struct builder *builder, const struct node *node, json_object **out)
{
	g_autofree char *path = config_absolute_path(node->text);

	if (value_get(builder->files, path) == NULL) {
		g_autofree char *problem = NULL;
		g_autofree char *text = config_file_read(path, &problem);

		if (text == NULL)
			return node_fail(
			    builder->findings, node, "%s: %s", path, problem);
		if (!arena_spend(builder->config->arena, strlen(text)))
			return node_fail(builder->findings, node, "%s",
			    arena_excess(builder->config->arena));
		value_put_string(builder->files, path, text);
	}
	*out = json_object_new_string(path);
	return true;
}

static bool
refuse_unset(struct builder *builder, const struct node *node)
{
	return node_fail(
	    builder->findings, node, "must be set; it is missing or ?\?\?");
}

/* Some providers take one token as both the user name and the password. */
static bool
may_hold_secret(const struct node *node)
{
	return (node->field != NULL && node->field->secret) ||
	    g_strcmp0(node->key, "username") == 0;
}

static bool
is_prose_for_agents(const struct node *node)
{
	return g_strcmp0(node->key, "description") == 0 ||
	    g_strcmp0(node->key, "guidance") == 0;
}

static bool
build_scalar(
    struct builder *builder, const struct node *node, json_object **out)
{
	const struct field *field = conform_field(node);

	if (node->type == NODE_NULL || node_is_free(node)) {
		*out = node_json(node);
		return true;
	}
	if (node_is_unset(node))
		return node->field->inherits || refuse_unset(builder, node);
	if (node->secret && builder->is_published && !may_hold_secret(node))
		return node_fail(builder->findings, node,
		    "this would show a password or token to agents or in the "
		    "log; do not interpolate one here");
	if (node->from_file && is_prose_for_agents(node))
		return node_fail(builder->findings, node,
		    "this would show a secret_file to agents; write the text "
		    "here instead");
	if (field->names_file && node->text[0] != '\0')
		return build_file(builder, node, out);

	g_autoptr(json_object) value = node_json(node);

	if (field->bounded && !field_in_range(field, value))
		return conform_refuse(node, builder->findings);
	*out = g_steal_pointer(&value);
	return true;
}

/* Goes on after a failure, so that the operator learns of them all at once. */
static bool
build(struct builder *builder, struct node *node, json_object **out)
{
	node = resolve(builder->resolver, node);
	if (node == NULL || report_is_full(builder->findings))
		return false;
	if (!node_is_container(node))
		return build_scalar(builder, node, out);

	g_autoptr(json_object) all = node_json(node);
	bool ok = true;

	node_each (node, child) {
		json_object *value = NULL;

		ok &= build(builder, child, &value);
		if (builder->met != NULL)
			value = sharing_add(builder->met, value);
		node_json_add(all, child, value);
	}
	if (ok)
		*out = g_steal_pointer(&all);
	return ok;
}

/* Resolves a node that is to be looked into. */
static struct node *
open_map(struct builder *builder, struct node *node)
{
	node = resolve(builder->resolver, node);
	if (node == NULL || !node_is_unset(node))
		return node;
	refuse_unset(builder, node);
	return NULL;
}

static void
refuse_plugin(struct builder *builder, const struct node *node, bool is_active)
{
	g_autoptr(GStrvBuilder) known = g_strv_builder_new();

	for (const struct plugin *const *plugin = plugin_registry;
	     *plugin != NULL; plugin++)
		g_strv_builder_add(known, (*plugin)->name);

	g_auto(GStrv) names = g_strv_builder_end(known);
	g_autofree char *list = g_strjoinv(", ", names);
	g_autofree char *suggestion =
	    report_suggestion(node->key, (const char *const *)names);

	builder->has_unknown_plugin |= is_active;
	report_node(builder->findings,
	    is_active ? SEVERITY_FAIL : SEVERITY_WARN, node,
	    "unknown plugin (installed: %s)%s", list, suggestion);
}

/* Lists an account, and tells whether its policy is among those built. */
static bool
link_account(struct builder *builder, const char *plugin, const char *name,
    struct node *record, struct node *policies, json_object *built)
{
	struct config_account *account = g_new0(struct config_account, 1);
	struct node *setting = node_get(record, "policy");
	const struct node *policy =
	    setting != NULL ? resolve(builder->resolver, setting) : NULL;
	bool is_named = policy != NULL && policy->type == NODE_STRING &&
	    !node_is_unset(policy) && !policy->secret;

	account->plugin = plugin;
	account->name = name;
	account->policy = is_named ? policy->text : "?";
	account->key = g_strdup_printf("account.%s.%s", plugin, name);
	account->policy_key =
	    g_strdup_printf("policy.%s.%s", plugin, account->policy);
	g_ptr_array_add(builder->config->accounts, account);
	if (!is_named)
		return false;
	if (node_get(policies, account->policy) != NULL)
		return value_get(built, account->policy) != NULL;

	g_autofree char *suggestion =
	    report_nearest_key(account->policy, policies);

	return node_fail(builder->findings, policy,
	    "unknown policy '%s': arbiter.policy.%s has none of that name%s",
	    account->policy, plugin, suggestion);
}

/* One plugin's accounts or policies, resolved; NULL if none or on a failure. */
static struct node *
open_plugin(struct builder *builder, struct node *by_plugin, const char *plugin)
{
	struct node *node = node_get(by_plugin, plugin);

	return node != NULL ? open_map(builder, node) : NULL;
}

static void
build_plugin(struct builder *builder, const char *plugin,
    struct node *all_accounts, struct node *all_policies, json_object *settings)
{
	struct node *accounts = open_plugin(builder, all_accounts, plugin);
	struct node *policies = open_plugin(builder, all_policies, plugin);
	json_object *built_accounts =
	    value_put_object(value_get(settings, "account"), plugin);
	json_object *built_policies =
	    value_put_object(value_get(settings, "policy"), plugin);

	node_each (policies, policy) {
		json_object *value = NULL;

		if (build(builder, policy, &value))
			value_put(built_policies, policy->key,
			    sharing_add(builder->met, value));
	}
	node_each (accounts, written) {
		struct node *account = resolve(builder->resolver, written);
		g_autoptr(json_object) value = NULL;
		bool ok = account != NULL && build(builder, account, &value);

		if (link_account(builder, plugin, written->key, account,
		        policies, built_policies) &&
		    ok)
			value_put(built_accounts, written->key,
			    g_steal_pointer(&value));
	}
}

/* A restriction under the wrong name would otherwise pass for one in force. */
static void
warn_of_unused(
    struct builder *builder, json_object *accounts, struct node *policies)
{
	g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
	const char *candidates[MAX_CANDIDATES + 1] = { 0 };
	size_t count = 0;

	value_each_member (accounts, account) {
		const char *name = value_string(account.val, "policy");

		if (g_hash_table_add(used, (char *)name) &&
		    count < MAX_CANDIDATES)
			candidates[count++] = name;
	}
	node_each (count > 0 ? policies : NULL, policy) {
		if (policy->is_source || policy->key[0] == '_' ||
		    g_hash_table_contains(used, policy->key))
			continue;

		const char *nearest =
		    value_string(value_get(accounts, policy->key), "policy");

		if (nearest == NULL)
			nearest = text_nearest(policy->key, candidates);
		node_warn(builder->findings, policy,
		    "no active account uses this policy, so it has no effect; "
		    "did you mean '%s'?",
		    nearest != NULL ? nearest : candidates[0]);
	}
}

static bool
build_plugins(
    struct builder *builder, struct node *arbiter, json_object *settings)
{
	struct node *accounts = open_map(builder, node_get(arbiter, "account"));
	struct node *policies = open_map(builder, node_get(arbiter, "policy"));

	if (accounts == NULL || policies == NULL)
		return false;
	node_each (accounts, plugin)
		if (plugin->field == NULL && plugin->key[0] != '_' &&
		    plugin->type != NODE_NULL &&
		    (plugin->type != NODE_MAP || node_count(plugin) > 0))
			refuse_plugin(builder, plugin, true);
	if (builder->has_unknown_plugin)
		return false;
	node_each (policies, plugin)
		if (plugin->field == NULL && plugin->key[0] != '_' &&
		    node_count(plugin) > 0)
			refuse_plugin(builder, plugin, false);
	for (const struct plugin *const *plugin = plugin_registry;
	     *plugin != NULL; plugin++)
		build_plugin(
		    builder, (*plugin)->name, accounts, policies, settings);
	/* A faulty account is left out, and its policy would seem unused. */
	if (findings_worst(builder->findings) != SEVERITY_FAIL)
		value_each_member (value_get(settings, "account"), plugin)
			warn_of_unused(builder, plugin.val,
			    node_get(policies, plugin.key));
	return true;
}

static bool
build_section(
    struct builder *builder, struct node *section, json_object *settings)
{
	bool is_etc = strcmp(section->key, "etc") == 0;
	json_object *value = NULL;

	if (strcmp(section->key, "account") == 0 ||
	    strcmp(section->key, "policy") == 0) {
		value_put_object(settings, section->key);
		return true;
	}
	builder->is_published = strcmp(section->key, "agent") != 0;
	if (!build(builder, section, &value))
		return false;
	value_put(settings, section->key, value);
	/* It has been checked, and workers need none of what it may hold. */
	if (is_etc)
		value_put_object(settings, section->key);
	return true;
}

static int
by_plugin_and_name(const void *left, const void *right)
{
	const struct config_account *a = *(void *const *)left;
	const struct config_account *b = *(void *const *)right;
	int order = strcmp(a->plugin, b->plugin);

	return order != 0 ? order : strcmp(a->name, b->name);
}

json_object *
document_build(struct config *config, struct findings *findings)
{
	g_autoptr(Resolver) resolver = resolver_new(config->arena, config->root,
	    config->env, RESOLVE_READING, findings);
	g_autoptr(json_object) document = json_object_new_object();
	g_autoptr(GHashTable) met = sharing_new();
	json_object *settings = value_put_object(document, "arbiter");
	struct builder builder = { .config = config,
		.resolver = resolver,
		.findings = findings,
		.files = value_put_object(document, "files") };
	struct node *arbiter =
	    open_map(&builder, node_get(config->root, "arbiter"));
	bool ok = true;

	if (arbiter == NULL)
		return NULL;
	node_each (arbiter, section)
		ok &= build_section(&builder, section, settings);
	builder.is_published = true;
	builder.met = met;
	ok &= build_plugins(&builder, arbiter, settings);
	g_ptr_array_sort(config->accounts, by_plugin_and_name);
	return ok ? g_steal_pointer(&document) : NULL;
}
