#include "plugins/smtp/reply.h"

#include <glib.h>
#include <string.h>

/* The code and the character after it. */
#define PREFIX_BYTES 4

enum smtp_line
smtp_parse_line(const char *line, size_t length, int *code)
{
	int number = 0;

	if (length < PREFIX_BYTES || line[length - 1] != '\n')
		return SMTP_LINE_MALFORMED;
	for (int i = 0; i < 3; i++) {
		if (!g_ascii_isdigit(line[i]))
			return SMTP_LINE_MALFORMED;
		number = number * 10 + g_ascii_digit_value(line[i]);
	}
	if (number < 200 || number > 599 || (*code != 0 && *code != number))
		return SMTP_LINE_MALFORMED;
	*code = number;
	if (line[3] == '-')
		return SMTP_LINE_MORE;
	return g_ascii_isspace(line[3]) ? SMTP_LINE_LAST : SMTP_LINE_MALFORMED;
}

bool
smtp_reply_is_over_quota(const char *reply)
{
	return strlen(reply) > PREFIX_BYTES &&
	    g_str_has_prefix(reply + PREFIX_BYTES + 1, ".2.2 ");
}

static void
note_extension(struct smtp_extensions *found, const char *const *words)
{
	if (strcmp(words[0], "PIPELINING") == 0) {
		found->pipelining = true;
	} else if (strcmp(words[0], "8BITMIME") == 0) {
		found->eight_bit = true;
	} else if (strcmp(words[0], "SIZE") == 0) {
		found->takes_size = true;
		if (words[1] != NULL)
			found->max_size = g_ascii_strtoull(words[1], NULL, 10);
	} else if (strcmp(words[0], "AUTH") == 0) {
		found->auth_plain |= g_strv_contains(words, "PLAIN");
		found->auth_login |= g_strv_contains(words, "LOGIN");
		found->auth_cram_md5 |= g_strv_contains(words, "CRAM-MD5");
		found->auth_xoauth2 |= g_strv_contains(words, "XOAUTH2");
	}
}

struct smtp_extensions
smtp_parse_extensions(const char *reply)
{
	struct smtp_extensions found = { 0 };
	g_autofree char *upper = g_ascii_strup(reply, -1);
	g_auto(GStrv) lines = g_strsplit(upper, "\n", -1);

	/* The first line is the server's name. */
	for (size_t i = 1; lines[0] != NULL && lines[i] != NULL; i++) {
		g_auto(GStrv) words = NULL;

		if (strlen(lines[i]) <= PREFIX_BYTES)
			continue;
		/* Old servers write AUTH=LOGIN. */
		words = g_strsplit_set(lines[i] + PREFIX_BYTES, " =\r", -1);
		note_extension(&found, (const char *const *)words);
	}
	return found;
}
