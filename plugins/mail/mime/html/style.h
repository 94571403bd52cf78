/* Whether an element's style lets a person see its text. */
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

/* Lists of declarations, or NULL. The later wins, unless one is !important. */
struct style {
	const char *defaults;
	const char *sheet;
	const char *own;
};

/* False if nothing in the style bears on seeing text. */
bool style_apply(unsigned *hidden, struct style style);
