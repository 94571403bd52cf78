/* YAML 1.1 text to a tree, and a tree of values to text. */
#pragma once

#include "master/config/node.h"
#include "shared/findings.h"

/*
 * One file as it is written: not composed, with no schema applied. An empty
 * file gives an empty map. Returns NULL after adding a failure.
 */
struct node *yaml_read(
    struct arena *arena, const char *path, struct findings *findings);

/* The same for a buffer. file, which may be NULL, names it in findings. */
struct node *yaml_parse(struct arena *arena, const char *file, const char *text,
    size_t length, struct findings *findings);

/* Gives a string node the type that its text has when it is not quoted. */
void yaml_type_scalar(struct node *node);

/*
 * Block YAML with a final newline, for g_free(). A scalar alone is printed
 * bare.
 */
char *yaml_format(json_object *value);
