#include "plugins/imap/read/item.h"

#include "plugins/imap/read/describe.h"
#include "plugins/imap/read/preview.h"
#include "plugins/imap/read/structure.h"
#include "shared/bulk.h"

struct item *
item_new(struct shelf *shelf, uint32_t uid, int64_t rank)
{
	struct item *item = g_new(struct item, 1);

	*item = (struct item){ .shelf = shelf, .uid = uid, .rank = rank };
	return item;
}

static void
item_free(void *data)
{
	struct item *item = data;

	if (item == NULL)
		return;
	json_object_put(item->flags);
	summary_release(item->summary);
	preview_free(item->preview);
	g_free(item);
}

GPtrArray *
items_new(void)
{
	return g_ptr_array_new_with_free_func(item_free);
}

json_object *
item_flags(const struct imap_folder *folder, const struct row *row)
{
	json_object *flags = json_object_new_array_ext(2);

	for (const struct imap_value *flag =
	         imap_item(row_item(row, "FLAGS"), 0);
	     flag != NULL; flag = flag->next) {
		const char *shown = imap_name(flag) != NULL ?
		    imap_flag_shown(&folder->rights, flag->text) :
		    NULL;

		if (shown != NULL)
			value_append_string(flags, shown);
	}
	return flags;
}

/* No text is fetched that policy would not show. */
static unsigned
allowed(const struct shelf *shelf, unsigned need)
{
	return shelf->folder->rights.allows[IMAP_READ] ?
	    need :
	    need & ~(unsigned)NEED_SNIPPET;
}

char *
item_details(const struct shelf *shelf, unsigned need)
{
	if (!(allowed(shelf, need) & NEED_SNIPPET))
		return g_strdup(SUMMARY_ITEMS);

	g_autofree char *preview = preview_item(shelf);

	return g_strconcat(SUMMARY_ITEMS " ", preview, NULL);
}

char *
item_flags_and_details(const struct shelf *shelf, unsigned need)
{
	g_autofree char *details = item_details(shelf, need);

	return g_strconcat("FLAGS ", details, NULL);
}

void
item_drop_summary(struct item *item)
{
	g_clear_pointer(&item->summary, summary_release);
	bulk_dropped(item->made);
	item->made = 0;
}

bool
item_lacks_details(const struct item *item, unsigned need)
{
	if (item->gone || item->preview != NULL || !(need & NEED_SUMMARY))
		return false;
	return item->summary == NULL ||
	    (item->summary->snippet == NULL &&
	        (allowed(item->shelf, need) & NEED_SNIPPET));
}

void
item_end_preview(struct item *item, bool finished)
{
	preview_complete(item->preview, item->summary);
	if (finished) {
		item->summary->row_start = describe_row_start(item);
		summary_remember(item->shelf, item->uid, item->summary);
	}
	g_clear_pointer(&item->preview, preview_free);
}

static void
absorb_details(struct item *item, const struct row *row, unsigned need)
{
	g_autoptr(Outline) outline =
	    structure_outline(row_item(row, "BODYSTRUCTURE"));

	summary_release(item->summary);
	item->summary = summary_new(row, summary_header(row), outline);
	/* Its row, once that is written, holds it all again. */
	item->made = 2 * item->summary->weight;
	bulk_made(item->made);
	if (!(allowed(item->shelf, need) & NEED_SNIPPET)) {
		summary_remember(item->shelf, item->uid, item->summary);
		return;
	}
	item->preview =
	    preview_new(item->shelf, row, g_steal_pointer(&outline));
	if (!preview_wants_more(item->preview))
		item_end_preview(item, true);
}

void
item_absorb(struct item *item, const struct row *row, unsigned need)
{
	if ((need & NEED_FLAGS) && row_item(row, "FLAGS") != NULL) {
		json_object_put(item->flags);
		item->flags = item_flags(item->shelf->folder, row);
	}
	if (item_lacks_details(item, need) && summary_header(row) != NULL)
		absorb_details(item, row, need);
}

void
items_absorb(struct item *const *items, size_t count,
    const struct imap_exchange *answer, unsigned need)
{
	g_autoptr(GPtrArray) rows = answer != NULL ? rows_read(answer) : NULL;

	for (size_t i = 0; rows != NULL && i < count; i++)
		item_absorb(items[i], rows_find(rows, items[i]->uid), need);
}
