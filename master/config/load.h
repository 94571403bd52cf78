/* From the operator's files to a deployment that can be served. */
#pragma once

#include "shared/deployment.h"

/* Where a configuration comes from, as the command line gave it. */
struct config_source {
	const char *directory; /* with ~ expanded */
	const char *name; /* of the root file, without .yaml */
	const char *const *overrides; /* ends with NULL */
	bool skip_permission_checks;
};

/* A new copy of the little that a reload must know of what is being served. */
json_object *config_running(const struct deployment *deployment);

/*
 * Reads the env file, checks permissions, composes, resolves and validates,
 * all anew. Each finding's message then starts with its file, line and key,
 * where it has them. Returns NULL if one is a failure.
 *
 * running is from config_running() on a reload, and else NULL. Settings that
 * need a restart keep its values, with a warning for each that differs.
 */
struct deployment *config_load(const struct config_source *source,
    json_object *running, struct findings *findings);

/* The same by a reload's rules, where the running values are not known. */
struct deployment *config_rehearse_reload(
    const struct config_source *source, struct findings *findings);
