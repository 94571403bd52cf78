#include "master/commands/edit/selections.h"

#include <string.h>

#include "master/commands/terminal.h"
#include "master/config/defaults.h"
#include "master/config/yaml_text.h"

#define SELF "_self_"
#define WHOLE_ENTRY SIZE_MAX

/* One config that a defaults list selects, and where it does so. */
struct choice {
	char *path;
	size_t entry;
	size_t item; /* in the entry's own list, or WHOLE_ENTRY */
};

static yaml_node_t *
defaults_of(struct yaml_file *yaml)
{
	return yaml_file_member(yaml, yaml_file_root(yaml), "defaults");
}

static yaml_node_t *
entry_at(struct yaml_file *yaml, size_t index)
{
	return yaml_file_item(yaml, defaults_of(yaml), index);
}

/* The group of an entry such as "group: name"; NULL for any other. */
static const char *
entry_key(struct yaml_file *yaml, size_t index)
{
	return yaml_file_text(yaml_file_first_key(yaml, entry_at(yaml, index)));
}

static yaml_node_t *
entry_value(struct yaml_file *yaml, size_t index)
{
	return yaml_file_member(
	    yaml, entry_at(yaml, index), entry_key(yaml, index));
}

/* Drops what does not change which file is meant: "optional /a/b@pkg". */
static char *
bare_path(const char *text)
{
	const char *space = strrchr(text, ' ');

	if (space != NULL)
		text = space + 1;
	text += strspn(text, "/");
	return g_strndup(text, strcspn(text, "@"));
}

static void
add_choice(GArray *choices, const char *group, const yaml_node_t *name,
    size_t entry, size_t item)
{
	struct choice choice = { .entry = entry, .item = item };
	g_autofree char *head = bare_path(group);
	g_autofree char *tail = NULL;

	if (yaml_file_text(name) == NULL)
		return;
	tail = bare_path(yaml_file_text(name));
	if (g_str_has_suffix(tail, ".yaml"))
		*strrchr(tail, '.') = '\0';
	choice.path = g_build_path("/", head, tail, NULL);
	g_array_append_val(choices, choice);
}

static void
clear_choice(void *choice)
{
	g_free(((struct choice *)choice)->path);
}

/* yaml may be NULL. */
static GArray *
choices_of(struct yaml_file *yaml)
{
	GArray *choices = g_array_new(FALSE, FALSE, sizeof(struct choice));
	size_t count = yaml != NULL ? yaml_file_count(defaults_of(yaml)) : 0;

	g_array_set_clear_func(choices, clear_choice);
	for (size_t i = 0; i < count; i++) {
		const char *group = entry_key(yaml, i);
		yaml_node_t *value = entry_value(yaml, i);

		if (group == NULL) {
			add_choice(
			    choices, "", entry_at(yaml, i), i, WHOLE_ENTRY);
			continue;
		}
		add_choice(choices, group, value, i, WHOLE_ENTRY);
		for (size_t j = 0; j < yaml_file_count(value); j++)
			add_choice(choices, group,
			    yaml_file_item(yaml, value, j), i, j);
	}
	return choices;
}

/* How often the file selects path. *last, if given, says where. */
static unsigned
count_choices(struct yaml_file *yaml, const char *path, struct choice *last)
{
	g_autoptr(GArray) choices = choices_of(yaml);
	unsigned count = 0;

	for (unsigned i = 0; i < choices->len; i++) {
		struct choice *choice =
		    &g_array_index(choices, struct choice, i);

		if (strcmp(choice->path, path) != 0)
			continue;
		count++;
		if (last != NULL)
			*last = (struct choice){ .entry = choice->entry,
				.item = choice->item };
	}
	return count;
}

struct selections *
selections_open(const struct config_source *source)
{
	g_autoptr(Selections) selections = g_new0(struct selections, 1);
	g_autofree char *root = config_root_file(source);
	g_autofree char *plugins =
	    config_file_path(source, NULL, PLUGINS_CONFIG);

	selections->source = source;
	selections->root = yaml_file_open(root);
	if (selections->root == NULL)
		return NULL;
	if (count_choices(selections->root, PLUGINS_CONFIG, NULL) > 0) {
		selections->plugins = yaml_file_open(plugins);
		if (selections->plugins == NULL)
			return NULL;
	}
	return g_steal_pointer(&selections);
}

