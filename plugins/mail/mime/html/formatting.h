/*
 * The HTML standard's "list of active formatting elements". An element such as
 * <b> lasts until its own end tag, however it is nested: where it is in the way
 * it is closed, and a copy goes on with the same attributes.
 */
#pragma once

#include "plugins/mail/mime/html/stack.h"

struct format {
	struct node *node; /* NULL for a marker */
	size_t tag_length;
};

struct formatting {
	struct stack *stack;
	size_t count; /* the caller keeps it below HTML_MAX_DEPTH */
	struct format list[HTML_MAX_DEPTH];
};

/* tag_length counts from the name to the closing bracket. */
void formatting_add(
    struct formatting *formatting, struct node *node, size_t tag_length);

/* A marker shuts out what came before it, until it is cleared. */
void formatting_mark(struct formatting *formatting);
void formatting_clear(struct formatting *formatting);

/* Opens a copy of each element that was closed before its end tag. */
void formatting_reopen(struct formatting *formatting);

/* Acts on an end tag. False if no such element is active. */
bool formatting_end(
    struct formatting *formatting, const struct element *element);

/* Ends an active link for good, since another starts. */
void formatting_end_link(
    struct formatting *formatting, const struct element *anchor);
