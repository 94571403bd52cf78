/*
 * Sets words out in lines. Spacing is owed, and paid only when more text comes,
 * so the empty boxes that mail layouts are made of leave no trace.
 */
#pragma once

#include "plugins/mail/mime/html/slice.h"

/* What keeps text apart where a reader sees a change of place, but no blank. */
enum seam {
	SEAM_NONE,
	SEAM_DIGITS, /* a blank between digits */
	SEAM_WORDS, /* a blank between letters or digits */
	SEAM_LOWER, /* _ between digits */
	SEAM_RAISE, /* ^ before a digit or sign */
};

/* Set ->out and zero the rest. */
struct layout {
	GString *out;
	bool started;
	unsigned newlines;
	bool gap; /* between words */
	enum seam seam;
	bool struck; /* out ends with the mark for that */
	char marker[16]; /* of a list item */
};

/*
 * quotes is how deep in quotations the text is; for shape see style.h. False if
 * ->out is full.
 */
bool layout_add(
    struct layout *layout, struct slice text, unsigned quotes, unsigned shape);

/* newlines is 1, or 2 for a blank line. Of several, the most counts. */
void layout_end_line(struct layout *layout, unsigned newlines);
/* Each of these counts, up to a blank line. */
void layout_break(struct layout *layout);

void layout_seam(struct layout *layout, enum seam seam);

/* How many bytes of quotation marks start each line. */
size_t layout_margin(unsigned quotes);

/* With no number, it gets a dash. */
void layout_start_item(struct layout *layout, const int *number);
void layout_end_item(struct layout *layout);
