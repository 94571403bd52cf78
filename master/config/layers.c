/*
 * Defaults lists are walked backwards, so that an override is known before the
 * earlier choice that it replaces.
 */
#include "master/config/layers.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "master/config/bounds.h"
#include "master/config/builtin.h"
#include "master/config/core_schema.h"
#include "master/config/file.h"
#include "master/config/report.h"
#include "master/config/yaml_text.h"

struct expansion {
	struct arena *arena;
	struct findings *findings;
	const struct config_source *source;
	GArray *group_overrides;
	GArray *layers;
	GHashTable *borrowed; /* see warn_of_copy() */
	int configs;
};

/* A config whose defaults list is being expanded. */
struct parent {
	const struct parent *parent;
	const char *path;
	const char *group;
	const char *package;
	int depth;
};

static bool expand_entry(struct expansion *expansion,
    const struct parent *parent, const struct entry *entry);

static const char *
keep(struct expansion *expansion, char *taken)
{
	g_autofree char *text = taken;

	return text != NULL ? arena_text(expansion->arena, text) : NULL;
}

static void
add_layer(struct expansion *expansion, struct node *body, const char *package)
{
	struct layer layer = { body, package };

	g_array_append_val(expansion->layers, layer);
}

/* The path of the config or group that an entry names; NULL on a failure. */
static const char *
locate(struct expansion *expansion, const char *group, const char *written,
    struct place place)
{
	const char *path = keep(expansion, config_path_join(group, written));

	if (path == NULL)
		report_place(expansion->findings, place,
		    "defaults: %s is outside the config directory", written);
	return path;
}

static bool
note_override(struct expansion *expansion, const struct parent *parent,
    const struct entry *entry)
{
	struct group_override group_override = { OVERRIDE_SET, *entry, false };

	if (expansion->group_overrides->len >= CONFIG_MAX_GROUP_OVERRIDES)
		return report_place(expansion->findings, entry->place,
		    "defaults: more than the limit of %d overrides",
		    CONFIG_MAX_GROUP_OVERRIDES);
	group_override.entry.path =
	    locate(expansion, parent->group, entry->path, entry->place);
	if (group_override.entry.path == NULL)
		return false;
	if (entry->package != NULL)
		group_override.entry.package = keep(expansion,
		    package_join(parent->package, entry->package, ""));
	g_array_append_val(expansion->group_overrides, group_override);
	return true;
}

static GArray *
read_entries(struct expansion *expansion, const struct node *defaults)
{
	g_autoptr(GArray) entries =
	    g_array_new(FALSE, FALSE, sizeof(struct entry));
	struct entry entry;
	bool has_self = false;

	if (defaults != NULL && defaults->type != NODE_LIST &&
	    defaults->type != NODE_NULL) {
		report_place(expansion->findings, defaults->place,
		    "defaults: must be a list");
		return NULL;
	}
	node_each (defaults, item) {
		if (!entry_parse(
		        expansion->arena, item, &entry, expansion->findings))
			return NULL;
		if (entry.kind == ENTRY_SELF && has_self) {
			report_place(expansion->findings, entry.place,
			    "defaults: _self_ is listed twice");
			return NULL;
		}
		has_self |= entry.kind == ENTRY_SELF;
		g_array_append_val(entries, entry);
	}
	entry = (struct entry){ .kind = ENTRY_SELF };
	if (!has_self)
		g_array_append_val(entries, entry);
	return g_steal_pointer(&entries);
}

static void
append_added_groups(const struct expansion *expansion, GArray *entries)
{
	for (unsigned i = 0; i < expansion->group_overrides->len; i++) {
		struct group_override *group_override = &g_array_index(
		    expansion->group_overrides, struct group_override, i);

		if (group_override->action != OVERRIDE_ADD)
			continue;
		g_array_append_val(entries, group_override->entry);
		group_override->used = true;
	}
}

static bool
expand_body(
    struct expansion *expansion, const struct parent *self, struct node *body)
{
	if (body->type != NODE_MAP)
		return report_place(expansion->findings, body->place,
		    "a config file must be a map of keys to values");

	struct node *defaults = node_get(body, "defaults");
	g_autoptr(GArray) entries = read_entries(expansion, defaults);
	bool ok = entries != NULL;

	if (defaults != NULL)
		node_remove(defaults);
	if (ok && self->parent == NULL)
		append_added_groups(expansion, entries);
	for (unsigned i = ok ? entries->len : 0; ok && i > 0; i--) {
		const struct entry *entry =
		    &g_array_index(entries, struct entry, i - 1);

		if (entry->kind == ENTRY_SELF)
			add_layer(expansion, body, self->package);
		else if (entry->kind == ENTRY_OVERRIDE)
			ok = note_override(expansion, self, entry);
		else
			ok = expand_entry(expansion, self, entry);
	}
	return ok;
}

