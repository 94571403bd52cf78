#include "plugins/mail/mime/mailboxes.h"

#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/header.h"
#include "plugins/mail/mime/words.h"
#include "shared/text.h"

/* What has been read of one mailbox. Only its end tells which is which. */
struct pieces {
	GString *phrase; /* outside brackets, read as a name */
	GString *bare; /* the same, read as an address */
	GString *comment;
	GString *bracketed;
	bool has_brackets;
	bool has_at;
	bool has_stray_mark; /* somewhere in the field */
};

static void
mailbox_free(void *data)
{
	struct mime_mailbox *mailbox = data;

	g_free(mailbox->name);
	g_free(mailbox->address);
	g_free(mailbox);
}

static void
pieces_reset(struct pieces *pieces)
{
	g_string_truncate(pieces->phrase, 0);
	g_string_truncate(pieces->bare, 0);
	g_string_truncate(pieces->comment, 0);
	g_string_truncate(pieces->bracketed, 0);
	pieces->has_brackets = pieces->has_at = false;
}

static void
add_mailbox(GPtrArray *mailboxes, struct pieces *pieces)
{
	if (!pieces->has_brackets && pieces->bare->len == 0) {
		pieces_reset(pieces);
		return;
	}

	/* A field that was encoded whole is all name. */
	bool has_name = pieces->has_brackets ||
	    (!pieces->has_at && strstr(pieces->bare->str, "=?") != NULL);
	GString *address = has_name ? pieces->bracketed : pieces->bare;
	GString *name = has_name ? pieces->phrase : pieces->comment;
	GString *text = g_string_new(NULL);
	struct mime_mailbox *mailbox = g_new0(struct mime_mailbox, 1);

	/* Words in an address stay encoded: decoded, it would be another. */
	charset_append(text, NULL, address->str, address->len);
	mailbox->address = words_finish(text);
	mailbox->name = words_decode(name->str);
	if (*mailbox->name == '\0')
		g_clear_pointer(&mailbox->name, g_free);
	if (*mailbox->address != '\0' || (has_name && mailbox->name != NULL))
		g_ptr_array_add(mailboxes, mailbox);
	else
		mailbox_free(mailbox);
	pieces_reset(pieces);
}

/*
 * Whether a quoted string or a comment starts here. The stray mark is one that
 * finds no partner before the next mailbox. Looking no further than the next of
 * its kind keeps this linear.
 */
static bool
opens(const char *at, const struct pieces *pieces)
{
	if (*at != '"' && *at != '(')
		return false;
	if (!pieces->has_stray_mark)
		return true;

	const char *end = strpbrk(at + 1, *at == '"' ? "\"" : "()");

	if (end == NULL || *end == '(')
		return false;

	const char *sign = memchr(at, '@', (size_t)(end - at));

	return sign == NULL || memchr(sign, ',', (size_t)(end - sign)) == NULL;
}

/* Returns where the closing bracket is, or else the end. */
static const char *
read_brackets(const char *at, struct pieces *pieces)
{
	GString *address = g_string_truncate(pieces->bracketed, 0);

	pieces->has_brackets = true;
	for (at++; *at != '\0' && *at != '>';) {
		const char *start = at;

		at = opens(at, pieces) ? header_unquote(at, NULL) : at + 1;
		while (g_ascii_isalnum(*start) &&
		    (g_ascii_isalnum(*at) || *at == '.' || *at == '@'))
			at++;
		/* <@relay:user@host> is an obsolete route. */
		if (*start == '<' || (*start == ':' && address->str[0] == '@'))
			g_string_truncate(address, 0);
		else if (strchr("( \t", *start) == NULL)
			g_string_append_len(address, start, at - start);
	}
	return at;
}

/* A quoted string, an encoded word, a domain literal, blanks or a word. */
static const char *
read_text(const char *at, struct pieces *pieces)
{
	const char *end = at + MAX(words_length(at), 1);

	if (*at == ' ' || *at == '\t') {
		end = at + strspn(at, " \t");
		g_string_append_c(pieces->phrase, ' ');
	} else if (opens(at, pieces)) {
		end = header_unquote(at, pieces->phrase);
	} else if (*at == '"' || *at == '(') {
		/* It is no part of an address, nor is what it says of one. */
		if (pieces->has_at)
			end = at + strcspn(at, "<,;");
		g_string_append_len(pieces->phrase, at, end - at);
		return end;
	} else {
		if (at[0] == '@' && at[1] == '[')
			end = at + strcspn(at, "],");
		else if (*at != '=')
			while (g_ascii_isalnum(*end) || *end == '.')
				end++;
		g_string_append_len(pieces->phrase, at, end - at);
	}
	pieces->has_at |= *at == '@';
	g_string_append_len(pieces->bare, at, end - at);
	return end;
}

/* Whether the comma is in a name left unquoted: Doe, Jo <jo@example.org>. */
static bool
comma_is_in_name(const char *comma, const struct pieces *pieces)
{
	const char *phrase = pieces->phrase->str;

	return !pieces->has_at && phrase[strspn(phrase, " ")] != '\0' &&
	    comma[1 + strcspn(comma + 1, "<@,:;")] == '<';
}

bool
mime_mailboxes_add(GPtrArray *mailboxes, const char *field, bool cut)
{
	g_autoptr(GString) phrase = g_string_new(NULL);
	g_autoptr(GString) bare = g_string_new(NULL);
	g_autoptr(GString) comment = g_string_new(NULL);
	g_autoptr(GString) bracketed = g_string_new(NULL);
	struct pieces pieces = { phrase, bare, comment, bracketed,
		.has_stray_mark = !cut && !header_is_balanced(field) };

	for (const char *at = field;
	     *at != '\0' && mailboxes->len <= MAILBOXES_MAX;) {
		if (*at == '(' && opens(at, &pieces)) {
			at = header_unquote(at, comment);
		} else if (*at == '<') {
			at = read_brackets(at, &pieces);
			if (*at == '\0')
				break;
			add_mailbox(mailboxes, &pieces);
			at++;
		} else if (*at == ':') {
			pieces_reset(&pieces); /* that was a group's name */
			at++;
		} else if (*at == ';' ||
		    (*at == ',' && !comma_is_in_name(at, &pieces))) {
			add_mailbox(mailboxes, &pieces);
			at++;
		} else {
			at = read_text(at, &pieces);
		}
	}
	if (!cut)
		add_mailbox(mailboxes, &pieces);
	if (mailboxes->len <= MAILBOXES_MAX)
		return true;
	g_ptr_array_set_size(mailboxes, MAILBOXES_MAX);
	return false;
}

GPtrArray *
mime_mailboxes_parse(const char *field)
{
	GPtrArray *mailboxes = g_ptr_array_new_with_free_func(mailbox_free);

	if (field != NULL)
		mime_mailboxes_add(mailboxes, field, false);
	return mailboxes;
}

char *
mime_mailbox_format(const struct mime_mailbox *mailbox)
{
	if (mailbox->name == NULL)
		return g_strdup(mailbox->address);
	if (strpbrk(mailbox->name, "()<>[]:;@\\,.\"") == NULL)
		return g_strconcat(
		    mailbox->name, " <", mailbox->address, ">", NULL);

	GString *out = g_string_new(NULL);

	text_append_quoted(out, mailbox->name);
	g_string_append_printf(out, " <%s>", mailbox->address);
	return g_string_free(out, FALSE);
}
