/* `config activate` and `config deactivate`. */
#include <string.h>

#include "master/commands/account_status.h"
#include "master/commands/edit/selections.h"
#include "master/commands/inspect.h"
#include "master/commands/names.h"
#include "master/commands/terminal.h"
#include "master/config/defaults.h"
#include "master/config/yaml_text.h"
#include "shared/text.h"

/* Names here are as the defaults lists have them: "imap/bot". */
struct direction {
	const char *state;
	bool (*apply)(const struct config_source *source,
	    struct selections *selections, const char *account);
	/* Looks at what the changed files compose to. */
	bool (*review)(const struct config_source *source,
	    const GPtrArray *plugins, const char *name);
};

static bool
config_exists(
    const struct config_source *source, const char *group, const char *name)
{
	g_autofree char *path = config_file_path(source, group, name);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* The policy that an account's file names, for g_free(). NULL on a failure. */
static char *
policy_of(const struct config_source *source, const char *account,
    struct findings *findings)
{
	g_autofree char *path =
	    config_file_path(source, ACCOUNT_GROUP, account);
	g_autofree char *plugin = g_path_get_dirname(account);
	g_autoptr(Arena) arena = arena_new();
	const struct node *tree, *name;
	g_autofree char *policy = NULL;
	g_autofree char *expected = NULL;

	if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
		findings_fail(findings, NULL, NULL,
		    "there is no account %s: %s does not exist\n`config "
		    "activate` alone lists the accounts, and `bootstrap` "
		    "writes one",
		    account, path);
		return NULL;
	}
	tree = yaml_read(arena, path, findings);
	if (tree == NULL)
		return NULL;
	name = node_get(tree, "policy");
	if (name == NULL || name->type == NODE_NULL || name->text == NULL ||
	    *name->text == '\0') {
		findings_fail(findings, NULL, NULL,
		    "%s: `policy` must name the account's policy", path);
		return NULL;
	}
	policy = g_build_path("/", plugin, name->text, NULL);
	if (name_is_plain(name->text) &&
	    config_exists(source, POLICY_GROUP, policy))
		return g_steal_pointer(&policy);
	if (config_exists(source, POLICY_GROUP, account))
		return g_strdup(account);
	expected = config_file_path(source, POLICY_GROUP, policy);
	findings_fail(findings, NULL, NULL,
	    "%s:%d: the policy's file, %s, does not exist", path,
	    name->place.line, expected);
	return NULL;
}

/* Whether an active file that is named after an account has that package. */
static bool
is_taken(struct selections *selections, const char *group, const char *name,
    const char *package)
{
	g_autoptr(GPtrArray) others = selections_in(selections, group);

	for (unsigned i = 0; i < others->len; i++) {
		const char *other = others->pdata[i];
		g_autofree char *its =
		    selections_package(selections, group, other);

		if (strcmp(its, package) == 0 && strcmp(other, name) != 0 &&
		    config_exists(selections->source, ACCOUNT_GROUP, other))
			return true;
	}
	return false;
}

/* A copy with its original's package would take that one's place. */
static bool
is_its_own(struct selections *selections, const char *group, const char *name)
{
	g_autofree char *file =
	    config_file_path(selections->source, group, name);
	g_autofree char *path = g_build_path("/", group, name, NULL);
	g_autofree char *folder = package_join("", "_group_", path);
	g_autofree char *own = package_join(folder, "_name_", path);
	g_autofree char *package = selections_package(selections, group, name);
	g_autofree char *clash = package_header_clash(file, package);

	if (clash == NULL && package_is_record(package) &&
	    strcmp(package, own) != 0 &&
	    (!packages_meet(package, folder) ||
	        is_taken(selections, group, name, package)))
		clash = package_copy_message(file, package);
	return clash == NULL || complain("%s", clash);
}

