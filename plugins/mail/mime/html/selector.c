#include "plugins/mail/mime/html/selector.h"

#include "plugins/mail/mime/html/css.h"
#include "plugins/mail/mime/html/entities.h"
#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/token.h"

#define MAX_TESTS 32
#define MAX_NAME_BYTES 256

/* Weights of specificity. MAX_TESTS of one stay below the next. */
#define TAG_WEIGHT 1
#define CLASS_WEIGHT (1U << 8)
#define ID_WEIGHT (1U << 16)

/* With neither an attribute nor a value, any element passes. */
struct test {
	const char *attribute; /* NULL for the tag's name */
	struct slice value;
	bool is_name; /* an id or class, whose case quirks ignore */
	char relation; /* as in [a^=b], or = */
	char combinator; /* from the test before; NUL on the same element */
};

enum match {
	MATCH,
	MISMATCH,
	MISMATCH_FURTHER_OUT_TOO,
};

static const char *const common_pseudo_classes[] = { "active", "checked",
	"empty", "first-child", "focus", "hover", "last-child", "link", "not",
	"nth-child", "root", "visited", NULL };

void
selectors_init(struct selectors *selectors, bool quirks, size_t *steps)
{
	selectors->tests = g_array_new(FALSE, FALSE, sizeof(struct test));
	selectors->names = g_string_chunk_new(1024);
	selectors->scratch = g_string_new(NULL);
	selectors->quirks = quirks;
	selectors->steps = steps;
}

void
selectors_clear(struct selectors *selectors)
{
	g_array_unref(selectors->tests);
	g_string_chunk_free(selectors->names);
	g_string_free(selectors->scratch, TRUE);
}

uint64_t
selector_name_bit(uint32_t hash)
{
	return UINT64_C(1) << (hash % 64);
}

static struct slice
keep(struct selectors *selectors, struct slice text)
{
	text.start = g_string_chunk_insert_len(
	    selectors->names, text.start, (ssize_t)text.length);
	return text;
}

/* These two move *at past what they read. Its start is NULL if it is bad. */

static struct slice
read_name(struct selectors *selectors, const char **at)
{
	char name[MAX_NAME_BYTES];
	bool numeric = g_ascii_isdigit((*at)[**at == '-']);

	*at = css_read_name(*at, name, sizeof(name));
	if (numeric || *name == '\0' || strlen(name) == sizeof(name) - 1)
		return (struct slice){ 0 };
	return keep(selectors, slice_of(name));
}

static struct slice
read_value(struct selectors *selectors, const char **at)
{
	const char *start = *at + 1;

	if (**at != '"' && **at != '\'')
		return read_name(selectors, at);

	size_t length = strcspn(start, **at == '"' ? "\"\\\n" : "'\\\n");

	if (start[length] != **at)
		return (struct slice){ 0 };
	*at = start + length + 1;
	return keep(selectors, (struct slice){ start, length });
}

/* at follows the bracket. What is not understood lets any element pass. */
static enum reading
read_attribute(struct selectors *selectors, const char *at, struct test *test)
{
	struct test read = *test;

	at = css_skip(at);
	read.attribute = read_name(selectors, &at).start;
	at = css_skip(at);
	if (*at != '\0' && strchr("~|^$*", *at) != NULL && at[1] == '=')
		read.relation = *at++;
	if (*at == '=') {
		at = css_skip(at + 1);
		read.value = read_value(selectors, &at);
		if (read.value.start == NULL)
			return READING_UNKNOWN;
	}
	if (read.attribute == NULL || *css_skip(at) != ']')
		return READING_UNKNOWN;
	*test = read;
	return READING_SURE;
}

static enum reading
read_pseudo(const char **at, struct selector *selector)
{
	char name[MAX_NAME_BYTES];
	bool doubled = (*at)[1] == ':';

	*at = css_read_name(*at + 1 + doubled, name, sizeof(name));
	selector->specificity += CLASS_WEIGHT;
	if (**at == '(') {
		const char *start = *at;

		*at = css_skip_block(start);
		if (memchr(start, '#', (size_t)(*at - start)) != NULL)
			selector->specificity += ID_WEIGHT;
	}
	if (strcmp(name, "before") == 0 || strcmp(name, "after") == 0)
		return READING_NO_ELEMENT;
	if (doubled)
		return READING_INVALID;
	return g_strv_contains(common_pseudo_classes, name) ? READING_DOUBTFUL :
	                                                      READING_UNKNOWN;
}

static enum reading
read_test(struct selectors *selectors, const char **at, struct test *test,
    struct selector *selector)
{
	const char *start = *at;
	bool marked = *start == '.' || *start == '#';

	if (*start == ':')
		return read_pseudo(at, selector);
	if (*start == '[') {
		*at = css_skip_block(start);
		selector->specificity += CLASS_WEIGHT;
		return read_attribute(selectors, start + 1, test);
	}
	/* A tag's name, or the star for any, comes first on an element. */
	if (!marked && selector->count > 0 && test->combinator == '\0')
		return READING_INVALID;
	*at += marked || *start == '*';
	if (*start == '*')
		return READING_SURE;
	test->value = read_name(selectors, at);
	if (test->value.start == NULL)
		return READING_INVALID;
	selector->key = slice_hash(test->value);
	if (!marked) {
		selector->specificity += TAG_WEIGHT;
		return READING_SURE;
	}
	test->attribute = *start == '#' ? "id" : "class";
	test->relation = *start == '#' ? '=' : '~';
	test->is_name = true;
	selector->specificity += *start == '#' ? ID_WEIGHT : CLASS_WEIGHT;
	return READING_SURE;
}

