#include "master/config/group_override.h"

#include <string.h>

#include "master/config/report.h"

/* Whether a ~group or ~group=name takes out the config at path. */
static bool
deletes(const struct entry *deletion, const char *group, const char *path)
{
	g_autofree char *own_group = config_path_group(path);

	if (deletion->choice == NULL)
		return strcmp(deletion->path, group) == 0 ||
		    strcmp(deletion->path, own_group) == 0;
	for (size_t i = 0; i < choice_count(deletion->choice); i++) {
		g_autofree char *named = config_path_join(
		    deletion->path, choice_item(deletion->choice, i)->text);

		if (g_strcmp0(named, path) == 0)
			return true;
	}
	return false;
}

bool
group_overrides_delete(GArray *group_overrides, const char *group,
    const char *package, const char *path)
{
	bool deleted = false;

	for (unsigned i = 0; i < group_overrides->len; i++) {
		struct group_override *group_override =
		    &g_array_index(group_overrides, struct group_override, i);
		const char *only = group_override->entry.package;

		if (group_override->action == OVERRIDE_DELETE &&
		    (only == NULL || g_strcmp0(only, package) == 0) &&
		    deletes(&group_override->entry, group, path))
			deleted = group_override->used = true;
	}
	return deleted;
}

const struct node *
group_overrides_choice(GArray *group_overrides, const char *group,
    const char *package, const struct node *written)
{
	const struct node *choice = NULL;

	for (unsigned i = 0; i < group_overrides->len; i++) {
		struct group_override *group_override =
		    &g_array_index(group_overrides, struct group_override, i);
		const struct entry *entry = &group_override->entry;

		if (strcmp(entry->path, group) != 0 ||
		    g_strcmp0(entry->package, package) != 0)
			continue;
		if (group_override->action == OVERRIDE_SET && choice == NULL)
			choice = entry->choice;
		group_override->used |=
		    group_override->action == OVERRIDE_SET ||
		    entry->choice == NULL;
	}
	return choice != NULL ? choice : written;
}

bool
group_overrides_check_used(GArray *group_overrides, struct findings *findings)
{
	for (unsigned i = 0; i < group_overrides->len; i++) {
		const struct group_override *group_override =
		    &g_array_index(group_overrides, struct group_override, i);
		const struct entry *entry = &group_override->entry;
		bool could_add = group_override->action == OVERRIDE_SET &&
		    entry->place.line == 0;

		if (!group_override->used)
			return report_place(findings, entry->place,
			    "%s: no defaults list has such an entry to %s%s",
			    entry->path,
			    group_override->action == OVERRIDE_SET ? "replace" :
			                                             "remove",
			    could_add ? "; put + before it to add one" : "");
	}
	return true;
}