/* No order suits both a base file and an overlay, so the operator must look. */
static bool
select_file(struct selections *selections, json_object *before,
    const char *group, const char *name)
{
	g_autofree char *package = selections_package(selections, group, name);
	g_autofree char *record = package_is_record(package) ?
	    g_strdup(package) :
	    g_strdelimit(g_build_path("/", group, name, NULL), "/", '.');

	if (!selections_have(selections, group, name) &&
	    value_at(before, strchr(record, '.') + 1) != NULL)
		caution("another file also sets %s, and can override %s/%s\n"
		        "see the result with `config show --package %s`",
		    record, group, name, record);
	return selections_add(selections, group, name);
}

static bool
activate(const struct config_source *source, struct selections *selections,
    const char *account)
{
	g_autoptr(Findings) findings = findings_new();
	g_autofree char *policy = policy_of(source, account, findings);
	g_autoptr(json_object) before = NULL;

	if (policy == NULL)
		return complain_of(findings);
	before = inspect_tree(source, false, findings);
	return is_its_own(selections, ACCOUNT_GROUP, account) &&
	    is_its_own(selections, POLICY_GROUP, policy) &&
	    select_file(selections, before, ACCOUNT_GROUP, account) &&
	    select_file(selections, before, POLICY_GROUP, policy);
}

static bool
policy_is_in_use(const struct config_source *source,
    struct selections *selections, const char *policy)
{
	g_autoptr(GPtrArray) accounts =
	    selections_in(selections, ACCOUNT_GROUP);
	g_autoptr(Findings) ignored = findings_new();

	for (unsigned i = 0; i < accounts->len; i++) {
		g_autofree char *its =
		    policy_of(source, accounts->pdata[i], ignored);

		if (g_strcmp0(its, policy) == 0)
			return true;
	}
	return false;
}

/* The same for an account that is inline, or that inherits its policy. */
static bool
policy_is_shared(const struct config_source *source, const char *account)
{
	g_autoptr(json_object) tree = inspect_quietly(source);
	g_auto(GStrv) parts = g_strsplit(account, "/", 2);
	const char *policy = value_string(
	    inspect_record(tree, "account", parts[0], parts[1]), "policy");

	value_each_member (
	    value_get(value_get(tree, "account"), parts[0]), other) {
		const char *its = value_string(other.val, "policy");

		if (strcmp(other.key, parts[1]) != 0 &&
		    (g_strcmp0(its, policy) == 0 ||
		        g_strcmp0(its, CONFIG_REDACTED) == 0))
			return true;
	}
	return false;
}

static bool
deactivate(const struct config_source *source, struct selections *selections,
    const char *account)
{
	g_autoptr(Findings) findings = findings_new();
	g_autofree char *policy = policy_of(source, account, findings);

	/* An active account goes even if its files are lost or broken. */
	if (!selections_have(selections, ACCOUNT_GROUP, account))
		return policy != NULL || complain_of(findings);
	if (!selections_remove(selections, ACCOUNT_GROUP, account))
		return false;
	return policy == NULL || policy_is_in_use(source, selections, policy) ||
	    policy_is_shared(source, account) ||
	    selections_remove(selections, POLICY_GROUP, policy);
}

static void
warn_of_policy(json_object *tree, const struct plugin *plugin, const char *name)
{
	const char *policy = value_string(
	    inspect_record(tree, "account", plugin->name, name), "policy");
	json_object *settings = policy != NULL ?
	    inspect_record(tree, "policy", plugin->name, policy) :
	    NULL;
	const char *warning = NULL;

	if (settings != NULL && plugin->activation_warning != NULL)
		warning = plugin->activation_warning(settings);
	if (warning != NULL)
		caution("%s/%s: %s", plugin->name, name, warning);
}

/* A grant outlives its account, and this may be another mailbox. */
static void
warn_of_grants(json_object *tree, const char *plugin, const char *name)
{
	g_autofree char *account = g_build_path("/", plugin, name, NULL);
	g_autoptr(GString) holders = g_string_new(NULL);

	value_each_member (value_get(tree, "agent"), agent)
		value_each_item (value_get(agent.val, "accounts"), grant)
			if (g_strcmp0(value_text(grant), account) == 0)
				text_list_add(holders, "%s", agent.key);
	if (holders->len > 0)
		caution("%s is already granted to: %s", account, holders->str);
}

