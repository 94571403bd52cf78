#include "plugins/imap/read/filter.h"

#include <string.h>

#include "plugins/imap/params.h"
#include "plugins/mail/mime/mailboxes.h"

static const struct {
	const char *argument;
	const char *key;
} texts[FILTER_TEXTS] = {
	[FILTER_QUERY] = { "query", "TEXT" },
	[FILTER_FROM] = { "from", "FROM" },
	[FILTER_TO] = { "to", "TO" },
	[FILTER_SUBJECT] = { "subject", "SUBJECT" },
};

static enum wish
read_wish(json_object *args, const char *name)
{
	if (value_get(args, name) == NULL)
		return WISH_ANY;
	return value_bool(args, name) ? WISH_YES : WISH_NO;
}

static bool
read_text(
    struct call *call, const char *name, const char **text, struct error *err)
{
	const char *given = value_string(call->args, name);

	if (given == NULL)
		return true;
	if (strlen(given) > FILTER_MAX_TEXT_BYTES)
		return error_invalid(err,
		    "The argument %s is longer than %d bytes.", name,
		    FILTER_MAX_TEXT_BYTES);
	*text = imap_line_argument(call, given, name, err);
	return *text != NULL;
}

static bool
read_date(json_object *args, const char *name, char date[12], struct error *err)
{
	const char *given = value_string(args, name);

	if (given == NULL)
		return true;

	g_autofree char *midnight = g_strconcat(given, "T00:00:00Z", NULL);
	g_autoptr(GDateTime) day = g_date_time_new_from_iso8601(midnight, NULL);

	if (day == NULL)
		return error_invalid(err,
		    "The argument %s must be a day of the calendar, without a "
		    "time, such as 2026-03-01.",
		    name);
	g_snprintf(date, 12, "%d-%s-%04d", g_date_time_get_day_of_month(day),
	    imap_month_names[g_date_time_get_month(day) - 1],
	    g_date_time_get_year(day));
	return true;
}

bool
filter_read(struct filter *filter, struct call *call, struct error *err)
{
	json_object *args = call->args;
	const char *after_id = value_string(args, "after_id");

	*filter = (struct filter){
		.unread = read_wish(args, "unread"),
		.flagged = read_wish(args, "flagged"),
		.bulk = read_wish(args, "bulk"),
		.has_attachment = read_wish(args, "has_attachment"),
		.larger_than = value_get(args, "larger_than") != NULL ?
		    value_int(args, "larger_than") :
		    -1,
	};
	for (int i = 0; i < FILTER_TEXTS; i++)
		if (!read_text(call, texts[i].argument, &filter->texts[i], err))
			return false;
	/* 0 stands for an empty folder's last id. */
	return read_date(args, "since", filter->since, err) &&
	    read_date(args, "before", filter->before, err) &&
	    (after_id == NULL || g_str_equal(after_id, "0") ||
	        imap_uid_parse(after_id, "after_id", &filter->after_uid, err));
}

static bool
gate_flag(const struct imap_folder *folder, enum wish wish, const char *flag,
    const char *argument, struct error *err)
{
	if (wish == WISH_ANY ||
	    imap_flag_mode(&folder->rights, flag) != IMAP_HIDDEN)
		return true;
	call_note_string(folder->call, "folder", folder->name);
	call_note_string(folder->call, "rule", "system_flags");
	return error_denied(err, "flags",
	    "Policy hides the flag %s in the folder \"%.200s\", so the "
	    "argument %s cannot be used there.",
	    flag, folder->name, argument);
}

bool
filter_gate_flags(const struct filter *filter, const struct imap_folder *folder,
    struct error *err)
{
	return gate_flag(folder, filter->unread, "\\Seen", "unread", err) &&
	    gate_flag(folder, filter->flagged, "\\Flagged", "flagged", err);
}

static bool
is_wide(const char *text)
{
	return text != NULL && !g_str_is_ascii(text);
}

static bool
has_wide_text(const struct filter *filter)
{
	for (int i = 0; i < FILTER_TEXTS; i++)
		if (is_wide(filter->texts[i]))
			return true;
	return false;
}

static bool
is_ours(const struct filter *filter, enum filter_text which)
{
	return filter->ascii_server && is_wide(filter->texts[which]);
}

bool
filter_seeks_text(const struct filter *filter)
{
	for (int i = 0; i < FILTER_TEXTS; i++)
		if (filter->texts[i] != NULL)
			return true;
	return false;
}

bool
filter_asks_server(const struct filter *filter)
{
	return filter_seeks_text(filter) || filter->unread != WISH_ANY ||
	    filter->flagged != WISH_ANY || filter->bulk != WISH_ANY ||
	    filter->since[0] != '\0' || filter->before[0] != '\0' ||
	    filter->larger_than >= 0 || filter->after_uid != 0;
}

bool
filter_needs_scan(const struct filter *filter)
{
	return filter->has_attachment != WISH_ANY || filter->ascii_server;
}

static void
write_wish(struct imap_command *command, enum wish wish, const char *yes,
    const char *no)
{
	if (wish != WISH_ANY)
		imap_extend(command, " %t", wish == WISH_YES ? yes : no);
}

