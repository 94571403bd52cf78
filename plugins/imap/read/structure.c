#include "plugins/imap/read/structure.h"

#include <string.h>

#include "plugins/mail/mime/params.h"
#include "shared/bulk.h"

/* How often a parameter may be copied, and its bad bytes widened. */
#define PARAM_SWELLING 6

/* Places in the description of a leaf (RFC 3501, body-type-1part). */
enum {
	TYPE,
	SUBTYPE,
	PARAMS,
	CONTENT_ID,
	DESCRIPTION,
	ENCODING,
	SIZE,
	EXTRAS
};

static bool
is_list(const struct imap_value *value)
{
	return value != NULL && value->type == IMAP_LIST;
}

/*
 * Dovecot 2.4 decodes RFC 2231 itself. Where a character is split between two
 * pieces it gives up, and leaves the escapes without their star and charset.
 */
static void
add_param(GHashTable *params, const char *name, const char *value)
{
	bool names_file = g_ascii_strcasecmp(name, "filename") == 0 ||
	    g_ascii_strcasecmp(name, "name") == 0;
	g_autofree char *plain = NULL;

	if (names_file && g_str_is_ascii(value))
		plain = g_uri_unescape_string(value, NULL);
	if (plain != NULL && !g_str_is_ascii(plain) &&
	    g_utf8_validate(plain, -1, NULL))
		value = plain;
	bulk_made(PARAM_SWELLING * strlen(value));
	params_add(params, name, value);
}

static GHashTable *
read_params(const struct imap_value *list)
{
	GHashTable *params = params_new();

	for (const struct imap_value *name = imap_item(list, 0); name != NULL;
	     name = imap_after(name, 2))
		if (imap_text(name) != NULL && imap_text(name->next) != NULL)
			add_param(params, name->text, name->next->text);
	return params;
}

/*
 * Servers disagree on what comes before the disposition, above all for attached
 * messages. It is the first list of a word and its parameters.
 */
static const struct imap_value *
find_disposition(const struct imap_value *extras)
{
	for (; extras != NULL; extras = extras->next)
		if (is_list(extras) && extras->length == 2 &&
		    imap_text(extras->first) != NULL &&
		    imap_text(extras->first->next) == NULL)
			return extras;
	return NULL;
}

/* header has its encoding and Content-ID already. */
static void
describe(struct part *part, struct part_header header, const char *type,
    const struct imap_value *subtype, const struct imap_value *extras)
{
	const struct imap_value *disposition = find_disposition(extras);
	g_autoptr(GHashTable) type_params = read_params(subtype->next);
	g_autoptr(GHashTable) disposition_params =
	    read_params(imap_item(disposition, 1));
	g_autofree char *full_type =
	    g_strconcat(type, "/", subtype->text, NULL);

	header.type = full_type;
	header.type_params = type_params;
	header.disposition = imap_text(imap_item(disposition, 0));
	header.disposition_params = disposition_params;
	part_describe(part, &header);
}

static bool
read_leaf(struct part *part, const struct imap_value *list)
{
	const char *type = imap_text(imap_item(list, TYPE));
	const struct imap_value *subtype = imap_item(list, SUBTYPE);

	if (type == NULL || imap_text(subtype) == NULL || list->length < EXTRAS)
		return false;
	describe(part,
	    (struct part_header){
	        .encoding = imap_text(imap_item(list, ENCODING)),
	        .content_id = imap_text(imap_item(list, CONTENT_ID)),
	    },
	    type, subtype, imap_item(list, EXTRAS));
	part->size = imap_number32(imap_item(list, SIZE));
	return true;
}

static bool
read_part(struct part *part, const struct imap_value *list, int depth)
{
	if (!is_list(list))
		return false;
	if (!is_list(list->first))
		return read_leaf(part, list);

	const struct imap_value *item = list->first;

	for (; is_list(item); item = item->next)
		if (depth < MIME_MAX_DEPTH &&
		    !read_part(part_new(part), item, depth + 1))
			return false;
	if (imap_text(item) == NULL)
		return false;
	describe(part, (struct part_header){ 0 }, "multipart", item,
	    imap_after(item, 2));
	return true;
}

/* How servers describe a multipart whose boundary they did not find. */
static bool
is_hollow(const struct part *root)
{
	if (root->children == NULL || root->children->len != 1)
		return false;

	const struct part *only = root->children->pdata[0];

	return only->children == NULL && only->size == 0;
}

struct outline *
structure_outline(const struct imap_value *structure)
{
	struct part *root = part_new(NULL);

	if (read_part(root, structure, 0) && !is_hollow(root))
		return outline_new(root);
	part_free(root);
	return NULL;
}
