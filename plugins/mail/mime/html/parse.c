#include "plugins/mail/mime/html/parse.h"

#include "plugins/mail/mime/html/formatting.h"
#include "plugins/mail/mime/html/token.h"

/* Each costs a search to the end of the source. */
#define MAX_SLIPS 8

struct parser {
	struct html_report *report;
	const char *at;
	struct stack *stack;
	struct formatting *formatting;
	struct node *head; /* NULL once the body has begun */
	struct node *form;
	size_t templates; /* that are open */
	int slips; /* raw elements of the head that never end */
	/* Every <html> and <body> adds its attributes to the one element. */
	GString *html_tag;
	GString *body_tag;
};

static bool
is_blank(struct slice text)
{
	return slice_take_word(&text).length == 0;
}

static struct node *
push_implied(struct stack *stack, const char *tag)
{
	struct slice name = { tag, strlen(tag) - strlen(">") };

	return stack_push(stack, element_named(name, 0), name);
}

static bool
close_kind(struct stack *stack, enum kind kind, unsigned scope)
{
	size_t place = stack_find_kind(stack, kind, scope);

	stack_close(stack, place);
	return place > 0;
}

static bool
is_foreign_to_html(const struct node *node)
{
	return (node->element->traits & FOREIGN) &&
	    !(node->element->traits & HOLDS_HTML);
}

static void
close_foreign(struct stack *stack)
{
	while (is_foreign_to_html(stack_top(stack)))
		stack_close(stack, stack->depth - 1);
}

static bool
ends_with_blank(const struct node *node)
{
	const struct node *last = node->last;

	return last != NULL && last->element == NULL && last->length > 0 &&
	    g_ascii_isspace(last->start[last->length - 1]);
}

static void
add_text(struct parser *parser, const struct token *token)
{
	struct stack *stack = parser->stack;

	if ((parser->head != NULL || stack_is_between_cells(stack) ||
	        ends_with_blank(stack_top(stack))) &&
	    is_blank(token->text))
		return;
	if (parser->templates == 0)
		parser->head = NULL;
	if (!is_foreign_to_html(stack_top(stack)))
		formatting_reopen(parser->formatting);
	stack_add(stack, NULL, token->text)->literal =
	    token->type == TOKEN_CDATA;
}

static void
merge_attributes(struct parser *parser, GString *tag, const char *at)
{
	struct attribute attribute;

	while (
	    parser->templates == 0 && token_next_attribute(&at, &attribute)) {
		g_string_append_c(tag, ' ');
		g_string_append_len(
		    tag, attribute.name.start, at - attribute.name.start);
		/* Else it could take the next attribute for its value. */
		if (attribute.value.length == 0) {
			g_string_truncate(tag,
			    tag->len -
			        (size_t)(at - slice_end(attribute.name)));
			g_string_append(tag, "=''");
		}
	}
}

static void
read_raw(struct parser *parser, struct node *node, bool self_closed)
{
	enum kind kind = node->element->kind;
	const char *end = kind == KIND_PLAINTEXT ?
	    NULL :
	    token_find_end_tag(parser->at, node_text(node));

	/* A browser would show nothing at all, but some mail programs do. */
	if (end == NULL && parser->head != NULL &&
	    (self_closed || kind == KIND_TITLE) && parser->slips++ < MAX_SLIPS)
		return;

	struct slice content =
	    end != NULL ? slice_between(parser->at, end) : slice_of(parser->at);
	struct node *text = tree_add(parser->stack->tree, NULL, content);

	if (end == NULL && (node->element->traits & UNSHOWN))
		parser->report->hidden_text |= !is_blank(content);
	text->literal = kind != KIND_TEXTAREA;
	node_attach(text, node, NULL);
	parser->at = slice_end(content);
	token_next(&parser->at, false, &(struct token){ 0 });
}

/* Before a table's own tags close the cell that is open. */
static void
leave_cell(struct parser *parser)
{
	enum kind inside = stack_top(parser->stack)->table_part;

	if (inside == KIND_CELL || inside == KIND_CAPTION)
		formatting_clear(parser->formatting);
}

