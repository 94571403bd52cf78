#include "plugins/mail/mime/part.h"

#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/params.h"
#include "plugins/mail/mime/words.h"
#include "shared/text.h"

#define TOKEN_MARKS "!#$&^_.+-"
#define MAX_TOKEN_BYTES 127
#define MAX_LABEL_BYTES 1024

static void
release_child(void *child)
{
	part_free(child);
}

/* By hand, since printf would be a tenth of the cost of a part. */
static char *
section_of(const char *parent, unsigned number)
{
	char digits[16] = "", *start = digits + sizeof(digits) - 1;

	for (; number > 0; number /= 10)
		*--start = (char)('0' + number % 10);
	if (*parent != '\0')
		*--start = '.';
	return g_strconcat(parent, start, NULL);
}

struct part *
part_new(struct part *parent)
{
	struct part *part = g_new0(struct part, 1);

	if (parent == NULL) {
		part->section = g_strdup("");
		return part;
	}
	if (parent->children == NULL)
		parent->children =
		    g_ptr_array_new_with_free_func(release_child);
	g_ptr_array_add(parent->children, part);
	part->section = section_of(parent->section, parent->children->len);
	return part;
}

/* Whether text is a token followed by that byte. */
static bool
is_token(const char *text, char end)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) ||
	    (text[length] != '\0' && strchr(TOKEN_MARKS, text[length]) != NULL))
		length++;
	return length > 0 && length <= MAX_TOKEN_BYTES && text[length] == end;
}

static char *
read_type(const char *type)
{
	if (type == NULL || strchr(type, '/') == NULL || *type == '/' ||
	    g_ascii_strcasecmp(type, "text/") == 0)
		return g_strdup("text/plain");
	if (!is_token(type, '/') || !is_token(strchr(type, '/') + 1, '\0'))
		return g_strdup("application/octet-stream");
	return g_ascii_strdown(type, -1);
}

static char *
read_disposition(const char *disposition)
{
	if (disposition == NULL || *disposition == '\0')
		return NULL;
	return is_token(disposition, '\0') ? g_ascii_strdown(disposition, -1) :
	                                     g_strdup("attachment");
}

static bool
param_is(GHashTable *params, const char *name, const char *wanted)
{
	const char *value = g_hash_table_lookup(params, name);

	return value != NULL && g_ascii_strcasecmp(value, wanted) == 0;
}

/* Takes text, or NULL. Every part keeps these, and bad bytes have tripled. */
static char *
cut_label(char *text)
{
	if (text == NULL || strlen(text) <= MAX_LABEL_BYTES)
		return text;

	g_autofree char *whole = text;

	return g_strndup(whole, text_fit(whole, MAX_LABEL_BYTES));
}

void
part_describe(struct part *part, const struct part_header *header)
{
	GHashTable *params = header->type_params;

	part->type = read_type(header->type);
	part->disposition = read_disposition(header->disposition);
	if (part_is_multipart_type(part)) {
		part->boundary = params_bytes(params, "boundary");
		part->start = cut_label(params_text(params, "start"));
	}
	part->encoding = transfer_encoding_named(header->encoding);
	part->charset = params_bytes(params, "charset");
	part->flowed = param_is(params, "format", "flowed");
	part->delete_space = param_is(params, "delsp", "yes");
	part->filename =
	    cut_label(params_text(header->disposition_params, "filename"));
	if (part->filename == NULL)
		part->filename = cut_label(params_text(params, "name"));
	if (header->content_id != NULL && *header->content_id != '\0')
		part->content_id = cut_label(words_decode(header->content_id));
}

void
part_free(struct part *part)
{
	if (part == NULL)
		return;
	g_clear_pointer(&part->children, g_ptr_array_unref);
	g_free(part->section);
	g_free(part->type);
	g_free(part->charset);
	g_free(part->boundary);
	g_free(part->start);
	g_free(part->disposition);
	g_free(part->filename);
	g_free(part->content_id);
	g_free(part);
}

char *
part_labelled_type(const struct part *part)
{
	if (!g_str_has_prefix(part->type, "text/") ||
	    charset_is_unlabelled(part->charset) ||
	    !is_token(part->charset, '\0'))
		return g_strdup(part->type);
	return g_strconcat(part->type, "; charset=", part->charset, NULL);
}

bool
part_is_multipart_type(const struct part *part)
{
	return g_str_has_prefix(part->type, "multipart/");
}

bool
part_is_at_hand(const struct part *part)
{
	return part->content != NULL && !part->content_cut;
}
