/*
 * Cuts HTML into tags and text as the HTML standard's tokenizer does. The
 * source ends with NUL. Nothing is copied or decoded.
 */
#pragma once

#include "plugins/mail/mime/html/slice.h"

enum token_type {
	TOKEN_TEXT,
	TOKEN_START,
	TOKEN_END,
	TOKEN_DOCTYPE,
};

struct token {
	enum token_type type;
	struct slice text; /* of a tag, its name; its attributes follow that */
	bool self_closed;
};

struct attribute {
	struct slice name;
	struct slice value;
};

/* Skips comments. False at the end. */
bool token_next(const char **at, struct token *token);

/* The end tag of an element whose content, at `at`, is no markup; or NULL. */
const char *token_find_end_tag(const char *at, struct slice name);

/* Steps through a tag. After the last attribute, *at is the tag's bracket. */
bool token_next_attribute(const char **at, struct attribute *attribute);

/* The first value of that name. Its start is NULL if there is none. */
struct slice token_attribute(const char *at, const char *name);
