#include "plugins/imap/read/preview.h"

#include "plugins/imap/account.h"
#include "plugins/mail/mime/body.h"
#include "plugins/mail/mime/plain.h"
#include "plugins/mail/mime/split.h"

struct preview {
	uint32_t uid;
	uint64_t max_bytes;
	struct outline *outline; /* NULL if the server described nothing */
	GPtrArray *buffers; /* what the parts' contents point into */
	char *snippet;
	struct part *wanted; /* may be NULL */
	bool saw_whole_message;
};

static uint64_t
max_bytes_of(const struct shelf *shelf)
{
	return (uint64_t)MIN(
	    imap_account(shelf->folder->account)->max_preview_bytes,
	    (int64_t)OUTLINE_MAX_BODY_BYTES);
}

char *
preview_item(const struct shelf *shelf)
{
	return g_strdup_printf("BODY.PEEK[1]<0.%u>",
	    (unsigned)MIN(max_bytes_of(shelf), PREVIEW_FIRST_BYTES));
}

/* Returns a copy of both, one after the other. */
static const char *
keep(struct preview *preview, const char *before, size_t length,
    const struct imap_value *more)
{
	GString *bytes = g_string_new_len(before, (ssize_t)length);

	g_string_append_len(bytes, more->text, more->length);
	g_ptr_array_add(preview->buffers, bytes->str);
	return g_string_free(bytes, FALSE);
}

static uint64_t
bytes_left(const struct preview *preview)
{
	uint64_t left = preview->max_bytes;

	for (unsigned i = 0; i < preview->outline->leaves->len; i++) {
		const struct part *leaf = preview->outline->leaves->pdata[i];

		if (leaf->role != PART_ATTACHMENT)
			left -= MIN(leaf->content_length, left);
	}
	return left;
}

static void
read_snippet(struct preview *preview)
{
	struct body body;

	body_read(&body, preview->outline, (struct body_request){ 0 });
	g_free(preview->snippet);
	preview->snippet = body_snippet(&body);
	preview->wanted = NULL;
	if (bytes_left(preview) > 0 &&
	    g_utf8_strlen(preview->snippet, -1) < SNIPPET_CHARS)
		preview->wanted = body.unfinished;
	body_clear(&body);
}

/* Does without the server's description. The bytes start with the header. */
static void
read_start(struct preview *preview, const char *bytes, size_t length, bool cut)
{
	preview->saw_whole_message = !cut;
	outline_free(preview->outline);
	preview->outline =
	    outline_new(cut ? split_message_start(bytes, length) :
	                      split_message(bytes, length));
	read_snippet(preview);
	/* The server knows no parts by our numbers. */
	if (preview->outline->root->children != NULL)
		preview->wanted = NULL;
}

struct preview *
preview_new(
    const struct shelf *shelf, const struct row *row, struct outline *outline)
{
	struct preview *preview = g_new(struct preview, 1);
	const struct imap_value *first = row_body(row, "1");
	const struct imap_value *header = summary_header(row);

	*preview = (struct preview){
		.uid = row->uid,
		.max_bytes = max_bytes_of(shelf),
		.outline = outline,
		.buffers = g_ptr_array_new_with_free_func(g_free),
	};
	if (outline == NULL)
		return preview;

	struct part *root = outline->root;
	bool cut = first != NULL &&
	    first->length >= MIN(preview->max_bytes, PREVIEW_FIRST_BYTES);

	if (first != NULL && header != NULL && root->children == NULL &&
	    split_is_sloppy(header->text, header->length)) {
		read_start(preview,
		    keep(preview, header->text, header->length, first),
		    (size_t)header->length + first->length, cut);
		return preview;
	}
	if (first != NULL)
		split_fill_part(
		    root->children != NULL ? root->children->pdata[0] : root,
		    keep(preview, NULL, 0, first), first->length, cut);
	read_snippet(preview);
	return preview;
}

void
preview_free(struct preview *preview)
{
	if (preview == NULL)
		return;
	outline_free(preview->outline);
	g_ptr_array_unref(preview->buffers);
	g_free(preview->snippet);
	g_free(preview);
}

bool
preview_wants_more(const struct preview *preview)
{
	return preview->outline == NULL || preview->wanted != NULL;
}

void
preview_ask(const struct preview *preview, struct imap_exchange *exchange)
{
	const struct part *leaf = preview->wanted;

	imap_ask(exchange, "UID FETCH %u (UID BODY.PEEK[%a]<%l.%l>)",
	    preview->uid, leaf != NULL ? leaf->section : "",
	    (uint64_t)(leaf != NULL ? leaf->content_length : 0),
	    leaf != NULL ? bytes_left(preview) : preview->max_bytes)
	    ->may_fail = true;
}

bool
preview_continue(struct preview *preview, const GPtrArray *rows)
{
	struct part *leaf = preview->wanted;
	const struct imap_value *more = row_body(
	    rows_find(rows, preview->uid), leaf != NULL ? leaf->section : "");

	if (more == NULL)
		return false;
	if (leaf == NULL) {
		/* With no description, the message's start is all there is. */
		read_start(preview, keep(preview, NULL, 0, more), more->length,
		    more->length >= preview->max_bytes);
		preview->wanted = NULL;
		return true;
	}
	split_fill_part(leaf,
	    keep(preview, leaf->content, leaf->content_length, more),
	    leaf->content_length + more->length,
	    more->length >= bytes_left(preview));
	read_snippet(preview);
	return true;
}

void
preview_complete(const struct preview *preview, struct summary *summary)
{
	summary->snippet =
	    g_strdup(preview->snippet != NULL ? preview->snippet : "");
	if (preview->saw_whole_message)
		summary->attachment_count =
		    (int)outline_attachment_count(preview->outline);
}