void
selections_free(struct selections *selections)
{
	if (selections == NULL)
		return;
	yaml_file_free(selections->root);
	yaml_file_free(selections->plugins);
	g_free(selections);
}

GPtrArray *
selections_in(struct selections *selections, const char *group)
{
	struct yaml_file *files[] = { selections->plugins, selections->root };
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *prefix = g_strconcat(group, "/", NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autoptr(GArray) choices = choices_of(files[i]);

		for (unsigned j = 0; j < choices->len; j++) {
			const char *path =
			    g_array_index(choices, struct choice, j).path;

			if (g_str_has_prefix(path, prefix))
				g_ptr_array_add(
				    names, g_strdup(path + strlen(prefix)));
		}
	}
	return names;
}

bool
selections_have(
    struct selections *selections, const char *group, const char *name)
{
	g_autoptr(GPtrArray) names = selections_in(selections, group);

	return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

/* Quotes a name such as 010 or no, which would not be read as text. */
static char *
list_item(const char *name)
{
	g_autoptr(json_object) list = json_object_new_array();
	g_autofree char *line = NULL;

	value_append_string(list, name);
	line = yaml_format(list);
	return g_strdup(g_strchomp(line) + strlen("- "));
}

char *
selections_package(
    const struct selections *selections, const char *group, const char *name)
{
	g_autofree char *path = g_build_path("/", group, name, NULL);
	g_autofree char *file =
	    config_file_path(selections->source, NULL, path);
	g_autofree char *problem = NULL;
	g_autofree char *text = config_file_read(file, &problem);
	g_autofree char *header = NULL;

	/* One that is yet to be written will have its own name. */
	if (text == NULL)
		return package_join("", "_group_._name_", path);
	header = package_header(text);
	return package_join("", header != NULL ? header : "_group_", path);
}

/* Among a group's names: before the first that can change the same settings. */
static size_t
place_of_name(struct selections *selections, struct yaml_file *yaml,
    size_t index, const char *group, const char *name)
{
	g_autoptr(GArray) choices = choices_of(yaml);
	g_autofree char *package = selections_package(selections, group, name);
	size_t place = 0;

	for (unsigned i = 0; i < choices->len; i++) {
		const struct choice *choice =
		    &g_array_index(choices, struct choice, i);
		g_autofree char *its = NULL;

		if (choice->entry != index)
			continue;
		its = selections_package(selections, "", choice->path);
		if (packages_meet(package, its))
			break;
		place++;
	}
	return place;
}

static bool
add_to_entry(
    struct yaml_file *yaml, size_t index, size_t place, const char *item)
{
	yaml_node_t *value = entry_value(yaml, index);
	const char *single = yaml_file_text(value);
	g_autofree char *other = single != NULL ? list_item(single) : NULL;
	g_autofree char *list = NULL;

	if (value->type == YAML_SEQUENCE_NODE)
		return yaml_file_insert(yaml, value, place, item);
	if (value->type == YAML_MAPPING_NODE)
		return yaml_file_refuse(yaml);
	if (other == NULL)
		list = g_strdup_printf("[%s]", item);
	else if (place == 0)
		list = g_strdup_printf("[%s, %s]", item, other);
	else
		list = g_strdup_printf("[%s, %s]", other, item);
	return yaml_file_replace(
	    yaml, entry_at(yaml, index), entry_key(yaml, index), list);
}

/* The entries that commands write, in order. Any other comes after them. */
static const char *const usual_order[] = { "arbiter_app_config_schema",
	ACCOUNT_GROUP, POLICY_GROUP, AGENT_GROUP };

#define RANK_OTHER G_N_ELEMENTS(usual_order)

static size_t
rank_of(const char *name)
{
	for (size_t rank = 0; name != NULL && rank < RANK_OTHER; rank++)
		if (strcmp(name + strspn(name, "/"), usual_order[rank]) == 0)
			return rank;
	return RANK_OTHER;
}

static size_t
rank_at(struct yaml_file *yaml, size_t index)
{
	const char *key = entry_key(yaml, index);

	return rank_of(
	    key != NULL ? key : yaml_file_text(entry_at(yaml, index)));
}

/* Where a new group of that rank goes. */
static size_t
place_of_group(struct yaml_file *yaml, size_t rank)
{
	size_t place = 0;

	while (rank_at(yaml, place) < rank)
		place++;
	return place;
}

static bool
add_name(struct selections *selections, struct yaml_file *yaml,
    const char *group, const char *name)
{
	yaml_node_t *defaults = defaults_of(yaml);
	size_t rank = rank_of(group);
	g_autofree char *item = list_item(name);
	g_autofree char *entry = NULL;

	for (size_t i = 0; i < yaml_file_count(defaults); i++)
		if (rank_of(entry_key(yaml, i)) == rank)
			return add_to_entry(yaml, i,
			    place_of_name(selections, yaml, i, group, name),
			    item);
	entry = yaml_file_is_block(defaults) ?
	    g_strdup_printf("%s:\n  - %s", group, item) :
	    g_strdup_printf("{%s: [%s]}", group, item);
	return yaml_file_insert(
	    yaml, defaults, place_of_group(yaml, rank), entry);
}

bool
selections_add(
    struct selections *selections, const char *group, const char *name)
{
	struct yaml_file *yaml = selections->plugins != NULL ?
	    selections->plugins :
	    selections->root;

