#include "plugins/imap/read/rows.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *const imap_month_names[12] = { "Jan", "Feb", "Mar", "Apr", "May",
	"Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" };

static void
row_free(void *data)
{
	struct row *row = data;

	if (row != NULL)
		g_ptr_array_unref(row->names);
	g_free(row);
}

static int
compare_rows(const void *left, const void *right)
{
	return imap_uid_compare(&(*(struct row *const *)left)->uid,
	    &(*(struct row *const *)right)->uid);
}

static void
add_response(GPtrArray *rows, GHashTable *by_number,
    const struct imap_response *response)
{
	void *number = GUINT_TO_POINTER(response->number);
	struct row *row = g_hash_table_lookup(by_number, number);
	uint32_t uid = imap_fetched_uid(response);

	if (row == NULL || (uid != 0 && row->uid != 0 && uid != row->uid)) {
		row = g_new0(struct row, 1);
		row->number = response->number;
		row->names = g_ptr_array_new();
		g_ptr_array_add(rows, row);
		g_hash_table_insert(by_number, number, row);
	}
	if (uid != 0)
		row->uid = uid;
	for (const struct imap_value *name = imap_item(response->values, 0);
	     name != NULL && name->next != NULL; name = name->next->next)
		g_ptr_array_add(row->names, (void *)name);
}

/* Joins the rows of one UID, and drops those of none. rows is sorted. */
static void
join_rows(GPtrArray *rows)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < rows->len; i++) {
		struct row *row = g_steal_pointer(&rows->pdata[i]);
		struct row *last = kept > 0 ? rows->pdata[kept - 1] : NULL;

		if (row->uid == 0) {
			row_free(row);
		} else if (last != NULL && last->uid == row->uid) {
			g_ptr_array_extend(last->names, row->names, NULL, NULL);
			row_free(row);
		} else {
			rows->pdata[kept++] = row;
		}
	}
	g_ptr_array_set_size(rows, (int)kept);
}

GPtrArray *
rows_read(const struct imap_exchange *exchange)
{
	GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
	g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < exchange->responses->len; i++) {
		const struct imap_response *response =
		    exchange->responses->pdata[i];

		if (g_str_equal(response->name, "FETCH"))
			add_response(rows, by_number, response);
		else if (g_str_equal(response->name, "EXPUNGE"))
			g_hash_table_remove_all(by_number);
	}
	g_ptr_array_sort(rows, compare_rows);
	join_rows(rows);
	return rows;
}

const struct row *
rows_find(const GPtrArray *rows, uint32_t uid)
{
	const struct row *key = &(struct row){ .uid = uid };
	struct row **found = rows->len == 0 ?
	    NULL :
	    bsearch(&key, rows->pdata, rows->len, sizeof(void *), compare_rows);

	return found != NULL ? *found : NULL;
}

const struct imap_value *
row_item(const struct row *row, const char *name)
{
	for (unsigned i = row != NULL ? row->names->len : 0; i-- > 0;) {
		const struct imap_value *item = row->names->pdata[i];

		if (imap_is(item, name))
			return item->next;
	}
	return NULL;
}

char *
row_section(const char *name)
{
	if (g_ascii_strncasecmp(name, "BODY[", 5) != 0)
		return NULL;
	/* Servers repeat a list of header fields each in their own way. */
	return g_ascii_strup(name + 5, (ssize_t)strcspn(name + 5, " (]"));
}

const struct imap_value *
row_body(const struct row *row, const char *section)
{
	for (unsigned i = row != NULL ? row->names->len : 0; i-- > 0;) {
		const struct imap_value *item = row->names->pdata[i];
		g_autofree char *named = row_section(item->text);

		if (g_strcmp0(named, section) == 0 &&
		    (imap_text(item->next) != NULL ||
		        item->next->type == IMAP_STREAMED))
			return item->next;
	}
	return NULL;
}

int64_t
row_size(const struct row *row)
{
	uint64_t size = 0;

	imap_number(row_item(row, "RFC822.SIZE"), &size);
	return (int64_t)MIN(size, INT64_MAX);
}

struct arrival
row_arrival(const struct row *row)
{
	const char *text = imap_text(row_item(row, "INTERNALDATE"));
	struct arrival arrival = { 0 };
	struct tm time = { 0 };

	if (text == NULL || strptime(text, " %d-%b-%Y %T %z", &time) == NULL)
		return arrival;

	long offset = time.tm_gmtoff, minutes = labs(offset) / 60;
	size_t length =
	    strftime(arrival.text, sizeof(arrival.text), "%FT%T", &time);

	g_snprintf(arrival.text + length, sizeof(arrival.text) - length,
	    "%c%02ld:%02ld", offset < 0 ? '-' : '+', minutes / 60,
	    minutes % 60);
	arrival.seconds = timegm(&time) - offset;
	return arrival;
}
