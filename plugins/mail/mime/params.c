#include "plugins/mail/mime/params.h"

#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/header.h"
#include "plugins/mail/mime/words.h"

/* Strangers choose the names, and could make all their hashes collide. */
#define MAX_PARAMS 256

/* A key that says that some name has a star. Few have, and they cost most. */
#define STARRED "*"

#define QUOTES "\"'"

GHashTable *
params_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static bool
is_full(GHashTable *params)
{
	unsigned size = g_hash_table_size(params);

	return size > MAX_PARAMS ||
	    (size == MAX_PARAMS && !g_hash_table_contains(params, STARRED));
}

void
params_add(GHashTable *params, const char *name, const char *value)
{
	g_autofree char *key = g_strstrip(g_ascii_strdown(name, -1));

	if (is_full(params))
		return;
	if (strchr(key, '*') != NULL)
		g_hash_table_insert(params, g_strdup(STARRED), NULL);
	if (!g_hash_table_contains(params, key))
		g_hash_table_insert(
		    params, g_steal_pointer(&key), g_strdup(value));
}

static const char *
skip_blanks_and_comments(const char *at)
{
	at += strspn(at, " \t");
	while (*at == '(') {
		at = header_unquote(at, NULL);
		at += strspn(at, " \t");
	}
	return at;
}

/* File names come unquoted with blanks and brackets, so those are kept. */
static const char *
read_bare_value(const char *at, GString *value)
{
	size_t length = strcspn(at, ";"), token = strcspn(at, "; \t");
	g_autofree char *rest = g_strndup(at + token, length - token);
	bool only_comments = *skip_blanks_and_comments(rest) == '\0';

	g_string_append_len(
	    value, at, (ssize_t)(only_comments ? token : length));
	g_strchomp(value->str);
	return at + length;
}

static const char *
read_param(GHashTable *params, const char *at)
{
	size_t length = strcspn(at, "=;");

	if (at[length] != '=')
		return at + length;

	g_autofree char *name = g_strndup(at, length);
	g_autoptr(GString) value = g_string_new(NULL);

	at += length + 1;
	at += strspn(at, " \t");
	at =
	    *at == '"' ? header_unquote(at, value) : read_bare_value(at, value);
	params_add(params, name, value->str);
	return at;
}

char *
params_parse(GHashTable *params, const char *field)
{
	if (field == NULL)
		return NULL;

	const char *start = skip_blanks_and_comments(field);

	/* Scripts put it in quotes, or a comma behind it. */
	start += strspn(start, QUOTES);

	size_t length = strcspn(start, QUOTES ",; \t(");

	for (const char *at = start + length; *at != '\0';) {
		at = skip_blanks_and_comments(at);
		at = strchr(QUOTES ",;", *at) != NULL && *at != '\0' ?
		    at + 1 :
		    read_param(params, at);
	}
	return length > 0 ? g_strndup(start, length) : NULL;
}

bool
params_are_sloppy(const char *field)
{
	return field != NULL &&
	    strcspn(field, QUOTES ",") < strcspn(field, ";(");
}

/* The first extended piece starts with charset'language'. */
static void
append_extended(GString *out, const char *piece, char **charset)
{
	const char *first = charset != NULL ? strchr(piece, '\'') : NULL;
	const char *second = first != NULL ? strchr(first + 1, '\'') : NULL;

	if (second != NULL) {
		*charset = g_strndup(piece, (size_t)(first - piece));
		piece = second + 1;
	}
	for (; *piece != '\0'; piece++) {
		char byte = *piece;

		if (byte == '%' && header_hex_byte(piece + 1) >= 0) {
			byte = (char)header_hex_byte(piece + 1);
			piece += 2;
		}
		g_string_append_c(out, byte);
	}
}

/* Appends the piece named key, or key with a star. False if there is none. */
static bool
append_piece(GString *out, GHashTable *params, const char *key, char **charset)
{
	char starred[64];
	const char *piece;

	g_snprintf(starred, sizeof(starred), "%s*", key);
	piece = g_hash_table_lookup(params, starred);
	if (piece != NULL) {
		append_extended(out, piece, charset);
		return true;
	}
	piece = g_hash_table_lookup(params, key);
	if (piece != NULL)
		g_string_append(out, piece);
	return piece != NULL;
}

static GString *
join_pieces(GHashTable *params, const char *name, char **charset)
{
	GString *out = g_string_new(NULL);
	char key[48];

	for (int i = 0;; i++) {
		g_snprintf(key, sizeof(key), "%s*%d", name, i);
		/* Some senders count from 1. */
		if (!append_piece(out, params, key,
		        out->len == 0 && *charset == NULL ? charset : NULL) &&
		    i > 0)
			break;
	}
	if (out->len == 0 && *charset == NULL)
		append_piece(out, params, name, charset);
	return out;
}

/* For g_free(); NULL if it is empty. *length counts NUL bytes in it too. */
static char *
value_of(GHashTable *params, const char *name, size_t *length, char **charset)
{
	if (g_hash_table_size(params) == 0)
		return NULL;
	if (g_hash_table_contains(params, STARRED)) {
		GString *joined = join_pieces(params, name, charset);

		*length = joined->len;
		return g_string_free(joined, joined->len == 0);
	}

	const char *value = g_hash_table_lookup(params, name);

	*length = value != NULL ? strlen(value) : 0;
	return *length > 0 ? g_strdup(value) : NULL;
}

char *
params_bytes(GHashTable *params, const char *name)
{
	size_t length;
	g_autofree char *charset = NULL;
	g_autofree char *bytes = value_of(params, name, &length, &charset);

	return bytes != NULL && *bytes != '\0' ? g_steal_pointer(&bytes) : NULL;
}

char *
params_text(GHashTable *params, const char *name)
{
	size_t length;
	g_autofree char *charset = NULL;
	g_autofree char *bytes = value_of(params, name, &length, &charset);
	g_autofree char *text = NULL;

	if (bytes == NULL)
		return NULL;
	if (charset != NULL && *charset != '\0') {
		GString *decoded = g_string_new(NULL);

		charset_append(decoded, charset, bytes, length);
		text = words_finish(decoded);
	} else {
		/* Not allowed here, but it is what Outlook sends. */
		text = words_decode(bytes);
	}
	return *text != '\0' ? g_steal_pointer(&text) : NULL;
}
