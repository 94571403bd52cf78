/*
 * Builds the tree that a browser would, by the HTML standard's rules for
 * mending bad markup. Wherever we differed, a sender could show an agent text
 * that no person sees. So a library will not do: libxml2 mends in its own way,
 * and gumbo takes quadratic time and cannot be stopped.
 *
 * As in a mail program, scripts are off and frames are ignored.
 */
#pragma once

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/tree.h"

/* At a limit it sets report->cut, and the tree has what came before. */
struct tree *parse_html(const char *html, struct html_report *report);
