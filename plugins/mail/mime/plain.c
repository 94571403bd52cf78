#include "plugins/mail/mime/plain.h"

#include <string.h>

struct line {
	const char *text;
	size_t length; /* without its line end */
	const char *next;
};

static struct line
line_at(const char *text)
{
	struct line line = { text, strcspn(text, "\n"), NULL };

	line.next = text + line.length + (text[line.length] == '\n');
	if (line.length > 0 && text[line.length - 1] == '\r')
		line.length--;
	return line;
}

static bool
line_is(struct line line, const char *text)
{
	return line.length == strlen(text) &&
	    memcmp(line.text, text, line.length) == 0;
}

/* Takes the quote marks and the stuffed space off. Returns how many marks. */
static size_t
unquote_flowed(struct line *line)
{
	size_t depth = strspn(line->text, ">");
	size_t prefix = depth + (line->text[depth] == ' ');

	line->text += prefix;
	line->length -= prefix;
	return depth;
}

void
plain_unflow(GString *out, const char *text, bool delete_space)
{
	bool joining = false;

	while (*text != '\0') {
		struct line line = line_at(text),
		            following = line_at(line.next);
		size_t depth = unquote_flowed(&line);
		const char *end = line.text + line.length;

		if (!joining && depth > 0) {
			g_string_append_len(out, text, (ssize_t)depth);
			if (line.length > 0)
				g_string_append_c(out, ' ');
		}
		joining = line.length > 0 && end[-1] == ' ' &&
		    !line_is(line, "-- ") && *line.next != '\0' &&
		    unquote_flowed(&following) == depth &&
		    !line_is(following, "-- ");
		g_string_append_len(out, line.text,
		    joining ? end - line.text - delete_space :
		              line.next - line.text);
		text = line.next;
	}
}

bool
plain_is_padding(gunichar character, bool in_word)
{
	return character == 0xad || character == 0x34f || character == 0x200b ||
	    character == 0x2060 || character == 0xfeff ||
	    (!in_word && (character == 0x200c || character == 0x200d));
}

static bool
is_gap(gunichar character)
{
	return g_unichar_isspace(character) || g_unichar_iscntrl(character);
}

char *
plain_collapse(const char *text, size_t max_chars)
{
	/* A character has up to four bytes. */
	char *out = g_malloc(strnlen(text, 4 * max_chars) + 1), *next = out;
	bool in_word = false;

	for (size_t count = 0; *text != '\0' && count < max_chars;) {
		const char *start = text;

		text = g_utf8_next_char(text);
		if ((unsigned char)*start < 0x80 ?
		        !g_ascii_isgraph(*start) :
		        is_gap(g_utf8_get_char(start))) {
			in_word = false;
		} else if ((unsigned char)*start < 0x80 ||
		    !plain_is_padding(g_utf8_get_char(start), in_word)) {
			if (!in_word && count > 0) {
				*next++ = ' ';
				if (++count == max_chars)
					break;
			}
			while (start < text)
				*next++ = *start++;
			in_word = true;
			count++;
		}
	}
	*next = '\0';
	return out;
}

bool
plain_is_blank(const char *text, size_t length)
{
	for (const char *end = text + length; text < end;
	     text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char(text);

		if (!is_gap(character) && !plain_is_padding(character, false))
			return false;
	}
	return true;
}

static bool
line_starts(struct line line, const char *prefix)
{
	return g_ascii_strncasecmp(line.text, prefix, strlen(prefix)) == 0;
}

static bool
starts_earlier_message(struct line line)
{
	struct line second = line_at(line.next);

	if (line_starts(line, "-----Original Message-----") ||
	    line_starts(line, "----- Original Message -----"))
		return true;
	if (line_starts(line, "________________"))
		return line_starts(second, "From: ");
	return line_starts(line, "From: ") && line_starts(second, "Sent: ");
}

/*
 * Drops a last line such as "On 3 May, Jo wrote:", which may be wrapped. In any
 * language it ends with a colon and has a date or an address. Text before
 * `floor` has been through this already.
 */
static void
drop_attribution(GString *out, size_t floor)
{
	size_t end = out->len, start;

	while (end > floor && g_ascii_isspace(out->str[end - 1]))
		end--;
	if (end == floor || out->str[end - 1] != ':')
		return;
	for (start = end; start > floor && out->str[start - 1] != '\n';)
		start--;

	size_t before = start > floor ? start - 1 : start;

	while (before > floor && out->str[before - 1] != '\n')
		before--;
	if (!g_str_has_prefix(out->str + start, "On ") &&
	    g_str_has_prefix(out->str + before, "On ") &&
	    strchr(out->str + before, '<') != NULL)
		start = before;
	if (strstr(out->str + start, "wrote:") != NULL ||
	    strchr(out->str + start, '@') != NULL ||
	    strstr(out->str + start, " 20") != NULL ||
	    strstr(out->str + start, ".20") != NULL)
		g_string_truncate(out, start);
}

char *
plain_strip_quotes(const char *text)
{
	GString *out = g_string_new(NULL);
	size_t floor = 0;

	while (*text != '\0') {
		struct line line = line_at(text);

		if (starts_earlier_message(line))
			break;
		/* mbox files put the mark before a "From " that is no quote. */
		if (*text == '>' && strncmp(text, ">From ", 6) != 0) {
			drop_attribution(out, floor);
			floor = out->len;
		} else {
			g_string_append_len(out, text, line.next - text);
		}
		text = line.next;
	}
	return g_strchomp(g_string_free(out, FALSE));
}
