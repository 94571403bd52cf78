/* The values of unquoted scalars in YAML 1.1. */
#include <errno.h>
#include <string.h>

#include "master/config/yaml_text.h"
#include "shared/bare_word.h"

static char *
unsigned_digits(const char *text)
{
	GString *digits = g_string_new(NULL);

	for (text += strspn(text, "+-"); *text != '\0'; text++)
		if (*text != '_')
			g_string_append_c(digits, *text);
	return g_string_free(digits, FALSE);
}

static bool
read_integer(const char *text, int64_t *integer)
{
	g_autofree char *digits = unsigned_digits(text);
	bool binary = g_str_has_prefix(digits, "0b");
	char *at = digits + (binary ? 2 : 0);

	errno = 0;
	*integer = g_ascii_strtoll(at, &at, binary ? 2 : 0);
	while (*at == ':' && *integer < INT64_MAX / 60 - 60)
		*integer = *integer * 60 + g_ascii_strtoll(at + 1, &at, 10);
	if (text[0] == '-')
		*integer = -*integer;
	return errno == 0 && *at == '\0';
}

static double
read_real(const char *text)
{
	g_autofree char *digits = unsigned_digits(text);
	bool named = digits[0] == '.' && g_ascii_isalpha(digits[1]);
	char *at = NULL;
	double real = g_ascii_strtod(digits + (named ? 1 : 0), &at);

	while (*at == ':')
		real = real * 60 + g_ascii_strtod(at + 1, &at);
	return text[0] == '-' ? -real : real;
}

void
yaml_type_scalar(struct node *node)
{
	enum bare_type type = bare_word_type(node->text);

	if (type == BARE_NULL) {
		node->type = NODE_NULL;
	} else if (type == BARE_TRUE || type == BARE_FALSE) {
		node->type = NODE_BOOL;
		node->truth = type == BARE_TRUE;
	} else if (type == BARE_REAL) {
		node->type = NODE_FLOAT;
		node->real = read_real(node->text);
	} else if (type == BARE_INTEGER &&
	    read_integer(node->text, &node->integer)) {
		/* One past 64 bits stays text, which no number field takes. */
		node->type = NODE_INT;
	}
}
