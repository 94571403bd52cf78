/*
 * libxml2 reads HTML 4, and mends mistakes in its own way. Wherever that
 * differs from a browser, a sender could show an agent text that no person
 * sees. So it is given only plain markup, cut into tags by the HTML standard's
 * rules.
 */
#pragma once

#include "plugins/mail/mime/html/sheet.h"

#define MARKUP_MAX_BYTES ((size_t)2 << 20)

/* Put before the names of elements that libxml2 would end too early. */
#define MARKUP_PREFIX "x-"

struct markup {
	/*
	 * Without comments, scripts, styles, title, <html> and <body>. libxml2
	 * is slow to read attributes, so a tag that had any has just one, whose
	 * value is their offset in the original.
	 */
	GString *source;
	/* The attributes of every <html> and of every <body>, for token.h. */
	GString *html;
	GString *body;
	struct sheet *sheet; /* NULL if there is none */
	bool quirks; /* there is no doctype, or an old one */
	bool swallowed; /* an element such as <title> never ended */
	bool cut;
};

void markup_prepare(struct markup *markup, const char *html);
void markup_clear(struct markup *markup);
