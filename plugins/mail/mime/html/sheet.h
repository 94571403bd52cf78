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

/* An element as rules are looked up for it. */
struct subject {
	const struct node *node;
	struct slice id;
	struct slice classes;
	uint64_t
	    around; /* what sheet_declare() returned for its parent, or 0 */
};

/* Declares what the rules say of an element. The result is for its children. */
uint64_t sheet_declare(
    struct sheet *sheet, struct subject subject, struct style *style);
