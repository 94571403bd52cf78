#include "plugins/mail/mime/html/element.h"

#define FENCE (SPECIAL | ITEM_SCOPE)
#define BLOCK (FENCE | ENDS_P | LINE)
#define WALL (FENCE | SCOPE | BUTTON_SCOPE | LIST_SCOPE)

/* Each table is in order of name, so it starts with the entry for the rest. */
static const struct element html[] = {
	{ "", KIND_OTHER, 0 },
	{ "a", KIND_ANCHOR, FORMATTING },
	{ "address", KIND_OTHER, SPECIAL | ENDS_P | LINE },
	{ "applet", KIND_OTHER, WALL | MARKER },
	{ "area", KIND_OTHER, EMPTY },
	{ "article", KIND_OTHER, BLOCK },
	{ "aside", KIND_OTHER, BLOCK },
	{ "b", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "base", KIND_OTHER, EMPTY | OF_HEAD },
	{ "basefont", KIND_OTHER, EMPTY | OF_HEAD },
	{ "bgsound", KIND_OTHER, EMPTY | OF_HEAD },
	{ "big", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "blockquote", KIND_QUOTE, BLOCK | SPACED | ENDS_FOREIGN },
	{ "body", KIND_BODY, FENCE | ENDS_FOREIGN },
	{ "br", KIND_BREAK, EMPTY | ENDS_FOREIGN },
	{ "button", KIND_BUTTON, FENCE | BUTTON_SCOPE },
	{ "caption", KIND_CAPTION, WALL | MARKER | LINE },
	{ "center", KIND_OTHER, BLOCK | ENDS_FOREIGN },
	{ "code", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "col", KIND_COLUMN, 0 },
	{ "colgroup", KIND_COLUMN, 0 },
	{ "datalist", KIND_OTHER, UNSHOWN },
	{ "dd", KIND_DEFINITION, BLOCK | END_IMPLIED | ENDS_FOREIGN },
	{ "details", KIND_OTHER, BLOCK },
	{ "dialog", KIND_DIALOG, ENDS_P | LINE },
	{ "dir", KIND_OTHER, BLOCK },
	{ "div", KIND_OTHER, SPECIAL | ENDS_P | LINE | ENDS_FOREIGN },
	{ "dl", KIND_OTHER, BLOCK | SPACED | ENDS_FOREIGN },
	{ "dt", KIND_DEFINITION, BLOCK | END_IMPLIED | ENDS_FOREIGN },
	{ "em", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "embed", KIND_OTHER, EMPTY | ENDS_FOREIGN },
	{ "fieldset", KIND_OTHER, BLOCK },
	{ "figcaption", KIND_OTHER, BLOCK },
	{ "figure", KIND_OTHER, BLOCK },
	{ "font", KIND_FONT, FORMATTING },
	{ "footer", KIND_OTHER, BLOCK },
	{ "form", KIND_FORM, BLOCK },
	{ "frame", KIND_IGNORED, 0 },
	{ "frameset", KIND_IGNORED, 0 },
	{ "h1", KIND_HEADING, BLOCK | SPACED | ENDS_FOREIGN },
	{ "h2", KIND_HEADING, BLOCK | SPACED | ENDS_FOREIGN },
	{ "h3", KIND_HEADING, BLOCK | SPACED | ENDS_FOREIGN },
	{ "h4", KIND_HEADING, BLOCK | SPACED | ENDS_FOREIGN },
	{ "h5", KIND_HEADING, BLOCK | SPACED | ENDS_FOREIGN },
	{ "h6", KIND_HEADING, BLOCK | SPACED | ENDS_FOREIGN },
	{ "head", KIND_IGNORED, ENDS_FOREIGN },
	{ "header", KIND_OTHER, BLOCK },
	{ "hgroup", KIND_OTHER, BLOCK },
	{ "hr", KIND_RULE, BLOCK | EMPTY | SPACED | ENDS_FOREIGN },
	{ "html", KIND_HTML, WALL | TABLE_SCOPE },
	{ "i", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "iframe", KIND_OTHER, RAW | UNSHOWN },
	{ "image", KIND_IMAGE, EMPTY },
	{ "img", KIND_IMAGE, EMPTY | ENDS_FOREIGN },
	{ "input", KIND_INPUT, EMPTY },
	{ "keygen", KIND_OTHER, EMPTY },
	{ "li", KIND_ITEM, BLOCK | END_IMPLIED | ENDS_FOREIGN },
	{ "link", KIND_OTHER, EMPTY | OF_HEAD },
	{ "listing", KIND_OTHER, BLOCK | PREFORMATTED | ENDS_FOREIGN },
	{ "main", KIND_OTHER, BLOCK },
	{ "marquee", KIND_OTHER, WALL | MARKER },
	{ "math", KIND_OTHER, MATHML },
	{ "menu", KIND_OTHER, BLOCK | ENDS_FOREIGN },
	{ "meta", KIND_OTHER, EMPTY | OF_HEAD | ENDS_FOREIGN },
	{ "nav", KIND_OTHER, BLOCK },
	{ "nobr", KIND_NOBR, FORMATTING | ENDS_FOREIGN },
	{ "noembed", KIND_OTHER, RAW | UNSHOWN },
	{ "noframes", KIND_OTHER, OF_HEAD | RAW | UNSHOWN },
	{ "noscript", KIND_OTHER, FENCE },
	{ "object", KIND_OTHER, WALL | MARKER },
	{ "ol", KIND_NUMBERED_LIST, BLOCK | LIST_SCOPE | ENDS_FOREIGN },
	{ "optgroup", KIND_OPTION_GROUP, END_IMPLIED },
	{ "option", KIND_OPTION, END_IMPLIED | LINE },
	{ "p", KIND_PARAGRAPH,
	    SPECIAL | ENDS_P | LINE | END_IMPLIED | SPACED | ENDS_FOREIGN },
	{ "param", KIND_OTHER, EMPTY },
	{ "plaintext", KIND_PLAINTEXT, BLOCK | RAW | PREFORMATTED },
	{ "pre", KIND_OTHER, BLOCK | SPACED | PREFORMATTED | ENDS_FOREIGN },
	{ "rb", KIND_RUBY_PART, END_IMPLIED },
	{ "rp", KIND_RUBY_PART, UNSHOWN | END_IMPLIED },
	{ "rt", KIND_RUBY_PART, END_IMPLIED },
	{ "rtc", KIND_RUBY_PART, END_IMPLIED },
	{ "ruby", KIND_OTHER, ENDS_FOREIGN },
	{ "s", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "script", KIND_OTHER, OF_HEAD | RAW | UNSHOWN },
	{ "search", KIND_OTHER, BLOCK },
	{ "section", KIND_OTHER, BLOCK },
	{ "select", KIND_SELECT, WALL },
	{ "small", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "source", KIND_OTHER, EMPTY },
	{ "span", KIND_OTHER, ENDS_FOREIGN },
	{ "strike", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "strong", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "style", KIND_STYLE, OF_HEAD | RAW | UNSHOWN },
	{ "sub", KIND_OTHER, ENDS_FOREIGN },
	{ "summary", KIND_OTHER, BLOCK },
	{ "sup", KIND_OTHER, ENDS_FOREIGN },
	{ "svg", KIND_DRAWING, SVG },
	{ "table", KIND_TABLE, WALL | TABLE_SCOPE | LINE | ENDS_FOREIGN },
	{ "tbody", KIND_ROW_GROUP, FENCE },
	{ "td", KIND_CELL, WALL | MARKER },
	{ "template", KIND_TEMPLATE,
	    WALL | TABLE_SCOPE | MARKER | OF_HEAD | UNSHOWN },
	{ "textarea", KIND_TEXTAREA, RAW },
	{ "tfoot", KIND_ROW_GROUP, FENCE },
	{ "th", KIND_CELL, WALL | MARKER },
	{ "thead", KIND_ROW_GROUP, FENCE },
	{ "title", KIND_TITLE, OF_HEAD | RAW | UNSHOWN },
	{ "tr", KIND_ROW, FENCE | LINE },
	{ "track", KIND_OTHER, EMPTY },
	{ "tt", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "u", KIND_OTHER, FORMATTING | ENDS_FOREIGN },
	{ "ul", KIND_OTHER, BLOCK | LIST_SCOPE | ENDS_FOREIGN },
	{ "var", KIND_OTHER, ENDS_FOREIGN },
	{ "wbr", KIND_OTHER, EMPTY },
	{ "xmp", KIND_OTHER, BLOCK | RAW | PREFORMATTED },
};

