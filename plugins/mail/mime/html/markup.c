#include "plugins/mail/mime/html/markup.h"

#include <libxml/HTMLparser.h>
#include <stdlib.h>

#include "plugins/mail/mime/html/entities.h"
#include "plugins/mail/mime/html/token.h"
#include "shared/crypto.h"
#include "shared/text.h"

#define MAX_NAME_BYTES 40
/* Each costs a search to the end of the source. */
#define MAX_SLIPS 8

enum {
	RAW = 1 << 0, /* its content is no markup */
	NESTS = 1 << 1, /* libxml2 ends <b> at <p> and <a> at <table> */
	IGNORED = 1 << 2, /* libxml2 would hold an element open for nothing */
	ENDS_P = 1 << 3,
	HEADING = 1 << 4,
	OF_TABLE = 1 << 5,
	FORMATS = 1 << 6, /* a browser carries it into the next paragraph */
	SHOWN = 1 << 7, /* though it is raw */
};

/* In order of name. */
static const struct element {
	const char *name;
	unsigned traits;
} elements[] = {
	{ "a", NESTS | FORMATS },
	{ "address", NESTS | ENDS_P },
	{ "article", ENDS_P },
	{ "aside", ENDS_P },
	{ "b", NESTS | FORMATS },
	{ "base", IGNORED },
	{ "bgsound", IGNORED },
	{ "big", NESTS | FORMATS },
	{ "blockquote", ENDS_P },
	{ "caption", OF_TABLE },
	{ "center", ENDS_P },
	{ "col", IGNORED },
	{ "colgroup", IGNORED },
	{ "dd", ENDS_P },
	{ "details", ENDS_P },
	{ "dir", NESTS | ENDS_P },
	{ "div", ENDS_P },
	{ "dl", NESTS | ENDS_P },
	{ "dt", ENDS_P },
	{ "embed", IGNORED },
	{ "figure", ENDS_P },
	{ "font", NESTS | FORMATS },
	{ "footer", ENDS_P },
	{ "form", NESTS | ENDS_P },
	{ "frameset", IGNORED },
	{ "h1", NESTS | ENDS_P | HEADING },
	{ "h2", NESTS | ENDS_P | HEADING },
	{ "h3", NESTS | ENDS_P | HEADING },
	{ "h4", NESTS | ENDS_P | HEADING },
	{ "h5", NESTS | ENDS_P | HEADING },
	{ "h6", NESTS | ENDS_P | HEADING },
	{ "head", IGNORED },
	{ "header", ENDS_P },
	{ "hr", ENDS_P },
	{ "i", NESTS | FORMATS },
	{ "iframe", RAW },
	{ "image", IGNORED },
	{ "keygen", IGNORED },
	{ "legend", NESTS },
	{ "li", ENDS_P },
	{ "link", IGNORED },
	{ "listing", NESTS },
	{ "main", ENDS_P },
	{ "menu", NESTS | ENDS_P },
	{ "meta", IGNORED },
	{ "nav", ENDS_P },
	{ "noembed", RAW },
	{ "noframes", RAW },
	{ "ol", NESTS | ENDS_P },
	{ "p", ENDS_P },
	{ "pre", NESTS | ENDS_P },
	{ "s", NESTS | FORMATS },
	{ "script", RAW },
	{ "section", ENDS_P },
	{ "small", NESTS | FORMATS },
	{ "source", IGNORED },
	{ "span", NESTS },
	{ "strike", NESTS | FORMATS },
	{ "style", RAW },
	{ "tbody", OF_TABLE },
	{ "td", OF_TABLE },
	{ "textarea", RAW | NESTS | SHOWN },
	{ "tfoot", OF_TABLE },
	{ "th", OF_TABLE },
	{ "thead", OF_TABLE },
	{ "title", RAW },
	{ "tr", OF_TABLE },
	{ "track", IGNORED },
	{ "tt", NESTS | FORMATS },
	{ "u", NESTS | FORMATS },
	{ "ul", NESTS | ENDS_P },
	{ "wbr", IGNORED },
	{ "xmp", RAW | NESTS | SHOWN },
};

