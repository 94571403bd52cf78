#include "master/config/expression.h"

#include <string.h>

#include "master/config/bounds.h"

#define SPACES " \t"
#define ESCAPABLE "\\()[]{}:=, \t"
#define OVERRIDE_PUNCTUATION "_-/\\+.$%*@?|:~ \t"

struct parser {
	const char *at;
	int depth;
	int pieces;
	bool in_override; /* and not inside ${...} */
	char *problem;
};

static const struct resolver_form {
	const char *name;
	enum expression_type type;
	unsigned most_arguments;
} resolver_forms[] = {
	{ "oc.env", EXPRESSION_ENV, 2 },
	{ "secret_file", EXPRESSION_SECRET_FILE, 1 },
	{ "oc.select", EXPRESSION_SELECT, 2 },
	{ "oc.decode", EXPRESSION_DECODE, 1 },
};

static bool parse_interpolation(struct parser *parser, struct expression *into);
static bool parse_element(
    struct parser *parser, struct expression *into, const char *ends);

static bool
fail(struct parser *parser, const char *problem)
{
	parser->problem = g_strdup(problem);
	return false;
}

void
expression_free(struct expression *expression)
{
	if (expression == NULL)
		return;
	for (unsigned i = 0; i < expression->parts->len; i++)
		expression_free(expression_part(expression, i));
	g_ptr_array_unref(expression->parts);
	g_free(expression->text);
	g_free(expression);
}

struct expression *
expression_part(const struct expression *expression, unsigned index)
{
	return index < expression->parts->len ?
	    expression->parts->pdata[index] :
	    NULL;
}

static struct expression *
begin(const struct parser *parser, struct expression *parent,
    enum expression_type type)
{
	struct expression *expression = g_new0(struct expression, 1);

	expression->type = type;
	expression->parts = g_ptr_array_new();
	expression->source = parser->at;
	if (parent != NULL)
		g_ptr_array_add(parent->parts, expression);
	return expression;
}

static void
flush_text(const struct parser *parser, struct expression *into, GString *text)
{
	if (text->len > 0)
		begin(parser, into, EXPRESSION_TEXT)->text =
		    g_strdup(text->str);
	g_string_truncate(text, 0);
}

/* A join of one part is that part, and so keeps its type. */
static void
unwrap(struct expression *join)
{
	if (join->parts->len != 1)
		return;

	struct expression *part = g_ptr_array_steal_index(join->parts, 0);

	g_ptr_array_unref(join->parts);
	join->type = part->type;
	join->text = part->text;
	join->parts = part->parts;
	g_free(part);
}

static bool
opens_interpolation(const char *at)
{
	return at[0] == '$' && at[1] == '{';
}

static void
skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, SPACES);
}

/* Counts one more interpolation or element. */
static bool
descend(struct parser *parser)
{
	if (++parser->pieces > CONFIG_MAX_PIECES)
		return fail(parser,
		    "more than the limit "
		    "of " G_STRINGIFY(CONFIG_MAX_PIECES) " pieces");
	return ++parser->depth <= CONFIG_MAX_DEPTH ||
	    fail(parser,
	        "nested deeper than the limit "
	        "of " G_STRINGIFY(CONFIG_MAX_DEPTH) " levels");
}

/* Backslashes pair up before ${ or the closing quote, and nowhere else. */
static void
read_backslashes(struct parser *parser, GString *text, char quote)
{
	size_t count = strspn(parser->at, "\\");
	const char *next = parser->at + count;
	bool escapes = (quote != '\0' && *next == quote) ||
	    (!parser->in_override && opens_interpolation(next));

	g_string_append_len(
	    text, parser->at, (ssize_t)(escapes ? count / 2 : count));
	parser->at = next;
	if (escapes && count % 2 == 1)
		g_string_append_c(text, *parser->at++);
}

