/* `bootstrap`: writes starter files, all of them or none. */
#include <stdlib.h>
#include <string.h>

#include "master/commands/command.h"
#include "master/commands/edit/selections.h"
#include "master/commands/inspect.h"
#include "master/commands/names.h"
#include "master/commands/starter.h"
#include "master/commands/terminal.h"

#define DEFAULT_ACCOUNT "default"

enum fate {
	FATE_CREATE,
	FATE_LEAVE,
	FATE_OVERWRITE,
	FATE_REFUSE,
};

struct target {
	char *path;
	char *text;
	enum fate fate;
};

static void
target_free(void *data)
{
	struct target *target = data;

	g_free(target->path);
	g_free(target->text);
	g_free(target);
}

/* Takes both strings. */
static void
add_target(GPtrArray *targets, char *path, char *text)
{
	struct target *target = g_new0(struct target, 1);

	target->path = path;
	target->text = text;
	g_ptr_array_add(targets, target);
}

static bool
decide_fate(struct target *target, bool force)
{
	g_autoptr(TextFile) file = NULL;

	/* Force replaces even a file that cannot be read as text. */
	if (force && g_file_test(target->path, G_FILE_TEST_IS_REGULAR)) {
		target->fate = FATE_OVERWRITE;
		return true;
	}
	file = text_file_open(target->path);
	if (file == NULL)
		return false;
	text_file_splice(file, 0, file->text->len, target->text);
	if (file->original == NULL)
		target->fate = FATE_CREATE;
	else
		target->fate =
		    text_file_changed(file) ? FATE_REFUSE : FATE_LEAVE;
	return true;
}

static bool
decide_fates(const struct command_line *cmdline, GPtrArray *targets)
{
	for (unsigned i = 0; i < targets->len; i++)
		if (!decide_fate(
		        targets->pdata[i], flag_given(cmdline, "force")))
			return false;
	return true;
}

static bool
rehearse(const struct command_line *cmdline, GPtrArray *targets)
{
	static const char *const words[] = {
		[FATE_CREATE] = "create",
		[FATE_LEAVE] = "leave unchanged",
		[FATE_OVERWRITE] = "overwrite",
		[FATE_REFUSE] = "refuse to overwrite changed",
	};

	if (!decide_fates(cmdline, targets))
		return false;
	puts("dry mode; no files changed");
	for (unsigned i = 0; i < targets->len; i++) {
		const struct target *target = targets->pdata[i];

		printf("would %s %s\n", words[target->fate], target->path);
	}
	return true;
}

static bool
write_targets(const struct command_line *cmdline, GPtrArray *targets)
{
	const char *directory = cmdline->source.directory;
	g_auto(Descriptor) lock =
	    directory_ensure(directory) ? directory_lock(directory) : -1;

	if (lock < 0 || !decide_fates(cmdline, targets))
		return false;
	for (unsigned i = 0; i < targets->len; i++) {
		const struct target *target = targets->pdata[i];

		if (target->fate == FATE_REFUSE)
			return complain("refusing to overwrite changed file "
			                "%s\nnothing was written; --force "
			                "replaces it",
			    target->path);
	}
	for (unsigned i = 0; i < targets->len; i++) {
		const struct target *target = targets->pdata[i];
		bool leave = target->fate == FATE_LEAVE;

		if (!leave &&
		    !file_replace(target->path, target->text, MODE_CONFIG))
			return false;
		printf("%s %s\n", leave ? "unchanged" : "wrote", target->path);
	}
	return true;
}

/* Files too broken to say are taken to have required them. */
static bool
required_tokens(const struct config_source *source)
{
	g_autofree char *root = config_root_file(source);
	g_autoptr(Findings) ignored = findings_new();
	g_autoptr(json_object) tree = inspect_tree(source, false, ignored);
	json_object *open = value_at(tree, "server.allow_anonymous");

	if (tree == NULL)
		return g_file_test(root, G_FILE_TEST_EXISTS);
	if (open != NULL)
		return !value_bool(
		    value_get(tree, "server"), "allow_anonymous");
	return value_first_member(value_get(tree, "agent")).entry != NULL;
}

