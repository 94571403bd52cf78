/* Bytes under a charset label, as UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Appends the text, with U+FFFD for NUL and for each byte that the charset
 * does not allow. The label selects the widest charset that senders mean by
 * it. One that is NULL, unknown or names ASCII selects UTF-8.
 */
void charset_append(
    GString *out, const char *label, const char *bytes, size_t length);

/* NULL, or US-ASCII, which IMAP servers say of a part that has no label. */
bool charset_is_unlabelled(const char *label);

/* Whether the label is known, and not of UTF-7, UTF-16 or UTF-32. */
bool charset_extends_ascii(const char *label);
