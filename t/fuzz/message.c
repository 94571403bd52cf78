/* Whole messages, and HTML. */
#include "t/fuzz/fuzz.h"

#include "plugins/mail/mime/body.h"
#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/meta.h"
#include "plugins/mail/mime/links.h"
#include "plugins/mail/mime/plain.h"
#include "plugins/mail/mime/split.h"

void
check_outline(const struct outline *outline)
{
	require(outline->leaves->len > 0);
	for (unsigned i = 0; i < outline->leaves->len; i++) {
		const struct part *leaf = outline->leaves->pdata[i];
		g_autofree char *type = part_labelled_type(leaf);

		require(leaf->number == i + 1 && leaf->children == NULL);
		require(leaf->size >= 0);
		/* These go into an IMAP command and into an HTTP header. */
		require(leaf->section[strspn(leaf->section, "0123456789.")] ==
		    '\0');
		require(g_str_is_ascii(type) && is_line(type));
		require(is_line(leaf->filename));
		require(is_text(leaf->disposition));
		require(is_text(leaf->content_id));
		require(outline_attachment(outline, leaf->number) ==
		    (outline_lists(leaf) ? leaf : NULL));
	}
}

static void
check_links(const GPtrArray *links)
{
	require(links->len <= LINKS_MAX);
	for (unsigned i = 0; i < links->len; i++) {
		const struct mime_link *link = links->pdata[i];

		require(is_text(link->text) && is_line(link->url));
		require(g_utf8_strlen(link->text, -1) <= LINK_MAX_TEXT_CHARS);
		require(g_ascii_strncasecmp(link->url, "http", 4) == 0 ||
		    g_ascii_strncasecmp(link->url, "mailto:", 7) == 0 ||
		    g_ascii_strncasecmp(link->url, "tel:", 4) == 0);
	}
}

static void
check_body(const struct outline *outline, bool text_alone)
{
	struct body body;

	body_read(&body, outline,
	    (struct body_request){
	        .html = !text_alone, .text_alone = text_alone, .links = true });
	require(is_text(body.text) && is_text(body.html));
	check_links(body.links);

	g_autofree char *snippet = body_snippet(&body);
	g_autofree char *unquoted =
	    plain_strip_quotes(body.text != NULL ? body.text : "");

	require(is_text(snippet) && is_text(unquoted));
	require(g_utf8_strlen(snippet, -1) <= SNIPPET_CHARS);
	body_clear(&body);
}

/* An attachment is decoded as it arrives, in whatever pieces. */
static void
check_decoding(const struct part *leaf, size_t piece)
{
	g_autoptr(TransferDecoder) decoder =
	    transfer_decoder_new(leaf->encoding);
	g_autoptr(GString) whole = g_string_new(NULL);
	g_autoptr(GString) split = g_string_new(NULL);

	transfer_decode(
	    leaf->encoding, leaf->content, leaf->content_length, whole);
	for (size_t at = 0; at < leaf->content_length; at += piece)
		transfer_decoder_step(decoder, leaf->content + at,
		    MIN(piece, leaf->content_length - at), split);
	transfer_decoder_finish(decoder, split);
	require_same_bytes(whole, split);
}

void
fuzz_message(const struct input *input)
{
	g_autoptr(Outline) outline =
	    outline_new(split_message(input->bytes, input->length));

	check_outline(outline);
	for (unsigned i = 0; i < outline->leaves->len; i++) {
		const struct part *leaf = outline->leaves->pdata[i];

		require(leaf->content >= input->bytes &&
		    leaf->content_length <=
		        input->length - (leaf->content - input->bytes));
		check_decoding(leaf, 1 + input->length % 7);
	}
	check_body(outline, false);
	/* A snippet is made from the start alone. */
	split_fill_message(
	    outline->root, input->bytes, input->length * 3 / 4, true);
	check_body(outline, true);
}

/* In a browser, only its own end tag closes an outermost element like this. */
static void
check_hiding(const char *html, const char *element)
{
	g_autofree char *end_tag = g_strconcat("</", element, NULL);
	g_autofree char *hidden = g_strdup_printf(
	    "<%s style=display:none!important>%s", element, html);
	g_autoptr(GString) text = g_string_new(NULL);

	if (strcasestr(html, end_tag) != NULL)
		return;
	html_to_text(hidden, text, NULL, &(struct html_report){ 0 });
	require_same(text->str, "");
}

void
fuzz_html(const struct input *input)
{
	g_autofree char *html = g_utf8_make_valid(input->text, -1);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) again = g_string_new(NULL);
	g_autoptr(GPtrArray) links = links_new();

	html_to_text(html, text, links, &(struct html_report){ 0 });
	require(g_utf8_validate_len(text->str, text->len, NULL));
	check_links(links);
	html_to_text(html, again, NULL, &(struct html_report){ 0 });
	require_same(text->str, again->str);
	check_hiding(html, input->length % 2 == 0 ? "div" : "span");
	g_free(meta_charset(input->bytes, input->length));
}
