#include "plugins/mail/mime/html/html.h"

#include "plugins/mail/mime/html/css.h"
#include "plugins/mail/mime/html/entities.h"
#include "plugins/mail/mime/html/layout.h"
#include "plugins/mail/mime/html/look.h"
#include "plugins/mail/mime/html/parse.h"
#include "plugins/mail/mime/html/token.h"
#include "plugins/mail/mime/links.h"
#include "plugins/mail/mime/plain.h"

/* A tree can be deeper than its elements ever were open at once. */
#define MAX_TREE_DEPTH (2 * HTML_MAX_DEPTH)

/* What an element hands down to its children. */
struct frame {
	struct visibility visibility;
	uint64_t names;
	bool drawing;
	bool preformatted;
	bool numbered;
	unsigned items;
	unsigned quotes;
	unsigned depth;
};

struct reader {
	struct html_report *report;
	struct look *look;
	struct layout layout;
	GPtrArray *waiting; /* nodes to read, the next one last */
	GString *scratch;

	GPtrArray *links;
	const struct node *link; /* that is open */
	const struct node *picture; /* the first in it */
	GString *label;
};

/* For g_free(); NULL if it is absent. */
static char *
attribute_of(struct reader *reader, const struct node *node, const char *name)
{
	struct slice value = token_attribute(node_attributes(node), name);

	if (value.start == NULL)
		return NULL;
	value = entities_decode(value, reader->scratch);
	return g_strndup(value.start, value.length);
}

static void
close_link(struct reader *reader)
{
	if (reader->link == NULL)
		return;

	bool blank = plain_is_blank(reader->label->str, reader->label->len);
	g_autofree char *href = attribute_of(reader, reader->link, "href");
	g_autofree char *alt = blank && reader->picture != NULL ?
	    attribute_of(reader, reader->picture, "alt") :
	    NULL;

	/* With neither words nor a picture, nobody could follow it. */
	if (href != NULL && (!blank || reader->picture != NULL))
		links_add(reader->links, alt != NULL ? alt : reader->label->str,
		    href);
	reader->link = reader->picture = NULL;
	g_string_truncate(reader->label, 0);
}

/* What both ends of an element do to the lines. */
static void
separate(struct layout *layout, const struct element *element)
{
	if (element->traits & (LINE | SPACED))
		layout_end_line(layout, element->traits & SPACED ? 2 : 1);
}

static void
start_element(struct reader *reader, const struct node *node,
    const struct frame *frame, struct frame *parent)
{
	enum kind kind = node->element->kind;

	separate(&reader->layout, node->element);
	if (kind == KIND_BREAK) {
		layout_break(&reader->layout);
	} else if (kind == KIND_CELL) {
		layout_start_cell(&reader->layout);
	} else if (kind == KIND_ITEM) {
		layout_start_item(
		    &reader->layout, parent->numbered ? ++parent->items : 0);
	} else if (kind == KIND_ANCHOR && reader->links != NULL) {
		close_link(reader);
		reader->link = node;
	} else if (kind == KIND_IMAGE && reader->link != NULL &&
	    reader->picture == NULL && !frame->visibility.invisible) {
		reader->picture = node;
	}
}

static void
end_element(struct reader *reader, const struct node *node)
{
	separate(&reader->layout, node->element);
	if (node->element->kind == KIND_ITEM)
		layout_end_item(&reader->layout);
	if (node == reader->link)
		close_link(reader);
}

/* These three return false at a limit. */

static bool
read_text(
    struct reader *reader, const struct node *node, const struct frame *frame)
{
	struct slice text = node->literal ?
	    node_text(node) :
	    entities_decode(node_text(node), reader->scratch);

	if (frame->drawing || style_hides(&frame->visibility)) {
		reader->report->hidden_text |=
		    !plain_is_blank(text.start, text.length);
		return true;
	}
	if (reader->link != NULL)
		g_string_append_len(
		    reader->label, text.start, (ssize_t)text.length);
	return layout_add(
	    &reader->layout, text, frame->quotes, frame->preformatted);
}

static bool read_element(
    struct reader *reader, const struct node *node, struct frame *parent);

static bool
read_children(
    struct reader *reader, const struct node *node, struct frame *frame)
{
	GPtrArray *waiting = reader->waiting;
	size_t others = waiting->len;

	for (struct node *child = node->last; child != NULL;
	     child = child->previous)
		g_ptr_array_add(waiting, child);
	while (waiting->len > others) {
		struct node *child =
		    g_ptr_array_steal_index_fast(waiting, waiting->len - 1);

		if (!(child->element != NULL ?
		            read_element(reader, child, frame) :
		            read_text(reader, child, frame)))
			return false;
	}
	return true;
}

static bool
read_element(
    struct reader *reader, const struct node *node, struct frame *parent)
{
	const struct element *element = node->element;
	struct frame frame = {
		.visibility = parent->visibility,
		.names = parent->names,
		.drawing = element->kind == KIND_DRAWING ||
		    (parent->drawing && element->kind != KIND_DRAWN_TEXT),
		.preformatted =
		    parent->preformatted || (element->traits & PREFORMATTED),
		.numbered = element->kind == KIND_NUMBERED_LIST,
		.quotes = parent->quotes + (element->kind == KIND_QUOTE),
		.depth = parent->depth + 1,
	};

	if (frame.depth > MAX_TREE_DEPTH ||
	    (!frame.visibility.removed &&
	        !look_at(reader->look, node, &frame.visibility, &frame.names)))
		return false;
	if (element->traits & UNSHOWN)
		return true;
	if (frame.visibility.removed)
		return read_children(reader, node, &frame);
	start_element(reader, node, &frame, parent);

	bool whole = read_children(reader, node, &frame);

	end_element(reader, node);
	return whole;
}

void
html_to_text(const char *html, GString *out, GPtrArray *links,
    struct html_report *report)
{
	g_autoptr(Tree) tree = parse_html(html, report);
	g_autoptr(Look) look = look_new(tree, report);
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();
	g_autoptr(GString) scratch = g_string_new(NULL);
	g_autoptr(GString) label = g_string_new(NULL);
	struct frame outside = { .visibility.font_size = CSS_PIXELS_PER_EM };
	struct reader reader = {
		.report = report,
		.look = look,
		.layout = { .out = out },
		.waiting = waiting,
		.scratch = scratch,
		.links = links,
		.label = label,
	};

	if (!read_element(&reader, tree->root, &outside))
		report->cut = true;
}
