#include "client/help.h"

char *
help_usage(const struct command *command)
{
	g_autofree char *name =
	    g_strjoin(" ", "arbiter", command->group, command->name, NULL);

	return g_strchomp(g_strjoin(" ", name, command->synopsis, NULL));
}

void
help_command(const struct command *command)
{
	g_autofree char *usage = help_usage(command);

	printf("%s\n    %s\n", usage, command->summary);
}

void
help_group(const char *group)
{
	for (const struct command *command = commands; command->group != NULL;
	     command++)
		if (g_str_equal(command->group, group))
			help_command(command);
}

void
help_brief(void)
{
	printf("usage: arbiter {info,plugins,op,artifact,mcp} ...\n"
	       "Start with `arbiter op list`; `arbiter --help` shows all "
	       "commands.\n");
}

void
help_all(bool extended)
{
	printf("Use mail accounts through an Arbiter server.\n\n");
	for (const struct command *command = commands; command->group != NULL;
	     command++)
		if (extended || !command->is_setup)
			help_command(command);
	printf(
	    "\nAnywhere before --:\n"
	    "  --json, --yaml      the form of results, and of errors too\n"
	    "  arbiter.url=URL     the server; else ARBITER_URL, the settings "
	    "file,\n"
	    "                      or " DEFAULT_URL "\n"
	    "  --config-dir DIR    of the settings file; default ~/.arbiter\n"
	    "  --config-name NAME  of the settings file; default "
	    "arbiter-client\n"
	    "  --version           the client's version\n"
	    "\nARBITER_TOKEN is your token, and ARBITER_TLS_PIN the server's "
	    "key.\n");
	if (!extended)
		printf(
		    "`arbiter --help --extended` adds the set-up commands.\n");
}
