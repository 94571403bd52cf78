#include "plugins/mail/mime/html/html.h"

#include <libxml/HTMLparser.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/mail/mime/html/entities.h"
#include "plugins/mail/mime/html/layout.h"
#include "plugins/mail/mime/html/markup.h"
#include "plugins/mail/mime/html/table.h"
#include "plugins/mail/mime/html/token.h"
#include "plugins/mail/mime/links.h"
#include "plugins/mail/mime/plain.h"

/* Leaves room to count on from it. */
#define MAX_NUMBER 1000000000

enum kind {
	INLINE,
	FONT,
	SUPERSCRIPT,
	SUBSCRIPT,
	STRIKE,
	ANCHOR,
	IMAGE,
	CONTROL, /* of a form */
	TEXT_AREA,
	/* Those above lie within a line, unless a style says otherwise. */
	UNSHOWN,
	LINE,
	PARAGRAPH,
	BREAK,
	LIST,
	NUMBERED_LIST,
	ITEM,
	QUOTE,
	PREFORMATTED,
	/* A table and its parts, from the outside in. */
	TABLE,
	ROW_GROUP,
	ROW,
	CAPTION,
	CELL,
};

/* In order of name. */
static const struct element {
	const char *name;
	enum kind kind;
} elements[] = { { "a", ANCHOR }, { "address", LINE }, { "article", LINE },
	{ "aside", LINE }, { "blockquote", QUOTE }, { "br", BREAK },
	{ "button", CONTROL }, { "caption", CAPTION }, { "center", LINE },
	{ "datalist", UNSHOWN }, { "dd", LINE }, { "del", STRIKE },
	{ "details", LINE }, { "div", LINE }, { "dl", PARAGRAPH },
	{ "dt", LINE }, { "fieldset", LINE }, { "figcaption", LINE },
	{ "figure", LINE }, { "font", FONT }, { "footer", LINE },
	{ "form", LINE }, { "h1", PARAGRAPH }, { "h2", PARAGRAPH },
	{ "h3", PARAGRAPH }, { "h4", PARAGRAPH }, { "h5", PARAGRAPH },
	{ "h6", PARAGRAPH }, { "header", LINE }, { "hr", PARAGRAPH },
	{ "img", IMAGE }, { "li", ITEM }, { "listing", PREFORMATTED },
	{ "main", LINE }, { "nav", LINE }, { "ol", NUMBERED_LIST },
	{ "option", LINE }, { "p", PARAGRAPH }, { "pre", PREFORMATTED },
	{ "s", STRIKE }, { "section", LINE }, { "select", CONTROL },
	{ "strike", STRIKE }, { "sub", SUBSCRIPT }, { "summary", LINE },
	{ "sup", SUPERSCRIPT }, { "table", TABLE }, { "tbody", ROW_GROUP },
	{ "td", CELL }, { "template", UNSHOWN }, { "textarea", TEXT_AREA },
	{ "tfoot", ROW_GROUP }, { "th", CELL }, { "thead", ROW_GROUP },
	{ "tr", ROW }, { "ul", LIST }, { "xml", UNSHOWN },
	{ "xmp", PREFORMATTED } };

/* An open element. */
struct frame {
	enum kind kind;
	unsigned hidden; /* see style.h */
	/* The same for its content. What is in no cell falls out of a table. */
	unsigned content_hidden;
	unsigned cells_hidden; /* and for cells, whatever else is in the way */
	bool unshown; /* never meant as text, so its absence is no news */
	unsigned shape; /* see style.h */
	unsigned quotes;
	int number; /* of a list's next item */
	int step; /* to the one after; 0 if the items get dashes */
	struct table *table; /* the innermost, which its own frame owns */
};

struct reader {
	htmlParserCtxtPtr parser;
	const char *html;
	const struct markup *markup;
	GString *scratch;
	struct frame frames[HTML_MAX_DEPTH + 1];
	size_t depth;
	struct layout layout;
	struct columns columns;
	struct html_report *report;

	GPtrArray *links;
	char *href; /* of the open link */
	char *alt; /* of a picture in it */
	GString *label;
};

static int
compare_element(const void *name, const void *element)
{
	return strcmp(name, ((const struct element *)element)->name);
}

static enum kind
kind_of(const char *name)
{
	const struct element *element = bsearch(name, elements,
	    G_N_ELEMENTS(elements), sizeof(*elements), compare_element);

	return element != NULL ? element->kind : INLINE;
}

