#include "master/config/report.h"

#include <string.h>

#include "master/config/expression.h"
#include "shared/text.h"

/* Warnings stop first, so a list that is full holds failures. */
#define MAX_WARNINGS 5000
#define MAX_FINDINGS 10000
/* The depth of arbiter.account.<plugin>.<name>. */
#define OWNER_DEPTH 4

static char *
placed(struct place place, const char *path, const char *reason)
{
	GString *text = g_string_new(place.file);

	if (place.file != NULL && place.line > 0)
		g_string_append_printf(text, ":%d", place.line);
	if (place.file != NULL)
		g_string_append(text, ": ");
	if (path[0] != '\0')
		g_string_append_printf(text, "%s: ", path);
	g_string_append(text, reason);
	return g_string_free(text, FALSE);
}

/* A default was written nowhere: what holds it is the place to set it. */
static struct place
nearest_place(const struct node *node)
{
	while (node->place.file == NULL && node->parent != NULL)
		node = node->parent;
	return node->place;
}

static char *
owner_of(const struct node *node)
{
	int depth = node_depth(node);

	if (depth < OWNER_DEPTH)
		return NULL;
	while (depth-- > OWNER_DEPTH)
		node = node->parent;

	g_autofree char *path = node_path(node);

	if (!g_str_has_prefix(path, "arbiter.account.") &&
	    !g_str_has_prefix(path, "arbiter.policy."))
		return NULL;
	return g_strdup(path + strlen("arbiter."));
}

bool
report_place(
    struct findings *findings, struct place place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *message = placed(place, "", reason);

	return findings_fail(findings, NULL, NULL, "%s", message);
}

bool
report_node(struct findings *findings, enum severity severity,
    const struct node *node, const char *format, ...)
{
	va_list arguments;

	if (severity != SEVERITY_FAIL && findings->items->len >= MAX_WARNINGS)
		return false;

	va_start(arguments, format);
	g_autofree char *reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *path = node_path(node);
	g_autofree char *owner = owner_of(node);
	g_autofree char *message = placed(nearest_place(node), path, reason);

	return findings_add(findings, severity, owner, NULL, "%s", message);
}

bool
report_is_full(const struct findings *findings)
{
	return findings->items->len >= MAX_FINDINGS;
}

/*
 * The deepest node on a path. A key may itself hold dots and brackets, so the
 * longest one that exists is taken at each step.
 */
static struct node *
deepest(struct node *node, const char *path)
{
	path += strspn(path, ".]");
	if (node->type == NODE_LIST && path[0] == '[')
		path++;

	g_autofree char *name = g_strdup(path);

	for (size_t end = strlen(path); end > 0; end--) {
		if (strchr(".[]", path[end]) == NULL)
			continue;
		name[end] = '\0';

		struct node *child = node_child(node, name);

		if (child != NULL)
			return deepest(child, path + end);
	}
	return node;
}

void
report_locate(struct node *root, struct finding *finding)
{
	if (finding->owner == NULL && finding->key == NULL)
		return;

	g_autoptr(GString) path = g_string_new("arbiter");

	if (finding->owner != NULL)
		g_string_append_printf(path, ".%s", finding->owner);
	if (finding->key != NULL)
		g_string_append_printf(path, ".%s", finding->key);

	const struct node *node = deepest(root, path->str);
	g_autoptr(GString) reason = g_string_new(finding->message);
	g_autofree char *variable = node_is_interpolation(node) ?
	    expression_variable(node->text) :
	    NULL;

	/* The line alone would not say that the env file is what to mend. */
	if (variable != NULL)
		g_string_append_printf(
		    reason, "; see the variable %s", variable);
	else if (node_is_interpolation(node) && !node->secret &&
	    !finding->value_is_secret && node->place.file != NULL)
		g_string_append_printf(
		    reason, "; it comes from %s", node->text);
	g_free(finding->message);
	finding->message = placed(nearest_place(node), path->str, reason->str);
}

char *
report_suggestion(const char *word, const char *const *candidates)
{
	const char *nearest = text_nearest(word, candidates);

	if (nearest == NULL)
		return g_strdup("");
	return g_strdup_printf("; did you mean '%s'?", nearest);
}

char *
report_nearest_key(const char *word, const struct node *map)
{
	const char *keys[MAX_CANDIDATES + 1] = { 0 };

	if (map != NULL && map->type != NODE_MAP)
		map = NULL;
	for (size_t i = 0; i < MIN(node_count(map), MAX_CANDIDATES); i++)
		keys[i] = node_item(map, i)->key;
	return report_suggestion(word, keys);
}
