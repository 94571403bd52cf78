#include "plugins/mail/mime/outline.h"

#include <string.h>

/* Sets of the kinds of body. */
enum {
	TEXT = 1 << PART_TEXT,
	HTML = 1 << PART_HTML,
};

struct choice {
	unsigned wanted;
	bool named; /* a text part with a file name may be body */
	const struct part *alternative;
};

static bool
is_type(const struct part *part, const char *type)
{
	return strcmp(part->type, type) == 0;
}

static bool
is_attached(const struct part *part)
{
	return part->disposition != NULL &&
	    strcmp(part->disposition, "inline") != 0;
}

/* What a boundary too many leaves behind. */
static bool
is_void(const struct part *part)
{
	return part->size == 0 && part->filename == NULL &&
	    is_type(part, "text/plain");
}

static enum part_role
role_of(const struct part *leaf, bool named)
{
	if (leaf->filename != NULL && !named)
		return PART_ATTACHMENT;
	if (is_type(leaf, "text/plain"))
		return PART_TEXT;
	return is_type(leaf, "text/html") ? PART_HTML : PART_ATTACHMENT;
}

/* The other parts of a multipart/related are what this one refers to. */
static struct part *
main_part(const struct part *related)
{
	for (size_t i = 0; related->start != NULL && i < related->children->len;
	     i++) {
		struct part *child = related->children->pdata[i];

		if (g_strcmp0(child->content_id, related->start) == 0)
			return child;
	}
	/* It should come first, but some senders put the pictures there. */
	for (size_t i = 0; i < related->children->len; i++) {
		struct part *child = related->children->pdata[i];

		if (!g_str_has_prefix(child->type, "image/"))
			return child;
	}
	return related->children->pdata[0];
}

/* The kinds of body that a part could give. */
static unsigned
offers(const struct part *part, bool named)
{
	unsigned kinds = 0;

	if (is_attached(part))
		return 0;
	if (part->children == NULL)
		return (1U << role_of(part, named)) & (TEXT | HTML);
	if (is_type(part, "multipart/related"))
		return offers(main_part(part), named);
	for (size_t i = 0; i < part->children->len; i++)
		kinds |= offers(part->children->pdata[i], named);
	return kinds;
}

static void choose(struct part *part, struct choice choice);

/* The last is the sender's best; but a plain footer to HTML is no version. */
static void
choose_alternative(const struct part *part, struct choice choice)
{
	struct part *text = NULL, *html = NULL;
	bool text_is_pure = false;

	for (size_t i = 0; i < part->children->len; i++) {
		struct part *child = part->children->pdata[i];
		unsigned kinds = offers(child, choice.named);

		if (is_void(child) && text != NULL)
			continue;
		if (kinds == TEXT || ((kinds & TEXT) && !text_is_pure)) {
			text = child;
			text_is_pure = kinds == TEXT;
		}
		if (kinds & HTML)
			html = child;
	}
	if (text == html && text != NULL) {
		choose(text, choice);
		return;
	}
	if (text != NULL && html != NULL && choice.alternative == NULL)
		choice.alternative = part;
	if (text != NULL)
		choose(text,
		    (struct choice){ choice.wanted & TEXT, choice.named,
		        choice.alternative });
	if (html != NULL)
		choose(html,
		    (struct choice){ choice.wanted & HTML, choice.named,
		        choice.alternative });
}

static void
choose(struct part *part, struct choice choice)
{
	if (is_attached(part))
		return;
	if (part->children == NULL) {
		enum part_role role = role_of(part, choice.named);

		if (choice.wanted & (1U << role))
			part->role = role;
		part->alternative = choice.alternative;
	} else if (is_type(part, "multipart/alternative")) {
		choose_alternative(part, choice);
	} else if (is_type(part, "multipart/related")) {
		choose(main_part(part), choice);
	} else {
		for (size_t i = 0; i < part->children->len; i++) {
			choose(part->children->pdata[i], choice);
			choice.named = false;
		}
	}
}

static void
collect_leaves(struct part *part, GPtrArray *leaves)
{
	if (part->children == NULL) {
		g_ptr_array_add(leaves, part);
		part->number = leaves->len;
		return;
	}
	for (size_t i = 0; i < part->children->len; i++)
		collect_leaves(part->children->pdata[i], leaves);
}

static void
share_out_body_bytes(GPtrArray *leaves)
{
	size_t left[] = { [PART_TEXT] = OUTLINE_MAX_BODY_BYTES,
		[PART_HTML] = OUTLINE_MAX_BODY_BYTES };

	for (size_t i = 0; i < leaves->len; i++) {
		struct part *leaf = leaves->pdata[i];

		/* All that is left, since a server's sizes may be estimates. */
		leaf->shown_bytes = left[leaf->role];
		left[leaf->role] -= MIN((size_t)leaf->size, leaf->shown_bytes);
	}
}

struct outline *
outline_new(struct part *root)
{
	struct outline *outline = g_new(struct outline, 1);

	if (root->children == NULL) {
		g_free(root->section);
		root->section = g_strdup("1");
	}
	outline->root = root;
	outline->leaves = g_ptr_array_new();
	collect_leaves(root, outline->leaves);
	/* Text with a file name is the body only if there is no other. */
	choose(root,
	    (struct choice){ TEXT | HTML, offers(root, false) == 0, NULL });
	share_out_body_bytes(outline->leaves);
	return outline;
}

void
outline_free(struct outline *outline)
{
	if (outline == NULL)
		return;
	g_ptr_array_unref(outline->leaves);
	part_free(outline->root);
	g_free(outline);
}

bool
outline_lists(const struct part *leaf)
{
	return (leaf->role == PART_ATTACHMENT && !is_void(leaf)) ||
	    (size_t)leaf->size > leaf->shown_bytes;
}

unsigned
outline_attachment_count(const struct outline *outline)
{
	unsigned count = 0;

	for (size_t i = 0; i < outline->leaves->len; i++)
		count += outline_lists(outline->leaves->pdata[i]);
	return count;
}

struct part *
outline_attachment(const struct outline *outline, unsigned number)
{
	if (number < 1 || number > outline->leaves->len)
		return NULL;

	struct part *leaf = outline->leaves->pdata[number - 1];

	return outline_lists(leaf) ? leaf : NULL;
}
