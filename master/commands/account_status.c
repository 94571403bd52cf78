#include "master/commands/account_status.h"

#include <string.h>

#include "master/commands/edit/selections.h"
#include "master/commands/names.h"
#include "master/commands/terminal.h"

struct status {
	GHashTable *known; /* these two are sets of "imap/bot" */
	GHashTable *active;
	GHashTable *names; /* of "bot" */
};

static GHashTable *
set_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void
note_account(struct status *status, const char *account)
{
	g_autofree char *name = g_path_get_basename(account);

	if (!name_is_plain(name))
		return;
	g_hash_table_add(status->known, g_strdup(account));
	g_hash_table_add(status->names, g_steal_pointer(&name));
}

static void
print_account(const struct status *status, const char *name, const char *prefix)
{
	g_autoptr(GPtrArray) inactive = g_ptr_array_new();
	g_autofree char *plugins = NULL;
	const char *gap = " ";

	printf("  %s:", name);
	for (size_t i = 0; plugin_registry[i] != NULL; i++) {
		const char *plugin = plugin_registry[i]->name;
		g_autofree char *account =
		    g_build_path("/", plugin, name, NULL);

		if (!g_hash_table_contains(status->known, account))
			continue;
		fputs(gap, stdout);
		if (g_hash_table_contains(status->active, account)) {
			print_in_colour(stdout, SEVERITY_PASS, "✓");
		} else {
			print_in_colour(stdout, SEVERITY_FAIL, "✗");
			g_ptr_array_add(inactive, (char *)plugin);
		}
		printf(" %s", plugin);
		gap = "  ";
	}
	putchar('\n');
	plugins = names_join(inactive, ",");
	if (inactive->len > 0)
		printf("    activate:\n"
		       "      %s config activate --plugin %s --account %s\n",
		    prefix, plugins, name);
}

static void
print_accounts(const struct status *status, const char *prefix)
{
	g_autoptr(GList) names = g_list_sort(
	    g_hash_table_get_keys(status->names), (GCompareFunc)strcmp);

	puts(names != NULL ? "accounts:" : "create account configs:");
	for (const GList *name = names; name != NULL; name = name->next)
		print_account(status, name->data, prefix);
	for (size_t i = 0; names == NULL && plugin_registry[i] != NULL; i++)
		printf("  %s bootstrap --plugin %s --account bot\n", prefix,
		    plugin_registry[i]->name);
}

bool
account_status_print(const struct config_source *source)
{
	g_autoptr(Selections) selections = selections_open(source);
	g_autoptr(GHashTable) known = set_new();
	g_autoptr(GHashTable) active = set_new();
	g_autoptr(GHashTable) names = set_new();
	struct status status = { known, active, names };
	g_autoptr(GPtrArray) files = names_of_account_files(source);
	g_autoptr(GPtrArray) selected = NULL;
	g_autofree char *prefix = command_prefix(source);

	if (selections == NULL)
		return false;
	selected = selections_in(selections, ACCOUNT_GROUP);
	for (unsigned i = 0; i < selected->len; i++) {
		note_account(&status, selected->pdata[i]);
		g_hash_table_add(active, g_strdup(selected->pdata[i]));
	}
	for (unsigned i = 0; i < files->len; i++)
		note_account(&status, files->pdata[i]);
	puts("installed plugins:");
	for (size_t i = 0; plugin_registry[i] != NULL; i++)
		printf("  %s\n", plugin_registry[i]->name);
	print_accounts(&status, prefix);
	return true;
}
