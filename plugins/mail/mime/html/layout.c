#include "plugins/mail/mime/html/layout.h"

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/style.h"
#include "plugins/mail/mime/plain.h"

#define STRIKE_MARK "~~"
#define MINUS_SIGN 0x2212
#define QUOTE_MARK "> "
/* Or deep quotations of short lines would multiply the text. */
#define MAX_QUOTE_MARKS 8

static void
pay_spacing(struct layout *layout, unsigned quotes)
{
	GString *out = layout->out;

	if (layout->started && layout->newlines == 0) {
		if (layout->gap)
			g_string_append_c(out, ' ');
	} else {
		for (unsigned i = 0; layout->started && i < layout->newlines;
		     i++)
			g_string_append_c(out, '\n');
		for (unsigned i = 0; i < MIN(quotes, MAX_QUOTE_MARKS); i++)
			g_string_append(out, QUOTE_MARK);
		g_string_append(out, layout->marker);
	}
	*layout = (struct layout){ .out = out, .started = true };
}

static bool
owes_spacing(const struct layout *layout)
{
	return !layout->started || layout->newlines > 0 || layout->gap;
}

static void
pay_seam(struct layout *layout, gunichar next)
{
	GString *out = layout->out;
	gunichar last = g_utf8_get_char(g_utf8_prev_char(out->str + out->len));
	bool digits = g_unichar_isdigit(last) && g_unichar_isdigit(next);

	if (layout->seam == SEAM_RAISE &&
	    (g_unichar_isdigit(next) || next == '-' || next == '+' ||
	        next == MINUS_SIGN))
		g_string_append_c(out, '^');
	else if (digits)
		g_string_append_c(out, layout->seam == SEAM_LOWER ? '_' : ' ');
	else if (layout->seam == SEAM_WORDS && g_unichar_isalnum(last) &&
	    g_unichar_isalnum(next))
		g_string_append_c(out, ' ');
	layout->seam = SEAM_NONE;
}

/* The closing mark is written at once, and taken back if more is struck. */
static void
write_words(
    struct layout *layout, struct slice words, unsigned quotes, bool struck)
{
	GString *out = layout->out;
	bool continues = struck && layout->struck && layout->newlines == 0;

	if (continues)
		g_string_truncate(out, out->len - strlen(STRIKE_MARK));
	if (owes_spacing(layout))
		pay_spacing(layout, quotes);
	else if (layout->seam != SEAM_NONE)
		pay_seam(layout, g_utf8_get_char(words.start));
	if (struck && !continues)
		g_string_append(out, STRIKE_MARK);
	g_string_append_len(out, words.start, (ssize_t)words.length);
	if (struck)
		g_string_append(out, STRIKE_MARK);
	layout->struck = struck;
}

/* Tag characters spell out ASCII that no person sees. */
static bool
is_unseen(const struct layout *layout, gunichar character)
{
	return (character < ' ' && character != '\t') ||
	    plain_is_padding(character, !owes_spacing(layout)) ||
	    (character >= 0xe0000 && character <= 0xe007f);
}

/* The end of words in ASCII with single spaces between, as most text is. */
static const char *
past_plain_words(const char *at, const char *end)
{
	while (at < end &&
	    (g_ascii_isgraph(*at) ||
	        (*at == ' ' && at + 1 < end && g_ascii_isgraph(at[1]))))
		at++;
	return at;
}

bool
layout_add(
    struct layout *layout, struct slice text, unsigned quotes, unsigned shape)
{
	const char *end = slice_end(text), *next;

	for (const char *at = text.start; at < end; at = next) {
		bool ascii = (unsigned char)*at < 0x80;
		gunichar character =
		    ascii ? (gunichar)*at : g_utf8_get_char(at);

		next = g_utf8_next_char(at);
		if ((shape & KEEPS_LINES) && character == '\n') {
			layout_break(layout);
		} else if (!(shape & KEEPS_BLANKS) &&
		    (ascii ? g_ascii_isspace(*at) :
		             g_unichar_isspace(character))) {
			layout->gap = true;
		} else if (!is_unseen(layout, character)) {
			if (layout->out->len >= HTML_MAX_TEXT_BYTES)
				return false;
			next = past_plain_words(next, end);
			write_words(layout, slice_between(at, next), quotes,
			    shape & STRUCK);
		}
	}
	return true;
}

void
layout_end_line(struct layout *layout, unsigned newlines)
{
	layout->newlines = MAX(layout->newlines, newlines);
}

void
layout_break(struct layout *layout)
{
	layout->newlines = MIN(layout->newlines + 1, 2);
}

void
layout_seam(struct layout *layout, enum seam seam)
{
	layout->seam = seam;
}

size_t
layout_margin(unsigned quotes)
{
	return MIN(quotes, MAX_QUOTE_MARKS) * strlen(QUOTE_MARK);
}

void
layout_start_item(struct layout *layout, const int *number)
{
	if (number != NULL)
		g_snprintf(
		    layout->marker, sizeof(layout->marker), "%d. ", *number);
	else
		g_strlcpy(layout->marker, "- ", sizeof(layout->marker));
}

void
layout_end_item(struct layout *layout)
{
	layout->marker[0] = '\0';
}
