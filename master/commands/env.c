/* `env check` and `env bootstrap`. */
#include <stdlib.h>
#include <string.h>

#include "master/commands/command.h"
#include "master/commands/edit/env_file.h"
#include "master/commands/edit/yaml_file.h"
#include "master/commands/inspect.h"
#include "master/commands/starter.h"
#include "master/commands/terminal.h"
#include "master/config/file.h"

static int
by_block_and_name(const void *left, const void *right)
{
	const struct config_variable *a = *(void *const *)left;
	const struct config_variable *b = *(void *const *)right;
	g_autofree char *a_block = env_block(a);
	g_autofree char *b_block = env_block(b);
	int order = strcmp(a_block, b_block);

	return order != 0 ? order : strcmp(a->name, b->name);
}

static int
run_check(const struct command_line *cmdline)
{
	g_autoptr(Config) config = inspect_compose(&cmdline->source);
	g_autoptr(GString) missing = g_string_new(NULL);
	g_autoptr(GPtrArray) variables = NULL;
	unsigned required = 0;

	if (config == NULL || !inspect_read_env(config))
		return EXIT_FAILURE;
	variables = config_variables(config);
	g_ptr_array_sort(variables, by_block_and_name);
	for (unsigned i = 0; i < variables->len; i++) {
		const struct config_variable *variable = variables->pdata[i];
		g_autofree char *block = env_block(variable);

		if (variable->fallback != NULL)
			continue;
		required++;
		if (!variable->satisfied)
			g_string_append_printf(
			    missing, "\n%s (%s)", variable->name, block);
	}
	if (missing->len > 0) {
		complain(
		    "missing required environment variables:%s", missing->str);
		return EXIT_FAILURE;
	}
	printf("env ok: %u variables satisfied\n", required);
	return EXIT_SUCCESS;
}

static bool
name_env_file(const struct config_source *source)
{
	g_autofree char *path = config_root_file(source);
	g_autoptr(YamlFile) root = yaml_file_open(path);

	return root != NULL &&
	    yaml_file_set(root, "arbiter.env_file", STARTER_ENV_FILE) &&
	    text_file_save(root->file, MODE_CONFIG);
}

static int
run_bootstrap(const struct command_line *cmdline)
{
	const struct config_source *source = &cmdline->source;
	g_auto(Descriptor) lock = directory_lock(source->directory);
	g_autoptr(Config) config = lock >= 0 ? inspect_compose(source) : NULL;
	g_autoptr(TextFile) file = NULL;
	g_autoptr(GPtrArray) variables = NULL;

	if (config != NULL && config_env_path(config) == NULL) {
		config_free(config);
		config = name_env_file(source) ? inspect_compose(source) : NULL;
	}
	if (config == NULL)
		return EXIT_FAILURE;
	file = text_file_open(config_env_path(config));
	if (file == NULL ||
	    (file->original != NULL && !inspect_read_env(config)))
		return EXIT_FAILURE;

	variables = config_variables(config);
	env_file_arrange(file, variables);
	if (!env_file_save(file))
		return EXIT_FAILURE;
	printf("%s %s\n",
	    text_file_changed(file) ? "wrote" : "env file already up to date:",
	    file->path);
	return EXIT_SUCCESS;
}

static const struct command check = {
	.name = "check",
	.summary = "Name the variables that are needed and not set.",
	.area = "env",
	.operands = OPERANDS_OVERRIDES,
	.run = run_check,
};

static const struct command bootstrap = {
	.name = "bootstrap",
	.summary = "Add the missing variables to the env file.",
	.details = "Values and comments that are there are kept, so run it "
	           "after each activation.",
	.area = "env",
	.operands = OPERANDS_OVERRIDES,
	.run = run_bootstrap,
};

const struct command env_command = {
	.name = "env",
	.summary = "Look after the env file, which holds the credentials.",
	SUBCOMMANDS(&bootstrap, &check),
};