static int
bootstrap_server(const struct command_line *cmdline)
{
	const struct config_source *source = &cmdline->source;
	g_autoptr(GPtrArray) targets =
	    g_ptr_array_new_with_free_func(target_free);
	bool stays_closed;

	for (const struct flag *flag = cmdline->command->flags;
	     flag->name != NULL; flag++)
		if (flag_given(cmdline, flag->name) &&
		    strcmp(flag->name, "server") != 0 &&
		    strcmp(flag->name, "force") != 0)
			return usage_error(cmdline,
			    "--server cannot go with --%s", flag->name);
	if (strcmp(source->name, PLUGINS_CONFIG) == 0)
		return usage_error(
		    cmdline, "the root file cannot be named " PLUGINS_CONFIG);
	stays_closed = flag_given(cmdline, "force") && required_tokens(source);
	add_target(
	    targets, config_root_file(source), starter_root(stays_closed));
	add_target(targets, config_file_path(source, NULL, PLUGINS_CONFIG),
	    g_strdup(starter_selections));
	if (!write_targets(cmdline, targets))
		return EXIT_FAILURE;
	if (stays_closed)
		caution(
		    "no agent is active now, and callers without a token are "
		    "refused\n`agent add NAME --force` admits one again");
	return EXIT_SUCCESS;
}

static int
list_variants(const struct command_line *cmdline, const GPtrArray *names)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	const struct plugin *plugin;

	if (names->len != 1)
		return usage_error(
		    cmdline, "--list-variants takes exactly one plugin");
	plugin = plugin_named(names->pdata[0]);
	if (plugin == NULL)
		return EXIT_FAILURE;
	for (const struct policy_variant *variant = plugin->variants;
	     variant->name != NULL; variant++)
		g_ptr_array_add(lines,
		    g_strconcat(variant->name, "\t", variant->summary, NULL));
	names_sort(lines);
	for (unsigned i = 0; i < lines->len; i++)
		puts(lines->pdata[i]);
	return EXIT_SUCCESS;
}

/*
 * The file of another account that has this reference, for g_free(); NULL if
 * there is none, or if a file of this account has it already.
 */
static char *
find_rival(const struct config_source *source, const char *account,
    const char *reference)
{
	g_autoptr(GPtrArray) files = names_of_account_files(source);
	g_autofree char *rival = NULL;

	for (unsigned i = 0; i < files->len; i++) {
		const char *name = files->pdata[i];
		g_autofree char *path =
		    config_file_path(source, ACCOUNT_GROUP, name);
		g_autofree char *problem = NULL;
		g_autofree char *text = config_file_read(path, &problem);

		if (text == NULL || strstr(text, reference) == NULL)
			continue;
		if (strcmp(strchr(name, '/') + 1, account) == 0)
			return NULL;
		if (rival == NULL)
			rival = g_steal_pointer(&path);
	}
	return g_steal_pointer(&rival);
}

/* Shared variables would log the new account in to the other's mailbox. */
static bool
has_own_variables(
    const struct config_source *source, const char *account, const char *text)
{
	g_autoptr(GRegex) pattern =
	    g_regex_new("oc\\.env:\\w+_ACCOUNT_\\w+", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(pattern, text, 0, &match);
	     g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *reference = g_match_info_fetch(match, 0);
		g_autofree char *rival = find_rival(source, account, reference);

		if (rival != NULL)
			return complain(
			    "the account '%s' would use the variable "
			    "%s, as %s does\nchoose another name",
			    account, strchr(reference, ':') + 1, rival);
	}
	return true;
}

/* account is NULL for a policy alone. */
static bool
add_plugin_targets(GPtrArray *targets, const struct command_line *cmdline,
    const struct plugin *plugin, const char *account, const char *policy)
{
	const struct config_source *source = &cmdline->source;
	const char *provider = flag_value(cmdline, "provider");
	g_autofree char *accounts = plugin_group(ACCOUNT_GROUP, plugin);
	g_autofree char *policies = plugin_group(POLICY_GROUP, plugin);
	g_auto(Error) err = { 0 };
	char *text;

	if (account != NULL) {
		g_autofree char *path =
		    config_file_path(source, accounts, account);

		text = starter_account(plugin, account, policy, provider, &err);
		if (text == NULL)
			return complain("%s", err.message);
		add_target(targets, g_strdup(path), text);
		if (!g_file_test(path, G_FILE_TEST_EXISTS) &&
		    !has_own_variables(source, account, text))
			return false;
	}
	text = starter_policy(
	    plugin, policy, flag_value(cmdline, "variant"), provider, &err);
	if (text == NULL)
		return complain("%s", err.message);
	add_target(targets, config_file_path(source, policies, policy), text);
	return true;
}

