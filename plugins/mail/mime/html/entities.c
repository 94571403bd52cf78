#include "plugins/mail/mime/html/entities.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/mail/mime/charset.h"

#define MAX_NAME_BYTES 32
#define FIRST_CONTROL 0x80
#define LAST_CONTROL 0x9f

struct entity {
	const char *name;
	gunichar first;
	gunichar second;
};

static const struct entity entities[] = {
#include "plugins/mail/mime/html/entities.inc"
};

static int
compare_entity(const void *name, const void *entity)
{
	return strcmp(name, ((const struct entity *)entity)->name);
}

/* Senders mean Windows-1252 by these numbers, and browsers oblige. */
static gunichar
instead_of_control(gunichar control)
{
	static gunichar meant[LAST_CONTROL + 1 - FIRST_CONTROL];
	static size_t ready;

	if (g_once_init_enter(&ready)) {
		g_autoptr(GString) text = g_string_new(NULL);

		for (size_t i = 0; i < G_N_ELEMENTS(meant); i++) {
			charset_append(g_string_truncate(text, 0),
			    "windows-1252",
			    &(char){ (char)(FIRST_CONTROL + i) }, 1);
			meant[i] = g_utf8_get_char(text->str);
		}
		g_once_init_leave(&ready, 1);
	}
	return meant[control - FIRST_CONTROL];
}

static void
append_character(GString *out, gunichar character)
{
	if (character >= FIRST_CONTROL && character <= LAST_CONTROL)
		g_string_append_unichar(out, instead_of_control(character));
	else if (character == 0 || !g_unichar_validate(character))
		g_string_append_unichar(out, 0xfffd);
	else
		g_string_append_unichar(out, character);
}

/*
 * These two return the length of what they decoded at `at`, or 0. They cannot
 * run past the text, which a quote, a bracket, a blank or NUL follows.
 */

static size_t
decode_number(GString *out, const char *at)
{
	bool hex = g_ascii_tolower(at[2]) == 'x';
	const char *digits = at + 2 + hex;
	char *end;

	if (!(hex ? g_ascii_isxdigit(*digits) : g_ascii_isdigit(*digits)))
		return 0;

	uint64_t code = g_ascii_strtoull(digits, &end, hex ? 16 : 10);

	append_character(out, code <= 0x10ffff ? (gunichar)code : 0);
	return (size_t)(end - at) + (*end == ';');
}

static size_t
decode_name(GString *out, const char *at)
{
	char name[MAX_NAME_BYTES + 1] = "";
	size_t length = 0;

	for (; length < MAX_NAME_BYTES && g_ascii_isalnum(at[1 + length]);
	     length++)
		name[length] = at[1 + length];

	const struct entity *entity = bsearch(name, entities,
	    G_N_ELEMENTS(entities), sizeof(*entities), compare_entity);
	char next = at[1 + length];

	if (entity == NULL)
		return 0;
	/* Only the oldest may lack the semicolon, and not in ?a=1&copy=2. */
	if (next != ';' &&
	    (next == '=' || entity->first > 0xff ||
	        (entity->first < 0xa0 &&
	            strchr("&<>\"", (int)entity->first) == NULL)))
		return 0;
	append_character(out, entity->first);
	if (entity->second != 0)
		append_character(out, entity->second);
	return 1 + length + (next == ';');
}

struct slice
entities_decode(struct slice text, GString *scratch)
{
	const char *at = text.start, *end = slice_end(text), *mark;

	if (memchr(at, '&', text.length) == NULL)
		return text;
	g_string_truncate(scratch, 0);
	while ((mark = memchr(at, '&', (size_t)(end - at))) != NULL) {
		g_string_append_len(scratch, at, mark - at);

		size_t taken = mark[1] == '#' ? decode_number(scratch, mark) :
		                                decode_name(scratch, mark);

		if (taken == 0)
			g_string_append_c(scratch, '&');
		at = mark + MAX(taken, 1);
	}
	g_string_append_len(scratch, at, end - at);
	return (struct slice){ scratch->str, scratch->len };
}
