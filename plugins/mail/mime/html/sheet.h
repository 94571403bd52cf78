/*
 * The rules of style sheets that are beyond doubt: outside any @-block, and for
 * a plain .class or #id. Where another rule mentions one of an element's names,
 * the sheets can show its text but never hide it. Nor do they where the rules
 * for two of its names disagree.
 */
#pragma once

#include "plugins/mail/mime/html/slice.h"
#include "plugins/mail/mime/html/style.h"

/* Sheets are ignored if their selectors mention more names, */
#define SHEET_MAX_NAMES 10000
/* and once the rules copied and applied come to so many times the HTML, */
#define SHEET_MAX_GROWTH 32
/* or to so many bytes. */
#define SHEET_MAX_WORK ((size_t)2 << 20)

struct sheet *sheet_new(size_t html_bytes);
void sheet_free(struct sheet *sheet);

/* sure says that the sheet as a whole holds on every screen. */
void sheet_read(struct sheet *sheet, struct slice css, bool sure);

/*
 * As style_apply(), adding the rules for an element. names, which is
 * overwritten, is like "* p #id .class .other". Past a limit, the element
 * inherits no way of hiding that a rule could have undone.
 */
void sheet_apply(
    struct sheet *sheet, char *names, struct look *look, struct style style);