static void
print_next_steps(
    const struct command_line *cmdline, const char *account, const char *policy)
{
	g_autofree char *prefix = command_prefix(&cmdline->source);

	if (account == NULL) {
		printf("\nTo use it, put `policy: %s` in an account's file and "
		       "activate that account.\n",
		    policy);
		return;
	}
	printf("\nEdit these files, then activate the account:\n"
	       "  %s config activate --plugin %s --account %s\n"
	       "Make room for its credentials in the env file, and fill them "
	       "in:\n"
	       "  %s env bootstrap\n"
	       "Try it:\n"
	       "  %s config check --live\n",
	    prefix, flag_value(cmdline, "plugin"), account, prefix, prefix);
}

static bool
bootstrap_plugins(const struct command_line *cmdline, const GPtrArray *names,
    const char *account, const char *policy)
{
	g_autoptr(GPtrArray) targets =
	    g_ptr_array_new_with_free_func(target_free);

	for (unsigned i = 0; i < names->len; i++) {
		const struct plugin *plugin = plugin_named(names->pdata[i]);

		if (plugin == NULL ||
		    !add_plugin_targets(
		        targets, cmdline, plugin, account, policy))
			return false;
	}
	if (flag_given(cmdline, "dry-mode"))
		return rehearse(cmdline, targets);
	if (!write_targets(cmdline, targets))
		return false;
	print_next_steps(cmdline, account, policy);
	return true;
}

static int
run_bootstrap(const struct command_line *cmdline)
{
	const char *account = flag_value(cmdline, "account");
	const char *policy = flag_value(cmdline, "policy");
	const char *name = policy != NULL ? policy : account;
	g_autoptr(GPtrArray) plugins = NULL;
	g_autofree char *own_policy = NULL;

	if (flag_given(cmdline, "server"))
		return bootstrap_server(cmdline);
	if (!flag_given(cmdline, "plugin"))
		return usage_error(cmdline, "--server or --plugin is needed");
	if (account != NULL && policy != NULL)
		return usage_error(
		    cmdline, "--account cannot go with --policy");
	plugins = names_of_plugins(cmdline);
	if (plugins == NULL)
		return EXIT_USAGE;
	if (flag_given(cmdline, "list-variants"))
		return list_variants(cmdline, plugins);

	if (name == NULL)
		name = DEFAULT_ACCOUNT;
	if (*name == '\0')
		return usage_error(cmdline, "--policy needs a name");
	if (!name_is_usable(
	        cmdline, policy != NULL ? "policy" : "account", name))
		return EXIT_USAGE;
	if (strcmp(name, "schema") == 0)
		return usage_error(cmdline,
		    "the name 'schema' is taken by the plugin's own defaults");
	if (policy != NULL)
		return exit_status(
		    bootstrap_plugins(cmdline, plugins, NULL, policy));
	own_policy = g_strconcat(name, "_policy", NULL);
	return exit_status(
	    bootstrap_plugins(cmdline, plugins, name, own_policy));
}

static const struct flag flags[] = {
	{ .name = "server", .help = "write the root file and plugins.yaml" },
	{ .name = "plugin",
	    .alias = "plugins",
	    .value = "P[,P...]",
	    .help = "write an account and its policy for each plugin" },
	{ .name = "account",
	    .alias = "accounts",
	    .value = "NAME",
	    .help = "the account's name (" DEFAULT_ACCOUNT ")" },
	{ .name = "policy",
	    .alias = "policies",
	    .value = "NAME",
	    .value_optional = true,
	    .help = "write only a policy" },
	{ .name = "provider",
	    .value = "NAME",
	    .help = "fill in its servers and folders: arbiter-providers(7)" },
	{ .name = "variant",
	    .value = "NAME",
	    .help = "the policy to start from (the closed one)" },
	{ .name = "list-variants", .help = "list those, and write nothing" },
	{ .name = "force", .help = "replace files that have been changed" },
	{ .name = "dry-mode", .help = "only say what would be written" }, { 0 }
};

const struct command bootstrap_command = {
	.name = "bootstrap",
	.summary = "Write starter files for the server, accounts and policies.",
	.details = "Begin with --server, then add each mailbox with --plugin "
	           "and --account.\nNothing is served until `config activate`.",
	.area = "bootstrap",
	.flags = flags,
	.run = run_bootstrap,
};
