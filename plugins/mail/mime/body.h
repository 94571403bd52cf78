/* The body of a message, read from the contents that its parts have at hand. */
#pragma once

#include "plugins/mail/mime/outline.h"

/* A plain part shorter than this is likely to be a stub. */
#define BODY_STUB_CHARS 200

/* In one body. JSON takes six bytes for each, and real text has few. */
#define BODY_MAX_CONTROLS 100000

struct body_request {
	bool html;
	/* With no HTML beside it, the text takes that in place of a stub. */
	bool text_alone;
	bool links;
};

struct body {
	char *text; /* NULL if the message has none */
	char *html; /* the same, or if it was not asked for */
	GPtrArray *links; /* see links.h; NULL if they were not asked for */
	bool hidden_text_removed;
	bool cut; /* there is more than was read */
	/* The first part of the text that is not all at hand, or NULL. */
	struct part *unfinished;
};

void body_read(struct body *body, const struct outline *outline,
    struct body_request request);
void body_clear(struct body *body);

/* The start of the text on one line, for g_free(). */
char *body_snippet(const struct body *body);
