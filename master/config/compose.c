#include "master/config/compose.h"

#include <string.h>

#include "master/config/bounds.h"
#include "master/config/builtin.h"
#include "master/config/conform.h"
#include "master/config/core_schema.h"
#include "master/config/layers.h"
#include "master/config/merge.h"
#include "master/config/report.h"

static bool
names_group(const char *directory, const struct override *override)
{
	g_autofree char *group =
	    g_strndup(override->key, strcspn(override->key, "@"));
	g_autofree char *folder = g_build_filename(directory, group, NULL);

	if (override->value != NULL && override->value->type == NODE_MAP)
		return false;
	return builtin_has_group(group) ||
	    g_file_test(folder, G_FILE_TEST_IS_DIR) ||
	    (strchr(group, '/') != NULL && strchr(group, '.') == NULL);
}

static bool
sort_overrides(struct arena *arena, const struct config_source *source,
    GArray *group_overrides, GArray *changes, struct findings *findings)
{
	for (int i = 0;
	     source->overrides != NULL && source->overrides[i] != NULL; i++) {
		struct override override;
		struct group_override group_override = { 0 };

		if (!override_parse(arena, source->overrides[i], i + 1,
		        &override, findings))
			return false;
		if (!names_group(source->directory, &override)) {
			g_array_append_val(changes, override);
			continue;
		}
		if (!entry_from_override(
		        arena, &override, &group_override.entry, findings))
			return false;
		group_override.action = override.action;
		/* Of two for one group, the later is to be met first. */
		if (override.action == OVERRIDE_SET)
			g_array_prepend_val(group_overrides, group_override);
		else
			g_array_append_val(group_overrides, group_override);
	}
	return true;
}

static bool
merge_layer(struct arena *arena, struct node *root, const struct layer *layer,
    struct findings *findings)
{
	g_auto(GStrv) names = g_strsplit(layer->package, ".", -1);
	struct place file = { layer->body->place.file, 0 };
	struct node *base = root, *tree = layer->body;
	unsigned count = g_strv_length(names), found = 0;

	if (count > CONFIG_MAX_DEPTH)
		return report_place(findings, tree->place,
		    "the package is nested deeper than the limit of %d levels",
		    CONFIG_MAX_DEPTH);
	/* Only the part of the package that the tree lacks costs new maps. */
	while (found < count && node_get(base, names[found]) != NULL) {
		if (base->place.file == NULL)
			base->place = file;
		base = node_get(base, names[found++]);
	}
	while (count > found) {
		struct node *above = node_new(arena, NODE_MAP, file);

		node_add(above, arena_text(arena, names[--count]), tree);
		tree = above;
	}
	merge(arena, base, tree);
	return true;
}

struct node *
compose(struct arena *arena, const struct config_source *source,
    struct findings *findings)
{
	g_autoptr(GArray) group_overrides =
	    g_array_new(FALSE, FALSE, sizeof(struct group_override));
	g_autoptr(GArray) changes =
	    g_array_new(FALSE, FALSE, sizeof(struct override));

	if (!sort_overrides(arena, source, group_overrides, changes, findings))
		return NULL;

	g_autoptr(GArray) layers =
	    layers_expand(arena, source, group_overrides, findings);
	struct node *root = node_new(arena, NODE_MAP, (struct place){ 0 });

	if (layers == NULL ||
	    !group_overrides_check_used(group_overrides, findings))
		return NULL;
	for (unsigned i = layers->len; i > 0; i--)
		if (!merge_layer(arena, root,
		        &g_array_index(layers, struct layer, i - 1), findings))
			return NULL;
	conform(arena, root, &config_root_field);
	for (unsigned i = 0; i < changes->len; i++)
		if (!override_apply(arena, root,
		        &g_array_index(changes, struct override, i), findings))
			return NULL;
	if (arena_spend(arena, 0))
		return root;
	report_place(findings, root->place, "%s", arena_excess(arena));
	return NULL;
}
