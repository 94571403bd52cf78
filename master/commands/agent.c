/* `agent add`, `agent list` and `agent remove`. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "master/certificate.h"
#include "master/commands/edit/selections.h"
#include "master/commands/inspect.h"
#include "master/commands/names.h"
#include "master/commands/starter.h"
#include "master/commands/terminal.h"
#include "master/config/defaults.h"
#include "shared/crypto.h"
#include "shared/text.h"

#define TOKEN_BYTES 32
#define ANONYMOUS_KEY "arbiter.server.allow_anonymous"

/* In the root file, so that it outlasts every agent's own. */
static bool
require_tokens(struct selections *selections)
{
	return yaml_file_set(selections->root, ANONYMOUS_KEY, "false");
}

static bool
grant_is_sound(
    const struct config_source *source, json_object *tree, const char *grant)
{
	g_auto(GStrv) parts = g_strsplit(grant, "/", 2);
	g_autofree char *path = config_file_path(source, ACCOUNT_GROUP, grant);

	if (plugin_named(parts[0]) == NULL)
		return false;
	return inspect_record(tree, "account", parts[0], parts[1]) != NULL ||
	    g_file_test(path, G_FILE_TEST_EXISTS) ||
	    complain("there is no account %s to grant\n"
	             "`arbiter-server config activate` lists them",
	        grant);
}

/* The grants as a YAML list, for g_free(); NULL if one names no account. */
static char *
format_grants(const struct config_source *source, json_object *tree,
    const GPtrArray *grants)
{
	g_autofree char *joined = names_join(grants, ", ");

	for (unsigned i = 0; i < grants->len; i++)
		if (!grant_is_sound(source, tree, grants->pdata[i]))
			return NULL;
	return g_strdup_printf("[%s]", joined);
}

/* grants is NULL to keep those of the file that exists. */
static bool
write_agent(
    const char *path, const char *name, const char *token, const char *grants)
{
	g_autofree char *digest = sha256_hex(token);
	g_autofree char *quoted = g_strdup_printf("\"%s\"", digest);
	g_autofree char *text = NULL;
	g_autoptr(YamlFile) yaml = NULL;

	if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
		text = starter_agent(name, quoted, grants);
		return file_replace(path, text, MODE_CONFIG);
	}
	yaml = yaml_file_open(path);
	return yaml != NULL && yaml_file_set(yaml, "token_sha256", quoted) &&
	    (grants == NULL || yaml_file_set(yaml, "accounts", grants)) &&
	    text_file_save(yaml->file, MODE_CONFIG);
}

/* A token written into a copy would go to the original's agent. */
static bool
is_its_own(struct selections *selections, const char *name, const char *path)
{
	g_autofree char *package =
	    selections_package(selections, AGENT_GROUP, name);
	g_autofree char *own = g_strconcat("arbiter.agent.", name, NULL);
	g_autofree char *clash = package_copy_message(path, package);

	return !package_is_record(package) || strcmp(package, own) == 0 ||
	    complain("%s", clash);
}

static bool
may_write(const struct command_line *cmdline, json_object *tree,
    const char *name, const char *path)
{
	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return flag_given(cmdline, "force") ||
		    complain("the agent '%s' exists\n--force gives it a new "
		             "token, and voids the old",
		        name);
	if (value_get(value_get(tree, "agent"), name) != NULL)
		return complain(
		    "the agent '%s' is defined in a file other than %s", name,
		    path);
	return flag_given(cmdline, "grant") ||
	    complain("there is no agent '%s'; a new one needs --grant", name);
}

static bool
has_only(struct config *config, const char *key, const GPtrArray *grants)
{
	g_autoptr(Findings) ignored = findings_new();
	g_autoptr(json_object) composed = NULL;
	g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);

	if (!config_value(config, key, &composed, ignored))
		return false;
	value_each_item (composed, grant)
		if (value_text(grant) != NULL)
			g_hash_table_add(held, (char *)value_text(grant));
	for (unsigned i = 0; i < grants->len; i++)
		if (!g_hash_table_remove(held, grants->pdata[i]))
			return false;
	return g_hash_table_size(held) == 0;
}

