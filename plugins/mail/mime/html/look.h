/* Whether an element can be seen, by its defaults, attributes and styles. */
#pragma once

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/style.h"
#include "plugins/mail/mime/html/tree.h"

struct look;
typedef struct look Look;

/* Borrows both. */
struct look *look_new(const struct tree *tree, struct html_report *report);
void look_free(struct look *look);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Look, look_free)

/*
 * Turns the visibility of an element's parent into its own, and likewise
 * *names, which starts as 0. False once the sheets have taken too many steps.
 */
bool look_at(struct look *look, const struct node *node,
    struct visibility *visibility, uint64_t *names);