static bool
has(const char *attributes, const char *name)
{
	return token_attribute(attributes, name).start != NULL;
}

/* For g_free(); NULL if it is absent. */
static char *
attribute(struct reader *reader, const char *attributes, const char *name)
{
	struct slice value = token_attribute(attributes, name);

	if (value.start == NULL)
		return NULL;
	value = entities_decode(value, reader->scratch);
	return g_strndup(value.start, value.length);
}

static int
number(const char *attributes, const char *name, int otherwise)
{
	struct slice value = token_attribute(attributes, name);
	char *end;

	if (value.length == 0)
		return otherwise;

	/* What follows a value in its tag is never a digit. */
	long found = strtol(value.start, &end, 10);

	return end != value.start ? (int)CLAMP(found, -MAX_NUMBER, MAX_NUMBER) :
	                            otherwise;
}

static void
close_link(struct reader *reader)
{
	bool blank = plain_is_blank(reader->label->str, reader->label->len);

	/* With neither words nor a picture, nobody could follow it. */
	if (reader->href != NULL && (!blank || reader->alt != NULL))
		links_add(reader->links,
		    blank ? reader->alt : reader->label->str, reader->href);
	g_clear_pointer(&reader->href, g_free);
	g_clear_pointer(&reader->alt, g_free);
	g_string_truncate(reader->label, 0);
}

static void
note_link(
    struct reader *reader, const struct frame *frame, const char *attributes)
{
	if (frame->kind == ANCHOR) {
		close_link(reader);
		reader->href = attribute(reader, attributes, "href");
	} else if (frame->kind == IMAGE && reader->href != NULL &&
	    reader->alt == NULL && !(frame->hidden & (INVISIBLE | INDENTED))) {
		reader->alt = has(attributes, "alt") ?
		    attribute(reader, attributes, "alt") :
		    g_strdup("");
	}
}

/* What both ends of an element do to the lines. */
static void
separate(struct reader *reader, const struct frame *frame, bool starts)
{
	struct layout *layout = &reader->layout;
	enum kind kind = frame->kind;
	bool in_line = kind < UNSHOWN && !(frame->shape & BLOCK);

	if (kind == PARAGRAPH || kind == QUOTE || kind == PREFORMATTED)
		layout_end_line(layout, 2);
	else if (!in_line && kind != BREAK)
		layout_end_line(layout, 1);
	else if (frame->shape & RAISED)
		layout_seam(layout, starts ? SEAM_RAISE : SEAM_DIGITS);
	else if (kind == IMAGE || (frame->shape & BOX))
		layout_seam(layout, SEAM_WORDS);
	else if (frame->shape & LOWERED)
		layout_seam(layout, starts ? SEAM_LOWER : SEAM_DIGITS);
	if (!in_line && reader->href != NULL)
		g_string_append_c(reader->label, ' ');
}

/* What a browser's own sheet says, as far as other styles depend on it. */
static const char *
default_style(enum kind kind, bool hidden)
{
	if (hidden)
		return "display:none";
	if (kind >= TABLE && kind <= CELL)
		return "display:table";
	return kind <= ANCHOR ? "display:inline" : NULL;
}

static unsigned
default_shape(enum kind kind, unsigned parent)
{
	static const unsigned shapes[CELL + 1] = {
		[SUPERSCRIPT] = RAISED,
		[SUBSCRIPT] = LOWERED,
		[STRIKE] = STRUCK,
		[CONTROL] = BOX,
		[TEXT_AREA] = BOX | PRESERVED,
		[PREFORMATTED] = PRESERVED,
	};

	return shapes[kind] | (parent & PRESERVED) |
	    (parent & HOLDS_BOXES ? BOX : 0);
}

/* The ways of hiding that an element does not take over from its parent. */
static unsigned
undone_by(const struct reader *reader, enum kind kind, const char *attributes)
{
	unsigned undone = has(attributes, "bgcolor") ? CAMOUFLAGED : 0;
	bool afresh = kind == CONTROL || kind == TEXT_AREA ||
	    (kind == TABLE && reader->markup->quirks);

	if (afresh)
		undone |= INDENTED;
	if (afresh || (kind == FONT && has(attributes, "size")))
		undone |= TINY;
	if (afresh || (kind == FONT && has(attributes, "color")) ||
	    (kind == ANCHOR && has(attributes, "href")))
		undone |= TRANSPARENT | CAMOUFLAGED;
	return undone;
}

