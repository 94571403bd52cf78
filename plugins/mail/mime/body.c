#include "plugins/mail/mime/body.h"

#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/meta.h"
#include "plugins/mail/mime/links.h"
#include "plugins/mail/mime/plain.h"

/* The text of some parts, joined. */
struct joined {
	GString *text; /* NULL until there is a part */
	struct html_report report;
	struct part *unfinished;
};

/* Leaves that follow one another. */
struct group {
	struct part *const *leaves;
	size_t count;
};

struct reader {
	struct joined text;
	/* Of all HTML, used or not, so that its limit holds for the message. */
	GString *html_text;
	GPtrArray *links;
	bool text_alone;
};

/* Returns where the next part's text goes. */
static GString *
next_piece(struct joined *joined)
{
	GString *text = joined->text;

	if (text == NULL)
		joined->text = g_string_new(NULL);
	else if (text->len > 0 && text->str[text->len - 1] != '\n')
		g_string_append_c(text, '\n');
	return joined->text;
}

static void
limit_controls(struct joined *joined)
{
	GString *text = joined->text;
	size_t controls = 0;

	for (size_t i = 0; text->len > BODY_MAX_CONTROLS && i < text->len; i++)
		if ((unsigned char)text->str[i] < ' ' &&
		    !g_ascii_isspace(text->str[i]) &&
		    ++controls > BODY_MAX_CONTROLS) {
			g_string_truncate(text, i);
			joined->report.cut = true;
		}
}

static char *
take_text(struct joined *joined)
{
	if (joined->text == NULL)
		return NULL;
	limit_controls(joined);
	return g_string_free(g_steal_pointer(&joined->text), FALSE);
}

/* Appends a part of joined to out, in UTF-8. */
static void
append_source(struct joined *joined, GString *out, const struct part *leaf)
{
	const char *bytes = leaf->content;
	size_t length = MIN(leaf->content_length, leaf->shown_bytes);
	bool whole = part_is_at_hand(leaf) && length == leaf->content_length;
	g_autoptr(GString) decoded = NULL;
	g_autofree char *own_label = NULL;

	if (leaf->encoding != TRANSFER_IDENTITY) {
		decoded = g_string_sized_new(length);
		transfer_decode(leaf->encoding, bytes, length, decoded);
		bytes = decoded->str;
		length = decoded->len;
	}
	if (leaf->role == PART_HTML && charset_is_unlabelled(leaf->charset))
		own_label = meta_charset(bytes, length);
	charset_append(
	    out, own_label != NULL ? own_label : leaf->charset, bytes, length);
	/* The cut may have gone through a character. */
	for (int i = 0;
	     !whole && i < 3 && g_str_has_suffix(out->str, "\xef\xbf\xbd"); i++)
		g_string_truncate(out, out->len - 3);
	joined->report.cut |= !whole;
}

/* HTML is turned into text, which also yields its links. */
static void
add_text(struct joined *joined, struct part *leaf, GPtrArray *links)
{
	GString *out = next_piece(joined);

	if (joined->unfinished == NULL && !part_is_at_hand(leaf))
		joined->unfinished = leaf;
	if (leaf->role == PART_TEXT && !leaf->flowed) {
		append_source(joined, out, leaf);
		return;
	}

	g_autoptr(GString) source = g_string_new(NULL);

	append_source(joined, source, leaf);
	if (leaf->role == PART_TEXT)
		plain_unflow(out, source->str, leaf->delete_space);
	else if (source->len > 0)
		html_to_text(source->str, out, links, &joined->report);
}

static size_t
count_chars(const char *text, size_t most)
{
	g_autofree char *start = plain_collapse(text, most);

	return (size_t)g_utf8_strlen(start, -1);
}

static bool
has_role(struct group group, enum part_role role)
{
	for (size_t i = 0; i < group.count; i++)
		if (group.leaves[i]->role == role)
			return true;
	return false;
}

static void
add_texts(struct joined *joined, struct group group, enum part_role role,
    GPtrArray *links)
{
	for (size_t i = 0; i < group.count; i++)
		if (group.leaves[i]->role == role)
			add_text(joined, group.leaves[i], links);
}

