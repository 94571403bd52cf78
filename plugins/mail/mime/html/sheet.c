#include "plugins/mail/mime/html/sheet.h"

#include "plugins/mail/mime/html/css.h"
#include "plugins/mail/mime/html/media.h"
#include "plugins/mail/mime/html/selector.h"
#include "plugins/mail/mime/html/token.h"

#define BUCKETS 1024
#define MAX_NESTING 8

/* One selector with its declarations. */
struct rule {
	struct selector selector;
	uint32_t first; /* of its declarations */
	uint32_t count;
	uint32_t next; /* in its bucket, counting from 1 */
	bool sure;
};

struct sheet {
	struct html_report *report;
	struct selectors selectors;
	GArray *declarations;
	GArray *rules;
	uint32_t buckets[BUCKETS]; /* by the selector's key */
};

static struct rule *
rule_at(const struct sheet *sheet, size_t index)
{
	return &g_array_index(sheet->rules, struct rule, index);
}

static bool
is_full(const struct sheet *sheet)
{
	return sheet->selectors.tests->len >= SHEET_MAX_ITEMS ||
	    sheet->declarations->len >= SHEET_MAX_ITEMS;
}

/* Adds a copy of the rule for each selector of a list, which a brace ends. */
static void
add_rules(struct sheet *sheet, const char *at, struct rule rule, bool sure)
{
	size_t first = sheet->rules->len;

	for (bool more = true; more && !is_full(sheet);) {
		const char *end = css_find(at, ",{");
		enum reading reading = selector_read(
		    &sheet->selectors, slice_between(at, end), &rule.selector);

		rule.sure = reading == READING_SURE;
		sure &= reading < READING_UNKNOWN;
		if (reading != READING_NO_ELEMENT && reading != READING_INVALID)
			g_array_append_val(sheet->rules, rule);
		more = *end == ',';
		at = end + 1;
	}
	for (size_t i = first; i < sheet->rules->len; i++)
		rule_at(sheet, i)->sure &= sure;
}

static void read_rules(
    struct sheet *sheet, char *at, enum holds holds, int depth);

static void
read_at_rule(struct sheet *sheet, const char *start, char *content,
    enum holds holds, int depth)
{
	char name[16];
	const char *condition = css_read_name(start + 1, name, sizeof(name));
	enum holds own = HOLDS_MAYBE;

	if (slice_is(slice_of(name), "media"))
		own = media_holds(slice_between(condition, content - 1));
	else if (g_str_has_suffix(name, "keyframes"))
		own = HOLDS_NEVER;
	if (depth < MAX_NESTING)
		read_rules(sheet, content, MIN(holds, own), depth + 1);
}

static void
read_rule(struct sheet *sheet, const char *selectors, const char *declarations,
    enum holds holds)
{
	struct rule rule = { .first = sheet->declarations->len };
	bool whole = declarations_read(
	    declarations, sheet->declarations, SHEET_MAX_ITEMS);

	rule.count = sheet->declarations->len - rule.first;
	if (rule.count > 0)
		add_rules(
		    sheet, selectors, rule, whole && holds == HOLDS_ALWAYS);
}

/* Sheets were once wrapped in comments, to keep them from old browsers. */
static const char *
skip_wrapping(const char *at)
{
	for (;;) {
		at = css_skip(at);
		if (strncmp(at, "<!--", 4) != 0 && strncmp(at, "-->", 3) != 0)
			return at;
		at += *at == '<' ? 4 : 3;
	}
}

/* Writes NUL over the closing brace of each block. */
static void
read_rules(struct sheet *sheet, char *at, enum holds holds, int depth)
{
	while (holds != HOLDS_NEVER && *at != '\0' && !is_full(sheet)) {
		const char *start = skip_wrapping(at);

		at = (char *)css_find(start, *start == '@' ? ";{" : "{");
		if (*at != '{') {
			at += *at == ';';
			continue;
		}

		char *content = at + 1, *end = (char *)css_find(content, "}");

		at = end + (*end != '\0');
		*end = '\0';
		if (*start == '@')
			read_at_rule(sheet, start, content, holds, depth);
		else
			read_rule(sheet, start, content, holds);
	}
}

