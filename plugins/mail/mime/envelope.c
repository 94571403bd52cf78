#include "plugins/mail/mime/envelope.h"

#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/date.h"
#include "plugins/mail/mime/header.h"
#include "plugins/mail/mime/mailboxes.h"
#include "plugins/mail/mime/words.h"

enum {
	SUBJECT,
	FROM,
	TO,
	CC,
	REPLY_TO,
	DATE,
	MESSAGE_ID,
	IN_REPLY_TO,
	REFERENCES,
	LIST_ID,
	LIST_UNSUBSCRIBE,
	FIELD_COUNT
};

static const char *const names[FIELD_COUNT] = { "Subject", "From", "To", "Cc",
	"Reply-To", "Date", "Message-ID", "In-Reply-To", "References",
	"List-Id", "List-Unsubscribe" };

/* What has been found in a header so far. */
struct found {
	char *first[FIELD_COUNT];
	GPtrArray *mailboxes[FIELD_COUNT]; /* of the address fields */
	bool at_limit;
	bool too_many;
};

static char **
read_ids(const char *field)
{
	if (field == NULL)
		return g_new0(char *, 1);

	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

	for (const char *at = field; (at = strchr(at, '<')) != NULL;) {
		const char *start = at++;

		while (g_ascii_isgraph(*at) && *at != '<' && *at != '>')
			at++;
		if (*at == '>' && at > start + 1)
			g_ptr_array_add(
			    ids, g_strndup(start, (size_t)(at + 1 - start)));
	}
	if (ids->len > ENVELOPE_MAX_IDS)
		g_ptr_array_remove_range(ids, 1, ids->len - ENVELOPE_MAX_IDS);
	g_ptr_array_add(ids, NULL);
	return (char **)g_ptr_array_free(ids, FALSE);
}

/* An id without its brackets is kept as it is. */
static char *
read_own_id(const char *field)
{
	g_auto(GStrv) ids = read_ids(field);
	GString *text = g_string_new(ids[0]);

	if (ids[0] == NULL && field != NULL)
		charset_append(text, NULL, field, strlen(field));
	return words_finish(text);
}

static void
take_field(struct header_field field, void *data)
{
	struct found *found = data;
	size_t name = field.name;
	bool cut = found->at_limit && field.ends_input;
	bool is_first = found->first[name] == NULL;

	if (found->mailboxes[name] != NULL &&
	    (is_first || name == TO || name == CC))
		found->too_many |= !mime_mailboxes_add(
		    found->mailboxes[name], field.value, cut);
	/* The start of a date or of an id would be another one. */
	if (is_first && !(cut && (name == DATE || name == MESSAGE_ID)))
		found->first[name] = field.value;
	else
		g_free(field.value);
}

void
envelope_parse(struct envelope *envelope, const char *bytes, size_t length)
{
	/* A server that was asked for no more does not say if there is more. */
	struct found found = { .at_limit = length >= ENVELOPE_MAX_BYTES };
	char **fields = found.first;

	for (size_t i = FROM; i <= REPLY_TO; i++)
		found.mailboxes[i] = mime_mailboxes_parse(NULL);
	length = header_walk(bytes, MIN(length, ENVELOPE_MAX_BYTES), names,
	    FIELD_COUNT, take_field, &found);
	*envelope = (struct envelope){
		.subject = words_decode(
		    fields[SUBJECT] != NULL ? fields[SUBJECT] : ""),
		.date = date_read(fields[DATE]),
		.message_id = read_own_id(fields[MESSAGE_ID]),
		.from = found.mailboxes[FROM],
		.to = found.mailboxes[TO],
		.cc = found.mailboxes[CC],
		.reply_to = found.mailboxes[REPLY_TO],
		.in_reply_to = read_ids(fields[IN_REPLY_TO]),
		.references = read_ids(fields[REFERENCES]),
		.bulk =
		    fields[LIST_ID] != NULL || fields[LIST_UNSUBSCRIBE] != NULL,
		.incomplete = found.too_many || length == ENVELOPE_MAX_BYTES,
	};
	for (size_t i = 0; i < FIELD_COUNT; i++)
		g_free(fields[i]);
}

void
envelope_clear(struct envelope *envelope)
{
	g_clear_pointer(&envelope->subject, g_free);
	g_clear_pointer(&envelope->date, g_free);
	g_clear_pointer(&envelope->message_id, g_free);
	g_clear_pointer(&envelope->from, g_ptr_array_unref);
	g_clear_pointer(&envelope->to, g_ptr_array_unref);
	g_clear_pointer(&envelope->cc, g_ptr_array_unref);
	g_clear_pointer(&envelope->reply_to, g_ptr_array_unref);
	g_clear_pointer(&envelope->in_reply_to, g_strfreev);
	g_clear_pointer(&envelope->references, g_strfreev);
}
