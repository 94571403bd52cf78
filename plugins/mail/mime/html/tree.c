#include "plugins/mail/mime/html/tree.h"

#define NODES_AT_ONCE 128

struct tree *
tree_new(void)
{
	struct tree *tree = g_new0(struct tree, 1);

	tree->styles = g_ptr_array_new();
	tree->memory = g_ptr_array_new_with_free_func(g_free);
	return tree;
}

void
tree_free(struct tree *tree)
{
	if (tree == NULL)
		return;
	g_ptr_array_unref(tree->styles);
	g_ptr_array_unref(tree->memory);
	g_free(tree);
}

struct node *
tree_add(struct tree *tree, const struct element *element, struct slice text)
{
	if (tree->count++ % NODES_AT_ONCE == 0) {
		tree->spare = g_new(struct node, NODES_AT_ONCE);
		g_ptr_array_add(tree->memory, tree->spare);
	}
	*tree->spare = (struct node){
		.element = element, .start = text.start, .length = text.length
	};
	return tree->spare++;
}

void
node_attach(struct node *node, struct node *parent, struct node *next)
{
	struct node **link = next != NULL ? &next->previous : &parent->last;

	node->parent = parent;
	node->previous = *link;
	*link = node;
}

/* Only open elements move, and at most an open table comes after one. */
void
node_detach(struct node *node)
{
	if (node->parent == NULL)
		return;

	struct node **link = &node->parent->last;

	while (*link != node)
		link = &(*link)->previous;
	*link = node->previous;
	node->parent = NULL;
}