static bool
can_hold(enum kind outer, enum kind part)
{
	return outer == KIND_TABLE ||
	    ((outer == KIND_ROW_GROUP || outer == KIND_ROW) && outer < part);
}

/* Closes and opens what it takes for the part to fit. False if it is dropped.
 */
static bool
make_room_in_table(struct parser *parser, enum kind part)
{
	struct stack *stack = parser->stack;

	if (stack_top(stack)->table_part == KIND_OTHER)
		return false;
	leave_cell(parser);
	while (!can_hold(stack_top(stack)->element->kind, part))
		stack_close(stack, stack->depth - 1);
	if (part >= KIND_ROW && stack_top(stack)->table_part == KIND_TABLE)
		push_implied(stack, "tbody>");
	if (part == KIND_CELL && stack_top(stack)->table_part == KIND_ROW_GROUP)
		push_implied(stack, "tr>");
	return part != KIND_COLUMN;
}

static bool
is_in_table_outside_cells(const struct stack *stack)
{
	return can_hold(stack_top(stack)->table_part, KIND_CELL);
}

static void
make_room_in_select(struct stack *stack, enum kind kind)
{
	if (stack_find_kind(stack, KIND_SELECT, SCOPE) > 0)
		stack_close_implied(stack,
		    kind == KIND_OPTION ? KIND_OPTION_GROUP : KIND_OTHER);
	else if (kind != KIND_RULE &&
	    stack_top(stack)->element->kind == KIND_OPTION)
		stack_close(stack, stack->depth - 1);
}

/* Closes what a start tag ends, besides a paragraph. False if it is dropped. */
static bool
make_room(struct parser *parser, const struct element *element)
{
	struct stack *stack = parser->stack;

	switch (element->kind) {
	case KIND_IGNORED:
		return false;
	case KIND_TABLE:
		if (is_in_table_outside_cells(stack))
			close_kind(stack, KIND_TABLE, TABLE_SCOPE);
		if (!stack->tree->quirks)
			close_kind(stack, KIND_PARAGRAPH, BUTTON_SCOPE);
		return true;
	case KIND_FORM:
		if (parser->form != NULL && parser->templates == 0)
			return false;
		if (!is_in_table_outside_cells(stack))
			return true;
		if (parser->templates == 0)
			parser->form =
			    tree_add(stack->tree, element, slice_of(""));
		return false;
	case KIND_ITEM:
	case KIND_DEFINITION:
		close_kind(stack, element->kind, ITEM_SCOPE);
		return true;
	case KIND_BUTTON:
		close_kind(stack, KIND_BUTTON, SCOPE);
		return true;
	case KIND_SELECT:
	case KIND_INPUT:
		return !close_kind(stack, KIND_SELECT, SCOPE) ||
		    element->kind == KIND_INPUT;
	case KIND_OPTION:
	case KIND_OPTION_GROUP:
	case KIND_RULE:
		make_room_in_select(stack, element->kind);
		return true;
	case KIND_RUBY_PART:
		if (stack_find_name(stack, slice_of("ruby"), SCOPE) > 0)
			stack_close_implied(stack, KIND_OTHER);
		return true;
	case KIND_ANCHOR:
		formatting_end_link(parser->formatting, element);
		return true;
	case KIND_NOBR:
		formatting_reopen(parser->formatting);
		if (stack_find_kind(stack, KIND_NOBR, SCOPE) > 0)
			formatting_end(parser->formatting, element);
		return true;
	default:
		return !element_is_table_part(element) ||
		    make_room_in_table(parser, element->kind);
	}
}

static bool
is_inline(const struct element *element)
{
	if (element->kind == KIND_TABLE || element_is_table_part(element))
		return false;
	/* Of the raw ones, the standard reopens formatting for <xmp> alone. */
	if (element->traits & RAW)
		return element->traits & PREFORMATTED;
	return !(element->traits & (ENDS_P | OF_HEAD));
}

