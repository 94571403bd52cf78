/*
 * Sets words out in lines. Spacing is owed, and paid only when more text comes,
 * so the empty boxes that mail layouts are made of leave no trace.
 */
#pragma once

#include "plugins/mail/mime/html/slice.h"

/* Set ->out and zero the rest. */
struct layout {
	GString *out;
	bool started;
	unsigned newlines;
	bool gap; /* between words */
	char marker[16]; /* of a list item */
};

/* quotes is how deep in quotations the text is. False if ->out is full. */
bool layout_add(struct layout *layout, struct slice text, unsigned quotes,
    bool preformatted);

/* newlines is 1, or 2 for a blank line. Of several, the most counts. */
void layout_end_line(struct layout *layout, unsigned newlines);
/* Each of these counts, up to a blank line. */
void layout_break(struct layout *layout);

/* How many bytes of quotation marks start each line. */
size_t layout_margin(unsigned quotes);

/* Number 0 gets a dash. */
void layout_start_item(struct layout *layout, unsigned number);
void layout_end_item(struct layout *layout);
