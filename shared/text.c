#include "shared/text.h"

#include <stdint.h>
#include <string.h>

/* No key or value of ours is longer, so a longer word is no misspelling. */
#define MAX_WORD_LENGTH 63

static bool
is_control(gunichar character)
{
	return g_unichar_iscntrl(character) || character == 0x2028 ||
	    character == 0x2029;
}

/* Marks that reorder text, and code points that YAML has no place for. */
static bool
is_deceptive(gunichar character)
{
	return character == 0x061c || character == 0x200e ||
	    character == 0x200f ||
	    (character >= 0x202a && character <= 0x202e) ||
	    (character >= 0x2066 && character <= 0x2069) ||
	    character == 0xfeff || character == 0xfffe || character == 0xffff;
}

/* Of text that does not start with printable ASCII. Returns the rest. */
static const char *
append_character(GString *shown, const char *text)
{
	gunichar character = g_utf8_get_char_validated(text, -1);

	if (character > 0x10ffff || character < ' ') {
		g_string_append_printf(shown, "\\x%02x", (unsigned char)*text);
		return text + 1;
	}
	if (is_control(character) || is_deceptive(character))
		g_string_append_printf(shown, "\\u%04x", character);
	else
		g_string_append_unichar(shown, character);
	return g_utf8_next_char(text);
}

char *
text_printable(const char *text)
{
	GString *shown = g_string_sized_new(strlen(text));

	while (*text != '\0') {
		const char *start = text;

		while (g_ascii_isprint(*text))
			text++;
		g_string_append_len(shown, start, text - start);
		if (*text != '\0')
			text = append_character(shown, text);
	}
	return g_string_free(shown, FALSE);
}

bool
text_has_control(const char *text)
{
	for (; *text != '\0'; text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (!g_unichar_validate(character) || is_control(character))
			return true;
	}
	return false;
}

static bool
same_letter(char left, char right)
{
	return g_ascii_tolower(left) == g_ascii_tolower(right);
}

/* Insertions, deletions, replacements and swaps; case is free. */
static size_t
edit_distance(const char *left, const char *right)
{
	size_t rows = strlen(left), columns = strlen(right);
	unsigned char cost[MAX_WORD_LENGTH + 1][MAX_WORD_LENGTH + 1];

	if (rows > MAX_WORD_LENGTH || columns > MAX_WORD_LENGTH)
		return SIZE_MAX;
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			int best;

			if (i == 0 || j == 0) {
				cost[i][j] = (unsigned char)(i + j);
				continue;
			}
			best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best,
			    cost[i - 1][j - 1] +
			        !same_letter(left[i - 1], right[j - 1]));
			if (i > 1 && j > 1 &&
			    same_letter(left[i - 1], right[j - 2]) &&
			    same_letter(left[i - 2], right[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (unsigned char)best;
		}
	}
	return cost[rows][columns];
}

const char *
text_nearest(const char *word, const char *const *candidates)
{
	size_t too_far = (strlen(word) + 1) / 3 + 1;
	const char *nearest = NULL;

	for (; *candidates != NULL; candidates++) {
		size_t distance = edit_distance(word, *candidates);

		if (distance < too_far) {
			too_far = distance;
			nearest = *candidates;
		}
	}
	return nearest;
}

bool
text_is_textual_type(const char *content_type)
{
	static const char *const applications[] = { "application/json",
		"application/xml", "application/yaml", "application/x-yaml",
		"application/toml", "application/javascript", NULL };
	g_autofree char *type =
	    g_ascii_strdown(content_type, (ssize_t)strcspn(content_type, ";"));

	g_strstrip(type);
	return g_str_has_prefix(type, "text/") ||
	    g_str_has_prefix(type, "message/") ||
	    g_str_has_suffix(type, "+json") || g_str_has_suffix(type, "+xml") ||
	    g_strv_contains(applications, type);
}

char *
text_expand_home(const char *path)
{
	if (strcmp(path, "~") != 0 && !g_str_has_prefix(path, "~/"))
		return g_strdup(path);
	return g_build_filename(g_get_home_dir(), path + 1, NULL);
}

int
text_compare_indirect(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

char *
text_time(gint64 microseconds, const char *format)
{
	g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
	g_autoptr(GDateTime) time = g_date_time_add(epoch, microseconds);

	return g_date_time_format(time, format);
}

void
text_list_add(GString *list, const char *format, ...)
{
	va_list args;

	if (list->len > 0)
		g_string_append(list, ", ");
	va_start(args, format);
	g_string_append_vprintf(list, format, args);
	va_end(args);
}

void
text_append_quoted(GString *out, const char *text)
{
	g_string_append_c(out, '"');
	for (; *text != '\0'; text++) {
		if (*text == '"' || *text == '\\')
			g_string_append_c(out, '\\');
		g_string_append_c(out, *text);
	}
	g_string_append_c(out, '"');
}

/* The length of a start that has only bytes from 1 to 127. */
static size_t
ascii_length(const char *bytes, size_t length)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t word;
	size_t at = 0;

	for (; length - at >= sizeof(word); at += sizeof(word)) {
		memcpy(&word, bytes + at, sizeof(word));
		if (((word | (word - ones)) & ones * 0x80) != 0)
			break;
	}
	while (at < length && (signed char)bytes[at] > 0)
		at++;
	return at;
}

/*
 * The length of a start that is valid and has no NUL. GLib goes byte by byte,
 * and all mail passes here twice, so it is shown only what is not ASCII.
 */
static size_t
valid_length(const char *bytes, size_t length)
{
	size_t at = 0;

	while ((at += ascii_length(bytes + at, length - at)) < length) {
		size_t end = at + 1;

		while (end < length && (bytes[end] & 0x80) != 0)
			end++;
		if (!g_utf8_validate_len(bytes + at, end - at, NULL))
			break;
		at = end;
	}
	return at;
}

void
text_append_utf8(GString *out, const char *bytes, size_t length)
{
	size_t valid = valid_length(bytes, length);
	g_autofree char *rest = NULL;

	g_string_append_len(out, bytes, (ssize_t)valid);
	if (valid == length)
		return;
	rest = g_utf8_make_valid(bytes + valid, (ssize_t)(length - valid));
	g_string_append(out, rest);
}

GString *
text_with_crlf(const char *text)
{
	GString *lines = g_string_sized_new(strlen(text));

	for (;;) {
		size_t length = strcspn(text, "\r\n");

		g_string_append_len(lines, text, (ssize_t)length);
		text += length;
		if (*text == '\0')
			return lines;
		g_string_append(lines, "\r\n");
		text += text[0] == '\r' && text[1] == '\n' ? 2 : 1;
	}
}

size_t
text_fit(const char *text, size_t bytes)
{
	size_t length = strnlen(text, bytes);

	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	return length;
}

char *
text_without_final_slashes(const char *url)
{
	size_t length = strlen(url);

	while (length > 0 && url[length - 1] == '/')
		length--;
	return g_strndup(url, length);
}