struct tag {
	struct token token;
	char name[MAX_NAME_BYTES + 1];
	unsigned traits;
};

struct rewriter {
	struct markup *markup;
	const char *html;
	const char *at;
	GString *scratch;
	bool in_body;
	bool keeps_blanks; /* from the first <pre> on, or if a style may ask */
	int slips;
	size_t tables;
	size_t templates;
	/* These may be open. */
	bool paragraph;
	bool item;
	bool link;
	bool cell;
	char heading; /* its digit */
};

static int
compare_element(const void *name, const void *element)
{
	return strcmp(name, ((const struct element *)element)->name);
}

static bool
is(const struct tag *tag, const char *name)
{
	return strcmp(tag->name, name) == 0;
}

static bool
has_attributes(const struct tag *tag)
{
	const char *at = slice_end(tag->token.text);

	return at[strspn(at, " /")] != '>';
}

/* A name that libxml2 would misread becomes a digest, which no other shares. */
static void
name_tag(struct tag *tag)
{
	struct slice name = tag->token.text;
	size_t length = 0;

	for (; length < MIN(name.length, MAX_NAME_BYTES) &&
	     (g_ascii_isalnum(name.start[length]) ||
	         strchr(":-", name.start[length]) != NULL);
	     length++)
		tag->name[length] = lower(name.start[length]);
	tag->name[length] = '\0';
	if (length < name.length) {
		g_autofree char *whole =
		    g_ascii_strdown(name.start, (ssize_t)name.length);
		g_autofree char *digest = sha256_hex(whole);

		g_snprintf(tag->name, sizeof(tag->name), "x_%s", digest);
	}

	const struct element *element = bsearch(tag->name, elements,
	    G_N_ELEMENTS(elements), sizeof(*elements), compare_element);

	tag->traits = element != NULL ? element->traits : 0;
}

static void
write_text(struct rewriter *rewriter, struct slice text)
{
	GString *out = rewriter->markup->source;

	/* Indentation is much of some mail, and libxml2 is slow at any text. */
	while (!rewriter->keeps_blanks && text.length > 1 &&
	    g_ascii_isspace(text.start[0]) && g_ascii_isspace(text.start[1]))
		text = (struct slice){ text.start + 1, text.length - 1 };
	text = entities_decode(text, rewriter->scratch);
	for (const char *at = text.start, *end = slice_end(text);
	     at < end && out->len <= MARKUP_MAX_BYTES;) {
		const char *start = at;

		while (at < end && *at != '&' && *at != '<')
			at++;
		g_string_append_len(out, start, at - start);
		if (at < end)
			g_string_append(out, *at++ == '&' ? "&#38;" : "&#60;");
	}
}

/* A browser adds them to the one element, however late they come. */
static void
merge_attributes(GString *merged, const char *at)
{
	struct attribute attribute;

	while (token_next_attribute(&at, &attribute)) {
		bool empty = attribute.value.length == 0;

		g_string_append_len(merged, attribute.name.start,
		    (empty ? slice_end(attribute.name) : at) -
		        attribute.name.start);
		g_string_append(merged, empty ? "='' " : " ");
	}
}

static void
read_style(struct rewriter *rewriter, const char *attributes, struct slice css)
{
	struct markup *markup = rewriter->markup;
	struct slice type = token_attribute(attributes, "type");
	struct slice media = token_attribute(attributes, "media");

	if (markup->sheet == NULL)
		markup->sheet = sheet_new(strlen(rewriter->html));
	sheet_read(markup->sheet, css,
	    rewriter->templates == 0 &&
	        (type.length == 0 || slice_is(type, "text/css")) &&
	        (media.length == 0 || slice_is(media, "all") ||
	            slice_is(media, "screen")));
}