/* If package is all the accounts or policies of a plugin, the record of one. */
static const struct field *
collected_record(const char *package)
{
	g_auto(GStrv) names = g_strsplit(package, ".", -1);

	if (g_strv_length(names) != 3 || strcmp(names[0], "arbiter") != 0)
		return NULL;
	return schema_plugin_record(names[1], names[2]);
}

/* Without its header, an account's keys would each be taken for an account. */
static bool
check_headless(struct expansion *expansion, const struct parent *self,
    const struct node *body)
{
	const struct field *record = collected_record(self->package);
	g_autofree char *name = g_path_get_basename(self->path);
	bool is_record = false;

	if (record != NULL && node_count(body) == 0)
		findings_warn(expansion->findings, NULL, NULL,
		    "%s: this file is selected, but empty", body->place.file);

	node_each (body, member)
		is_record |= schema_member(record, member->key) != NULL;
	node_each (node_get(body, "defaults"), item)
		is_record |= g_strcmp0(item->text, "schema@_here_") == 0;
	return record == NULL || !is_record ||
	    report_place(expansion->findings,
	        (struct place){ body->place.file, 1 },
	        "the file must begin with the line '# @package %s.%s'",
	        self->package, name);
}

/* Two files of a folder may also share a package that neither is named for. */
static void
warn_of_copy(struct expansion *expansion, const struct parent *self,
    const char *file, const char *header)
{
	g_autofree char *clash = package_header_clash(file, header);
	g_autofree char *own = package_join("", "_group_._name_", self->path);

	if (clash == NULL && package_is_record(header) &&
	    strcmp(header, own) != 0) {
		g_autofree char *key =
		    g_strconcat(self->group, " ", header, NULL);
		const char *later =
		    g_hash_table_lookup(expansion->borrowed, key);

		if (later == NULL)
			g_hash_table_insert(expansion->borrowed,
			    g_steal_pointer(&key), g_strdup(file));
		else if (strcmp(later, file) != 0)
			clash = package_copy_message(later, header);
	}
	if (clash != NULL)
		findings_warn(expansion->findings, NULL, NULL, "%s", clash);
}

static bool
expand_text(struct expansion *expansion, struct parent *self, const char *file,
    const char *text, bool package_is_given)
{
	struct node *body = yaml_parse(
	    expansion->arena, file, text, strlen(text), expansion->findings);
	g_autofree char *header = package_header(text);

	if (body == NULL)
		return false;
	if (!package_is_given && header != NULL) {
		warn_of_copy(expansion, self, file, header);
		self->package =
		    keep(expansion, package_join("", header, self->path));
	} else if (!package_is_given &&
	    !check_headless(expansion, self, body)) {
		return false;
	}
	return expand_body(expansion, self, body);
}

static bool
expand_file(struct expansion *expansion, struct parent *self, const char *file,
    bool package_is_given)
{
	g_autofree char *problem = NULL;
	g_autofree char *text = config_file_read(file, &problem);

	if (text == NULL)
		return report_place(expansion->findings,
		    (struct place){ file, 0 }, "%s", problem);
	return expand_text(expansion, self, file, text, package_is_given);
}

static bool
expand_builtin(struct expansion *expansion, struct parent *self,
    const struct builtin *builtin, const struct entry *entry)
{
	if (builtin->package != NULL && entry->package == NULL)
		self->package = builtin->package;
	if (builtin->name != NULL && collected_record(self->package) != NULL)
		self->package = keep(
		    expansion, package_join(self->package, builtin->name, ""));
	if (builtin->yaml != NULL) {
		g_autofree char *name =
		    g_strconcat("built-in ", self->path, NULL);

		return expand_text(expansion, self, name, builtin->yaml,
		    entry->package != NULL);
	}
	/*
	 * conform() adds the defaults below everything else. Merged here, they
	 * would undo whatever an earlier file had restricted.
	 */
	add_layer(expansion,
	    node_new(expansion->arena, NODE_MAP, (struct place){ 0 }),
	    self->package);
	return true;
}

static bool
refuse_missing(struct expansion *expansion, const char *path, const char *file,
    struct place place)
{
	g_autofree char *folder = g_path_get_dirname(file);
	g_autofree char *name = g_path_get_basename(file);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	g_autoptr(GStrvBuilder) others = g_strv_builder_new();
	const char *other;

