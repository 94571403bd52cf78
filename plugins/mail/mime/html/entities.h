/* Character references, such as &amp; and &#8212;. */
#pragma once

#include "plugins/mail/mime/html/slice.h"

/*
 * Text or an attribute's value with its references decoded. The result is the
 * text itself if it has none, or else what scratch then holds.
 */
struct slice entities_decode(struct slice text, GString *scratch);
