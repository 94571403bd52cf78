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
add_text(struct joined *joined, const struct part *leaf, GPtrArray *links)
{
	GString *out = next_piece(joined);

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
	g_autofree char *start = plain_collapse(text != NULL ? text : "", most);

	return (size_t)g_utf8_strlen(start, -1);
}

static void
use_text(struct body *body, struct joined *joined)
{
	g_free(body->text);
	body->text = take_text(joined);
	body->hidden_text_removed = joined->report.hidden_text;
	body->cut = joined->report.cut;
}

/* Returns whether HTML has a part in it. */
static bool
read_plain(struct body *body, const GPtrArray *leaves, bool with_lone_html)
{
	struct joined plain = { 0 };
	bool has_html = false;

	for (size_t i = 0; i < leaves->len; i++) {
		const struct part *leaf = leaves->pdata[i];

		if (leaf->role == PART_TEXT ||
		    (with_lone_html && leaf->lone_html)) {
			add_text(&plain, leaf, body->links);
			has_html |= leaf->lone_html;
		}
	}
	use_text(body, &plain);
	return has_html;
}

/* Takes the HTML's text if it may and that has more than plain_chars. */
static void
read_html_text(struct body *body, const GPtrArray *leaves, bool may_replace,
    size_t plain_chars)
{
	struct joined html = { 0 };

	for (size_t i = 0; i < leaves->len; i++) {
		const struct part *leaf = leaves->pdata[i];

		if (leaf->role == PART_HTML)
			add_text(&html, leaf, body->links);
	}
	if (html.text == NULL)
		return;
	if (may_replace &&
	    (plain_chars == 0 ||
	        count_chars(html.text->str, plain_chars + 1) > plain_chars))
		use_text(body, &html);
	else
		g_string_free(html.text, TRUE);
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
	*body = (struct body){ .links = request.links ? links_new() : NULL };

	bool has_html = read_plain(body, outline->leaves, request.text_alone);
	size_t chars =
	    count_chars(body->text, request.text_alone ? BODY_STUB_CHARS : 1);
	/* A blank start says nothing about the rest. */
	bool blank = chars == 0 && !body->cut;
	bool may_replace = !has_html &&
	    (blank || (request.text_alone && chars < BODY_STUB_CHARS));
	g_autofree char *plain = request.links ? g_strdup(body->text) : NULL;

	if (may_replace || request.links)
		read_html_text(body, outline->leaves, may_replace, chars);
	if (plain != NULL)
		links_find(body->links, plain);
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