static bool
review_activation(const struct config_source *source, const GPtrArray *plugins,
    const char *name)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(json_object) tree = inspect_tree(source, false, findings);

	if (tree == NULL)
		caution_of(findings);
	for (unsigned i = 0; i < plugins->len; i++) {
		warn_of_policy(tree, plugin_find(plugins->pdata[i]), name);
		warn_of_grants(tree, plugins->pdata[i], name);
	}
	return true;
}

static bool
review_deactivation(const struct config_source *source,
    const GPtrArray *plugins, const char *name)
{
	g_autoptr(json_object) tree = inspect_quietly(source);

	for (unsigned i = 0; i < plugins->len; i++) {
		const char *plugin = plugins->pdata[i];

		if (inspect_record(tree, "account", plugin, name) != NULL)
			return complain(
			    "%s/%s is still active, since another file defines "
			    "arbiter.account.%s.%s\nremove it there",
			    plugin, name, plugin, name);
	}
	inspect_reload(source);
	return true;
}

static bool
change(const struct config_source *source, const struct direction *direction,
    const GPtrArray *plugins, const char *name)
{
	g_auto(Descriptor) lock = directory_lock(source->directory);
	g_autoptr(Selections) selections =
	    lock >= 0 ? selections_open(source) : NULL;
	g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *listed = NULL;

	if (selections == NULL)
		return false;
	for (unsigned i = 0; i < plugins->len; i++) {
		char *account =
		    g_build_path("/", plugins->pdata[i], name, NULL);

		g_ptr_array_add(accounts, account);
		if (plugin_named(plugins->pdata[i]) == NULL ||
		    !direction->apply(source, selections, account))
			return false;
	}
	if (!selections_save(selections, stdout) ||
	    !direction->review(source, plugins, name))
		return false;
	listed = names_join(accounts, ", ");
	if (!selections_changed(selections))
		printf("account%s already %s: %s\n",
		    accounts->len > 1 ? "s" : "", direction->state, listed);
	return true;
}

static int
run(const struct command_line *cmdline, const struct direction *direction)
{
	const char *name = flag_value(cmdline, "account");
	g_autoptr(GPtrArray) plugins = NULL;

	if (flag_given(cmdline, "plugin") != (name != NULL))
		return usage_error(
		    cmdline, "--plugin and --account go together");
	if (name == NULL)
		return exit_status(account_status_print(&cmdline->source));
	plugins = names_of_plugins(cmdline);
	if (plugins == NULL || !name_is_usable(cmdline, "account", name))
		return EXIT_USAGE;
	return exit_status(change(&cmdline->source, direction, plugins, name));
}

static int
run_activate(const struct command_line *cmdline)
{
	return run(cmdline,
	    &(struct direction){ "active", activate, review_activation });
}

static int
run_deactivate(const struct command_line *cmdline)
{
	return run(cmdline,
	    &(struct direction){ "inactive", deactivate, review_deactivation });
}

static const struct flag flags[] = {
	{ .name = "plugin",
	    .alias = "plugins",
	    .value = "P[,P...]",
	    .help = "the plugins that have the account" },
	{ .name = "account",
	    .alias = "accounts",
	    .value = "NAME",
	    .help = "the account's name" },
	{ 0 }
};

static const char details[] =
    "A running server takes the change at SIGHUP. With no options, it shows "
    "which\naccounts are active.";

const struct command activate_command = {
	.name = "activate",
	.summary = "Put an account and its policy into service.",
	.details = details,
	.flags = flags,
	.run = run_activate,
};

const struct command deactivate_command = {
	.name = "deactivate",
	.summary = "Take an account out of service, and keep its files.",
	.details = details,
	.flags = flags,
	.run = run_deactivate,
};