static void
read_raw(struct rewriter *rewriter, const struct tag *tag)
{
	const char *end = token_find_end_tag(rewriter->at, tag->token.text);

	/* A browser would show nothing at all, but some mail programs do. */
	if (end == NULL && !rewriter->in_body &&
	    (tag->token.self_closed || is(tag, "title")) &&
	    rewriter->slips++ < MAX_SLIPS)
		return;

	struct slice content = end != NULL ? slice_between(rewriter->at, end) :
	                                     slice_of(rewriter->at);

	rewriter->at = slice_end(content);
	if (is(tag, "style"))
		read_style(rewriter, slice_end(tag->token.text), content);
	if (tag->traits & SHOWN)
		write_text(rewriter, content);
	else if (end == NULL)
		rewriter->markup->swallowed = !slice_is_blank(content);
}

/* libxml2 ends these only where nothing is open in them. */
static void
write_implied_ends(
    struct rewriter *rewriter, const struct tag *tag, bool starts)
{
	GString *out = rewriter->markup->source;
	bool cell = is(tag, "td") || is(tag, "th");

	if (starts && (tag->traits & ENDS_P) && rewriter->paragraph)
		g_string_append(out, "</p>");
	if (starts && rewriter->item && is(tag, "li"))
		g_string_append(out, "</li>");
	if (starts && is(tag, "a") && rewriter->link)
		g_string_append(out, "</" MARKUP_PREFIX "a>");
	if ((tag->traits & OF_TABLE) && rewriter->cell &&
	    (starts || is(tag, "tr")))
		g_string_append(out, cell ? "</td></th>" : "</td></th></tr>");
}

static void
count(size_t *open, bool starts)
{
	if (starts || *open > 0)
		*open = starts ? *open + 1 : *open - 1;
}

static void
track(struct rewriter *rewriter, struct tag *tag, bool starts)
{
	if (is(tag, "table")) {
		rewriter->cell = !starts;
		rewriter->item = false;
	}
	if ((tag->traits & (ENDS_P | OF_TABLE)) && !is(tag, "p"))
		rewriter->item = starts && is(tag, "li");
	/* Leaving the paragraph open is our only way to carry its style on. */
	if (starts && (tag->traits & FORMATS) && has_attributes(tag))
		rewriter->paragraph = rewriter->item = false;
	if (starts && (tag->traits & ENDS_P))
		rewriter->paragraph = false;
	if (is(tag, "p"))
		rewriter->paragraph = starts;
	else if (is(tag, "a"))
		rewriter->link = starts;
	else if (tag->traits & OF_TABLE)
		rewriter->cell = starts && (is(tag, "td") || is(tag, "th"));
	else if (is(tag, "table"))
		count(&rewriter->tables, starts);
	else if (is(tag, "template"))
		count(&rewriter->templates, starts);
	/* The end tag of any heading ends the one that is open. */
	else if ((tag->traits & HEADING) && starts)
		rewriter->heading = tag->name[1];
	else if ((tag->traits & HEADING) && rewriter->heading != '\0')
		tag->name[1] = rewriter->heading;
}

static void
write_tag(struct rewriter *rewriter, const struct tag *tag, bool starts)
{
	GString *out = rewriter->markup->source;
	const char *attributes = slice_end(tag->token.text);

	g_string_append(out, starts ? "<" : "</");
	/* A sender's own </x-span> must not end what we made of <span>. */
	if ((tag->traits & NESTS) || g_str_has_prefix(tag->name, MARKUP_PREFIX))
		g_string_append(out, MARKUP_PREFIX);
	g_string_append(out, tag->name);
	if (starts && has_attributes(tag)) {
		/* g_string_append_printf() would allocate for every tag. */
		char offset[32];

		g_snprintf(offset, sizeof(offset), " a=%td",
		    attributes - rewriter->html);
		g_string_append(out, offset);
	} else if (starts && tag->token.self_closed &&
	    htmlTagLookup((const xmlChar *)tag->name) == NULL) {
		/* A browser heeds the slash only in SVG and the like. */
		g_string_append_c(out, '/');
	}
	g_string_append_c(out, '>');
}

