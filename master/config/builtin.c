#include "master/config/builtin.h"

#include <string.h>

#include "master/config/core_schema.h"

static const char *const core_groups[] = { "arbiter", "arbiter/server",
	"arbiter/account", "arbiter/policy", "arbiter/agent", NULL };

/* Whether these are count names that begin arbiter/<kind>/<plugin>. */
static bool
is_below_plugin(char **names, unsigned count)
{
	return g_strv_length(names) == count &&
	    strcmp(names[0], "arbiter") == 0 &&
	    schema_plugin_record(names[1], names[2]) != NULL;
}

static bool
find_for_plugin(const char *path, struct builtin *builtin)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	if (!is_below_plugin(names, 4))
		return false;
	if (strcmp(names[3], "example") != 0)
		return strcmp(names[3], "schema") == 0;

	const struct plugin *plugin = plugin_find(names[2]);
	bool is_account = strcmp(names[1], "account") == 0;

	builtin->yaml =
	    is_account ? plugin->example_account : plugin->example_policy;
	builtin->name = is_account ? "bot" : "bot_policy";
	return builtin->yaml != NULL;
}

bool
builtin_find(const char *path, struct builtin *builtin)
{
	*builtin = (struct builtin){ 0 };
	if (strcmp(path, "arbiter/server/schema") == 0 ||
	    strcmp(path, "arbiter/server/http") == 0) {
		builtin->package = "arbiter.server";
		return true;
	}
	return strcmp(path, "arbiter_app_config_schema") == 0 ||
	    find_for_plugin(path, builtin);
}

bool
builtin_has_group(const char *group)
{
	g_auto(GStrv) names = g_strsplit(group, "/", -1);

	return g_strv_contains(core_groups, group) || is_below_plugin(names, 3);
}
