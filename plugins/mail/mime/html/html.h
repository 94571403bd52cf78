/*
 * The text that a person would see in HTML. Nothing is ever fetched.
 *
 * parse.h makes a tree of the tags of token.h, look.h says which of its text is
 * hidden, and layout.h sets out the rest.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reading stops at each of these. */
#define HTML_MAX_DEPTH 512
#define HTML_MAX_NODES 100000
#define HTML_MAX_TEXT_BYTES ((size_t)2 << 20)
/* A step is about one element looked at, or one byte of it read again. */
#define HTML_MAX_STEPS 30000000

/* Starts as zero, and serves all the parts of one body. */
struct html_report {
	bool hidden_text; /* some was left out */
	bool cut; /* a limit was reached */
	size_t parsing_steps;
	size_t styling_steps;
};

/*
 * Appends the text of html, which is valid UTF-8. Paragraphs, list items and
 * table rows keep their lines, and quotations start with "> ". Adds to links
 * (see links.h) unless that is NULL.
 */
void html_to_text(const char *html, GString *out, GPtrArray *links,
    struct html_report *report);