/* For sheet_apply(). */
static char *
names_of(struct reader *reader, const char *tag, const char *attributes)
{
	g_autofree char *id = attribute(reader, attributes, "id");
	g_autofree char *classes = attribute(reader, attributes, "class");
	GString *names = g_string_append(g_string_new("* "), tag);

	if (id != NULL && strchr(id, ' ') == NULL)
		g_string_append(g_string_append(names, " #"), id);
	for (struct slice rest = slice_of(classes != NULL ? classes : "");
	     rest.length > 0;) {
		struct slice name = slice_take_word(&rest);

		g_string_append_len(g_string_append(names, " ."), name.start,
		    (ssize_t)name.length);
	}
	return g_string_free(names, FALSE);
}

static void
apply_styles(struct reader *reader, struct frame *frame, const char *tag,
    const char *attributes)
{
	g_autofree char *own = attribute(reader, attributes, "style");
	bool hidden = has(attributes, "hidden");
	struct style style = { default_style(frame->kind, hidden), NULL, own };
	struct look look = { frame->hidden,
		default_shape(frame->kind, frame->shape) };

	if (look.hidden != 0)
		look.hidden &= ~undone_by(reader, frame->kind, attributes);
	if (reader->markup->sheet != NULL &&
	    (look.hidden != 0 || has(attributes, "class") ||
	        has(attributes, "id"))) {
		g_autofree char *names = names_of(reader, tag, attributes);

		sheet_apply(reader->markup->sheet, names, &look, style);
	} else if (own != NULL || hidden) {
		style_apply(&look, style);
	}
	/* It names a picture, which lies over the colour. */
	if ((look.hidden & CAMOUFLAGED) && has(attributes, "background"))
		look.hidden &= ~CAMOUFLAGED;
	frame->hidden = look.hidden;
	/* Nothing inside can take the line away. */
	frame->shape = look.shape | (frame->shape & STRUCK);
}

static void
enter(struct reader *reader, struct frame *frame, const char *tag,
    const char *attributes)
{
	if (g_str_has_prefix(tag, MARKUP_PREFIX))
		tag += strlen(MARKUP_PREFIX);
	frame->kind = kind_of(tag);
	frame->step = 0;
	frame->unshown |= frame->kind == UNSHOWN;
	frame->quotes += frame->kind == QUOTE;
	frame->hidden = frame->kind > TABLE && frame->kind <= CELL ?
	    frame->cells_hidden :
	    frame->content_hidden;
	if (!(frame->hidden & REMOVED))
		apply_styles(reader, frame, tag, attributes);
	if (frame->kind >= TABLE && frame->kind <= ROW)
		frame->cells_hidden = frame->hidden;
	else
		frame->content_hidden = frame->hidden;
}

/* Where markup.h says that the original has them. */
static const char *
attributes_of(
    const struct reader *reader, const xmlChar *name, const xmlChar **given)
{
	if (given != NULL && given[1] != NULL)
		return reader->html + strtoul((const char *)given[1], NULL, 10);
	if (xmlStrEqual(name, (const xmlChar *)"html"))
		return reader->markup->html->str;
	return xmlStrEqual(name, (const xmlChar *)"body") ?
	    reader->markup->body->str :
	    "";
}

static void
stop(struct reader *reader)
{
	reader->report->cut = true;
	xmlStopParser(reader->parser);
}

static void
start_list(struct frame *list, const char *attributes)
{
	list->number = number(attributes, "start", 1);
	list->step = 1;
	/* Where a countdown begins would be known only at its end. */
	if (has(attributes, "reversed"))
		list->step = has(attributes, "start") ? -1 : 0;
}

static void
start_item(struct reader *reader, struct frame *list, const char *attributes)
{
	if (list->step != 0)
		list->number = number(attributes, "value", list->number);
	layout_start_item(
	    &reader->layout, list->step != 0 ? &list->number : NULL);
	list->number += list->step;
}

static void
start_table_part(
    struct reader *reader, struct frame *frame, const char *attributes)
{
	if (frame->kind == TABLE)
		frame->table =
		    table_new(reader->layout.out, layout_margin(frame->quotes));
	if (frame->table == NULL)
		return;
	if (frame->kind == ROW) {
		table_start_row(frame->table);
	} else if (frame->kind == CELL) {
		table_start_cell(frame->table, number(attributes, "colspan", 1),
		    number(attributes, "rowspan", 1));
	}
}

