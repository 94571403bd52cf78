/*
 * A composed configuration, for the commands that look at one. Each finding's
 * message starts with its file, line and key, where it has them.
 */
#pragma once

#include "master/config/load.h"

typedef struct config Config;

/*
 * Composes the files and applies the overrides. It resolves nothing, checks no
 * permission and does not read the env file. Returns NULL on a failure.
 */
struct config *config_compose(
    const struct config_source *source, struct findings *findings);

void config_free(struct config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/*
 * config_load() in two steps, each called once. config_open() also checks
 * permissions and reads the env file; NULL from it is a load error. What
 * config_validate() finds has an owner if it concerns an account or a policy.
 */
struct config *config_open(
    const struct config_source *source, struct findings *findings);
struct deployment *config_validate(
    struct config *config, json_object *running, struct findings *findings);

struct config_account {
	const char *plugin;
	const char *name;
	const char *policy; /* "?" if its name could not be resolved */
	char *key; /* the owner of its findings */
	char *policy_key; /* the owner of its policy's */
	bool checked; /* false if a failure elsewhere kept its plugin from it */
};

/*
 * After config_validate(), whether or not that failed: the struct
 * config_account of each, by plugin and then by name. It is empty if a plugin
 * is unknown. Borrowed.
 */
GPtrArray *config_accounts(const struct config *config);

/*
 * Puts file, line and key before the findings from index first on. For those
 * that come later than config_validate(), such as a live test's.
 */
void config_locate(
    const struct config *config, struct findings *findings, unsigned first);

#define CONFIG_REDACTED "<REDACTED>"

/*
 * Sets *shown to a new tree, or to the part at the dotted path package if that
 * is not NULL. A scalar that is selected is always resolved. Credentials are
 * redacted, as is, when resolving, whatever depends on oc.env or secret_file;
 * neither is read. The result is not to be changed; yaml_format() prints it.
 */
bool config_show(struct config *config, const char *package, bool resolve,
    json_object **shown, struct findings *findings);

/* Sets *value to a new, resolved copy of what is at a dotted path. */
bool config_value(struct config *config, const char *path, json_object **value,
    struct findings *findings);

/* The string at a dotted path, unresolved and unredacted; or NULL. Borrowed. */
const char *config_written(const struct config *config, const char *path);

/*
 * Where the audit log is, or would be if it were enabled, for g_free(). Only
 * the settings that say so are resolved. Returns NULL on a failure.
 */
char *config_audit_path(struct config *config, struct findings *findings);

/* Where the root file's arbiter.env_file points; NULL if it names none. */
const char *config_env_path(const struct config *config);

/* Reads the env file, if one is named. To be absent is a failure. */
bool config_read_env(struct config *config, struct findings *findings);

struct config_variable {
	char *name;
	/* The default; NULL if some reference gives none, so it is required. */
	char *fallback;
	/* Whose accounts or policies refer to it first, or NULL. */
	const char *plugin;
	/* Set in the process, or in the env file if that has been read. */
	bool satisfied;
};

/*
 * A new array of the struct config_variable that oc.env refers to, each once,
 * in the order of the tree.
 */
GPtrArray *config_variables(struct config *config);
