/* The tree as values to print, or to hand to a command. */
#include "master/config/state.h"

#include "master/config/conform.h"
#include "master/config/expression.h"
#include "master/config/path.h"
#include "master/config/resolve.h"
#include "master/config/settings.h"
#include "shared/sharing.h"

struct view {
	struct resolver *resolver;
	struct findings *findings;
	bool resolves;
	bool redacts;
	GHashTable *met; /* NULL if the caller may change the values */
};

static bool
must_hide(const struct node *node)
{
	if (node->withheld)
		return true;
	if (!node->secret || node->type == NODE_NULL || node_is_unset(node))
		return false;
	if (node_is_interpolation(node))
		return !expression_is_reference(node->text);
	return node->type != NODE_STRING || node->text[0] != '\0';
}

static bool
render(const struct view *view, struct node *node, json_object **out)
{
	if (view->resolves)
		node = resolve(view->resolver, node);
	if (node == NULL)
		return false;
	if (!node_is_container(node)) {
		*out = view->redacts && must_hide(node) ?
		    json_object_new_string(CONFIG_REDACTED) :
		    node_json(node);
		return true;
	}

	g_autoptr(json_object) all = node_json(node);

	node_each (node, child) {
		json_object *value = NULL;

		if (!render(view, child, &value))
			return false;
		if (view->met != NULL)
			value = sharing_add(view->met, value);
		node_json_add(all, child, value);
	}
	*out = g_steal_pointer(&all);
	return true;
}

static struct node *
select_path(const struct view *view, struct node *node, const char *path)
{
	g_auto(GStrv) names = path_split(path);

	if (names == NULL) {
		findings_fail(view->findings, NULL, NULL,
		    "%s: a path is names with dots between them", path);
		return NULL;
	}
	for (char **name = names; *name != NULL; name++) {
		struct node *child = node_child(node, *name);

		if (child == NULL) {
			g_autofree char *suggestion =
			    conform_suggest_key(node, *name);

			findings_fail(view->findings, NULL, NULL,
			    "%s: not found in the configuration%s", path,
			    suggestion);
			return NULL;
		}
		node = resolve(view->resolver, child);
		if (node == NULL || node->withheld)
			break;
	}
	return node;
}

bool
config_show(struct config *config, const char *package, bool resolve,
    json_object **shown, struct findings *findings)
{
	g_autoptr(Resolver) resolver = resolver_new(
	    config->arena, config->root, NULL, RESOLVE_WITHHOLDING, findings);
	g_autoptr(GHashTable) met = sharing_new();
	const struct view view = { resolver, findings, resolve, true, met };
	struct node *node = package != NULL ?
	    select_path(&view, config->root, package) :
	    config->root;

	return node != NULL && render(&view, node, shown);
}

bool
config_value(struct config *config, const char *path, json_object **value,
    struct findings *findings)
{
	g_autoptr(Resolver) resolver = resolver_new(config->arena, config->root,
	    config->env, RESOLVE_READING, findings);
	const struct view view = { resolver, findings, true, false, NULL };
	struct node *node = select_path(&view, config->root, path);

	return node != NULL && render(&view, node, value);
}

const char *
config_written(const struct config *config, const char *path)
{
	return node_string(node_at(config->root, path));
}

char *
config_audit_path(struct config *config, struct findings *findings)
{
	g_autoptr(json_object) storage = NULL;
	g_autoptr(json_object) audit = NULL;

	if (!config_value(config, "arbiter.storage", &storage, findings) ||
	    !config_value(config, "arbiter.audit", &audit, findings))
		return NULL;
	if (!json_object_is_type(storage, json_type_object) ||
	    !json_object_is_type(audit, json_type_object)) {
		findings_fail(findings, NULL, NULL,
		    "arbiter.storage and arbiter.audit must be set");
		return NULL;
	}
	settings_complete_paths(storage, audit);
	return g_strdup(value_string(audit, "file"));
}
