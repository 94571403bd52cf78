/* Work on plain text, which is valid UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SNIPPET_CHARS 240

/* Appends format=flowed text (RFC 3676) with its soft line breaks joined. */
void plain_unflow(GString *out, const char *text, bool delete_space);

/*
 * The first max_chars characters, with each run of white space as one space
 * and none at the ends. For g_free().
 */
char *plain_collapse(const char *text, size_t max_chars);

/* Whether plain_collapse() would leave nothing. */
bool plain_is_blank(const char *text, size_t length);

/*
 * The text without quoted lines, the lines that introduce them, and an earlier
 * message appended in Outlook's way. For g_free().
 */
char *plain_strip_quotes(const char *text);

/*
 * Whether a character takes no room; senders pad their previews with such. The
 * joiners belong to words in some scripts, but are padding on their own.
 */
bool plain_is_padding(gunichar character, bool in_word);
