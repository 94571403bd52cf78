/* Media queries, for a person whose screen we do not know. */
#pragma once

#include "plugins/mail/mime/html/slice.h"

/* In order, so that MIN() is "and" and MAX() is "or". */
enum holds {
	HOLDS_NEVER,
	HOLDS_MAYBE,
	HOLDS_ALWAYS,
};

/* Whether a list of queries holds on every screen, on some, or on none. */
enum holds media_holds(struct slice queries);
