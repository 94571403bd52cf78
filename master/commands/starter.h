/* The text of the files that commands create. Results are for g_free(). */
#pragma once

#include "shared/plugin.h"

#define STARTER_ENV_FILE "../.arbiter.env"

extern const char starter_selections[];

char *starter_root(bool requires_tokens);

/* provider may be NULL. These return NULL with *err set. */
char *starter_account(const struct plugin *plugin, const char *name,
    const char *policy, const char *provider, struct error *err);
/* A NULL variant is the plugin's default. */
char *starter_policy(const struct plugin *plugin, const char *name,
    const char *variant, const char *provider, struct error *err);

/* The two values are YAML. */
char *starter_agent(const char *name, const char *digest, const char *grants);
