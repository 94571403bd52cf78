#include "master/commands/names.h"

#include <string.h>

#include "master/commands/edit/selections.h"
#include "master/commands/terminal.h"
#include "shared/text.h"

bool
name_is_plain(const char *name)
{
	size_t length =
	    strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");

	return length > 0 && name[length] == '\0';
}

bool
name_is_usable(
    const struct command_line *cmdline, const char *kind, const char *name)
{
	/* These mean something else in a package or a defaults list. */
	static const char *const keywords[] = { "_global_", "_group_", "_here_",
		"_name_", "_self_", NULL };

	if (!name_is_plain(name) || strlen(name) > NAME_MAX_LENGTH)
		usage_error(cmdline,
		    "the %s name '%s' must be 1 to %d letters, digits, _ or -",
		    kind, name, NAME_MAX_LENGTH);
	else if (g_strv_contains(keywords, name))
		usage_error(cmdline, "the name '%s' is reserved", name);
	else
		return true;
	return false;
}

GPtrArray *
names_split(const char *text)
{
	g_auto(GStrv) items = g_strsplit(text, ",", -1);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (char **item = items; *item != NULL; item++)
		if (!g_ptr_array_find_with_equal_func(
		        names, g_strstrip(*item), g_str_equal, NULL))
			g_ptr_array_add(names, g_strdup(*item));
	return names;
}

GPtrArray *
names_of_plugins(const struct command_line *cmdline)
{
	g_autoptr(GPtrArray) names = names_split(flag_value(cmdline, "plugin"));

	for (unsigned i = 0; i < names->len; i++)
		if (!name_is_usable(cmdline, "plugin", names->pdata[i]))
			return NULL;
	return g_steal_pointer(&names);
}

void
names_sort(GPtrArray *names)
{
	g_ptr_array_sort(names, text_compare_indirect);
}

char *
names_join(const GPtrArray *names, const char *separator)
{
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < names->len; i++)
		g_string_append_printf(text, "%s%s", i > 0 ? separator : "",
		    (char *)names->pdata[i]);
	return g_string_free(text, FALSE);
}

const struct plugin *
plugin_named(const char *name)
{
	const struct plugin *plugin = plugin_find(name);
	g_autoptr(GString) known = g_string_new(NULL);

	if (plugin != NULL)
		return plugin;
	for (size_t i = 0; plugin_registry[i] != NULL; i++)
		text_list_add(known, "%s", plugin_registry[i]->name);
	complain("unknown plugin '%s'; choose from %s", name, known->str);
	return NULL;
}

char *
plugin_group(const char *group, const struct plugin *plugin)
{
	return g_build_path("/", group, plugin->name, NULL);
}

GPtrArray *
names_of_account_files(const struct config_source *source)
{
	GPtrArray *accounts = g_ptr_array_new_with_free_func(g_free);

	for (const struct plugin *const *plugin = plugin_registry;
	     *plugin != NULL; plugin++) {
		g_autofree char *path = g_build_filename(
		    source->directory, ACCOUNT_GROUP, (*plugin)->name, NULL);
		g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
		const char *file;

		while (directory != NULL &&
		    (file = g_dir_read_name(directory)) != NULL)
			if (g_str_has_suffix(file, ".yaml"))
				g_ptr_array_add(accounts,
				    g_strdup_printf("%s/%.*s", (*plugin)->name,
				        (int)(strrchr(file, '.') - file),
				        file));
	}
	return accounts;
}
