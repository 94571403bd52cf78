#include "plugins/mail/mime/html/formatting.h"

/* These three numbers are the standard's. */
#define MAX_ALIKE 3
#define MAX_BLOCKS_LEFT 8
#define MAX_COPIES_AROUND 3

/* What a copy costs, and each byte of its tag, which is styled once more. */
#define COPY_STEPS 32
#define BYTE_STEPS 4

static void
remove_format(struct formatting *formatting, struct format *format)
{
	size_t after =
	    (size_t)(&formatting->list[--formatting->count] - format);

	memmove(format, format + 1, after * sizeof(*format));
}

/* Steps back from format, or from the end if that is NULL, up to a marker. */
static struct format *
before(struct formatting *formatting, struct format *format)
{
	if (format == NULL)
		format = &formatting->list[formatting->count];
	formatting->stack->steps++;
	return format > formatting->list && format[-1].node != NULL ?
	    format - 1 :
	    NULL;
}

static struct format *
find_element(struct formatting *formatting, const struct element *element)
{
	struct format *format = before(formatting, NULL);

	while (format != NULL && format->node->element != element)
		format = before(formatting, format);
	return format;
}

static struct format *
find_node(struct formatting *formatting, const struct node *node)
{
	struct format *format = before(formatting, NULL);

	while (format != NULL && format->node != node)
		format = before(formatting, format);
	return format;
}

void
formatting_add(
    struct formatting *formatting, struct node *node, size_t tag_length)
{
	size_t alike = 0;

	for (struct format *format = NULL;
	     (format = before(formatting, format)) != NULL;)
		if (format->tag_length == tag_length &&
		    memcmp(format->node->start, node->start, tag_length) == 0 &&
		    ++alike == MAX_ALIKE) {
			remove_format(formatting, format);
			break;
		}
	formatting->list[formatting->count++] =
	    (struct format){ node, tag_length };
}

void
formatting_mark(struct formatting *formatting)
{
	formatting->list[formatting->count++] = (struct format){ 0 };
}

void
formatting_clear(struct formatting *formatting)
{
	while (formatting->count > 0 &&
	    formatting->list[--formatting->count].node != NULL)
		continue;
}

/* The copy takes the place of the original in the list. */
static struct node *
copy(struct formatting *formatting, struct format *format)
{
	formatting->stack->steps +=
	    COPY_STEPS + BYTE_STEPS * format->tag_length;
	format->node = tree_add(formatting->stack->tree, format->node->element,
	    node_text(format->node));
	return format->node;
}

void
formatting_reopen(struct formatting *formatting)
{
	struct stack *stack = formatting->stack;
	struct format *end = &formatting->list[formatting->count], *first = end;

	while (first > formatting->list && first[-1].node != NULL &&
	    !first[-1].node->open)
		first--;
	for (; first < end; first++) {
		stack_place(copy(formatting, first), stack_top(stack));
		stack_insert(stack, stack->depth, first->node);
	}
}

/*
 * Moves the block at `inner` out of the element at `outer`, in copies of the
 * formatting between the two. Returns the innermost copy, or NULL.
 */
static struct node *
lift_block(struct formatting *formatting, size_t outer, size_t inner)
{
	struct stack *stack = formatting->stack;
	struct node *lifted = stack->open[inner], *innermost = NULL;

	node_detach(lifted);
	for (size_t place = inner - 1; place > outer; place--) {
		struct format *format =
		    find_node(formatting, stack->open[place]);

		stack_remove(stack, place);
		if (format == NULL)
			continue;
		if (inner - place > MAX_COPIES_AROUND) {
			remove_format(formatting, format);
			continue;
		}
		node_attach(lifted, copy(formatting, format), NULL);
		lifted = format->node;
		stack_insert(stack, place, lifted);
		if (innermost == NULL)
			innermost = lifted;
	}
	stack_place(lifted, stack->open[outer - 1]);
	return innermost;
}

/* Turns <b><p>text into <b></b><p><b>text. */
static void
turn_inside_out(struct formatting *formatting, size_t outer, size_t inner)
{
	struct stack *stack = formatting->stack;
	struct node *block = stack->open[inner];
	struct node *follows = lift_block(formatting, outer, inner);
	struct format *format = find_node(formatting, stack->open[outer]);
	struct node *wrapper = copy(formatting, format);

	wrapper->last = g_steal_pointer(&block->last);
	for (struct node *child = wrapper->last; child != NULL;
	     child = child->previous)
		child->parent = wrapper;
	node_attach(wrapper, block, NULL);
	stack_remove(stack, outer);
	stack_insert(stack, stack_find_node(stack, block, 0) + 1, wrapper);

	/* The list keeps the order of the stack. */
	const struct format *last = find_node(formatting, follows);

	for (; last != NULL && format < last; format++) {
		struct format moved = format[0];

		format[0] = format[1];
		format[1] = moved;
	}
}

/* The standard calls this the "adoption agency algorithm". */
bool
formatting_end(struct formatting *formatting, const struct element *element)
{
	struct stack *stack = formatting->stack;

	if (stack_top(stack)->element == element &&
	    find_node(formatting, stack_top(stack)) == NULL)
		return false;
	for (int round = 0; round < MAX_BLOCKS_LEFT; round++) {
		struct format *format = find_element(formatting, element);

		if (format == NULL)
			return false;

		size_t outer = stack_find_node(stack, format->node, SCOPE);
		size_t inner = outer + 1;

		if (outer == 0) {
			if (!format->node->open)
				remove_format(formatting, format);
			break;
		}
		while (inner < stack->depth &&
		    !(stack->open[inner]->element->traits & SPECIAL))
			inner++;
		if (inner == stack->depth) {
			stack_close(stack, outer);
			remove_format(formatting, format);
			break;
		}
		turn_inside_out(formatting, outer, inner);
	}
	return true;
}

void
formatting_end_link(struct formatting *formatting, const struct element *anchor)
{
	struct format *format = find_element(formatting, anchor);

	if (format == NULL)
		return;

	const struct node *link = format->node;

	formatting_end(formatting, anchor);
	format = find_node(formatting, link);
	if (format != NULL)
		remove_format(formatting, format);
	if (link->open)
		stack_remove(formatting->stack,
		    stack_find_node(formatting->stack, link, 0));
}
