#include "plugins/imap/read/opened.h"

#include "plugins/imap/account.h"
#include "plugins/imap/params.h"
#include "plugins/imap/read/item.h"
#include "plugins/imap/read/structure.h"
#include "plugins/mail/mime/split.h"

#define SECTIONS_PER_COMMAND 32
/* The most that is fetched whole because the server could not describe it. */
#define UNDESCRIBED_BYTES ((int64_t)16 << 20)

static int64_t
max_message_bytes(const struct shelf *shelf)
{
	return imap_account(shelf->folder->account)->max_message_bytes;
}

bool
opened_gate_size(const struct shelf *shelf, int64_t size, struct error *err)
{
	int64_t limit = max_message_bytes(shelf);

	if (size <= limit)
		return true;
	error_denied(err, "message_too_large",
	    "The message is larger than the account's "
	    "limits.max_message_bytes, %" G_GINT64_FORMAT ".",
	    limit);
	return error_detail(
	    err, "max_message_bytes", json_object_new_int64(limit));
}

const struct row *
opened_fetch_row(struct shelf *shelf, uint32_t uid,
    struct imap_exchange *exchange, GPtrArray **rows, struct error *err)
{
	if (!shelf_run_fetch(shelf, exchange, err))
		return NULL;
	*rows = rows_read(exchange);

	const struct row *row = rows_find(*rows, uid);

	for (unsigned i = 0; i < exchange->commands->len; i++)
		if (imap_replied(exchange->commands->pdata[i], "EXPUNGEISSUED"))
			row = NULL;
	if (row == NULL)
		imap_message_not_found(shelf->folder, uid, err);
	return row;
}

static struct imap_exchange *
new_exchange(struct opened *opened)
{
	struct imap_exchange *exchange = imap_exchange_new();

	g_ptr_array_add(opened->exchanges, exchange);
	return exchange;
}

/* Asks for one byte more than fits, which shows whether there is more. */
static void
ask_section(struct imap_command *command, const char *section, uint64_t bytes)
{
	imap_extend(command, " BODY.PEEK[%a]<0.%l>", section, bytes + 1);
}

static bool
lacks_content(const struct part *leaf)
{
	return leaf->role != PART_ATTACHMENT && leaf->shown_bytes > 0 &&
	    !part_is_at_hand(leaf) && leaf->content_length <= leaf->shown_bytes;
}

/* Gives the body's parts the sections that the row has. */
static bool
absorb_sections(struct opened *opened, const struct row *row, struct error *err)
{
	g_autoptr(GHashTable) by_section =
	    g_hash_table_new(g_str_hash, g_str_equal);
	int64_t received = 0;

	for (unsigned i = 0; i < opened->outline->leaves->len; i++) {
		struct part *leaf = opened->outline->leaves->pdata[i];

		if (lacks_content(leaf))
			g_hash_table_insert(by_section, leaf->section, leaf);
	}
	for (unsigned i = 0; i < row->names->len; i++) {
		const struct imap_value *name = row->names->pdata[i];
		const struct imap_value *value = name->next;
		g_autofree char *section = row_section(name->text);
		struct part *leaf = section != NULL ?
		    g_hash_table_lookup(by_section, section) :
		    NULL;

		if (leaf == NULL || imap_text(value) == NULL)
			continue;
		split_fill_part(leaf, value->text, value->length,
		    value->length > leaf->shown_bytes);
		received += value->length;
	}
	return opened_gate_size(opened->shelf, received, err);
}

static bool
fetch_body(struct opened *opened, struct error *err)
{
	struct imap_exchange *exchange = new_exchange(opened);
	struct imap_command *command = NULL;
	g_autoptr(GPtrArray) rows = NULL;
	size_t asked = 0;

	for (unsigned i = 0; i < opened->outline->leaves->len; i++) {
		const struct part *leaf = opened->outline->leaves->pdata[i];

		if (!lacks_content(leaf))
			continue;
		if (asked++ % SECTIONS_PER_COMMAND == 0)
			command = imap_ask(
			    exchange, "UID FETCH %u (UID", opened->uid);
		ask_section(command, leaf->section, leaf->shown_bytes);
	}
	if (asked == 0)
		return true;
	for (unsigned i = 0; i < exchange->commands->len; i++)
		imap_extend(exchange->commands->pdata[i], ")");

	const struct row *row =
	    opened_fetch_row(opened->shelf, opened->uid, exchange, &rows, err);

	return row != NULL && absorb_sections(opened, row, err);
}

