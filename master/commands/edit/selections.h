/*
 * The configs that the defaults lists of the root file and plugins.yaml select,
 * by path: "arbiter/account/imap/bot". Calls that fail have complained.
 */
#pragma once

#include "master/commands/edit/yaml_file.h"
#include "master/config/file.h"

#define PLUGINS_CONFIG "plugins"
#define ACCOUNT_GROUP "arbiter/account"
#define AGENT_GROUP "arbiter/agent"
#define POLICY_GROUP "arbiter/policy"

struct selections {
	const struct config_source *source;
	struct yaml_file *root;
	struct yaml_file *plugins; /* NULL unless the root file imports it */
};

typedef struct selections Selections;

struct selections *selections_open(const struct config_source *source);
void selections_free(struct selections *selections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selections, selections_free)

/* A new array of what is selected below a group, as "imap/bot". */
GPtrArray *selections_in(struct selections *selections, const char *group);
bool selections_have(
    struct selections *selections, const char *group, const char *name);

/* Where a config of a group is merged, once selected; for g_free(). */
char *selections_package(
    const struct selections *selections, const char *group, const char *name);

/*
 * Both do nothing if it is already so. Later files win, so what is added goes
 * before what the operator may have written to restrict it.
 */
bool selections_add(
    struct selections *selections, const char *group, const char *name);
bool selections_remove(
    struct selections *selections, const char *group, const char *name);

bool selections_changed(const struct selections *selections);

/* Prints "updated PATH" on report for each file that has changed. */
bool selections_save(struct selections *selections, FILE *report);
