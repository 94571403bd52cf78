/* Character references. libxml2 knows only those of HTML 4. */
#pragma once

#include "plugins/mail/mime/html/slice.h"

/*
 * Text or an attribute's value with its references decoded. The result is the
 * text itself if it has none, or else what scratch then holds.
 */
struct slice entities_decode(struct slice text, GString *scratch);