/* Another file may override what we wrote, and keep an old token alive. */
static bool
took_effect(const struct config_source *source, const char *name,
    const char *token, const GPtrArray *grants)
{
	g_autoptr(Config) config = inspect_compose(source);
	g_autofree char *key =
	    g_strdup_printf("arbiter.agent.%s.token_sha256", name);
	g_autofree char *grants_key =
	    g_strdup_printf("arbiter.agent.%s.accounts", name);
	g_autofree char *digest = sha256_hex(token);
	g_autoptr(Findings) ignored = findings_new();
	g_autoptr(json_object) open = NULL;

	if (config == NULL)
		return false;
	if (g_strcmp0(config_written(config, key), digest) != 0)
		return complain("the new token has no effect, since another "
		                "file sets %s\nremove it there",
		    key);
	if (grants != NULL && !has_only(config, grants_key, grants))
		return complain(
		    "the new grants have no effect, since another file "
		    "sets %s\nremove it there and repeat this command; the old "
		    "token is void after a reload",
		    grants_key);
	if (config_value(config, ANONYMOUS_KEY, &open, ignored) &&
	    json_object_get_boolean(open))
		caution("callers still need no token, since another file "
		        "sets " ANONYMOUS_KEY);
	return true;
}

static void
print_pin(const struct config_source *source)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(Deployment) deployment =
	    config_rehearse_reload(source, findings);
	g_autoptr(Certificate) certificate =
	    deployment != NULL ? certificate_load(deployment, findings) : NULL;

	caution_of(findings);
	fputs("The token is shown only this once. Give it to the agent as "
	      "ARBITER_TOKEN,\n",
	    stderr);
	if (certificate != NULL)
		fprintf(stderr, "with ARBITER_TLS_PIN=%s\n", certificate->pin);
	else
		fputs("with ARBITER_TLS_PIN, which `serve` logs once the "
		      "faults above are mended.\n",
		    stderr);
	advise_on_reload(findings);
}

static bool
add(const struct command_line *cmdline, const char *name, const char *token,
    const GPtrArray *grants)
{
	const struct config_source *source = &cmdline->source;
	g_auto(Descriptor) lock = directory_lock(source->directory);
	g_autoptr(Selections) selections =
	    lock >= 0 ? selections_open(source) : NULL;
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(json_object) tree = NULL;
	g_autofree char *path = config_file_path(source, AGENT_GROUP, name);
	g_autofree char *list = NULL;

	if (selections == NULL)
		return false;
	tree = inspect_tree(source, false, findings);
	if (tree == NULL)
		return complain_of(findings);
	if (!is_its_own(selections, name, path) ||
	    !may_write(cmdline, tree, name, path))
		return false;
	if (grants != NULL) {
		list = format_grants(source, tree, grants);
		if (list == NULL)
			return false;
	}
	if (!require_tokens(selections) ||
	    !selections_add(selections, AGENT_GROUP, name) ||
	    !write_agent(path, name, token, list))
		return false;
	fprintf(stderr, "wrote %s\n", path);
	return selections_save(selections, stderr) &&
	    took_effect(source, name, token, grants);
}

static bool
grant_is_well_formed(const char *grant)
{
	g_auto(GStrv) parts = g_strsplit(grant, "/", 2);

	return g_strv_length(parts) == 2 && name_is_plain(parts[0]) &&
	    name_is_plain(parts[1]);
}

static int
run_add(const struct command_line *cmdline)
{
	const char *name = cmdline->operands->pdata[0];
	const char *listed = flag_value(cmdline, "grant");
	g_autoptr(GPtrArray) grants =
	    listed != NULL ? names_split(listed) : NULL;
	g_autofree char *token = random_token(TOKEN_BYTES);

	if (!name_is_usable(cmdline, "agent", name))
		return EXIT_USAGE;
	if (grants == NULL && !flag_given(cmdline, "force"))
		return usage_error(cmdline, "--grant is needed");
	for (unsigned i = 0; grants != NULL && i < grants->len; i++)
		if (!grant_is_well_formed(grants->pdata[i]))
			return usage_error(cmdline,
			    "the grant '%s' is not of the form PLUGIN/ACCOUNT, "
			    "such as imap/bot",
			    (char *)grants->pdata[i]);
	if (!add(cmdline, name, token, grants))
		return EXIT_FAILURE;
	/* Not under add()'s lock, which making a key there takes too. */
	print_pin(&cmdline->source);
	puts(token);
	return EXIT_SUCCESS;
}

