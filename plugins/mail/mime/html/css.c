#include "plugins/mail/mime/html/css.h"

#define MAX_BRACKETS 64

/* Those of the window are for a telephone. */
static const struct {
	const char *name;
	double pixels;
} units[] = { { "px", 1 }, { "", 1 }, { "pt", 4.0 / 3 },
	{ "rem", CSS_PIXELS_PER_EM }, { "pc", 16 }, { "in", 96 }, { "cm", 38 },
	{ "mm", 3.8 }, { "q", 1 }, { "ex", 8 }, { "ch", 8 }, { "vw", 4 },
	{ "vh", 8 }, { "vmin", 4 }, { "vmax", 8 } };

const char *
css_skip(const char *at)
{
	for (;;) {
		while (g_ascii_isspace(*at))
			at++;
		if (at[0] != '/' || at[1] != '*')
			return at;

		const char *end = strstr(at + 2, "*/");

		at = end != NULL ? end + 2 : strchr(at, '\0');
	}
}

static const char *
past_escaped(const char *at, const char *ends)
{
	while (*at != '\0' && strchr(ends, *at) == NULL)
		at += at[0] == '\\' && at[1] != '\0' ?
		    2 + (at[1] == '\r' && at[2] == '\n') :
		    1;
	return at + (*at != '\0');
}

/* In such an address, quotes and comments mean nothing. */
static bool
opens_bare_url(const char *start, const char *bracket)
{
	if (bracket - start < 3 ||
	    !slice_is((struct slice){ bracket - 3, 3 }, "url"))
		return false;

	char first = bracket[1 + strspn(bracket + 1, " \t\r\n\f")];

	return first != '"' && first != '\'';
}

const char *
css_find(const char *at, const char *stops)
{
	const char *start = at;
	char closers[MAX_BRACKETS];
	size_t depth = 0;

	while (*(at += strcspn(at, ";!,{}()[]\"'\\/")) != '\0') {
		if (depth == 0 && strchr(stops, *at) != NULL)
			break;
		if (*at == '"' || *at == '\'') {
			at = past_escaped(
			    at + 1, *at == '"' ? "\"\r\n\f" : "'\r\n\f");
		} else if (at[0] == '/' && at[1] == '*') {
			at = css_skip(at);
		} else if (*at == '(' && opens_bare_url(start, at)) {
			at = past_escaped(at + 1, ")");
		} else if (*at == '(' || *at == '[' || *at == '{') {
			if (depth == MAX_BRACKETS)
				return strchr(at, '\0');
			closers[depth++] = strchr("()[]{}", *at++)[1];
		} else {
			depth -= depth > 0 && *at == closers[depth - 1];
			at += 1 + (at[0] == '\\' && at[1] != '\0');
		}
	}
	return at;
}

const char *
css_skip_block(const char *at)
{
	at = css_find(at + 1, *at == '(' ? ")" : *at == '[' ? "]" : "}");
	return at + (*at != '\0');
}

/* at follows a backslash. Returns what follows the escape. */
static const char *
read_escape(const char *at, char bytes[static 6], size_t *length)
{
	gunichar code = 0;
	const char *end = at;

	for (; end - at < 6 && g_ascii_isxdigit(*end); end++)
		code = code * 16 + (unsigned)g_ascii_xdigit_value(*end);
	if (end == at) {
		bytes[0] = *at;
		*length = 1;
		return at + 1;
	}
	*length = (size_t)g_unichar_to_utf8(
	    code != 0 && g_unichar_validate(code) ? code : 0xfffd, bytes);
	return end + g_ascii_isspace(*end);
}

const char *
css_read_name(const char *at, char *out, size_t size)
{
	size_t used = 0;

	for (;;) {
		char bytes[6];
		size_t length;

		for (; g_ascii_isalnum(*at) || *at == '-' || *at == '_' ||
		     (unsigned char)*at >= 0x80;
		     at++)
			if (used + 1 < size)
				out[used++] = *at;
		if (at[0] != '\\' || strchr("\r\n\f", at[1]) != NULL)
			break;
		at = read_escape(at + 1, bytes, &length);
		for (size_t i = 0; i < length && used + 1 < size; i++)
			out[used++] = bytes[i];
	}
	out[used] = '\0';
	return at;
}

void
css_normalize(struct slice text, char *out, size_t size)
{
	const char *at = css_skip(text.start), *end = slice_end(text);
	size_t used = 0;

	while (at < end && used + 1 < size) {
		const char *next = css_skip(at);

		if (next != at) {
			if (next < end)
				out[used++] = ' ';
		} else if ((next = css_read_name(
		                at, out + used, size - used)) != at) {
			for (; out[used] != '\0'; used++)
				out[used] = lower(out[used]);
		} else {
			out[used++] = *next++;
		}
		at = next;
	}
	out[used] = '\0';
}

/* Most numbers are small and whole, and strtod() is slow. */
static double
read_number(const char *text, const char **end)
{
	double number = 0;

	for (*end = text; g_ascii_isdigit(**end); ++*end)
		number = number * 10 + (**end - '0');
	if (**end == '.' || **end == '-' || **end == '+' || **end == 'e')
		return g_ascii_strtod(text, (char **)end);
	return number;
}

bool
css_length(const char *text, double em, double *pixels)
{
	const char *end;
	double number = read_number(text, &end);
	struct slice unit = { end, 0 };

	if (end == text)
		return false;
	while (g_ascii_isalpha(end[unit.length]))
		unit.length++;
	if (*end == '%' || slice_is(unit, "em")) {
		*pixels = number * (*end == '%' ? em / 100 : em);
		return true;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (slice_is(unit, units[i].name)) {
			*pixels = number * units[i].pixels;
			return true;
		}
	return false;
}
