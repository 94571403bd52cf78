#include "plugins/mail/mime/html/stack.h"

static bool
holds_only_table_parts(const struct node *node)
{
	enum kind kind = node->element->kind;

	return kind == KIND_TABLE || kind == KIND_ROW_GROUP || kind == KIND_ROW;
}

bool
stack_is_between_cells(const struct stack *stack)
{
	return holds_only_table_parts(stack_top(stack));
}

void
stack_place(struct node *node, struct node *parent)
{
	if (!holds_only_table_parts(parent) ||
	    (node->element != NULL && element_is_table_part(node->element))) {
		node_attach(node, parent, NULL);
		return;
	}
	while (parent->element->kind != KIND_TABLE)
		parent = parent->parent;
	node_attach(node, parent->parent, parent);
}

struct node *
stack_add(struct stack *stack, const struct element *element, struct slice text)
{
	struct node *node = tree_add(stack->tree, element, text);

	stack_place(node, stack_top(stack));
	return node;
}

struct node *
stack_push(
    struct stack *stack, const struct element *element, struct slice name)
{
	struct node *node = stack_add(stack, element, name);

	stack_insert(stack, stack->depth, node);
	return node;
}

void
stack_close(struct stack *stack, size_t place)
{
	while (place > 0 && stack->depth > place)
		stack->open[--stack->depth]->open = false;
}

void
stack_close_implied(struct stack *stack, enum kind kept)
{
	while ((stack_top(stack)->element->traits & END_IMPLIED) &&
	    stack_top(stack)->element->kind != kept)
		stack_close(stack, stack->depth - 1);
}

void
stack_insert(struct stack *stack, size_t place, struct node *node)
{
	enum kind kind = node->element->kind;

	if (kind == KIND_TABLE || element_is_table_part(node->element))
		node->table_part = kind;
	else if (place > 0 && kind != KIND_TEMPLATE)
		node->table_part = stack->open[place - 1]->table_part;
	node->open = true;
	for (size_t i = stack->depth++; i > place; i--, stack->steps++)
		stack->open[i] = stack->open[i - 1];
	stack->open[place] = node;
}

void
stack_remove(struct stack *stack, size_t place)
{
	stack->open[place]->open = false;
	stack->depth--;
	for (size_t i = place; i < stack->depth; i++, stack->steps++)
		stack->open[i] = stack->open[i + 1];
}

/* The next place that a search looks at, or 0. */
static size_t
outward(struct stack *stack, size_t place, unsigned scope)
{
	stack->steps++;
	return stack->open[place]->element->traits & scope ? 0 : place - 1;
}

static bool
is_foreign(const struct stack *stack, size_t place)
{
	return stack->open[place]->element->traits & FOREIGN;
}

static bool
is_named(struct stack *stack, size_t place, struct slice name)
{
	if (stack->open[place]->length != name.length)
		return false;
	stack->steps += name.length;
	return slice_same(node_text(stack->open[place]), name);
}

size_t
stack_find_kind(struct stack *stack, enum kind kind, unsigned scope)
{
	size_t place = stack->depth - 1;

	while (place > 0 && stack->open[place]->element->kind != kind)
		place = outward(stack, place, scope);
	return place;
}

size_t
stack_find_name(struct stack *stack, struct slice name, unsigned scope)
{
	size_t place = stack->depth - 1;

	while (place > 0 &&
	    (is_foreign(stack, place) || !is_named(stack, place, name)))
		place = outward(stack, place, scope);
	return place;
}

size_t
stack_find_node(struct stack *stack, const struct node *node, unsigned scope)
{
	size_t place = node->open ? stack->depth - 1 : 0;

	while (place > 0 && stack->open[place] != node)
		place = outward(stack, place, scope);
	return place;
}

size_t
stack_find_foreign(struct stack *stack, struct slice name)
{
	for (size_t place = stack->depth - 1; is_foreign(stack, place);
	     place = outward(stack, place, 0))
		if (is_named(stack, place, name))
			return place;
	return 0;
}