static void
add_report(struct joined *joined, const struct joined *piece)
{
	joined->report.hidden_text |= piece->report.hidden_text;
	joined->report.cut |= piece->report.cut;
	if (joined->unfinished == NULL)
		joined->unfinished = piece->unfinished;
}

/* Adds the HTML's text if it may and that has more than plain_chars. */
static bool
read_html(
    struct reader *reader, struct group group, bool may_add, size_t plain_chars)
{
	if ((!may_add && reader->links == NULL) || !has_role(group, PART_HTML))
		return false;

	struct joined html = { .text = reader->html_text };
	size_t start = next_piece(&html)->len;

	add_texts(&html, group, PART_HTML, reader->links);
	reader->html_text = html.text;

	const char *text = html.text->str + start;

	if (!may_add ||
	    (plain_chars > 0 &&
	        count_chars(text, plain_chars + 1) <= plain_chars))
		return false;
	g_string_append(next_piece(&reader->text), text);
	add_report(&reader->text, &html);
	return true;
}

/* Adds the group's plain text, or its HTML if that says too little. */
static void
read_group(struct reader *reader, struct group group)
{
	struct joined plain = { 0 };
	size_t enough = reader->text_alone ? BODY_STUB_CHARS : 1;

	add_texts(&plain, group, PART_TEXT, NULL);
	if (plain.text == NULL) {
		read_html(reader, group, true, 0);
		return;
	}

	g_autoptr(GString) text = plain.text;
	size_t chars = count_chars(text->str, enough);
	/* A blank start says nothing about the rest. */
	bool too_little =
	    chars < enough && (reader->text_alone || !plain.report.cut);

	if (read_html(reader, group, too_little, chars)) {
		if (reader->links != NULL)
			links_find(reader->links, text->str);
		return;
	}
	add_report(&reader->text, &plain);
	if (reader->text.text == NULL)
		reader->text.text = g_steal_pointer(&text);
	else
		g_string_append(next_piece(&reader->text), text->str);
}

/* The leaves of one alternative, or one leaf that has no twin. */
static struct group
group_at(struct group all, size_t first)
{
	const struct part *alternative = all.leaves[first]->alternative;
	size_t end = first + 1;

	while (alternative != NULL && end < all.count &&
	    (all.leaves[end]->alternative == alternative ||
	        all.leaves[end]->role == PART_ATTACHMENT))
		end++;
	return (struct group){ all.leaves + first, end - first };
}

static void
read_text(struct reader *reader, struct group all)
{
	for (size_t i = 0; i < all.count;) {
		struct group group = group_at(all, i);

		read_group(reader, group);
		i += group.count;
	}
	if (reader->html_text != NULL)
		g_string_free(reader->html_text, TRUE);
}

static void
read_html_source(struct body *body, const GPtrArray *leaves)
{
	struct joined html = { 0 };

	for (size_t i = 0; i < leaves->len; i++) {
		const struct part *leaf = leaves->pdata[i];

		if (leaf->role == PART_HTML)
			append_source(&html, next_piece(&html), leaf);
	}
	body->html = take_text(&html);
	body->cut |= html.report.cut;
}

void
body_read(struct body *body, const struct outline *outline,
    struct body_request request)
{
	struct reader reader = { .links = request.links ? links_new() : NULL,
		.text_alone = request.text_alone };

	read_text(&reader,
	    (struct group){
	        (struct part **)outline->leaves->pdata, outline->leaves->len });

	char *text = take_text(&reader.text);

	*body = (struct body){ .text = text,
		.links = reader.links,
		.hidden_text_removed = reader.text.report.hidden_text,
		.cut = reader.text.report.cut,
		.unfinished = reader.text.unfinished };
	if (request.links && body->text != NULL)
		links_find(body->links, body->text);
	if (request.html)
		read_html_source(body, outline->leaves);
}

void
body_clear(struct body *body)
{
	g_clear_pointer(&body->text, g_free);
	g_clear_pointer(&body->html, g_free);
	g_clear_pointer(&body->links, g_ptr_array_unref);
}

char *
body_snippet(const struct body *body)
{
	return plain_collapse(
	    body->text != NULL ? body->text : "", SNIPPET_CHARS);
}
