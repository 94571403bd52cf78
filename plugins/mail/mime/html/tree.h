/* An HTML document as a browser holds it. It borrows its source. */
#pragma once

#include "plugins/mail/mime/html/element.h"

struct node {
	struct node *parent;
	/* Children are linked backwards: the parser works at their end. */
	struct node *last;
	struct node *previous;
	const struct element *element; /* NULL for text */
	const char *start; /* of the text, or of the tag's name */
	uint32_t length;
	unsigned char table_part; /* the kind of the nearest, itself included */
	bool open;
	bool literal; /* text in which & is just that */
};

struct tree {
	struct node *root;
	GPtrArray *styles; /* the nodes of its style elements, in order */
	bool quirks; /* it has no modern doctype */
	size_t count; /* of nodes */

	GPtrArray *memory;
	struct node *spare;
};

typedef struct tree Tree;

struct tree *tree_new(void);
void tree_free(struct tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* A node with no parent yet. */
struct node *tree_add(
    struct tree *tree, const struct element *element, struct slice text);

/* Puts a node into parent, before next or else at the end. */
void node_attach(struct node *node, struct node *parent, struct node *next);
void node_detach(struct node *node);

static inline struct slice
node_text(const struct node *node)
{
	return (struct slice){ node->start, node->length };
}

/* For the calls of token.h. */
static inline const char *
node_attributes(const struct node *node)
{
	return node->start + node->length;
}