static void
write_keys(struct imap_command *command, const void *context)
{
	const struct filter *filter = context;

	if (!filter_asks_server(filter) || filter->ascii_server)
		imap_extend(command, " ALL");
	if (filter->after_uid != 0)
		imap_extend(command, " UID %u:*", filter->after_uid);
	write_wish(command, filter->unread, "UNSEEN", "SEEN");
	write_wish(command, filter->flagged, "FLAGGED", "UNFLAGGED");
	if (filter->since[0] != '\0')
		imap_extend(command, " SINCE %a", filter->since);
	if (filter->before[0] != '\0')
		imap_extend(command, " BEFORE %a", filter->before);
	if (filter->larger_than >= 0)
		imap_extend(
		    command, " LARGER %l", (uint64_t)filter->larger_than);
	write_wish(command, filter->bulk,
	    "OR HEADER List-Id \"\" HEADER List-Unsubscribe \"\"",
	    "NOT HEADER List-Id \"\" NOT HEADER List-Unsubscribe \"\"");
	for (int i = 0; i < FILTER_TEXTS; i++)
		if (filter->texts[i] != NULL && !is_ours(filter, i))
			imap_extend(
			    command, " %t %s", texts[i].key, filter->texts[i]);
}

static void
explain_ascii_only(struct error *err)
{
	error_set(err, ERROR_UPSTREAM_REJECTED, "command_rejected",
	    "This IMAP server can search only for ASCII text. Give an ASCII "
	    "query, or use the arguments from, to and subject, which take any "
	    "text.");
	error_detail(err, "imap_status", json_object_new_string("NO"));
	error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

static struct search
search_for(const struct filter *filter)
{
	return (struct search){ .write_keys = write_keys,
		.context = filter,
		.non_ascii = !filter->ascii_server && has_wide_text(filter) };
}

/* n:* includes n, and the last message whatever its UID. */
static void
drop_up_to(GArray *uids, uint32_t last)
{
	unsigned old = 0;

	while (old < uids->len && g_array_index(uids, uint32_t, old) <= last)
		old++;
	if (old > 0)
		g_array_remove_range(uids, 0, old);
}

static GArray *
search_one(struct filter *filter, struct shelf *shelf,
    struct early_fetch *early, struct error *err)
{
	struct search search = search_for(filter);
	GArray *uids;

	search.early = early;
	uids = matches_find(shelf, &search, err);
	if (!search.charset_refused || !search.non_ascii)
		return uids;
	if (is_wide(filter->texts[FILTER_QUERY])) {
		explain_ascii_only(err);
		return NULL;
	}
	error_clear(err);
	filter->ascii_server = true;
	search = search_for(filter);
	return matches_find(shelf, &search, err);
}

GArray *
filter_search(struct filter *filter, struct shelf *shelf,
    struct early_fetch *early, struct error *err)
{
	GArray *uids = search_one(filter, shelf, early, err);

	if (uids != NULL)
		drop_up_to(uids, filter->after_uid);
	return uids;
}

bool
filter_search_many(struct filter *filter, struct shelf *shelves, size_t count,
    GArray **found, struct error *err)
{
	struct search search = search_for(filter);

	if (count > 1 &&
	    !matches_find_many(shelves, count, &search, found, err))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (found[i] == NULL)
			found[i] = search_one(filter, &shelves[i], NULL, err);
		if (found[i] == NULL) {
			if (!filter->skips_refused || !shelves[i].refused)
				return false;
			error_clear(err);
			found[i] = imap_uids_new();
		}
		drop_up_to(found[i], filter->after_uid);
	}
	return true;
}

static char *
fold(const char *text)
{
	g_autofree char *folded = g_utf8_casefold(text, -1);

	return g_utf8_normalize(folded, -1, G_NORMALIZE_ALL_COMPOSE);
}

static bool
contains(const char *text, const char *wanted)
{
	g_autofree char *haystack = fold(text);
	g_autofree char *needle = fold(wanted);

	return strstr(haystack, needle) != NULL;
}

static bool
names(const GPtrArray *mailboxes, const char *wanted)
{
	for (unsigned i = 0; i < mailboxes->len; i++) {
		g_autofree char *text =
		    mime_mailbox_format(mailboxes->pdata[i]);

		if (contains(text, wanted))
			return true;
	}
	return false;
}

/* One whose parts are not known may be what is sought. */
static bool
admits_attachments(enum wish wish, int count)
{
	return count < 0 || wish != (count > 0 ? WISH_NO : WISH_YES);
}

bool
filter_admits(const struct filter *filter, const struct summary *summary)
{
	const struct envelope *envelope = &summary->envelope;

	return admits_attachments(
	           filter->has_attachment, summary->attachment_count) &&
	    (!is_ours(filter, FILTER_FROM) ||
	        names(envelope->from, filter->texts[FILTER_FROM])) &&
	    (!is_ours(filter, FILTER_TO) ||
	        names(envelope->to, filter->texts[FILTER_TO])) &&
	    (!is_ours(filter, FILTER_SUBJECT) ||
	        contains(envelope->subject, filter->texts[FILTER_SUBJECT]));
}