/* Up to the quote, or to the end if that is NUL. */
static bool
parse_text(struct parser *parser, struct expression *join, char quote)
{
	g_autoptr(GString) text = g_string_new(NULL);

	while (*parser->at != quote) {
		if (*parser->at == '\0')
			return fail(parser, "a quote is not closed");
		if (*parser->at == '\\') {
			read_backslashes(parser, text, quote);
		} else if (!parser->in_override &&
		    opens_interpolation(parser->at)) {
			flush_text(parser, join, text);
			if (!parse_interpolation(parser, join))
				return false;
		} else {
			g_string_append_c(text, *parser->at++);
		}
	}
	flush_text(parser, join, text);
	return true;
}

static bool
may_be_bare(const struct parser *parser, char c)
{
	if (!parser->in_override)
		return strchr("[]{}'\"", c) == NULL;
	return g_ascii_isalnum(c) || (c & 0x80) != 0 ||
	    strchr(OVERRIDE_PUNCTUATION, c) != NULL;
}

static bool
parse_bare(struct parser *parser, struct expression *join, const char *ends)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (;;) {
		const char *at = parser->at;
		size_t spaces = strspn(at, SPACES);

		if (strchr(ends, at[spaces]) != NULL)
			break;
		if (opens_interpolation(at)) {
			flush_text(parser, join, text);
			if (!parse_interpolation(parser, join))
				return false;
			continue;
		}
		if (at[0] == '\\' && at[1] != '\0' &&
		    strchr(ESCAPABLE, at[1]) != NULL)
			at++;
		else if (!may_be_bare(parser, at[0]))
			return fail(parser,
			    "the value has a character that needs quotes "
			    "around it, such as , = ( or #");
		g_string_append_len(text, at, (ssize_t)MAX(spaces, 1));
		parser->at = at + MAX(spaces, 1);
	}
	flush_text(parser, join, text);
	unwrap(join);
	if (join->type == EXPRESSION_TEXT)
		join->type = EXPRESSION_WORD;
	return true;
}

/* Elements with commas between them, up to and past the last of ends. */
static bool
parse_sequence(struct parser *parser, struct expression *into, const char *ends)
{
	char close = ends[strlen(ends) - 1];

	skip_spaces(parser);
	for (bool more = *parser->at != close; more;) {
		if (into->type == EXPRESSION_MAP) {
			if (!parse_element(parser, into, ":,}"))
				return false;
			if (*parser->at != ':')
				return fail(parser, "a map is {key:value}");
			parser->at++;
		}
		if (!parse_element(parser, into, ends))
			return false;
		more = *parser->at == ',';
		parser->at += more;
	}
	if (*parser->at != close)
		return fail(parser,
		    close == ']' ? "a [ is not closed" : "a { is not closed");
	parser->at++;
	return true;
}

/* ends holds what may follow the element, besides the end of the text. */
static bool
parse_element(struct parser *parser, struct expression *into, const char *ends)
{
	skip_spaces(parser);

	struct expression *element = begin(parser, into, EXPRESSION_JOIN);
	char first = *parser->at;
	bool ok = descend(parser);

	if (ok && (first == '\'' || first == '"')) {
		parser->at++;
		ok = parse_text(parser, element, first);
		parser->at += ok;
	} else if (ok && (first == '[' || first == '{')) {
		parser->at++;
		element->type = first == '[' ? EXPRESSION_LIST : EXPRESSION_MAP;
		ok =
		    parse_sequence(parser, element, first == '[' ? ",]" : ",}");
	} else if (ok) {
		ok = parse_bare(parser, element, ends);
	}
	element->length = (size_t)(parser->at - element->source);
	parser->depth--;
	skip_spaces(parser);
	return ok &&
	    (strchr(ends, *parser->at) != NULL ||
	        fail(parser, "text follows a closing quote or bracket"));
}

