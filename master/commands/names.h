/* The names that operators give to plugins, accounts, policies and agents. */
#pragma once

#include "master/commands/command.h"
#include "shared/plugin.h"

#define NAME_MAX_LENGTH 128

/* Letters, digits, _ and - only, so that it is safe in a path and in YAML. */
bool name_is_plain(const char *name);
/* The same, with a usage error if it is not. kind is "account" or the like. */
bool name_is_usable(
    const struct command_line *cmdline, const char *kind, const char *name);

/* A new array of the distinct items of "a,b", in order. */
GPtrArray *names_split(const char *text);
/* The same for --plugin. Returns NULL after a usage error. */
GPtrArray *names_of_plugins(const struct command_line *cmdline);

void names_sort(GPtrArray *names);
/* For g_free(). */
char *names_join(const GPtrArray *names, const char *separator);

/* Complains if there is no such plugin. */
const struct plugin *plugin_named(const char *name);

/* A new array of the accounts that have a file, as "imap/bot". */
GPtrArray *names_of_account_files(const struct config_source *source);

/* "arbiter/account/imap", for g_free(). */
char *plugin_group(const char *group, const struct plugin *plugin);
