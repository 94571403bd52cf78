#include "plugins/mail/mime/html/look.h"

#include "plugins/mail/mime/html/css.h"
#include "plugins/mail/mime/html/entities.h"
#include "plugins/mail/mime/html/sheet.h"
#include "plugins/mail/mime/html/token.h"

enum {
	STYLE,
	CLASS,
	ID,
	HREF,
	HIDDEN,
	POPOVER,
	OPEN,
	SIZE,
	COLOR,
	BGCOLOR,
	BACKGROUND,
	ATTRIBUTE_COUNT
};

static const struct slice attribute_names[ATTRIBUTE_COUNT] = { SLICE("style"),
	SLICE("class"), SLICE("id"), SLICE("href"), SLICE("hidden"),
	SLICE("popover"), SLICE("open"), SLICE("size"), SLICE("color"),
	SLICE("bgcolor"), SLICE("background") };

struct attributes {
	unsigned present; /* a bit for each */
	struct slice values[ATTRIBUTE_COUNT];
};

struct look {
	const struct tree *tree;
	struct html_report *report;
	struct sheet *sheet;
	GArray *declarations;
	GString *scratch;
	GString *text;
};

struct look *
look_new(const struct tree *tree, struct html_report *report)
{
	struct look *look = g_new(struct look, 1);

	*look = (struct look){
		.tree = tree,
		.report = report,
		.sheet = sheet_new(tree, report),
		.declarations =
		    g_array_new(FALSE, FALSE, sizeof(struct declaration)),
		.scratch = g_string_new(NULL),
		.text = g_string_new(NULL),
	};
	return look;
}

void
look_free(struct look *look)
{
	if (look == NULL)
		return;
	sheet_free(look->sheet);
	g_array_unref(look->declarations);
	g_string_free(look->scratch, TRUE);
	g_string_free(look->text, TRUE);
	g_free(look);
}

static bool
has(const struct attributes *attributes, int which)
{
	return attributes->present & (1U << which);
}

static void
read_attributes(const char *at, struct attributes *attributes)
{
	struct attribute attribute;

	attributes->present = 0;
	while (token_next_attribute(&at, &attribute))
		for (int i = 0; i < ATTRIBUTE_COUNT; i++)
			if (slice_same(attribute.name, attribute_names[i]) &&
			    !has(attributes, i)) {
				attributes->present |= 1U << i;
				attributes->values[i] = attribute.value;
				break;
			}
}

static struct slice
decoded(const struct attributes *attributes, int which, GString *scratch)
{
	return has(attributes, which) ?
	    entities_decode(attributes->values[which], scratch) :
	    slice_of("");
}

static void
by_default(struct style *style, enum property property, enum effect effect)
{
	struct declaration declaration = { .property = property,
		.effect = effect };

	if (property == PROPERTY_FONT_SIZE)
		declaration.size = CSS_PIXELS_PER_EM;
	style_declare(style, declaration, STYLE_RANK_DEFAULT);
}

/* What a browser's own sheet says, and the attributes from before CSS. */
static void
declare_defaults(const struct look *look, enum kind kind,
    const struct attributes *attributes, struct style *style)
{
	bool starts_afresh = kind == KIND_BUTTON || kind == KIND_SELECT ||
	    kind == KIND_TEXTAREA || (kind == KIND_TABLE && look->tree->quirks);

	if (has(attributes, HIDDEN) ||
	    (kind == KIND_DIALOG ? !has(attributes, OPEN) :
	                           has(attributes, POPOVER)))
		by_default(style, PROPERTY_DISPLAY, EFFECT_HIDES);
	if (starts_afresh || (kind == KIND_FONT && has(attributes, SIZE)))
		by_default(style, PROPERTY_FONT_SIZE, EFFECT_SHOWS);
	if (starts_afresh || (kind == KIND_FONT && has(attributes, COLOR)) ||
	    (kind == KIND_ANCHOR && has(attributes, HREF)))
		by_default(style, PROPERTY_COLOR, EFFECT_SHOWS);
	if (has(attributes, BGCOLOR))
		by_default(style, PROPERTY_BACKGROUND, EFFECT_SHOWS);
	if (has(attributes, BACKGROUND))
		by_default(style, PROPERTY_BACKDROP, EFFECT_SHOWS);
}

static void
declare_inline(struct look *look, struct slice text, struct style *style)
{
	GArray *declarations = g_array_set_size(look->declarations, 0);

	g_string_truncate(look->text, 0);
	g_string_append_len(look->text, text.start, (ssize_t)text.length);
	declarations_read(look->text->str, declarations, SHEET_MAX_ITEMS);
	look->report->cut |= declarations->len >= SHEET_MAX_ITEMS;
	for (size_t i = 0; i < declarations->len; i++)
		style_declare(style,
		    g_array_index(declarations, struct declaration, i),
		    STYLE_RANK_INLINE);
}

/* Inline elements do, and so do tables and the page itself. */
static bool
stretches(const struct element *element)
{
	return !(element->traits & LINE) || element->kind == KIND_TABLE ||
	    element_is_table_part(element);
}

bool
look_at(struct look *look, const struct node *node,
    struct visibility *visibility, uint64_t *names)
{
	const struct element *element = node->element;
	struct attributes attributes;
	struct style style;

	style.declared = 0;
	read_attributes(node_attributes(node), &attributes);
	declare_defaults(look, element->kind, &attributes, &style);
	if (look->sheet != NULL)
		*names = sheet_declare(look->sheet,
		    (struct subject){ node,
		        decoded(&attributes, ID, look->scratch),
		        decoded(&attributes, CLASS, look->text), *names },
		    &style);
	if (has(&attributes, STYLE))
		declare_inline(
		    look, decoded(&attributes, STYLE, look->scratch), &style);
	style_apply(&style, stretches(element), visibility);
	return look->report->styling_steps <= HTML_MAX_STEPS;
}
