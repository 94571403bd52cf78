#include "plugins/mail/mime/html/layout.h"

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/plain.h"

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
layout_add(struct layout *layout, struct slice text, unsigned quotes,
    bool preformatted)
{
	const char *end = slice_end(text), *next;

	for (const char *at = text.start; at < end; at = next) {
		bool ascii = (unsigned char)*at < 0x80;
		gunichar character =
		    ascii ? (gunichar)*at : g_utf8_get_char(at);

		next = g_utf8_next_char(at);
		if (preformatted && character == '\n') {
			layout_break(layout);
		} else if (!preformatted &&
		    (ascii ? g_ascii_isspace(*at) :
		             g_unichar_isspace(character))) {
			layout->gap = true;
		} else if (!is_unseen(layout, character)) {
			if (layout->out->len >= HTML_MAX_TEXT_BYTES)
				return false;
			if (owes_spacing(layout))
				pay_spacing(layout, quotes);
			next = past_plain_words(next, end);
			g_string_append_len(layout->out, at, next - at);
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

size_t
layout_margin(unsigned quotes)
{
	return MIN(quotes, MAX_QUOTE_MARKS) * strlen(QUOTE_MARK);
}

void
layout_start_item(struct layout *layout, unsigned number)
{
	if (number > 0)
		g_snprintf(
		    layout->marker, sizeof(layout->marker), "%u. ", number);
	else
		g_strlcpy(layout->marker, "- ", sizeof(layout->marker));
}

void
layout_end_item(struct layout *layout)
{
	layout->marker[0] = '\0';
}
