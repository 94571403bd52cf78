#include "plugins/mail/mime/plain.h"

#include <string.h>

#include "plugins/mail/mime/mime.h"

#define MAX_ATTRIBUTION_BYTES 200
/* Of the header that Outlook puts above an earlier message. */
#define MAX_HEADER_LINES 100

#define YEAR "(?=.*\\b(?:19|20)\\d\\d\\b)"
#define ADDRESS "<[^\\s<>@]+@[^\\s<>]+>"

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
	bool sure = line_starts(line, "-----Original Message-----") ||
	    line_starts(line, "----- Original Message -----");

	if (!sure &&
	    !(line_starts(line, "From: ") ?
	            line_starts(line_at(line.next), "Sent: ") :
	            line_starts(line, "________________") &&
	                line_starts(line_at(line.next), "From: ")))
		return false;
	/* A parcel too is from somewhere and was sent, but has no subject. */
	for (int i = 0;
	     i < MAX_HEADER_LINES && line.length > 0 && *line.text != '>';
	     i++) {
		sure |= line_starts(line, "Subject:");
		line = line_at(line.next);
	}
	/* If it is quoted with marks, the lines without them are answers. */
	return sure && line.text[strspn(line.text, "\r\n")] != '>';
}

/* Such as "On 3 May, Jo wrote:". In doubt it is the sender's own. */
static bool
is_attribution(const char *text)
{
	static GRegex *marks, *prose;

	return strlen(text) <= MAX_ATTRIBUTION_BYTES &&
	    g_regex_match(
	        mime_regex(&marks,
	            "(?s)^" YEAR "(?=.*\\d:\\d\\d)|"
	            "^" YEAR ".*" ADDRESS ".{0,30}$|" ADDRESS
	            "\\s+(?:wrote|writes):|"
	            "^On (?=.*\\d)(?!.* (?:I|[a-z]+) wrote:).*\\swrote:"),
	        text, 0, NULL) &&
	    /* The end of a sentence, but not of "Dr.", or a run of words. */
	    !g_regex_match(mime_regex(&prose,
	                       "[\\w:]{4}\\.\\s+[A-Z]|[!?]\\s|[.:]\\r?\\n|(?: "
	                       "[a-z']+){4}[ ,.:]"),
	        text, 0, NULL);
}

/* Whether wrapping has left just "wrote:" or "<jo@example.org> wrote:". */
static bool
is_attribution_end(const char *text)
{
	static GRegex *end;

	return g_regex_match(
	    mime_regex(&end, "^(?:\\S+> )?wrote:"), text, 0, NULL);
}

static size_t
line_start(const GString *out, size_t floor, size_t end)
{
	while (end > floor && out->str[end - 1] != '\n')
		end--;
	return end;
}

/*
 * Drops a last line that introduces a quote. Text before `floor` has been
 * through this already.
 */
static void
drop_attribution(GString *out, size_t floor)
{
	size_t end = out->len;

	while (end > floor && g_ascii_isspace(out->str[end - 1]))
		end--;
	if (end == floor || out->str[end - 1] != ':')
		return;

	size_t start = line_start(out, floor, end);
	size_t before =
	    start > floor ? line_start(out, floor, start - 1) : start;
	g_autofree char *both = g_strndup(out->str + before, end - before);
	const char *last = both + (start - before);

	if (g_str_has_prefix(both, "On ") && is_attribution_end(last) &&
	    is_attribution(both))
		g_string_truncate(out, before);
	else if (is_attribution(last))
		g_string_truncate(out, start);
}

static bool
is_quoted(const char *line, bool after_quote)
{
	/* mbox files put the mark before a "From " that is no quote. */
	if (*line != '>' || strncmp(line, ">From ", 6) == 0)
		return false;
	/* ">50" and ">= 5" compare. */
	return after_quote ||
	    !(g_ascii_isdigit(line[1]) || line[1] == '=' || line[1] == '$');
}

char *
plain_strip_quotes(const char *text)
{
	GString *out = g_string_new(NULL);
	size_t floor = 0;
	bool quoted = false, keep_earlier = false;

	while (*text != '\0') {
		struct line line = line_at(text);

		if (!keep_earlier && starts_earlier_message(line)) {
			if (!plain_is_blank(out->str, out->len))
				break;
			/* The answer must then be in it or below. */
			keep_earlier = true;
		}
		quoted = is_quoted(text, quoted);
		if (quoted) {
			drop_attribution(out, floor);
			floor = out->len;
		} else {
			g_string_append_len(out, text, line.next - text);
		}
		text = line.next;
	}
	return g_strchomp(g_string_free(out, FALSE));
}