static void
open_element(struct parser *parser, const struct element *element,
    const struct token *token)
{
	struct stack *stack = parser->stack;
	struct node *node = stack_push(stack, element, token->text);

	if (element->traits & FORMATTING)
		formatting_add(parser->formatting, node,
		    (size_t)(parser->at - node->start));
	if (element->traits & MARKER)
		formatting_mark(parser->formatting);
	if (element->traits & RAW)
		read_raw(parser, node, token->self_closed);
	if ((element->traits & (EMPTY | RAW)) ||
	    ((element->traits & FOREIGN) && token->self_closed))
		stack_close(stack, stack->depth - 1);
	if (parser->templates == 0) {
		if (parser->head != NULL) {
			node_detach(node);
			node_attach(node, parser->head, NULL);
		}
		if (element->kind == KIND_FORM)
			parser->form = node;
		if (element->kind == KIND_STYLE)
			g_ptr_array_add(stack->tree->styles, node);
	}
	parser->templates += element->kind == KIND_TEMPLATE;
}

static bool
ends_foreign(const struct element *element, const struct token *token)
{
	const char *attributes = slice_end(token->text);

	return (element->traits & ENDS_FOREIGN) ||
	    (element->kind == KIND_FONT &&
	        (token_attribute(attributes, "color").start != NULL ||
	            token_attribute(attributes, "face").start != NULL ||
	            token_attribute(attributes, "size").start != NULL));
}

static void
start_tag(struct parser *parser, const struct token *token)
{
	struct stack *stack = parser->stack;
	const struct element *element = element_named(token->text, 0);

	if (is_foreign_to_html(stack_top(stack)) &&
	    !ends_foreign(element, token)) {
		unsigned space = stack_top(stack)->element->traits & FOREIGN;

		open_element(parser, element_named(token->text, space), token);
		return;
	}
	close_foreign(stack);
	if (parser->templates == 0 && !(element->traits & OF_HEAD) &&
	    element->kind != KIND_HTML && element->kind != KIND_IGNORED)
		parser->head = NULL;
	if (element->kind == KIND_HTML || element->kind == KIND_BODY) {
		merge_attributes(parser,
		    element->kind == KIND_HTML ? parser->html_tag :
		                                 parser->body_tag,
		    slice_end(token->text));
		return;
	}
	if (!make_room(parser, element))
		return;
	if (element->traits & ENDS_P)
		close_kind(stack, KIND_PARAGRAPH, BUTTON_SCOPE);
	if (element->kind == KIND_HEADING &&
	    stack_top(stack)->element->kind == KIND_HEADING)
		stack_close(stack, stack->depth - 1);
	if (is_inline(element))
		formatting_reopen(parser->formatting);
	open_element(parser, element, token);
}

/* The form ends, but what is open in it goes on. */
static void
end_form(struct parser *parser)
{
	const struct node *form = g_steal_pointer(&parser->form);
	size_t place =
	    form != NULL ? stack_find_node(parser->stack, form, SCOPE) : 0;

	if (place == 0)
		return;
	stack_close_implied(parser->stack, KIND_OTHER);
	stack_remove(parser->stack, place);
}

static unsigned
scope_of(const struct element *element)
{
	if (element->kind == KIND_TEMPLATE)
		return 0;
	if (element->kind == KIND_TABLE || element_is_table_part(element))
		return TABLE_SCOPE;
	if (element->kind == KIND_ITEM)
		return LIST_SCOPE;
	return element->traits & (ENDS_P | BUTTON_SCOPE) ? SCOPE : SPECIAL;
}

static void
end_by_name(
    struct parser *parser, const struct element *element, struct slice name)
{
	unsigned scope = scope_of(element);
	size_t place = stack_find_name(parser->stack, name, scope);

	if (place == 0)
		return;
	if (scope == TABLE_SCOPE)
		leave_cell(parser);
	else if (element->traits & MARKER)
		formatting_clear(parser->formatting);
	stack_close(parser->stack, place);
	parser->templates -= element->kind == KIND_TEMPLATE;
}