	if (selections_have(selections, group, name))
		return true;
	if (yaml_file_is_null(defaults_of(yaml)) &&
	    !yaml_file_set(yaml, "defaults", "[" SELF "]"))
		return false;
	if (defaults_of(yaml) == NULL ||
	    defaults_of(yaml)->type != YAML_SEQUENCE_NODE)
		return complain(
		    "%s: `defaults` must be a list", yaml->file->path);
	return add_name(selections, yaml, group, name) &&
	    (selections_have(selections, group, name) ||
	        yaml_file_refuse(yaml));
}

/* Whether a group, once removed, would be made again somewhere else. */
static bool
holds_a_place(struct yaml_file *yaml, size_t index)
{
	size_t rank = rank_at(yaml, index);

	return rank != RANK_OTHER &&
	    (place_of_group(yaml, rank) != index ||
	        rank_at(yaml, index + 1) <= rank);
}

/* In two steps, so that comments inside a group that goes are kept. */
static bool
remove_choice(struct yaml_file *yaml, const struct choice *choice)
{
	if (choice->item != WHOLE_ENTRY) {
		if (!yaml_file_remove(
		        yaml, entry_value(yaml, choice->entry), choice->item))
			return false;
		if (yaml_file_count(entry_value(yaml, choice->entry)) > 0)
			return true;
	}
	if (holds_a_place(yaml, choice->entry))
		return yaml_file_replace(yaml, entry_at(yaml, choice->entry),
		    entry_key(yaml, choice->entry), "[]");
	/* A block list with no entry left would read as null. */
	if (yaml_file_count(defaults_of(yaml)) == 1 &&
	    !yaml_file_insert(yaml, defaults_of(yaml), 1, SELF))
		return false;
	return yaml_file_remove(yaml, defaults_of(yaml), choice->entry);
}

static bool
remove_from(struct yaml_file *yaml, const char *path)
{
	struct choice choice = { 0 };

	for (unsigned left = count_choices(yaml, path, &choice); left > 0;
	     left--) {
		if (!remove_choice(yaml, &choice))
			return false;
		if (count_choices(yaml, path, &choice) != left - 1)
			return yaml_file_refuse(yaml);
	}
	return true;
}

bool
selections_remove(
    struct selections *selections, const char *group, const char *name)
{
	g_autofree char *path = g_build_path("/", group, name, NULL);

	return remove_from(selections->root, path) &&
	    remove_from(selections->plugins, path);
}

static bool
has_changed(const struct yaml_file *yaml)
{
	return yaml != NULL && text_file_changed(yaml->file);
}

bool
selections_changed(const struct selections *selections)
{
	return has_changed(selections->root) ||
	    has_changed(selections->plugins);
}

bool
selections_save(struct selections *selections, FILE *report)
{
	struct yaml_file *files[] = { selections->root, selections->plugins };

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		if (!has_changed(files[i]))
			continue;
		if (!text_file_save(files[i]->file, MODE_CONFIG))
			return false;
		fprintf(report, "updated %s\n", files[i]->file->path);
	}
	return true;
}