/* Moves *at past what lies between two tests. */
static char
read_combinator(const char **at)
{
	const char *start = *at, *mark = css_skip(start);

	if (*mark == '>' || *mark == '+' || *mark == '~') {
		*at = css_skip(mark + 1);
		return *mark;
	}
	*at = mark;
	/* A comment alone parts nothing. */
	return mark > start &&
	        (g_ascii_isspace(*start) || g_ascii_isspace(mark[-1])) ?
	    ' ' :
	    '\0';
}

enum reading
selector_read(
    struct selectors *selectors, struct slice text, struct selector *selector)
{
	const char *at = css_skip(text.start), *end = slice_end(text);
	enum reading reading = READING_SURE;
	char combinator = '\0';
	uint64_t names = 0; /* on the element being read */

	*selector = (struct selector){ .first = selectors->tests->len };
	do {
		struct test test = { .relation = '=',
			.combinator = combinator };

		if (at >= end || selector->count == MAX_TESTS)
			return READING_INVALID;
		if (combinator == ' ' || combinator == '>')
			selector->around |= names;
		if (combinator != '\0')
			names = selector->key = 0;

		enum reading one = read_test(selectors, &at, &test, selector);

		if (one == READING_INVALID)
			return one;
		reading = MAX(reading, one);
		if (test.is_name)
			names |= selector_name_bit(selector->key);
		g_array_append_val(selectors->tests, test);
		selector->count++;
		combinator = read_combinator(&at);
	} while (at < end || (combinator != '\0' && combinator != ' '));
	return reading;
}

static bool
is_at(struct slice text, size_t offset, struct slice wanted)
{
	return offset <= text.length && wanted.length <= text.length - offset &&
	    memcmp(text.start + offset, wanted.start, wanted.length) == 0;
}

static bool
equals(struct slice text, struct slice wanted, bool any_case)
{
	return any_case ?
	    slice_same(text, wanted) :
	    text.length == wanted.length && is_at(text, 0, wanted);
}

static bool
relates(struct slice text, char relation, struct slice wanted, bool any_case)
{
	if (relation == '=')
		return equals(text, wanted, any_case);
	if (wanted.length == 0)
		return false;
	switch (relation) {
	case '~':
		while (text.length > 0)
			if (equals(slice_take_word(&text), wanted, any_case))
				return true;
		return false;
	case '|':
		return is_at(text, 0, wanted) &&
		    (text.length == wanted.length ||
		        text.start[wanted.length] == '-');
	case '^':
		return is_at(text, 0, wanted);
	case '$':
		return is_at(text, text.length - wanted.length, wanted);
	default:
		return memmem(text.start, text.length, wanted.start,
		           wanted.length) != NULL;
	}
}

static bool
passes(struct selectors *selectors, const struct test *test,
    const struct node *node)
{
	if (test->attribute == NULL)
		return test->value.start == NULL ||
		    slice_same(node_text(node), test->value);

	const char *at = node_attributes(node);
	struct slice name = slice_of(test->attribute);
	struct attribute attribute;
	bool found = false;

	while (!found && token_next_attribute(&at, &attribute))
		found = slice_same(attribute.name, name);
	*selectors->steps += (size_t)(at - node->start);
	if (!found || test->value.start == NULL)
		return found;
	*selectors->steps += test->value.length;
	return relates(entities_decode(attribute.value, selectors->scratch),
	    test->relation, test->value, selectors->quirks && test->is_name);
}

static const struct node *
neighbor(struct selectors *selectors, const struct node *node, char combinator)
{
	if (combinator == ' ' || combinator == '>')
		return node->parent;
	do {
		node = node->previous;
		++*selectors->steps;
	} while (node != NULL && node->element == NULL);
	return node;
}

/* Works back from the test to the first of its selector. */
static enum match
match(struct selectors *selectors, const struct test *first,
    const struct test *test, const struct node *node)
{
	if (++*selectors->steps > HTML_MAX_STEPS)
		return MISMATCH_FURTHER_OUT_TOO;
	if (!passes(selectors, test, node))
		return MISMATCH;
	if (test == first)
		return MATCH;
	if (test->combinator == '\0')
		return match(selectors, first, test - 1, node);
	while ((node = neighbor(selectors, node, test->combinator)) != NULL) {
		enum match found = match(selectors, first, test - 1, node);

		if (found != MISMATCH || test->combinator == '>' ||
		    test->combinator == '+')
			return found;
	}
	return test->combinator == ' ' ? MISMATCH_FURTHER_OUT_TOO : MISMATCH;
}

bool
selector_matches(struct selectors *selectors, const struct selector *selector,
    const struct node *node)
{
	const struct test *first =
	    &g_array_index(selectors->tests, struct test, selector->first);

	return match(selectors, first, first + selector->count - 1, node) ==
	    MATCH;
}