static void
end_tag(struct parser *parser, struct slice name)
{
	struct stack *stack = parser->stack;
	const struct element *element = element_named(name, 0);
	size_t foreign;

	if (element->kind == KIND_PARAGRAPH || element->kind == KIND_BREAK)
		close_foreign(stack);
	if ((foreign = stack_find_foreign(stack, name)) > 0) {
		stack_close(stack, foreign);
	} else if (element->kind == KIND_BREAK) {
		start_tag(
		    parser, &(struct token){ .text = { "br>", strlen("br") } });
	} else if (element->kind == KIND_PARAGRAPH) {
		if (!close_kind(stack, KIND_PARAGRAPH, BUTTON_SCOPE) &&
		    parser->head == NULL)
			stack_add(stack, element,
			    (struct slice){ "p>", strlen("p") });
	} else if (element->kind == KIND_HEADING) {
		close_kind(stack, KIND_HEADING, SCOPE);
	} else if (element->kind == KIND_FORM && parser->templates == 0) {
		end_form(parser);
	} else if (element->kind != KIND_BODY &&
	    !((element->traits & FORMATTING) &&
	        formatting_end(parser->formatting, element))) {
		end_by_name(parser, element, name);
	}
}

/* The standard lists the old doctypes. In mail, they are those with no URL. */
static bool
has_quirks(const char *html)
{
	struct token token = { 0 };

	while (token_next(&html, false, &token) && token.type == TOKEN_TEXT &&
	    is_blank(token.text))
		continue;
	if (token.type != TOKEN_DOCTYPE ||
	    !slice_is(slice_take_word(&token.text), "html"))
		return true;

	g_autofree char *rest =
	    g_ascii_strdown(token.text.start, (ssize_t)token.text.length);

	if (strstr(rest, "html 4.01 transitional") != NULL)
		return strstr(rest, "http") == NULL;
	return strstr(rest, "html 4.0 transitional") != NULL ||
	    strstr(rest, "html 3") != NULL || strstr(rest, "//ietf//") != NULL;
}

static bool
is_past_a_limit(const struct parser *parser)
{
	return parser->stack->depth >= HTML_MAX_DEPTH ||
	    parser->formatting->count >= HTML_MAX_DEPTH ||
	    parser->stack->tree->count > HTML_MAX_NODES ||
	    parser->stack->steps > HTML_MAX_STEPS;
}

/* False if it stopped at a limit. */
static bool
read_tokens(struct parser *parser)
{
	struct token token;

	while (token_next(&parser->at,
	    stack_top(parser->stack)->element->traits & FOREIGN, &token)) {
		if (is_past_a_limit(parser))
			return false;
		if (token.type == TOKEN_START)
			start_tag(parser, &token);
		else if (token.type == TOKEN_END)
			end_tag(parser, token.text);
		else if (token.type != TOKEN_DOCTYPE)
			add_text(parser, &token);
	}
	return true;
}

static void
give_tag(struct tree *tree, struct node *node, GString *tag)
{
	char *text = g_string_free(g_string_append_c(tag, '>'), FALSE);

	g_ptr_array_add(tree->memory, text);
	node->start = text;
}

struct tree *
parse_html(const char *html, struct html_report *report)
{
	struct tree *tree = tree_new();
	struct stack stack = { .tree = tree, .steps = report->parsing_steps };
	struct formatting formatting = { .stack = &stack };
	struct parser parser = {
		.report = report,
		.at = html,
		.stack = &stack,
		.formatting = &formatting,
		.html_tag = g_string_new("html"),
		.body_tag = g_string_new("body"),
	};
	struct slice root_name = slice_of("html");

	tree->quirks = has_quirks(html);
	tree->root = tree_add(tree, element_named(root_name, 0), root_name);
	stack_insert(&stack, 0, tree->root);
	parser.head = push_implied(&stack, "head>");
	stack_close(&stack, 1);

	struct node *body = push_implied(&stack, "body>");

	report->cut |= !read_tokens(&parser);
	report->parsing_steps = stack.steps;
	give_tag(tree, tree->root, parser.html_tag);
	give_tag(tree, body, parser.body_tag);
	return tree;
}