static bool
parse_call(struct parser *parser, struct expression *call, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(resolver_forms); i++) {
		const struct resolver_form *form = &resolver_forms[i];

		if (strcmp(form->name, name) != 0)
			continue;
		call->type = form->type;
		if (!parse_sequence(parser, call, ",}"))
			return false;
		if (call->parts->len == 0)
			return fail(parser, "the resolver needs an argument");
		return call->parts->len <= form->most_arguments ||
		    fail(parser,
		        "the resolver has too many arguments; quote one that "
		        "holds a comma");
	}
	parser->problem =
	    g_strdup_printf("the resolver '%.40s' is not "
	                    "supported; there are oc.env, "
	                    "oc.select, oc.decode and secret_file",
	        name);
	return false;
}

static bool
parse_key_or_call(struct parser *parser, struct expression *key)
{
	g_autoptr(GString) text = g_string_new(NULL);

	skip_spaces(parser);
	while (strchr("\\{}():'\"" SPACES, *parser->at) == NULL) {
		if (!opens_interpolation(parser->at)) {
			g_string_append_c(text, *parser->at++);
			continue;
		}
		flush_text(parser, key, text);
		if (!parse_interpolation(parser, key))
			return false;
	}
	skip_spaces(parser);
	if (*parser->at == ':' && key->parts->len == 0) {
		parser->at++;
		return parse_call(parser, key, text->str);
	}
	flush_text(parser, key, text);
	if (*parser->at != '}' || key->parts->len == 0)
		return fail(parser,
		    "${ must be followed by a key or a resolver, and then }; "
		    "write \\${ for the characters themselves");
	parser->at++;
	return true;
}

static bool
parse_interpolation(struct parser *parser, struct expression *into)
{
	struct expression *key = begin(parser, into, EXPRESSION_KEY);
	bool in_override = parser->in_override;

	parser->at += strlen("${");
	parser->in_override = false;

	bool ok = descend(parser) && parse_key_or_call(parser, key);

	parser->depth--;
	parser->in_override = in_override;
	key->length = (size_t)(parser->at - key->source);
	return ok;
}

struct expression *
expression_parse(const char *text, char **problem)
{
	struct parser parser = { .at = text };
	g_autoptr(Expression) join = begin(&parser, NULL, EXPRESSION_JOIN);

	if (!parse_text(&parser, join, '\0')) {
		*problem = parser.problem;
		return NULL;
	}
	unwrap(join);
	return g_steal_pointer(&join);
}

struct expression *
expression_parse_override(const char *text, char **problem)
{
	struct parser parser = { .at = text, .in_override = true };
	g_autoptr(Expression) list = begin(&parser, NULL, EXPRESSION_LIST);

	if (!parse_element(&parser, list, "")) {
		*problem = parser.problem;
		return NULL;
	}
	return g_ptr_array_steal_index(list->parts, 0);
}

char *
expression_variable(const char *text)
{
	g_autofree char *problem = NULL;
	g_autoptr(Expression) whole = expression_parse(text, &problem);

	if (whole == NULL || whole->type != EXPRESSION_ENV)
		return NULL;
	return g_strdup(expression_part(whole, 0)->text);
}

bool
expression_is_reference(const char *text)
{
	g_autofree char *problem = NULL;
	g_autoptr(Expression) whole = expression_parse(text, &problem);

	for (const struct expression *at = whole; at != NULL;) {
		switch (at->type) {
		case EXPRESSION_KEY:
		case EXPRESSION_SECRET_FILE:
			return true;
		case EXPRESSION_ENV:
		case EXPRESSION_SELECT:
			if (at->parts->len == 1)
				return true;
			at = expression_part(at, 1);
			break;
		case EXPRESSION_DECODE:
			at = expression_part(at, 0);
			break;
		case EXPRESSION_WORD:
			return g_ascii_strcasecmp(at->text, "null") == 0;
		default:
			return at->type == EXPRESSION_JOIN &&
			    at->parts->len == 0;
		}
	}
	return false;
}
