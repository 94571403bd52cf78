/* Looks at a configuration that may be broken. */
#pragma once

#include "master/config/config.h"

/* These two complain if they fail. */
struct config *inspect_compose(const struct config_source *source);
bool inspect_read_env(struct config *config);

/*
 * The new "arbiter" tree, as config_show() gives it. Returns NULL after adding
 * a failure.
 */
json_object *inspect_tree(const struct config_source *source, bool resolve,
    struct findings *findings);

/* The same, resolved; NULL, in silence, if it is broken. */
json_object *inspect_quietly(const struct config_source *source);

/* After revoking: asks for SIGHUP, or says why a server would refuse it. */
void inspect_reload(const struct config_source *source);

/* In that tree: an "account" or a "policy", borrowed; or NULL. */
json_object *inspect_record(
    json_object *tree, const char *kind, const char *plugin, const char *name);
