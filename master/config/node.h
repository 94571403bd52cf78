/*
 * The configuration tree. Unlike a json_object, a node knows where it was
 * written, so that every mistake can be shown with its file and line.
 */
#pragma once

#include "shared/schema.h"

enum node_type {
	NODE_NULL,
	NODE_BOOL,
	NODE_INT,
	NODE_FLOAT,
	NODE_STRING,
	NODE_LIST,
	NODE_MAP,
};

struct place {
	/* A path, or "override 2"; NULL for a default of the schema. */
	const char *file;
	int line; /* from 1; 0 outside files. A map's member has its key's. */
};

struct node {
	enum node_type type : 8;
	bool flow : 1; /* written in [ ] or { }, or directly inside them */
	bool literal : 1; /* text that is never expanded, nor read as ??? */
	bool secret : 1; /* a credential, or made from one */
	bool from_file : 1; /* holds text of a secret_file */
	bool withheld : 1; /* stands for a value whose source was not read */
	bool is_source : 1; /* an interpolation has led to it or through it */
	bool faulty : 1; /* its failure has been reported */
	bool busy : 1; /* being resolved: to meet it again is a cycle */
	unsigned position; /* in its parent, if that is a list */
	struct place place;

	struct node *parent;
	const char *key; /* in its parent, if that is a map */
	const struct field *field; /* its schema; NULL if it is free */
	struct node *value; /* what its interpolation gave */
	const char *origin; /* the variable or file that it was read from */

	/* A string; for other scalars their spelling in a file, or NULL. */
	const char *text;
	union {
		bool truth;
		int64_t integer;
		double real;
		GHashTable *index; /* of a large map */
	};
	GPtrArray *children; /* of a list or a map, in order */
};

/* Owns nodes and their text, and frees them together. */
typedef struct arena Arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

const char *arena_text(struct arena *arena, const char *text);
/* The same, but equal keys are kept once. */
const char *arena_key(struct arena *arena, const char *key);
/* Counts text against the bounds. Returns false once any bound is passed. */
bool arena_spend(struct arena *arena, size_t bytes);
/* Which bound has been passed, in words; NULL if none has. */
const char *arena_excess(struct arena *arena);

struct node *node_new(
    struct arena *arena, enum node_type type, struct place place);
struct node *node_new_string(
    struct arena *arena, const char *text, struct place place);
/* A copy with no parent, no schema and no children. */
struct node *node_copy_alone(struct arena *arena, const struct node *node);
/* The same with its children, but cut short once a bound is passed. */
struct node *node_copy(struct arena *arena, const struct node *node);
struct node *node_from_json(
    struct arena *arena, json_object *value, struct place place);
void node_set_scalar(
    struct arena *arena, struct node *node, json_object *scalar);
/* A new value; of a list or a map, an empty one for node_json_add() to fill. */
json_object *node_json(const struct node *node);
void node_json_add(
    json_object *holder, const struct node *child, json_object *taken);
/* A scalar as text, for g_free(): "True", "None", "30.0". */
char *node_scalar_text(const struct node *node);
/* The same, but as it was written, unless a schema has made a number of it. */
char *node_spelling(const struct node *node);
/* The shortest text that reads back as this number, for g_free(). */
char *real_text(double real);

/* Readers accept NULL, and give NULL or 0 for a node of another type. */
size_t node_count(const struct node *node);
struct node *node_item(const struct node *node, size_t index);
struct node *node_get(const struct node *map, const char *key);
/* A map's member, or a list's item by its number. */
struct node *node_child(const struct node *node, const char *name);
/* Follows a dotted path of keys. */
struct node *node_at(struct node *node, const char *path);
const char *node_string(const struct node *node);

bool node_is_container(const struct node *node);
/* Whether no schema gives it a type. */
bool node_is_free(const struct node *node);
bool node_is_unset(const struct node *node);
bool node_is_interpolation(const struct node *node);

/* Visits the items of a list or the members of a map. */
/* NOLINTBEGIN(bugprone-macro-parentheses): declarations cannot have them */
#define node_each(holder, child) \
	for (struct node * child, **child##_at = node_begin(holder), \
	                          **child##_end = node_end(holder); \
	     child##_at != child##_end && (child = *child##_at, true); \
	     child##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct node **node_begin(const struct node *node);
struct node **node_end(const struct node *node);

void node_append(struct node *list, struct node *item);
/* The key must be absent, and must last as long as the arena. */
void node_add(struct node *map, const char *key, struct node *member);
void node_remove(struct node *node);
/* Gives node the original's path, without the parent's knowing. */
void node_stand_in(struct node *node, const struct node *original);
/* Moves other's content and place into node, which keeps its position. */
void node_become(struct node *node, struct node *other);

/* "arbiter.policy.imap.p.folder_access.rules[2]", for g_free(). */
char *node_path(const struct node *node);
/* How many ancestors it has, and how many generations of descendants. */
int node_depth(const struct node *node);
int node_height(const struct node *node);
