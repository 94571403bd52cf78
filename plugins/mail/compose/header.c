#include "plugins/mail/compose/header.h"

#include <string.h>

#include "plugins/mail/address.h"
#include "shared/text.h"

#define FOLD_AT 76
/* An encoded word of this much text fits on a line after "Subject: ". */
#define ENCODED_WORD_BYTES 39
/* This much of a file name fits on a line, even if all of it is escaped. */
#define SECTION_BYTES 18

static size_t
column(const GString *out)
{
	const char *newline = memrchr(out->str, '\n', out->len);

	return newline == NULL ? out->len :
	                         (size_t)(out->str + out->len - newline) - 1;
}

static void
put_word(GString *out, const char *word)
{
	/* Readers disagree about a field whose first line is empty. */
	if (column(out) + 1 + strlen(word) > FOLD_AT &&
	    out->str[out->len - 1] != ':')
		g_string_append(out, "\r\n");
	g_string_append_printf(out, " %s", word);
}

static void
put_encoded_word(GString *out, const char *text, size_t length)
{
	g_autofree char *base64 =
	    g_base64_encode((const unsigned char *)text, length);
	g_autofree char *word = g_strdup_printf("=?utf-8?b?%s?=", base64);

	put_word(out, word);
}

static bool
needs_encoding(const char *text)
{
	return !g_str_is_ascii(text) || strstr(text, "=?") != NULL;
}

/* The length of the next word, with the white space before it. */
static size_t
word_length(const char *text)
{
	size_t blanks = strspn(text, " \t");

	return blanks + strcspn(text + blanks, " \t");
}

static bool
can_be_folded(const char *text)
{
	for (; *text != '\0'; text += word_length(text))
		if (word_length(text) >= FOLD_AT)
			return false;
	return true;
}

void
header_put_text(GString *out, const char *field, const char *text)
{
	bool encode = needs_encoding(text) || !can_be_folded(text);
	size_t length;

	g_string_append_printf(out, encode ? "%s:" : "%s: ", field);
	for (const char *next = text; *next != '\0'; next += length) {
		if (encode) {
			length = text_fit(next, ENCODED_WORD_BYTES);
			put_encoded_word(out, next, length);
			continue;
		}
		length = word_length(next);
		if (next != text && column(out) + length > FOLD_AT)
			g_string_append(out, "\r\n");
		g_string_append_len(out, next, (ssize_t)length);
	}
	g_string_append(out, "\r\n");
}

/* Whether a name is words with one space between each two. */
static bool
is_plain_phrase(const char *name)
{
	for (const char *c = name; *c != '\0'; c++)
		if (!address_is_atext(*c) &&
		    (*c != ' ' || c == name || !address_is_atext(c[1])))
			return false;
	return true;
}

static void
put_name(GString *out, const char *name)
{
	g_autoptr(GString) quoted = g_string_new(NULL);

	text_append_quoted(quoted, name);

	/*
	 * A name stays one encoded word, however long: some readers, Python's
	 * among them, would put a space wherever it was split. The limit on
	 * names keeps the line under 998 bytes.
	 */
	if (needs_encoding(name) || quoted->len > ADDRESS_MAX_NAME_BYTES)
		put_encoded_word(out, name, strlen(name));
	else
		put_word(out, is_plain_phrase(name) ? name : quoted->str);
}

void
header_put_addresses(
    GString *out, const char *field, const GPtrArray *addresses)
{
	if (addresses->len == 0)
		return;
	g_string_append_printf(out, "%s:", field);
	for (unsigned i = 0; i < addresses->len; i++) {
		const struct address *address = addresses->pdata[i];
		bool named = *address->name != '\0';
		g_autofree char *word =
		    g_strdup_printf(named ? "<%s>%s" : "%s%s", address->mailbox,
		        i + 1 < addresses->len ? "," : "");

		if (named)
			put_name(out, address->name);
		put_word(out, word);
	}
	g_string_append(out, "\r\n");
}

void
header_put_message_ids(GString *out, const char *field, const GPtrArray *ids)
{
	if (ids->len == 0)
		return;
	g_string_append_printf(out, "%s:", field);
	for (unsigned i = 0; i < ids->len; i++)
		put_word(out, ids->pdata[i]);
	g_string_append(out, "\r\n");
}

/* RFC 2231, in numbered sections that each hold whole characters. */
static void
put_extended_filename(GString *out, const char *filename)
{
	for (int section = 0; *filename != '\0'; section++) {
		size_t length = text_fit(filename, SECTION_BYTES);
		g_autofree char *piece = g_strndup(filename, length);

		g_string_append_printf(out, ";\r\n filename*%d*=%s", section,
		    section == 0 ? "utf-8''" : "");
		g_string_append_uri_escaped(out, piece, NULL, false);
		filename += length;
	}
}

char *
header_disposition(const char *filename)
{
	GString *out = g_string_new("attachment");

	if (filename != NULL &&
	    (needs_encoding(filename) || strpbrk(filename, "\"\\") != NULL))
		put_extended_filename(out, filename);
	else if (filename != NULL)
		g_string_append_printf(out, ";\r\n filename=\"%s\"", filename);
	return g_string_free(out, FALSE);
}

char *
header_clean(const char *text, size_t max_bytes)
{
	g_autofree char *valid =
	    g_utf8_make_valid(text != NULL ? text : "", -1);
	GString *clean = g_string_new(NULL);

	for (const char *c = valid; *c != '\0' && clean->len < max_bytes;
	     c = g_utf8_next_char(c)) {
		char character[8] = "";

		g_utf8_strncpy(character, c, 1);
		g_string_append(
		    clean, text_has_control(character) ? " " : character);
	}
	return g_strstrip(g_string_free(clean, FALSE));
}
