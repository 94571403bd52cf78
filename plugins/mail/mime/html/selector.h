/*
 * CSS selectors of tags, ids, classes and attributes, with all combinators. A
 * pseudo-class is taken to match, and leaves its selector in doubt.
 */
#pragma once

#include "plugins/mail/mime/html/tree.h"

/* The tests of all the selectors of one tree. */
struct selectors {
	GArray *tests;
	GStringChunk *names;
	GString *scratch;
	bool quirks;
	size_t *steps; /* matching adds to it, and fails past HTML_MAX_STEPS */
};

struct selector {
	uint32_t first; /* of its tests */
	uint32_t count;
	uint32_t specificity; /* below 1 << 30 */
	/* The slice_hash() of an id, class or tag that a match has; else 0. */
	uint32_t key;
	/* The bits of ids and classes that a match has among its ancestors. */
	uint64_t around;
};

enum reading {
	READING_SURE,
	READING_DOUBTFUL,
	READING_NO_ELEMENT, /* such as p::before */
	/* A browser that does not know it either drops the whole rule. */
	READING_UNKNOWN,
	READING_INVALID,
};

void selectors_init(struct selectors *selectors, bool quirks, size_t *steps);
void selectors_clear(struct selectors *selectors);

/* text has no comma outside brackets, and a comma or brace follows it. */
enum reading selector_read(
    struct selectors *selectors, struct slice text, struct selector *selector);

/*
 * The bit for the slice_hash() of an id or class. Sets of such bits tell at
 * once that most selectors do not match.
 */
uint64_t selector_name_bit(uint32_t hash);

bool selector_matches(struct selectors *selectors,
    const struct selector *selector, const struct node *node);
