/*
 * The style sheets of a document. A rule that holds only for some people, as
 * under "@media (max-width: 600px)", or that is not fully understood, is in
 * doubt: it can show text but never hides any.
 */
#pragma once

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/style.h"
#include "plugins/mail/mime/html/tree.h"

/* Of the parts of selectors, and of declarations, that bear on seeing text. */
#define SHEET_MAX_ITEMS 20000

struct sheet;
typedef struct sheet Sheet;

/* NULL if there is none. Borrows report, and sets ->cut at a limit. */
struct sheet *sheet_new(const struct tree *tree, struct html_report *report);
void sheet_free(struct sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/*
 * Declares what the rules say of an element. Call it for each in the order of
 * the document, with its decoded id and classes.
 */
void sheet_declare(struct sheet *sheet, struct node *node, struct slice id,
    struct slice classes, struct style *style);