	while (listing != NULL && (other = g_dir_read_name(listing)) != NULL)
		g_strv_builder_add(others, other);

	g_auto(GStrv) names = g_strv_builder_end(others);
	g_autofree char *suggestion =
	    report_suggestion(name, (const char *const *)names);

	return report_place(expansion->findings, place,
	    "defaults: config '%s' not found: there is no %s%s", path, file,
	    suggestion);
}

static bool
check_bounds(
    struct expansion *expansion, const struct parent *self, struct place place)
{
	for (const struct parent *above = self->parent; above != NULL;
	     above = above->parent)
		if (strcmp(above->path, self->path) == 0)
			return report_place(expansion->findings, place,
			    "defaults: include cycle: '%s' includes itself",
			    self->path);
	if (self->depth > CONFIG_MAX_DEPTH)
		return report_place(expansion->findings, place,
		    "defaults: lists are nested deeper than the limit of %d",
		    CONFIG_MAX_DEPTH);
	if (++expansion->configs > CONFIG_MAX_CONFIGS)
		return report_place(expansion->findings, place,
		    "defaults: more than the limit of %d configs are selected",
		    CONFIG_MAX_CONFIGS);
	return arena_spend(expansion->arena, strlen(self->package)) ||
	    report_place(expansion->findings, place, "%s",
	        arena_excess(expansion->arena));
}

/* entry is of one config, with the path as its parent wrote it. */
static bool
expand_config(struct expansion *expansion, const struct parent *parent,
    const struct entry *entry, const char *path)
{
	g_autofree char *group = config_path_group(path);
	g_autofree char *written_group = config_path_group(entry->path);
	g_autofree char *file = config_file_path(expansion->source, NULL, path);
	struct parent self = { parent, path, group, NULL, parent->depth + 1 };
	struct builtin builtin;
	struct stat status;

	self.package = keep(expansion,
	    package_join(parent->package,
	        entry->package != NULL ? entry->package : written_group, path));
	if (!check_bounds(expansion, &self, entry->place))
		return false;
	/* An optional file that cannot be reached is not an absent one. */
	if (lstat(file, &status) == 0 || (errno != ENOENT && errno != ENOTDIR))
		return expand_file(
		    expansion, &self, file, entry->package != NULL);
	if (builtin_find(path, &builtin))
		return expand_builtin(expansion, &self, &builtin, entry);
	return entry->optional ||
	    refuse_missing(expansion, path, file, entry->place);
}

static bool
expand_entry(struct expansion *expansion, const struct parent *parent,
    const struct entry *entry)
{
	const char *target =
	    locate(expansion, parent->group, entry->path, entry->place);

	if (target == NULL)
		return false;
	if (entry->kind == ENTRY_CONFIG)
		return expand_config(expansion, parent, entry, target);

	g_autofree char *package = entry->package != NULL ?
	    package_join(parent->package, entry->package, "") :
	    NULL;
	/* What +group=name adds is not for group=name to replace. */
	const struct node *choice = entry->place.line == 0 ?
	    entry->choice :
	    group_overrides_choice(
	        expansion->group_overrides, target, package, entry->choice);

	if (node_is_unset(choice))
		return report_place(expansion->findings, choice->place,
		    "defaults: %s needs a choice, as in %s=NAME", target,
		    target);
	for (size_t i = choice_count(choice); i > 0; i--) {
		const struct node *name = choice_item(choice, i - 1);
		g_autofree char *written =
		    g_strconcat(entry->path, "/", name->text, NULL);
		struct entry one = *entry;
		const char *path =
		    locate(expansion, parent->group, written, name->place);

		one.path = written;
		one.place = name->place;
		if (path == NULL ||
		    (!group_overrides_delete(
		         expansion->group_overrides, target, package, path) &&
		        !expand_config(expansion, parent, &one, path)))
			return false;
	}
	return true;
}

GArray *
layers_expand(struct arena *arena, const struct config_source *source,
    GArray *group_overrides, struct findings *findings)
{
	g_autoptr(GArray) layers =
	    g_array_new(FALSE, FALSE, sizeof(struct layer));
	g_autoptr(GHashTable) borrowed =
	    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct expansion expansion = { .arena = arena,
		.findings = findings,
		.source = source,
		.group_overrides = group_overrides,
		.layers = layers,
		.borrowed = borrowed };
	g_autofree char *file = config_root_file(source);
	struct parent root = {
		.path = source->name, .group = "", .package = ""
	};

	if (!expand_file(&expansion, &root, file, true))
		return NULL;
	return g_steal_pointer(&layers);
}
