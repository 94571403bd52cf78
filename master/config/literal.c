#include "master/config/literal.h"

#include <string.h>

#include "master/config/expression.h"

#define DIGITS "[0-9](?:_?[0-9])*+"
#define WHOLE "(?:0|[1-9](?:_?[0-9])*+)"
#define EXPONENT "(?:e[-+]?" DIGITS ")"

static bool
is_number(const char *word)
{
	static GRegex *numbers;

	if (numbers == NULL)
		numbers =
		    g_regex_new("[-+]?(?:(?:" WHOLE "(?:\\.(?:" DIGITS
		                ")?)?|\\." DIGITS ")" EXPONENT "?|inf|nan)$",
		        G_REGEX_ANCHORED | G_REGEX_DOLLAR_ENDONLY |
		            G_REGEX_RAW | G_REGEX_CASELESS,
		        0, NULL);
	return g_regex_match(numbers, word, 0, NULL);
}

static void
type_number(struct node *node)
{
	g_autoptr(GString) digits = g_string_new(NULL);

	for (const char *at = node->text; *at != '\0'; at++)
		if (*at != '_')
			g_string_append_c(digits, *at);
	if (strpbrk(digits->str, ".eEnN") != NULL) {
		node->type = NODE_FLOAT;
		node->real = g_ascii_strtod(digits->str, NULL);
	} else if (g_ascii_string_to_signed(digits->str, 10, INT64_MIN,
	               INT64_MAX, &node->integer, NULL)) {
		node->type = NODE_INT;
	}
}

struct node *
literal_word(struct arena *arena, const char *word, struct place place)
{
	struct node *node = node_new_string(arena, word, place);

	if (g_ascii_strcasecmp(word, "null") == 0) {
		node->type = NODE_NULL;
	} else if (g_ascii_strcasecmp(word, "true") == 0 ||
	    g_ascii_strcasecmp(word, "false") == 0) {
		node->type = NODE_BOOL;
		node->truth = g_ascii_tolower(word[0]) == 't';
	} else if (is_number(word)) {
		type_number(node);
	}
	return node;
}

static void
spell(GString *out, const struct expression *expression)
{
	if (expression->text != NULL) {
		g_string_append(out, expression->text);
	} else if (expression->type == EXPRESSION_JOIN) {
		for (unsigned i = 0; i < expression->parts->len; i++)
			spell(out, expression_part(expression, i));
	} else {
		g_string_append_len(
		    out, expression->source, (ssize_t)expression->length);
	}
}

static struct node *
build_string(struct arena *arena, const struct expression *expression,
    struct place place)
{
	g_autoptr(GString) text = g_string_new(NULL);

	spell(text, expression);
	return node_new_string(arena, text->str, place);
}

/* Returns NULL for a repeated key. */
static struct node *
build(struct arena *arena, const struct expression *expression,
    struct place place)
{
	bool is_map = expression->type == EXPRESSION_MAP;

	if (expression->type == EXPRESSION_WORD)
		return literal_word(arena, expression->text, place);
	if (!is_map && expression->type != EXPRESSION_LIST)
		return build_string(arena, expression, place);

	struct node *node =
	    node_new(arena, is_map ? NODE_MAP : NODE_LIST, place);

	for (unsigned i = 0; i < expression->parts->len; i++) {
		const char *key = is_map ?
		    build_string(arena, expression_part(expression, i++), place)
		        ->text :
		    NULL;
		struct node *child =
		    build(arena, expression_part(expression, i), place);

		if (child == NULL || (is_map && node_get(node, key) != NULL))
			return NULL;
		node_add(node, key, child);
	}
	return node;
}

struct node *
literal_parse(
    struct arena *arena, const char *text, struct place place, char **problem)
{
	g_autoptr(Expression) value = expression_parse_override(text, problem);

	if (value == NULL)
		return NULL;

	struct node *node = build(arena, value, place);

	if (node == NULL)
		*problem = g_strdup("the map has a duplicate key");
	return node;
}
