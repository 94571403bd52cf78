/* YAML with its interpolations, and overrides, one to a line. */
#include "t/fuzz/fuzz.h"

#include "master/config/conform.h"
#include "master/config/core_schema.h"
#include "master/config/override.h"
#include "master/config/resolve.h"
#include "master/config/yaml_text.h"

#define PASSWORD "Zq7hunter2"

static const char base_config[] = "free: {list: [1, two], link: '${.list}'}\n"
                                  "arbiter:\n"
                                  "  account:\n"
                                  "    imap:\n"
                                  "      a: {password: " PASSWORD "}\n";

static void
check_findings(const struct findings *findings, bool failed)
{
	require(!failed || findings_worst(findings) == SEVERITY_FAIL);
}

static json_object *
to_json(const struct node *node)
{
	json_object *value;

	if (!node_is_container(node))
		return node_json(node);
	value = node->type == NODE_MAP ? json_object_new_object() :
	                                 json_object_new_array();
	node_each (node, child) {
		require(child->parent == node);
		if (node->type == NODE_LIST) {
			value_append(value, to_json(child));
			continue;
		}
		require(node_get(node, child->key) == child);
		value_put(value, child->key, to_json(child));
	}
	return value;
}

/* What config show prints reads back as the same. */
static void
check_round_trip(struct arena *arena, const struct node *tree)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(json_object) value = to_json(tree);
	g_autofree char *text = yaml_format(value);
	struct node *again =
	    yaml_parse(arena, "shown", text, strlen(text), findings);

	if (arena_excess(arena) != NULL)
		return;
	require(again != NULL);

	g_autoptr(json_object) read_back = to_json(again);

	require_same(json_object_to_json_string(value),
	    json_object_to_json_string(read_back));
}

/* Returns whether all of it resolved. password may be NULL. */
static bool
resolve_all(struct resolver *resolver, struct node *node, const char *password)
{
	struct node *value = resolve(resolver, node);
	bool resolved = true;

	if (value == NULL)
		return false;
	require(!node_is_interpolation(value) && is_text(node_string(value)));
	if (password != NULL && node_string(value) != NULL)
		require(value->secret || strstr(value->text, password) == NULL);
	node_each (value, child)
		resolved &= resolve_all(resolver, child, password);
	return resolved;
}

/* Withholding keeps an input from reading this machine's files. */
static bool
evaluate(struct arena *arena, struct node *root, const char *password,
    struct findings *findings)
{
	if (!conform_check(arena, root, findings))
		return false;

	g_autoptr(Resolver) resolver =
	    resolver_new(arena, root, NULL, RESOLVE_WITHHOLDING, findings);

	return resolve_all(resolver, root, password);
}

void
fuzz_yaml(const struct input *input)
{
	g_autoptr(Arena) arena = arena_new();
	g_autoptr(Findings) findings = findings_new();
	struct node *root =
	    yaml_parse(arena, "input", input->bytes, input->length, findings);

	check_findings(findings, root == NULL);
	if (root == NULL || !node_is_container(root))
		return;
	check_round_trip(arena, root);
	conform(arena, root,
	    node_get(root, "arbiter") != NULL ? &config_root_field : NULL);
	check_findings(findings, !evaluate(arena, root, NULL, findings));
}

static bool
apply_all(struct arena *arena, struct node *root, char **arguments,
    struct findings *findings)
{
	for (int i = 0; arguments[i] != NULL; i++) {
		struct override override;

		if (arguments[i][0] != '\0' &&
		    (!override_parse(
		         arena, arguments[i], i + 1, &override, findings) ||
		        !override_apply(arena, root, &override, findings)))
			return false;
	}
	return true;
}

/* Wherever the password is copied it is marked, and no finding shows it. */
void
fuzz_override(const struct input *input)
{
	g_autoptr(Arena) arena = arena_new();
	g_autoptr(Findings) findings = findings_new();
	g_auto(GStrv) arguments = g_strsplit(input->text, "\n", -1);
	struct node *root = yaml_parse(
	    arena, "base", base_config, strlen(base_config), findings);

	/* The fuzzer learns the password from our own search for it. */
	if (strstr(input->text, PASSWORD) != NULL)
		return;
	conform(arena, root, &config_root_field);
	check_findings(findings,
	    !apply_all(arena, root, arguments, findings) ||
	        !evaluate(arena, root, PASSWORD, findings));
	for (unsigned i = 0; i < findings->items->len; i++) {
		const struct finding *finding = findings->items->pdata[i];

		require(strstr(finding->message, PASSWORD) == NULL);
	}
}
