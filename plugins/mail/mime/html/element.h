/* What the HTML standard says of each element, as far as text depends on it. */
#pragma once

#include "plugins/mail/mime/html/slice.h"

/* The elements that have rules of their own. */
enum kind {
	KIND_OTHER,
	/* A table and its parts, from the outside in. */
	KIND_TABLE,
	KIND_CAPTION,
	KIND_COLUMN,
	KIND_ROW_GROUP,
	KIND_ROW,
	KIND_CELL,

	KIND_ANCHOR,
	KIND_BODY,
	KIND_BREAK,
	KIND_BUTTON,
	KIND_DEFINITION,
	KIND_DIALOG,
	KIND_DRAWING, /* SVG, which shows text only in the next */
	KIND_DRAWN_TEXT,
	KIND_FONT,
	KIND_FORM,
	KIND_HEADING,
	KIND_HTML,
	KIND_IGNORED,
	KIND_IMAGE,
	KIND_INPUT,
	KIND_ITEM,
	KIND_NOBR,
	KIND_NUMBERED_LIST,
	KIND_OPTION,
	KIND_OPTION_GROUP,
	KIND_PARAGRAPH,
	KIND_PLAINTEXT,
	KIND_QUOTE,
	KIND_RUBY_PART,
	KIND_RULE,
	KIND_SELECT,
	KIND_STYLE,
	KIND_TEMPLATE,
	KIND_TEXTAREA,
	KIND_TITLE,
};

enum trait {
	/* For building the tree. */
	SPECIAL = 1 << 0, /* the end tag of an inline element stops at it */
	SCOPE = 1 << 1, /* and so does that of a block */
	BUTTON_SCOPE = 1 << 2, /* </p> stops at it */
	LIST_SCOPE = 1 << 3, /* </li> does */
	TABLE_SCOPE = 1 << 4, /* the end tags of a table's parts do */
	ITEM_SCOPE = 1 << 5, /* a new item ends no item outside it */
	ENDS_P = 1 << 6,
	ENDS_FOREIGN = 1 << 7,
	END_IMPLIED = 1 << 8,
	FORMATTING = 1 << 9, /* goes on after a block that ended it */
	MARKER = 1 << 10, /* formatting goes neither in nor out */
	EMPTY = 1 << 11,
	RAW = 1 << 12, /* its content is no markup */
	OF_HEAD = 1 << 13,
	SVG = 1 << 14,
	MATHML = 1 << 15,
	FOREIGN = SVG | MATHML,
	HOLDS_HTML = 1 << 16, /* though it is foreign */

	/* For showing it. */
	UNSHOWN = 1 << 17, /* never meant as text, so its absence is no news */
	LINE = 1 << 18,
	SPACED = 1 << 19, /* between blank lines */
	PREFORMATTED = 1 << 20,
};

struct element {
	const char *name; /* empty for all that have no entry */
	enum kind kind;
	unsigned traits;
};

/* Never NULL. space is SVG, MATHML, or 0 for HTML. */
const struct element *element_named(struct slice name, unsigned space);

/* The table itself is none. */
bool element_is_table_part(const struct element *element);
