#include "plugins/imap/read/summary.h"

#include <string.h>

#include "plugins/imap/read/cache.h"
#include "plugins/mail/mime/mailboxes.h"

/* What an allocation costs beyond its bytes, with the pointer to it. */
#define OVERHEAD 32
#define FIXED_ALLOCATIONS 20

static size_t
weigh_text(const char *text)
{
	return text != NULL ? strlen(text) + OVERHEAD : 0;
}

static size_t
weigh_texts(char *const *texts)
{
	size_t bytes = 0;

	for (; *texts != NULL; texts++)
		bytes += weigh_text(*texts);
	return bytes;
}

static size_t
weigh_mailboxes(const GPtrArray *mailboxes)
{
	size_t bytes = 0;

	for (unsigned i = 0; i < mailboxes->len; i++) {
		const struct mime_mailbox *mailbox = mailboxes->pdata[i];

		bytes += OVERHEAD + weigh_text(mailbox->name) +
		    weigh_text(mailbox->address);
	}
	return bytes;
}

static size_t
weigh(const struct summary *summary)
{
	const struct envelope *envelope = &summary->envelope;

	return sizeof(*summary) + (size_t)FIXED_ALLOCATIONS * OVERHEAD +
	    weigh_text(summary->snippet) + weigh_text(summary->row_start) +
	    weigh_texts(summary->sections) + weigh_text(envelope->subject) +
	    weigh_text(envelope->message_id) + weigh_mailboxes(envelope->from) +
	    weigh_mailboxes(envelope->to) + weigh_mailboxes(envelope->cc) +
	    weigh_mailboxes(envelope->reply_to) +
	    weigh_texts(envelope->in_reply_to) +
	    weigh_texts(envelope->references);
}

const struct imap_value *
summary_header(const struct row *row)
{
	return row_body(row, "HEADER.FIELDS");
}

struct summary *
summary_new(const struct row *row, const struct imap_value *header,
    const struct outline *outline)
{
	struct summary *summary = g_atomic_rc_box_new0(struct summary);
	size_t sections = 0;

	envelope_parse(&summary->envelope, header != NULL ? header->text : "",
	    header != NULL ? header->length : 0);
	summary->size = row_size(row);
	summary->arrival = row_arrival(row);
	summary->attachment_count = -1;
	summary->weight = weigh(summary);
	if (outline == NULL)
		return summary;
	summary->attachment_count = (int)outline_attachment_count(outline);
	for (unsigned i = 0;
	     i < outline->leaves->len && sections < SUMMARY_MAX_SECTIONS; i++) {
		const struct part *leaf = outline->leaves->pdata[i];

		if (leaf->role != PART_ATTACHMENT && !outline_lists(leaf))
			summary->sections[sections++] = g_strdup(leaf->section);
	}
	return summary;
}

static void
summary_clear(void *data)
{
	struct summary *summary = data;

	envelope_clear(&summary->envelope);
	g_free(summary->snippet);
	g_free(summary->row_start);
	for (char **section = summary->sections; *section != NULL; section++)
		g_free(*section);
}

void
summary_release(void *summary)
{
	if (summary != NULL)
		g_atomic_rc_box_release_full(summary, summary_clear);
}

struct summary *
summary_recall(const struct shelf *shelf, uint32_t uid)
{
	return cache_get(shelf_key(shelf, CACHE_SUMMARY, uid));
}

void
summary_remember(
    const struct shelf *shelf, uint32_t uid, struct summary *summary)
{
	summary->weight = weigh(summary);
	cache_put(shelf_key(shelf, CACHE_SUMMARY, uid), summary,
	    summary_release, summary->weight);
}