static const struct element svg[] = {
	{ "", KIND_OTHER, SVG },
	{ "a", KIND_ANCHOR, SVG },
	{ "desc", KIND_OTHER, SVG | WALL | HOLDS_HTML | UNSHOWN },
	{ "foreignobject", KIND_DRAWN_TEXT, SVG | WALL | HOLDS_HTML },
	{ "script", KIND_OTHER, SVG | UNSHOWN },
	{ "style", KIND_STYLE, SVG | UNSHOWN },
	{ "text", KIND_DRAWN_TEXT, SVG | LINE },
	{ "title", KIND_OTHER, SVG | WALL | HOLDS_HTML | UNSHOWN },
};

static const struct element mathml[] = {
	{ "", KIND_OTHER, MATHML },
	{ "annotation", KIND_OTHER, MATHML | UNSHOWN },
	{ "annotation-xml", KIND_OTHER, MATHML | WALL | UNSHOWN },
	{ "mi", KIND_OTHER, MATHML | WALL | HOLDS_HTML },
	{ "mn", KIND_OTHER, MATHML | WALL | HOLDS_HTML },
	{ "mo", KIND_OTHER, MATHML | WALL | HOLDS_HTML },
	{ "mphantom", KIND_OTHER, MATHML | UNSHOWN },
	{ "ms", KIND_OTHER, MATHML | WALL | HOLDS_HTML },
	{ "mtext", KIND_OTHER, MATHML | WALL | HOLDS_HTML },
};

static int
compare(struct slice name, const char *entry)
{
	for (size_t i = 0; i < name.length; i++)
		if (lower(name.start[i]) != entry[i])
			return lower(name.start[i]) - entry[i];
	return -entry[name.length];
}

static const struct element *
find(struct slice name, const struct element *table, size_t count)
{
	for (size_t low = 0, high = count; low < high;) {
		size_t middle = (low + high) / 2;
		int order = compare(name, table[middle].name);

		if (order == 0)
			return &table[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return table;
}

const struct element *
element_named(struct slice name, unsigned space)
{
	if (space == SVG)
		return find(name, svg, G_N_ELEMENTS(svg));
	if (space == MATHML)
		return find(name, mathml, G_N_ELEMENTS(mathml));
	return find(name, html, G_N_ELEMENTS(html));
}

bool
element_is_table_part(const struct element *element)
{
	return element->kind > KIND_TABLE && element->kind <= KIND_CELL;
}
