#include "plugins/mail/mime/html/token.h"

static bool
ends_name(char byte)
{
	return (unsigned char)byte <= '>' &&
	    (byte == '>' || byte == '/' || byte == '\0' ||
	        g_ascii_isspace(byte));
}

static const char *
skip_blanks(const char *at)
{
	while (g_ascii_isspace(*at))
		at++;
	return at;
}

static const char *
past(const char *at, char mark)
{
	at = strchrnul(at, mark);
	return at + (*at != '\0');
}

/* at follows the comment's opening, whose dashes may also serve to end it. */
static const char *
past_comment(const char *at)
{
	for (const char *end = at; (end = strchr(end, '>')) != NULL; end++)
		if (memcmp(end - 2, "--", 2) == 0 ||
		    (end - at >= 3 && memcmp(end - 3, "--!", 3) == 0))
			return end + 1;
	return strchr(at, '\0');
}

static const char *
read_value(const char *at, struct slice *value)
{
	const char *end = at;

	if (*at == '"' || *at == '\'') {
		end = strchrnul(at + 1, *at);
		*value = slice_between(at + 1, end);
		return end + (*end != '\0');
	}
	while (*end == '/' || !ends_name(*end))
		end++;
	*value = slice_between(at, end);
	return end;
}

bool
token_next_attribute(const char **at, struct attribute *attribute)
{
	const char *name = *at, *end;

	while (*name == '/' || g_ascii_isspace(*name))
		name++;
	*at = name;
	if (*name == '>' || *name == '\0')
		return false;
	for (end = name + 1; *end != '=' && !ends_name(*end);)
		end++;
	*attribute = (struct attribute){ slice_between(name, end), { end, 0 } };
	*at = skip_blanks(end);
	if (**at == '=')
		*at = read_value(skip_blanks(*at + 1), &attribute->value);
	return true;
}

struct slice
token_attribute(const char *at, const char *name)
{
	struct slice wanted = slice_of(name);
	struct attribute attribute;

	while (token_next_attribute(&at, &attribute))
		if (slice_same(attribute.name, wanted))
			return attribute.value;
	return (struct slice){ 0 };
}

/* False if the source ends in the tag. */
static bool
read_tag(const char **at, struct token *token)
{
	bool ends = (*at)[1] == '/';
	const char *name = *at + 1 + ends, *end = name;
	struct attribute last = { 0 };

	while (!ends_name(*end))
		end++;
	token->type = ends ? TOKEN_END : TOKEN_START;
	token->text = slice_between(name, end);
	last.value = token->text;
	while (token_next_attribute(&end, &last))
		continue;
	token->self_closed = end[-1] == '/' && slice_end(last.value) != end;
	*at = end + (*end != '\0');
	return *end != '\0';
}

bool
token_next(const char **at, struct token *token)
{
	while (**at != '\0') {
		const char *start = *at;

		if (*start == '<' &&
		    g_ascii_isalpha(start[1 + (start[1] == '/')]))
			return read_tag(at, token);
		if (*start != '<' || start[1] == '\0' ||
		    strchr("!?/", start[1]) == NULL) {
			*at = strchrnul(start + 1, '<');
			token->type = TOKEN_TEXT;
			token->text = slice_between(start, *at);
			return true;
		}
		*at = strncmp(start, "<!--", 4) == 0 ? past_comment(start + 4) :
		                                       past(start, '>');
		token->type = TOKEN_DOCTYPE;
		token->text = slice_between(start, *at);
		if (g_ascii_strncasecmp(start, "<!doctype", 9) == 0)
			return true;
	}
	return false;
}

static bool
is_name_at(const char *at, struct slice name)
{
	return g_ascii_strncasecmp(at, name.start, name.length) == 0 &&
	    at[name.length] != '\0' && ends_name(at[name.length]);
}

const char *
token_find_end_tag(const char *at, struct slice name)
{
	bool script = slice_is(name, "script");
	/* In a script's comment, an inner <script> takes the next end tag. */
	bool in_comment = false, in_inner = false;

	for (; (at = strpbrk(at, script ? "<>" : "<")) != NULL; at++) {
		if (*at == '>') {
			if (memcmp(at - 2, "--", 2) == 0)
				in_comment = in_inner = false;
		} else if (at[1] == '/' && is_name_at(at + 2, name)) {
			if (!in_inner)
				return at;
			in_inner = false;
		} else if (script) {
			in_comment |= strncmp(at, "<!--", 4) == 0;
			in_inner |= in_comment && is_name_at(at + 1, name);
		}
	}
	return NULL;
}
