/* The entries of a defaults list, and the names of configs and packages. */
#pragma once

#include "master/config/node.h"
#include "master/config/override.h"

enum entry_kind {
	ENTRY_SELF,
	ENTRY_CONFIG, /* path@package */
	ENTRY_GROUP, /* group@package: choice */
	ENTRY_OVERRIDE, /* override group: choice */
};

struct entry {
	enum entry_kind kind;
	bool optional;
	const char *path; /* of the config or the group, as written */
	const char *package; /* after the @, or NULL */
	/* Null, a name or a list of names; NULL itself for no group. */
	const struct node *choice;
	struct place place;
};

bool entry_parse(struct arena *arena, const struct node *item,
    struct entry *entry, struct findings *findings);

/* The entry that an override of a group stands for. */
bool entry_from_override(struct arena *arena, const struct override *override,
    struct entry *entry, struct findings *findings);

/* The names of a choice. */
size_t choice_count(const struct node *choice);
const struct node *choice_item(const struct node *choice, size_t index);

/* The rest return strings for g_free(). */

/*
 * The path from the config directory of one that is written in group, without
 * .yaml. NULL if it leads out of the directory.
 */
char *config_path_join(const char *group, const char *path);
/* The directory part of a path, which may be "". */
char *config_path_group(const char *path);

/* Adds a written package to base; path is that of the config to go there. */
char *package_join(const char *base, const char *written, const char *path);

/* What follows "# @package" among a file's leading comments, or NULL. */
char *package_header(const char *text);

/* Whether one package is the other, or lies within it. */
bool packages_meet(const char *one, const char *other);

/* Whether a package is one account, policy or agent. */
bool package_is_record(const char *package);

/* What to tell the operator of a file whose header is its original's. */
char *package_copy_message(const char *file, const char *header);

/*
 * That, if the header puts an account, policy or agent under the name of a file
 * beside its own, as a copy's does until it is edited. Otherwise NULL.
 */
char *package_header_clash(const char *file, const char *header);
