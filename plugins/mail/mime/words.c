#include "plugins/mail/mime/words.h"

#include <stdbool.h>
#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/header.h"
#include "plugins/mail/mime/transfer.h"

/* =?charset?B?payload?= */
struct word {
	const char *charset;
	size_t charset_length;
	bool base64;
	const char *payload;
	size_t payload_length;
};

/* Bytes of one charset, held back since a character may span two words. */
struct run {
	char *charset;
	GString *bytes;
};

static size_t
word_parse(const char *text, struct word *word)
{
	if (text[0] != '=' || text[1] != '?')
		return 0;
	word->charset = text + 2;

	const char *mark = word->charset + strcspn(word->charset, "? \t");

	if (mark[0] != '?' || mark[1] == '\0' ||
	    strchr("bBqQ", mark[1]) == NULL || mark[2] != '?')
		return 0;
	/* A language may follow the charset. */
	word->charset_length = strcspn(word->charset, "?*");
	word->base64 = g_ascii_tolower(mark[1]) == 'b';
	word->payload = mark + 3;

	const char *end = strchr(word->payload, '?');

	/* Senders leave question marks in. The next word's start ends it. */
	while (end != NULL && end[1] != '=' && end[-1] != '=')
		end = strchr(end + 1, '?');
	if (end == NULL || end[1] != '=')
		return 0;
	word->payload_length = (size_t)(end - word->payload);
	return (size_t)(end + 2 - text);
}

size_t
words_length(const char *text)
{
	struct word word;

	return word_parse(text, &word);
}

static void
run_flush(struct run *run, GString *out)
{
	charset_append(out, run->charset, run->bytes->str, run->bytes->len);
	g_string_truncate(run->bytes, 0);
	g_clear_pointer(&run->charset, g_free);
}

static void
append_q(GString *out, const char *payload, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		char byte = payload[i];

		if (byte == '_') {
			byte = ' ';
		} else if (byte == '=' && i + 2 < length &&
		    header_hex_byte(payload + i + 1) >= 0) {
			byte = (char)header_hex_byte(payload + i + 1);
			i += 2;
		}
		g_string_append_c(out, byte);
	}
}

static void
run_add_word(struct run *run, const struct word *word, GString *out)
{
	char *charset =
	    g_ascii_strdown(word->charset, (ssize_t)word->charset_length);

	/* Words of UTF-16 each start with their own byte order mark. */
	if (g_strcmp0(charset, run->charset) != 0 ||
	    strcmp(charset, "utf-16") == 0)
		run_flush(run, out);
	g_free(run->charset);
	run->charset = charset;
	if (word->base64)
		transfer_decode(TRANSFER_BASE64, word->payload,
		    word->payload_length, run->bytes);
	else
		append_q(run->bytes, word->payload, word->payload_length);
}

char *
words_finish(GString *text)
{
	for (size_t i = 0; i < text->len; i++)
		if (g_ascii_iscntrl(text->str[i]))
			text->str[i] = ' ';
	/* A GString takes 128 bytes at least, and a header may make 4,000. */
	char *finished = g_strdup(g_strstrip(text->str));

	g_string_free(text, TRUE);
	return finished;
}

char *
words_decode(const char *text)
{
	GString *out = g_string_new(NULL);

	if (strstr(text, "=?") == NULL) {
		charset_append(out, NULL, text, strlen(text));
		return words_finish(out);
	}

	g_autoptr(GString) bytes = g_string_new(NULL);
	struct run run = { .bytes = bytes };

	while (*text != '\0') {
		struct word word;
		size_t length = word_parse(text, &word);

		if (length == 0) {
			if (run.charset != NULL)
				run_flush(&run, out);
			g_string_append_c(bytes, *text++);
			continue;
		}
		run_add_word(&run, &word, out);
		text += length;

		/* Blanks between two words are no part of the text. */
		const char *next = text + strspn(text, " \t");

		if (words_length(next) > 0)
			text = next;
	}
	run_flush(&run, out);
	return words_finish(out);
}
