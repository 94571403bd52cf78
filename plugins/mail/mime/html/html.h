/* The text that a person would see in HTML. Nothing is ever fetched. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reading stops here, or at MARKUP_MAX_BYTES, to keep libxml2 quick. */
#define HTML_MAX_DEPTH 256
/* And here, since the marks of quotations can multiply the text. */
#define HTML_MAX_TEXT_BYTES ((size_t)2 << 20)

struct html_report {
	bool hidden_text; /* some was left out */
	bool cut; /* a limit was reached */
};

/*
 * Appends the text of html, which is valid UTF-8. Paragraphs, list items and
 * table rows keep their lines, and quotations start with "> ". Adds to links
 * (see links.h) unless that is NULL. Only ever sets members of *report.
 */
void html_to_text(const char *html, GString *out, GPtrArray *links,
    struct html_report *report);