static void
end_table_part(struct reader *reader, const struct frame *frame)
{
	if (frame->kind == CELL)
		table_end_cell(frame->table);
	else if (frame->kind == ROW)
		table_end_row(frame->table);
	else if (frame->kind == ROW_GROUP)
		table_end_group(frame->table);
	else if (frame->kind == TABLE &&
	    !table_finish(frame->table, &reader->columns))
		stop(reader);
}

static void
on_start(void *data, const xmlChar *name, const xmlChar **given)
{
	struct reader *reader = data;

	if (reader->depth == HTML_MAX_DEPTH) {
		stop(reader);
		return;
	}

	struct frame *parent = &reader->frames[reader->depth++];
	struct frame *frame = parent + 1;
	const char *attributes = attributes_of(reader, name, given);

	*frame = *parent;
	enter(reader, frame, (const char *)name, attributes);
	if (frame->unshown || (frame->hidden & REMOVED))
		return;
	separate(reader, frame, true);
	if (frame->kind == BREAK) {
		layout_break(&reader->layout);
		parent->content_hidden &= ~INDENTED;
	} else if (frame->kind >= TABLE && frame->kind <= CELL) {
		start_table_part(reader, frame, attributes);
	} else if (frame->kind == NUMBERED_LIST) {
		start_list(frame, attributes);
	} else if (frame->kind == ITEM) {
		start_item(reader, parent, attributes);
	} else if (reader->links != NULL) {
		note_link(reader, frame, attributes);
	}
}

static void
on_end(void *data, const xmlChar *name G_GNUC_UNUSED)
{
	struct reader *reader = data;

	if (reader->depth == 0)
		return;

	const struct frame *frame = &reader->frames[reader->depth--];

	if (frame->kind == ANCHOR)
		close_link(reader);
	if (frame->unshown || (frame->hidden & REMOVED))
		return;
	separate(reader, frame, false);
	if (frame->kind == ITEM)
		layout_end_item(&reader->layout);
	else if (frame->table != NULL)
		end_table_part(reader, frame);
}

static void
on_text(void *data, const xmlChar *bytes, int length)
{
	struct reader *reader = data;
	const struct frame *frame = &reader->frames[reader->depth];

	if (frame->unshown)
		return;

	g_autofree char *text = g_utf8_make_valid((const char *)bytes, length);

	if (frame->content_hidden != 0) {
		reader->report->hidden_text |=
		    !plain_is_blank(text, strlen(text));
		return;
	}
	if (reader->href != NULL)
		g_string_append(reader->label, text);
	/* Blanks between cells are never shown. */
	if (!layout_add(&reader->layout, slice_of(text), frame->quotes,
	        frame->kind >= TABLE && frame->kind <= ROW ? 0 : frame->shape))
		stop(reader);
}

static void
parse(struct reader *reader, const GString *source)
{
	htmlParserCtxtPtr parser = htmlNewParserCtxt();

	if (parser == NULL)
		g_error("out of memory");
	*parser->sax = (xmlSAXHandler){
		.startElement = on_start,
		.endElement = on_end,
		.characters = on_text,
		.ignorableWhitespace = on_text,
	};
	parser->userData = reader;
	reader->parser = parser;
	xmlFreeDoc(htmlCtxtReadMemory(parser, source->str, (int)source->len,
	    NULL, "UTF-8",
	    HTML_PARSE_NONET | HTML_PARSE_IGNORE_ENC | HTML_PARSE_NOERROR |
	        HTML_PARSE_NOWARNING));
	/* A parser that was stopped leaves tables open. */
	while (reader->depth > 0)
		on_end(reader, NULL);
	htmlFreeParserCtxt(parser);
}

void
html_to_text(const char *html, GString *out, GPtrArray *links,
    struct html_report *report)
{
	struct markup markup;
	g_autoptr(GString) scratch = g_string_new(NULL);
	g_autoptr(GString) label = g_string_new(NULL);
	struct reader reader = {
		.html = html,
		.markup = &markup,
		.scratch = scratch,
		.layout = { .out = out },
		.report = report,
		.links = links,
		.label = label,
	};

	markup_prepare(&markup, html);
	report->cut |= markup.cut;
	report->hidden_text |= markup.swallowed;
	parse(&reader, markup.source);
	close_link(&reader);
	markup_clear(&markup);
}