static void
read_element(struct sheet *sheet, const struct node *style)
{
	struct slice type = token_attribute(node_attributes(style), "type");
	struct slice media = token_attribute(node_attributes(style), "media");
	const struct node *text = style->last;

	if (text == NULL || text->element != NULL ||
	    (type.length > 0 && !slice_is(type, "text/css")))
		return;

	g_autofree char *css = g_strndup(text->start, text->length);
	g_autofree char *queries = g_strndup(media.start, media.length);
	enum holds holds =
	    queries != NULL ? media_holds(slice_of(queries)) : HOLDS_ALWAYS;

	/* Only in SVG can it be in pieces. */
	read_rules(sheet, css,
	    text->previous != NULL ? MIN(holds, HOLDS_MAYBE) : holds, 0);
}

struct sheet *
sheet_new(const struct tree *tree, struct html_report *report)
{
	if (tree->styles->len == 0)
		return NULL;

	struct sheet *sheet = g_new0(struct sheet, 1);

	sheet->report = report;
	sheet->declarations =
	    g_array_new(FALSE, FALSE, sizeof(struct declaration));
	sheet->rules = g_array_new(FALSE, FALSE, sizeof(struct rule));
	selectors_init(&sheet->selectors, tree->quirks, &report->styling_steps);
	for (size_t i = 0; i < tree->styles->len; i++)
		read_element(sheet, tree->styles->pdata[i]);
	report->cut |= is_full(sheet);
	for (uint32_t i = 0; i < sheet->rules->len; i++) {
		struct rule *rule = rule_at(sheet, i);
		uint32_t *bucket =
		    &sheet->buckets[rule->selector.key % BUCKETS];

		rule->next = *bucket;
		*bucket = i + 1;
	}
	return sheet;
}

void
sheet_free(struct sheet *sheet)
{
	if (sheet == NULL)
		return;
	selectors_clear(&sheet->selectors);
	g_array_unref(sheet->declarations);
	g_array_unref(sheet->rules);
	g_free(sheet);
}

static void
declare_rule(struct sheet *sheet, const struct rule *rule, struct style *style)
{
	uint64_t rank = (uint64_t)rule->selector.specificity << 32;

	sheet->report->styling_steps += rule->count;
	for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
		struct declaration declaration =
		    g_array_index(sheet->declarations, struct declaration, i);

		if (rule->sure || declaration_doubt(&declaration))
			style_declare(style, declaration, rank + i + 1);
	}
}

static void
declare_by_key(struct sheet *sheet, uint32_t key, const struct subject *subject,
    struct style *style)
{
	for (uint32_t next = sheet->buckets[key % BUCKETS];
	     next != 0 && ++sheet->report->styling_steps <= HTML_MAX_STEPS;) {
		const struct rule *rule = rule_at(sheet, next - 1);

		if (rule->selector.key == key &&
		    (rule->selector.around & ~subject->around) == 0 &&
		    selector_matches(
		        &sheet->selectors, &rule->selector, subject->node))
			declare_rule(sheet, rule, style);
		next = rule->next;
	}
}

/* Returns the name's bit. */
static uint64_t
declare_by_name(struct sheet *sheet, struct slice name,
    const struct subject *subject, struct style *style)
{
	if (name.length == 0)
		return 0;

	uint32_t key = slice_hash(name);

	declare_by_key(sheet, key, subject, style);
	return selector_name_bit(key);
}

uint64_t
sheet_declare(struct sheet *sheet, struct subject subject, struct style *style)
{
	uint64_t names = declare_by_name(sheet, subject.id, &subject, style);

	for (struct slice rest = subject.classes; rest.length > 0;)
		names |= declare_by_name(
		    sheet, slice_take_word(&rest), &subject, style);
	declare_by_key(
	    sheet, slice_hash(node_text(subject.node)), &subject, style);
	declare_by_key(sheet, 0, &subject, style);
	return subject.around | names;
}
