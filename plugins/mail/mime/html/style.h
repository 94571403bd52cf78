/* Whether an element's style lets a person see its text, and how it is set. */
#pragma once

#include <stdbool.h>

/* Ways to be hidden. An element starts with its parent's set of them. */
enum {
	REMOVED = 1 << 0, /* with all that it holds */
	/* An element inside can undo these. Layouts rely on it. */
	INVISIBLE = 1 << 1,
	TINY = 1 << 2,
	TRANSPARENT = 1 << 3,
	CAMOUFLAGED = 1 << 4, /* in the colour of its background */
	INDENTED = 1 << 5, /* off the screen, until the line ends */
};

/* Ways to be set. */
enum {
	BLOCK = 1 << 0,
	BOX = 1 << 1, /* in a line, but apart from its neighbours */
	HOLDS_BOXES = 1 << 2,
	RAISED = 1 << 3,
	LOWERED = 1 << 4,
	STRUCK = 1 << 5,
	/* An element starts with its parent's set of these. */
	KEEPS_LINES = 1 << 6,
	KEEPS_BLANKS = 1 << 7,
	PRESERVED = KEEPS_LINES | KEEPS_BLANKS,
};

struct look {
	unsigned hidden;
	unsigned shape;
};

enum bearing {
	BEARS_ON_NOTHING,
	BEARS_ON_SHAPE,
	BEARS_ON_HIDING,
};

/* Lists of declarations, or NULL. The later wins, unless one is !important. */
struct style {
	const char *defaults;
	const char *sheet;
	const char *own;
};

/* Returns the most that any of the declarations bears on. */
enum bearing style_apply(struct look *look, struct style style);
