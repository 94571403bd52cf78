#include "plugins/mail/mime/header.h"

#include <string.h>

#include "shared/text.h"

static const char *
next_line(const char *at, const char *end)
{
	const char *newline = memchr(at, '\n', (size_t)(end - at));

	return newline != NULL ? newline + 1 : end;
}

static bool
is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

/* Where the value starts, if the field has this name. */
static const char *
value_of(const char *field, const char *end, const char *name)
{
	/* g_ascii_strncasecmp() would take most of the time of a scan. */
	for (; *name != '\0'; field++, name++)
		if (field == end ||
		    (*field != *name &&
		        !(g_ascii_isalpha(*name) && (*field ^ 0x20) == *name)))
			return NULL;
	while (field < end && is_blank(*field))
		field++;
	return field < end && *field == ':' ? field + 1 : NULL;
}

static char *
unfold(const char *at, const char *end)
{
	char *value = g_malloc((size_t)(end - at) + 1), *next = value;

	while (at < end && is_blank(*at))
		at++;
	for (; at < end; at++)
		if ((unsigned char)*at > '\r' ||
		    (*at != '\r' && *at != '\n' && *at != '\0'))
			*next++ = *at;
	*next = '\0';
	return g_strstrip(value);
}

size_t
header_walk(const char *bytes, size_t length, const char *const *names,
    size_t count, void (*take)(struct header_field, void *), void *data)
{
	const char *at = bytes, *end = bytes + length;

	if (length >= 3 && memcmp(at, BYTE_ORDER_MARK, 3) == 0)
		at += 3;
	while (at < end) {
		const char *field = at;

		at = next_line(at, end);
		if (*field == '\n' || (*field == '\r' && at - field == 2))
			break;
		while (at < end && is_blank(*at))
			at = next_line(at, end);
		for (size_t i = 0; i < count; i++) {
			const char *value = value_of(field, at, names[i]);

			if (value == NULL)
				continue;
			take((struct header_field){ i, unfold(value, at),
			         at == end },
			    data);
			break;
		}
	}
	return (size_t)(at - bytes);
}

static void
keep_first(struct header_field field, void *data)
{
	char **values = data;

	if (values[field.name] == NULL)
		values[field.name] = field.value;
	else
		g_free(field.value);
}

size_t
header_scan(const char *bytes, size_t length, const char *const *names,
    char **values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = NULL;
	return header_walk(bytes, length, names, count, keep_first, values);
}

/* NULL if it is never closed. */
static const char *
unquote(const char *text, GString *out)
{
	bool comment = *text++ == '(';
	size_t depth = 1;

	for (; *text != '\0'; text++) {
		if (*text == '\\' && text[1] != '\0')
			text++;
		else if (comment && *text == '(')
			depth++;
		else if (*text == (comment ? ')' : '"') && --depth == 0)
			return text + 1;
		if (out != NULL)
			g_string_append_c(out, *text);
	}
	return NULL;
}

const char *
header_unquote(const char *text, GString *out)
{
	const char *end = unquote(text, out);

	return end != NULL ? end : strchr(text, '\0');
}

bool
header_is_balanced(const char *text)
{
	while ((text = strpbrk(text, "\"(")) != NULL) {
		text = unquote(text, NULL);
		if (text == NULL)
			return false;
	}
	return true;
}

int
header_hex_byte(const char *text)
{
	if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]))
		return -1;
	return g_ascii_xdigit_value(text[0]) * 16 +
	    g_ascii_xdigit_value(text[1]);
}
