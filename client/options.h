/* The command line, taken apart. Its strings are those of argv. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "shared/error.h"

enum flag {
	FLAG_ARGS,
	FLAG_CONFIG_DIR,
	FLAG_CONFIG_NAME,
	FLAG_EXTENDED,
	FLAG_FORCE,
	FLAG_HELP,
	FLAG_JSON,
	FLAG_MAX_BYTES,
	FLAG_MAX_CHILD_BYTES,
	FLAG_STDOUT,
	FLAG_VERSION,
	FLAG_YAML,
	FLAG_COUNT,
};

#define FLAG_BIT(flag) (1U << (flag))

struct options {
	/* NULL if absent; "" if present and of a kind that has no value. */
	const char *flags[FLAG_COUNT];
	const char *url; /* from arbiter.url= */
	GPtrArray *words;
	char **child; /* what follows --, or NULL */
};

typedef struct options Options;

/* Even after a failure, *options shows how errors are to be printed. */
bool options_parse(
    int argc, char **argv, struct options *options, struct error *err);
void options_clear(struct options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Without its dashes. */
const char *flag_name(enum flag flag);

/* Leaves *number as it is if the flag is absent. */
bool options_positive(const struct options *options, enum flag flag,
    int64_t *number, struct error *err);
