#include "plugins/imap/read/describe.h"

#include <string.h>

#include "plugins/imap/params.h"
#include "plugins/mail/mime/mailboxes.h"
#include "shared/json.h"

#define USUAL_FLAGS_BYTES 48

/* In order of what they need. */
enum member {
	ID,
	UID,
	FOLDER,
	UIDVALIDITY,
	FLAGS,
	SUBJECT,
	FROM,
	TO,
	CC,
	REPLY_TO,
	DATE,
	RECEIVED,
	SIZE,
	MESSAGE_ID,
	ATTACHMENT_COUNT,
	BULK,
	SNIPPET,
	MEMBER_COUNT
};

const char *const item_member_names[] = { "id", "uid", "folder", "uidvalidity",
	"flags", "subject", "from", "to", "cc", "reply_to", "date", "received",
	"size", "rfc822_message_id", "attachment_count", "bulk", "snippet",
	NULL };

G_STATIC_ASSERT(G_N_ELEMENTS(item_member_names) == MEMBER_COUNT + 1);

member_set
members_named(json_object *names)
{
	member_set members = 0;

	value_each_item (names, name)
		for (int i = 0; i < MEMBER_COUNT; i++)
			if (g_strcmp0(value_text(name), item_member_names[i]) ==
			    0)
				members |= 1U << i;
	return members != 0 ? members : ALL_MEMBERS;
}

unsigned
members_need(member_set members)
{
	return (members & (1U << FLAGS) ? NEED_FLAGS : 0) |
	    (members >> SUBJECT ? NEED_SUMMARY : 0) |
	    (members >> SNIPPET ? NEED_SNIPPET : 0);
}

static json_object *
describe_mailbox(const struct mime_mailbox *mailbox)
{
	g_autofree char *text = mime_mailbox_format(mailbox);

	return json_object_new_string(text);
}

json_object *
describe_mailboxes(const GPtrArray *mailboxes)
{
	json_object *array = json_object_new_array_ext((int)mailboxes->len + 1);

	for (unsigned i = 0; i < mailboxes->len; i++)
		value_append(array, describe_mailbox(mailboxes->pdata[i]));
	return array;
}

json_object *
describe_ids(char *const *ids)
{
	return value_new_strings((const char *const *)ids);
}

static json_object *
unless_empty(const char *text)
{
	return text != NULL && *text != '\0' ? json_object_new_string(text) :
	                                       NULL;
}

static json_object *
header_member(const struct envelope *envelope, enum member member)
{
	switch (member) {
	case SUBJECT:
		return json_object_new_string(envelope->subject);
	case FROM:
		return envelope->from->len > 0 ?
		    describe_mailbox(envelope->from->pdata[0]) :
		    json_object_new_string("");
	case TO:
		return describe_mailboxes(envelope->to);
	case CC:
		return describe_mailboxes(envelope->cc);
	case REPLY_TO:
		return envelope->reply_to->len > 0 ?
		    describe_mailboxes(envelope->reply_to) :
		    NULL;
	case DATE:
		return json_object_new_string(envelope->date);
	case MESSAGE_ID:
		return unless_empty(envelope->message_id);
	default:
		return json_object_new_boolean(envelope->bulk);
	}
}

/* NULL leaves the member out. */
static json_object *
member_value(struct item *item, enum member member)
{
	const struct imap_folder *folder = item->shelf->folder;

	switch (member) {
	case ID:
	case UID:
		return imap_uid_value(item->uid);
	case FOLDER:
		return json_object_new_string(folder->name);
	case UIDVALIDITY:
		return json_object_new_int64(item->shelf->uidvalidity);
	case FLAGS:
		return g_steal_pointer(&item->flags);
	case RECEIVED:
		return json_object_new_string(item->summary->arrival.text);
	case SIZE:
		return json_object_new_int64(item->summary->size);
	case ATTACHMENT_COUNT:
		return item->summary->attachment_count >= 0 ?
		    json_object_new_int(item->summary->attachment_count) :
		    NULL;
	case SNIPPET:
		/* The cache may have it from an account with more rights. */
		return folder->rights.allows[IMAP_READ] ?
		    unless_empty(item->summary->snippet) :
		    NULL;
	default:
		return header_member(&item->summary->envelope, member);
	}
}

json_object *
item_describe(struct item *item, member_set members)
{
	json_object *object = json_object_new_object();

	for (int i = 0; i < MEMBER_COUNT; i++) {
		json_object *value =
		    members & (1U << i) ? member_value(item, i) : NULL;

		if (value != NULL)
			json_object_object_add_ex(object, item_member_names[i],
			    value,
			    JSON_C_OBJECT_ADD_KEY_IS_NEW |
			        JSON_C_OBJECT_KEY_IS_CONSTANT);
	}
	if (item->unreadable)
		value_put_bool(object, "unreadable", true);
	return object;
}

char *
describe_row_start(struct item *item)
{
	g_autoptr(json_object) lasting =
	    item_describe(item, ALL_MEMBERS & ~(1U << FLAGS));
	char *text = json_encode(lasting);

	*strrchr(text, '}') = '\0';
	return text;
}

json_object *
describe_row(struct item *item, member_set members)
{
	const char *start =
	    members == ALL_MEMBERS ? item->summary->row_start : NULL;

	/* It has a snippet, which policy may not show to this account. */
	if (start == NULL || !item->shelf->folder->rights.allows[IMAP_READ])
		return item_describe(item, members);

	GString *row = g_string_sized_new(strlen(start) + USUAL_FLAGS_BYTES);

	g_string_append(row, start);
	g_string_append(row, ",\"flags\":");
	json_append(row, item->flags);
	g_string_append_c(row, '}');
	return json_verbatim(g_string_free(row, FALSE));
}