static void
rewrite_tag(struct rewriter *rewriter, struct tag *tag)
{
	struct markup *markup = rewriter->markup;
	bool starts = tag->token.type == TOKEN_START;

	name_tag(tag);
	if (tag->traits & RAW) {
		rewriter->in_body |= tag->traits & SHOWN;
		rewriter->keeps_blanks |= tag->traits & SHOWN;
		if (tag->traits & SHOWN)
			write_tag(rewriter, tag, starts);
		if (starts)
			read_raw(rewriter, tag);
	} else if (is(tag, "html") || is(tag, "body")) {
		rewriter->in_body |= is(tag, "body");
		if (starts && rewriter->templates == 0)
			merge_attributes(
			    is(tag, "html") ? markup->html : markup->body,
			    slice_end(tag->token.text));
	} else if (!(tag->traits & IGNORED) &&
	    (rewriter->tables > 0 || !(tag->traits & OF_TABLE))) {
		rewriter->in_body = true;
		rewriter->keeps_blanks |= is(tag, "pre") || is(tag, "listing");
		write_implied_ends(rewriter, tag, starts);
		track(rewriter, tag, starts);
		write_tag(rewriter, tag, starts);
	}
}

/* Many doctypes of HTML 4 and before leave a browser's quirks on. */
static bool
is_old(struct slice doctype)
{
	g_autofree char *text = g_strndup(doctype.start, doctype.length);

	return strcasestr(text, "dtd html") != NULL &&
	    strcasestr(text, "html4/") == NULL;
}

/* A style sheet may come after the text that it is for. */
static bool
may_preserve_blanks(const char *at)
{
	while ((at = strchr(at, ':')) != NULL) {
		while (g_ascii_isspace(*++at))
			continue;
		if ((lower(*at) == 'p' &&
		        g_ascii_strncasecmp(at, "pre", 3) == 0) ||
		    (lower(*at) == 'b' &&
		        g_ascii_strncasecmp(at, "break-s", 7) == 0))
			return true;
	}
	return false;
}

void
markup_prepare(struct markup *markup, const char *html)
{
	g_autoptr(GString) scratch = g_string_new(NULL);
	struct rewriter rewriter = {
		.markup = markup,
		.html = html,
		.at = html,
		.scratch = scratch,
		.keeps_blanks = may_preserve_blanks(html),
	};
	/* Text outside a body would get a paragraph of its own. */
	GString *out = g_string_new("<body>");
	struct tag tag;

	*markup = (struct markup){ .source = out,
		.html = g_string_new(NULL),
		.body = g_string_new(NULL),
		.quirks = true };
	while (out->len <= MARKUP_MAX_BYTES &&
	    token_next(&rewriter.at, &tag.token)) {
		if (tag.token.type == TOKEN_DOCTYPE) {
			markup->quirks &=
			    rewriter.in_body || is_old(tag.token.text);
		} else if (tag.token.type == TOKEN_TEXT) {
			rewriter.in_body |= !slice_is_blank(tag.token.text);
			write_text(&rewriter, tag.token.text);
		} else {
			rewrite_tag(&rewriter, &tag);
		}
	}
	markup->cut = out->len > MARKUP_MAX_BYTES;
	if (markup->cut)
		g_string_truncate(out, text_fit(out->str, MARKUP_MAX_BYTES));
}

void
markup_clear(struct markup *markup)
{
	g_string_free(markup->source, TRUE);
	g_string_free(markup->html, TRUE);
	g_string_free(markup->body, TRUE);
	sheet_free(markup->sheet);
}
