#include "master/config/restart.h"

#include <string.h>

#include "master/config/conform.h"
#include "master/config/merge.h"
#include "master/config/report.h"
#include "master/config/resolve.h"
#include "master/config/settings.h"

/* Each comes after those that its default is made from. */
static const struct fixed {
	const char *record;
	const char *key;
} fixed_settings[] = {
	{ "server.bind", "host" },
	{ "server.bind", "port" },
	{ "server", "workers" },
	{ "server", "user" },
	{ "storage", "server_data_dir" },
	{ "storage", "plugin_data_dir" },
	{ "audit", "enabled" },
	{ "audit", "file" },
};

json_object *
config_running(const struct deployment *deployment)
{
	static const char *const sections[] = { "server", "storage", "audit" };
	json_object *running = json_object_new_object();

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
		value_put(running, sections[i],
		    value_copy(value_get(deployment->settings, sections[i])));
	return running;
}

/* NULL if something above it is no map, which fails the reload later. */
static struct node *
find_setting(struct config *config, const struct fixed *fixed)
{
	g_autofree char *path =
	    g_strjoin(".", "arbiter", fixed->record, fixed->key, NULL);
	g_auto(GStrv) names = g_strsplit(path, ".", -1);
	struct node *node = config->root;

	for (char **name = names; *name != NULL && node != NULL; name++) {
		if (node_is_interpolation(node)) {
			merge_open(config->arena, node);
			conform(config->arena, node, node->field);
		}
		node = node_get(node, *name);
	}
	return node;
}

/* Whether the node, once resolved and completed, gives the running value. */
static bool
is_unchanged(struct config *config, struct node *node,
    const struct fixed *fixed, json_object *running)
{
	g_autoptr(Findings) unheard = findings_new();
	g_autoptr(Resolver) resolver = !node_is_interpolation(node) ?
	    NULL :
	    resolver_new(config->arena, config->root, config->env,
	        RESOLVE_READING, unheard);

	if (!conform_check(config->arena, node, unheard))
		return false;
	if (resolver != NULL)
		node = resolve(resolver, node);
	if (node == NULL || node_is_unset(node))
		return false;

	g_autoptr(json_object) trial = value_copy(running);

	value_put(value_at(trial, fixed->record), fixed->key, node_json(node));
	settings_complete(trial);
	return json_object_equal(
	    value_get(value_at(trial, fixed->record), fixed->key),
	    value_get(value_at(running, fixed->record), fixed->key));
}

static bool
is_address(const struct fixed *fixed)
{
	return strcmp(fixed->record, "server.bind") == 0;
}

bool
restart_pin(
    struct config *config, json_object *running, struct findings *findings)
{
	bool is_moving = false;

	for (size_t i = 0; i < G_N_ELEMENTS(fixed_settings); i++) {
		const struct fixed *fixed = &fixed_settings[i];
		struct node *node = find_setting(config, fixed);

		if (node == NULL || is_unchanged(config, node, fixed, running))
			continue;
		node_warn(findings, node,
		    "a change needs a restart; the running value stays");
		node_become(node,
		    node_from_json(config->arena,
		        value_get(value_at(running, fixed->record), fixed->key),
		        node->place));
		node->literal = true;
		is_moving |= is_address(fixed);
	}
	return is_moving;
}

bool
restart_enforce(json_object *settings, json_object *running)
{
	bool is_moving = false;

	for (size_t i = 0; i < G_N_ELEMENTS(fixed_settings); i++) {
		const struct fixed *fixed = &fixed_settings[i];
		json_object *record = value_at(settings, fixed->record);
		json_object *kept =
		    value_get(value_at(running, fixed->record), fixed->key);

		is_moving |= is_address(fixed) &&
		    !json_object_equal(value_get(record, fixed->key), kept);
		value_put(record, fixed->key, value_copy(kept));
	}
	return is_moving;
}