/* For a large message whose description makes no sense. */
static bool
fetch_undescribed(struct opened *opened, struct error *err)
{
	struct imap_exchange *exchange = new_exchange(opened);
	int64_t limit =
	    MIN(max_message_bytes(opened->shelf), UNDESCRIBED_BYTES);
	g_autoptr(GPtrArray) rows = NULL;

	imap_ask(exchange, "UID FETCH %u (UID BODY.PEEK[]<0.%l>)", opened->uid,
	    (uint64_t)limit + 1);

	const struct row *row =
	    opened_fetch_row(opened->shelf, opened->uid, exchange, &rows, err);
	const struct imap_value *all = row_body(row, "");

	if (row == NULL ||
	    (all != NULL && !opened_gate_size(opened->shelf, all->length, err)))
		return false;
	if (all != NULL && all->length <= limit)
		opened->outline =
		    outline_new(split_message(all->text, all->length));
	else
		imap_malformed(
		    err, "it gives neither the message nor its structure");
	return opened->outline != NULL;
}

/* The cache may know that it is large, and where its body is. */
static void
ask_first(struct opened *opened, struct imap_exchange *exchange, bool with_body)
{
	g_autoptr(Summary) known = summary_recall(opened->shelf, opened->uid);
	int64_t limit = max_message_bytes(opened->shelf);
	struct imap_command *command =
	    imap_ask(exchange, "UID FETCH %u (UID FLAGS %t BODYSTRUCTURE",
	        opened->uid, SUMMARY_FACTS);

	exchange->max_memory = SUMMARY_MAX_REPLY_BYTES;
	if (known == NULL || known->size <= MIN(OPENED_WHOLE_BYTES, limit)) {
		ask_section(
		    command, "", (uint64_t)MIN(OPENED_WHOLE_BYTES, limit));
	} else {
		imap_extend(command, " %t", SUMMARY_HEADER);
		for (char **section = known->sections;
		     with_body && known->size <= limit && *section != NULL;
		     section++) {
			ask_section(command, *section, OUTLINE_MAX_BODY_BYTES);
			exchange->max_memory += OUTLINE_MAX_BODY_BYTES;
		}
	}
	imap_extend(command, ")");
}

static bool
read_outline(struct opened *opened, const struct row *row,
    const struct imap_value *start, const struct imap_value *header,
    struct error *err)
{
	/* Only what came can be trusted: some servers estimate sizes. */
	if (start != NULL && start->length <= OPENED_WHOLE_BYTES) {
		opened->outline =
		    outline_new(split_message(start->text, start->length));
		return true;
	}
	if (row_size(row) > UNDESCRIBED_BYTES ||
	    !split_is_sloppy(header->text, header->length))
		opened->outline =
		    structure_outline(row_item(row, "BODYSTRUCTURE"));
	if (opened->outline == NULL)
		return fetch_undescribed(opened, err);
	if (start != NULL)
		split_fill_message(
		    opened->outline->root, start->text, start->length, true);
	return absorb_sections(opened, row, err);
}

static bool
fetch_first(struct opened *opened, bool with_body, struct error *err)
{
	struct imap_exchange *exchange = new_exchange(opened);
	struct shelf *shelf = opened->shelf;
	g_autoptr(GPtrArray) rows = NULL;

	ask_first(opened, exchange, with_body);

	const struct row *row =
	    opened_fetch_row(shelf, opened->uid, exchange, &rows, err);
	const struct imap_value *start = row_body(row, "");
	const struct imap_value *header =
	    start != NULL ? start : summary_header(row);

	if (row == NULL || !opened_gate_size(shelf, row_size(row), err))
		return false;
	if (header == NULL) {
		imap_malformed(err, "it left out the message itself");
		return false;
	}
	if ((start != NULL && !opened_gate_size(shelf, start->length, err)) ||
	    !read_outline(opened, row, start, header, err))
		return false;
	opened->flags = item_flags(shelf->folder, row);
	opened->summary = summary_new(row, header, opened->outline);
	return true;
}

static void
release_exchange(void *exchange)
{
	imap_exchange_free(exchange);
}

struct opened *
opened_new(struct shelf *shelf, uint32_t uid, bool with_body, struct error *err)
{
	g_autoptr(Opened) opened = g_new0(struct opened, 1);

	opened->shelf = shelf;
	opened->uid = uid;
	opened->exchanges = g_ptr_array_new_with_free_func(release_exchange);
	if (!fetch_first(opened, with_body, err) ||
	    (with_body && !fetch_body(opened, err)))
		return NULL;
	return g_steal_pointer(&opened);
}

void
opened_free(struct opened *opened)
{
	if (opened == NULL)
		return;
	json_object_put(opened->flags);
	summary_release(opened->summary);
	outline_free(opened->outline);
	g_ptr_array_unref(opened->exchanges);
	g_free(opened);
}