static void
print_agent(const char *name, json_object *agent)
{
	g_autoptr(GString) line = g_string_new(name);
	g_autofree char *shown = NULL;

	g_string_append_c(line, ':');
	value_each_item (value_get(agent, "accounts"), grant)
		g_string_append_printf(line, "%s %s",
		    grant_index > 0 ? "," : "", json_object_get_string(grant));
	shown = text_printable(line->str);
	puts(shown);
}

static int
run_list(const struct command_line *cmdline)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(json_object) tree =
	    inspect_tree(&cmdline->source, false, findings);
	json_object *agents = value_get(tree, "agent");
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (tree == NULL)
		return exit_status(complain_of(findings));
	value_each_member (agents, agent)
		g_ptr_array_add(names, agent.key);
	names_sort(names);
	for (unsigned i = 0; i < names->len; i++)
		print_agent(
		    names->pdata[i], value_get(agents, names->pdata[i]));
	return EXIT_SUCCESS;
}

/* An agent written by hand may be all that keeps anonymous callers out. */
static bool
stay_closed(const struct config_source *source, struct selections *selections)
{
	g_autoptr(Findings) ignored = findings_new();
	g_autoptr(json_object) tree = inspect_tree(source, false, ignored);

	return value_at(tree, "server.allow_anonymous") != NULL ||
	    require_tokens(selections);
}

/* It works on a configuration that is otherwise broken. */
static bool
remove_agent(const struct config_source *source, const char *name)
{
	g_auto(Descriptor) lock = directory_lock(source->directory);
	g_autoptr(Selections) selections =
	    lock >= 0 ? selections_open(source) : NULL;
	g_autofree char *path = config_file_path(source, AGENT_GROUP, name);
	bool has_file = g_file_test(path, G_FILE_TEST_EXISTS);
	g_autoptr(json_object) tree = NULL;
	bool is_ours;

	if (selections == NULL)
		return false;
	is_ours = has_file || selections_have(selections, AGENT_GROUP, name);
	if (is_ours &&
	    !(stay_closed(source, selections) &&
	        selections_remove(selections, AGENT_GROUP, name) &&
	        selections_save(selections, stdout)))
		return false;
	if (has_file && unlink(path) != 0)
		return complain(
		    "cannot remove %s: %s", path, g_strerror(errno));
	if (has_file)
		printf("removed %s\n", path);
	tree = inspect_quietly(source);
	if (value_get(value_get(tree, "agent"), name) != NULL)
		return complain("the agent '%s' is still admitted, since "
		                "another file defines arbiter.agent.%s\n"
		                "remove it there",
		    name, name);
	if (!is_ours)
		return complain("there is no agent '%s'", name);
	inspect_reload(source);
	return true;
}

static int
run_remove(const struct command_line *cmdline)
{
	const char *name = cmdline->operands->pdata[0];

	if (!name_is_usable(cmdline, "agent", name))
		return EXIT_USAGE;
	return exit_status(remove_agent(&cmdline->source, name));
}

static const struct flag add_flags[] = {
	{ .name = "grant",
	    .value = "P/A[,P/A...]",
	    .help = "the accounts that it may use, such as imap/bot" },
	{ .name = "force",
	    .help = "replace its token, and its grants if they are given" },
	{ 0 }
};

static const struct command add_command = {
	.name = "add",
	.summary = "Admit an agent, and print its token.",
	.details = "From then on, callers without a token are refused.",
	.flags = add_flags,
	.operands = OPERANDS_NAME,
	.run = run_add,
};

static const struct command list_command = {
	.name = "list",
	.summary = "Show the agents and their grants.",
	.run = run_list,
};

static const struct command remove_command = {
	.name = "remove",
	.summary = "Revoke an agent's token.",
	.operands = OPERANDS_NAME,
	.run = run_remove,
};

const struct command agent_command = {
	.name = "agent",
	.summary = "Decide who may call, and with which accounts.",
	SUBCOMMANDS(&add_command, &list_command, &remove_command),
};
