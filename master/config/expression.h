/* The grammar of ${...}, and of the values in overrides, which shares it. */
#pragma once

#include "master/config/node.h"

enum expression_type {
	EXPRESSION_TEXT,
	EXPRESSION_WORD, /* bare text, which may be a number, boolean or null */
	EXPRESSION_JOIN, /* its parts, as one string */
	EXPRESSION_LIST,
	EXPRESSION_MAP, /* its parts are keys and values in turn */
	EXPRESSION_KEY, /* ${path}: its parts join to give the path */
	EXPRESSION_ENV, /* this and the rest: the parts are arguments */
	EXPRESSION_SECRET_FILE,
	EXPRESSION_SELECT,
	EXPRESSION_DECODE,
};

struct expression {
	enum expression_type type;
	char *text; /* of TEXT and WORD */
	GPtrArray *parts;
	/* Where it stands in the text that was parsed, which it borrows. */
	const char *source;
	size_t length;
};

typedef struct expression Expression;

/*
 * Parses a string of the tree. On failure returns NULL and sets *problem, for
 * g_free(). A problem quotes nothing but the name of an unknown resolver.
 */
struct expression *expression_parse(const char *text, char **problem);
/* The same for what follows the = of an override. */
struct expression *expression_parse_override(const char *text, char **problem);

void expression_free(struct expression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expression, expression_free)

struct expression *expression_part(
    const struct expression *expression, unsigned index);

/* The NAME of a string that is ${oc.env:NAME...}, for g_free(); or NULL. */
char *expression_variable(const char *text);

/* Whether a string only says where its value is, and spells none of it out. */
bool expression_is_reference(const char *text);
