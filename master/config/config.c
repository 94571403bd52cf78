#include "master/config/state.h"

#include "master/config/compose.h"
#include "master/config/conform.h"
#include "master/config/core_schema.h"
#include "master/config/env.h"
#include "master/config/file.h"
#include "master/config/permissions.h"
#include "master/config/report.h"
#include "master/config/resolve.h"
#include "master/config/yaml_text.h"

#define ENV_FILE_KEY "arbiter.env_file"

static void
account_free(void *data)
{
	struct config_account *account = data;

	g_free(account->key);
	g_free(account->policy_key);
	g_free(account);
}

void
config_free(struct config *config)
{
	if (config == NULL)
		return;
	g_ptr_array_unref(config->accounts);
	g_clear_pointer(&config->env, g_hash_table_unref);
	g_free(config->env_path);
	arena_free(config->arena);
	g_free(config);
}

/* The rest is resolved from the env file, so only the root file names it. */
static bool
find_env_file(struct config *config, const struct config_source *source,
    struct findings *findings)
{
	/* Of its own, or the file would count twice against the bounds. */
	g_autoptr(Arena) arena = arena_new();
	g_autofree char *path = config_root_file(source);
	struct node *root_file = yaml_read(arena, path, findings);
	struct node *setting = node_at(root_file, ENV_FILE_KEY);

	if (setting == NULL)
		return root_file != NULL;
	conform(arena, root_file, &config_root_field);
	if (!conform_check(arena, setting, findings))
		return false;

	g_autoptr(Resolver) resolver =
	    resolver_new(arena, root_file, NULL, RESOLVE_READING, findings);

	setting = resolve(resolver, setting);
	if (setting == NULL)
		return false;
	if (setting->type != NODE_NULL && setting->text[0] != '\0')
		config->env_path = config_relative_path(source, setting->text);
	return true;
}

static struct config *
config_begin(const struct config_source *source, struct findings *findings)
{
	g_autoptr(Config) config = g_new0(struct config, 1);
	g_autofree char *path = config_root_file(source);

	config->arena = arena_new();
	config->accounts = g_ptr_array_new_with_free_func(account_free);
	if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
		findings_fail(findings, NULL, NULL,
		    "config not found: %s; name its directory with "
		    "--config-dir, or create it with `arbiter-server bootstrap "
		    "--server`",
		    path);
		return NULL;
	}
	if (!find_env_file(config, source, findings))
		return NULL;
	return g_steal_pointer(&config);
}

static bool
compose_tree(struct config *config, const struct config_source *source,
    struct findings *findings)
{
	config->root = compose(config->arena, source, findings);
	if (config->root == NULL)
		return false;

	const struct node *setting = node_at(config->root, ENV_FILE_KEY);
	g_autofree char *root_file = config_root_file(source);

	if (node_string(setting) != NULL && setting->text[0] != '\0' &&
	    g_strcmp0(setting->place.file, root_file) != 0)
		node_warn(findings, setting,
		    "this has no effect; only %s can name the env file",
		    root_file);
	return true;
}

struct config *
config_compose(const struct config_source *source, struct findings *findings)
{
	g_autoptr(Config) config = config_begin(source, findings);

	if (config == NULL || !compose_tree(config, source, findings) ||
	    !conform_check(config->arena, config->root, findings))
		return NULL;
	return g_steal_pointer(&config);
}

struct config *
config_open_unchecked(
    const struct config_source *source, struct findings *findings)
{
	g_autoptr(Config) config = config_begin(source, findings);

	if (config == NULL ||
	    (!source->skip_permission_checks &&
	        !permissions_check(
	            source->directory, config->env_path, findings)) ||
	    !config_read_env(config, findings) ||
	    !compose_tree(config, source, findings))
		return NULL;
	return g_steal_pointer(&config);
}

struct config *
config_open(const struct config_source *source, struct findings *findings)
{
	g_autoptr(Config) config = config_open_unchecked(source, findings);

	if (config == NULL ||
	    !conform_check(config->arena, config->root, findings))
		return NULL;
	return g_steal_pointer(&config);
}

const char *
config_env_path(const struct config *config)
{
	return config->env_path;
}

bool
config_read_env(struct config *config, struct findings *findings)
{
	if (config->env_path == NULL)
		return true;
	g_clear_pointer(&config->env, g_hash_table_unref);
	config->env = env_read(config->env_path, findings);
	return config->env != NULL;
}

GPtrArray *
config_accounts(const struct config *config)
{
	return config->accounts;
}

void
config_locate(
    const struct config *config, struct findings *findings, unsigned first)
{
	for (unsigned i = first; i < findings->items->len; i++)
		report_locate(config->root, findings->items->pdata[i]);
}
