/* The HTML standard's "stack of open elements", and where new nodes go. */
#pragma once

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/tree.h"

struct stack {
	struct tree *tree;
	size_t depth;
	size_t steps; /* each search adds what it took */
	/* The depth is checked between tags, and one tag may reopen as many. */
	struct node *open[2 * HTML_MAX_DEPTH + 8];
};

static inline struct node *
stack_top(const struct stack *stack)
{
	return stack->open[stack->depth - 1];
}

/* Whether the open element is a table, or a part of one that holds no text. */
bool stack_is_between_cells(const struct stack *stack);

/* Appends a node to parent. What a table cannot hold goes before the table. */
void stack_place(struct node *node, struct node *parent);

/* Adds an element or text to the open element. */
struct node *stack_add(
    struct stack *stack, const struct element *element, struct slice text);
/* The same for an element that stays open. */
struct node *stack_push(
    struct stack *stack, const struct element *element, struct slice name);

/* Closes the element at this place and all inside it. Place 0 means none. */
void stack_close(struct stack *stack, size_t place);
/* Closes the innermost elements that need no end tag, up to one of a kind. */
void stack_close_implied(struct stack *stack, enum kind kept);

/* These change the stack alone, and not the tree. */
void stack_insert(struct stack *stack, size_t place, struct node *node);
void stack_remove(struct stack *stack, size_t place);

/*
 * These give the place of the innermost such element, or 0. They look no
 * further out than an element with one of the traits in `scope`.
 */
size_t stack_find_kind(struct stack *stack, enum kind kind, unsigned scope);
size_t stack_find_name(struct stack *stack, struct slice name, unsigned scope);
size_t stack_find_node(
    struct stack *stack, const struct node *node, unsigned scope);
/* This one looks no further out than the innermost element of HTML's own. */
size_t stack_find_foreign(struct stack *stack, struct slice name);
