#include "plugins/mail/mime/envelope.h"

#include <gmime/gmime.h>
#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/header.h"
#include "plugins/mail/mime/mailboxes.h"
#include "plugins/mail/mime/words.h"

#define MAX_DATE_BYTES 128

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

static GDateTime *
parse_date(const char *field)
{
	/* Scripts write ISO dates, which GMime would misread. */
	if (strspn(field, G_CSET_DIGITS) >= 4) {
		g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
		GDateTime *date = g_date_time_new_from_iso8601(field, utc);

		if (date != NULL)
			return date;
	}

	/* JavaScript writes GMT+0100, whose offset GMime would ignore. */
	char text[MAX_DATE_BYTES + 1];

	g_strlcpy(text, field, sizeof(text));

	char *zone = strstr(text, "GMT");

	if (zone != NULL && (zone[3] == '+' || zone[3] == '-'))
		memset(zone, ' ', 3);
	return g_mime_utils_header_decode_date(text);
}

static char *
read_date(const char *field)
{
	g_autoptr(GDateTime) date =
	    field != NULL && strlen(field) <= MAX_DATE_BYTES ?
	    parse_date(field) :
	    NULL;

	return date != NULL ? g_mime_utils_header_format_date(date) :
	                      g_strdup("");
}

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

void
envelope_parse(struct envelope *envelope, const char *bytes, size_t length)
{
	char *fields[FIELD_COUNT];

	header_scan(
	    bytes, MIN(length, ENVELOPE_MAX_BYTES), names, fields, FIELD_COUNT);
	*envelope = (struct envelope){
		.subject = words_decode(
		    fields[SUBJECT] != NULL ? fields[SUBJECT] : ""),
		.date = read_date(fields[DATE]),
		.message_id = read_own_id(fields[MESSAGE_ID]),
		.from = mime_mailboxes_parse(fields[FROM]),
		.to = mime_mailboxes_parse(fields[TO]),
		.cc = mime_mailboxes_parse(fields[CC]),
		.reply_to = mime_mailboxes_parse(fields[REPLY_TO]),
		.in_reply_to = read_ids(fields[IN_REPLY_TO]),
		.references = read_ids(fields[REFERENCES]),
		.bulk =
		    fields[LIST_ID] != NULL || fields[LIST_UNSUBSCRIBE] != NULL,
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
