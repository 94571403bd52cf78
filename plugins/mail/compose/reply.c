/* What a reply takes from the message it answers: all a stranger's text. */
#include <string.h>

#include "plugins/mail/compose/header.h"
#include "plugins/mail/compose/letter.h"

#define MAX_MESSAGE_ID_BYTES 900
#define MAX_REFERENCES 20

/* A name that we would not write is dropped; the address must be valid. */
static struct address *
parse_found(const char *text, const char **fault)
{
	struct address *address = address_parse(text, fault);
	const char *bracket = strrchr(text, '<');

	if (address == NULL && bracket != NULL)
		address = address_parse(bracket, fault);
	return address;
}

/* Adds each address that is not in seen, to both. */
static bool
derive(GPtrArray *list, json_object *found, GHashTable *seen, struct error *err)
{
	value_each_item (found, item) {
		const char *fault;
		g_autoptr(Address) address =
		    parse_found(value_text(item), &fault);

		if (address == NULL)
			return error_invalid(err,
			    "The message in reply_to_message has an address "
			    "that cannot be used (it %s). Give to and cc "
			    "yourself.",
			    fault);
		if (g_hash_table_contains(seen, address->folded))
			continue;
		if (g_hash_table_size(seen) > LETTER_MAX_RECIPIENTS)
			return error_invalid(err,
			    "The message in reply_to_message has more than %d "
			    "recipients. Give to and cc yourself.",
			    LETTER_MAX_RECIPIENTS);
		g_hash_table_add(seen, address->folded);
		g_ptr_array_add(list, g_steal_pointer(&address));
	}
	return true;
}

/* A new set of our own address and these. */
static GHashTable *
named_already(const struct letter *letter, const GPtrArray *addresses)
{
	GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);

	g_hash_table_add(seen, letter->from->folded);
	for (unsigned i = 0; i < addresses->len; i++) {
		const struct address *address = addresses->pdata[i];

		g_hash_table_add(seen, address->folded);
	}
	return seen;
}

static bool
names_another(const struct letter *letter, json_object *found)
{
	value_each_item (found, item) {
		const char *fault;
		g_autoptr(Address) address =
		    parse_found(value_text(item), &fault);

		if (address == NULL ||
		    strcmp(address->folded, letter->from->folded) != 0)
			return true;
	}
	return false;
}

static json_object *
authors(const struct letter *letter, json_object *headers)
{
	json_object *reply_to = value_get(headers, "reply_to");

	return names_another(letter, reply_to) ? reply_to :
	                                         value_get(headers, "from");
}

static bool
derive_to(struct letter *letter, json_object *headers, struct error *err)
{
	g_autoptr(GHashTable) seen = named_already(letter, letter->to);
	json_object *found = authors(letter, headers);

	/* If the message is our own, go on writing to the same people. */
	if (value_count(found) > 0 && !names_another(letter, found))
		found = value_get(headers, "to");
	if (!derive(letter->to, found, seen, err))
		return false;
	return letter->to->len > 0 || letter->draft ||
	    error_invalid(err,
	        "The message in reply_to_message names nobody else to answer. "
	        "Give the argument to.");
}

static bool
derive_cc(struct letter *letter, json_object *headers, struct error *err)
{
	g_autoptr(GPtrArray) recipients = letter_recipients(letter);
	g_autoptr(GHashTable) seen = named_already(letter, recipients);

	return derive(letter->cc, authors(letter, headers), seen, err) &&
	    derive(letter->cc, value_get(headers, "to"), seen, err) &&
	    derive(letter->cc, value_get(headers, "cc"), seen, err);
}

static bool
derive_recipients(
    struct letter *letter, json_object *headers, struct error *err)
{
	bool needs_to = letter->to->len == 0;

	if ((needs_to || letter->copies_all) &&
	    value_bool(headers, "incomplete"))
		return error_invalid(err,
		    "The message in reply_to_message has more addresses or a "
		    "longer header than can be read. Give to and cc yourself.");
	return (!needs_to || derive_to(letter, headers, err)) &&
	    (!letter->copies_all || derive_cc(letter, headers, err));
}

static char *
reply_subject(const char *original)
{
	g_autofree char *line =
	    header_clean(original, LETTER_MAX_SUBJECT_BYTES);
	const char *rest = line;

	while (g_ascii_strncasecmp(rest, "re:", 3) == 0)
		rest += 3 + strspn(rest + 3, " ");
	return g_strchomp(g_strconcat("Re: ", rest, NULL));
}

static bool
is_message_id(const char *text)
{
	size_t length = text != NULL ? strlen(text) : 0;

	if (length < 3 || length > MAX_MESSAGE_ID_BYTES || text[0] != '<' ||
	    text[length - 1] != '>')
		return false;
	for (size_t i = 1; i < length - 1; i++)
		if (!g_ascii_isgraph(text[i]) || strchr("<>", text[i]) != NULL)
			return false;
	return true;
}

static void
join_thread(struct letter *letter, json_object *headers)
{
	const char *id = value_string(headers, "message_id");
	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

	value_each_item (value_get(headers, "references"), item)
		if (is_message_id(value_text(item)))
			g_ptr_array_add(ids, g_strdup(value_text(item)));
	if (is_message_id(id)) {
		letter->in_reply_to = g_strdup(id);
		g_ptr_array_add(ids, g_strdup(id));
	}
	/* Threading needs the root and the latest. */
	if (ids->len > MAX_REFERENCES)
		g_ptr_array_remove_range(ids, 1, ids->len - MAX_REFERENCES);
	letter->references = ids;
}

bool
letter_resolve(struct call *call, struct letter *letter, struct error *err)
{
	g_autoptr(json_object) headers = NULL;

	if (letter->answered == NULL || letter->references != NULL)
		return true;
	headers = letter->stored->reply_headers(letter->answered, err);
	if (headers == NULL || !derive_recipients(letter, headers, err))
		return false;
	if (letter->subject == NULL)
		letter->subject =
		    reply_subject(value_string(headers, "subject"));
	join_thread(letter, headers);
	letter_note_recipients(call, letter);
	return true;
}
