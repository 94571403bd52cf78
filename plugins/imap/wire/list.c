#include "plugins/imap/wire/list.h"

#include <stdlib.h>
#include <string.h>

#include "plugins/imap/names.h"

static const struct {
	const char *attribute;
	const char *kind;
} special_uses[] = {
	{ "\\All", "ALL" },
	{ "\\Archive", "ARCHIVE" },
	{ "\\Drafts", "DRAFTS" },
	{ "\\Flagged", "FLAGGED" },
	{ "\\Junk", "JUNK" },
	{ "\\Sent", "SENT" },
	{ "\\Trash", "TRASH" },
};

static void
entry_free(void *data)
{
	struct imap_entry *entry = data;

	g_free(entry->name);
	g_free(entry->wire_name);
	g_free(entry);
}

static void
note_attribute(struct imap_entry *entry, const struct imap_value *attribute)
{
	if (imap_is(attribute, "\\Noselect") ||
	    imap_is(attribute, "\\NonExistent"))
		entry->selectable = false;
	if (imap_is(attribute, "\\All") || imap_is(attribute, "\\Flagged") ||
	    imap_is(attribute, "\\Important"))
		entry->is_view = true;
	if (imap_is(attribute, "\\Trash"))
		entry->marked_trash = true;
	for (size_t i = 0; i < G_N_ELEMENTS(special_uses); i++)
		if (imap_is(attribute, special_uses[i].attribute))
			entry->special_use = special_uses[i].kind;
}

/* Arguments are trimmed, so "Work " would lead a caller to "Work". */
static bool
can_be_named(const struct imap_value *name)
{
	return imap_name(name) != NULL && name->length > 0 &&
	    g_utf8_validate(name->text, -1, NULL) &&
	    !imap_has_control(name->text) && name->text[0] != ' ' &&
	    name->text[name->length - 1] != ' ';
}

bool
imap_has_parent(const char *name, size_t length, char separator)
{
	char next = name[length];

	if (next != '/' && next != '.' && (next == '\0' || next != separator))
		return false;
	return length != strlen("INBOX") || !g_str_has_prefix(name, "INBOX");
}

bool
imap_is_below(const char *name, const char *parent, char separator)
{
	return g_str_has_prefix(name, parent) &&
	    imap_has_parent(name, strlen(parent), separator);
}

static struct imap_entry *
read_entry(const struct imap_response *response)
{
	const char *separator = imap_text(imap_after(response->values, 1));
	const struct imap_value *name = imap_after(response->values, 2);
	struct imap_entry *entry;

	if (!g_str_equal(response->name, "LIST") || !can_be_named(name))
		return NULL;
	entry = g_new0(struct imap_entry, 1);
	entry->name = imap_name_decode(name->text);
	entry->wire_name = g_strdup(name->text);
	if (separator != NULL && g_ascii_isgraph(separator[0]))
		entry->separator = separator[0];
	entry->selectable = true;
	imap_each (response->values, attribute)
		note_attribute(entry, attribute);
	return entry;
}

static int
compare_name(const void *name, const void *entry)
{
	return strcmp(name, (*(const struct imap_entry *const *)entry)->name);
}

static int
compare_entries(const void *left, const void *right)
{
	const struct imap_entry *a = *(const struct imap_entry *const *)left;
	const struct imap_entry *b = *(const struct imap_entry *const *)right;
	int order = strcmp(a->name, b->name);

	return order != 0 ? order : b->selectable - a->selectable;
}

/* In order of name, those that start with an entry's name come right after. */
static void
spread_trash(GPtrArray *entries, size_t first)
{
	struct imap_entry *trash = entries->pdata[first];

	trash->in_trash = true;
	for (size_t i = first + 1; i < entries->len; i++) {
		struct imap_entry *entry = entries->pdata[i];

		if (!g_str_has_prefix(entry->name, trash->name))
			return;
		entry->in_trash |=
		    imap_is_below(entry->name, trash->name, entry->separator);
	}
}

GPtrArray *
imap_entries_read(const GPtrArray *responses)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
	struct imap_entry *last = NULL;

	for (size_t i = 0; i < responses->len; i++) {
		struct imap_entry *entry = read_entry(responses->pdata[i]);

		if (entry != NULL)
			g_ptr_array_add(all, entry);
	}
	g_ptr_array_sort(all, compare_entries);
	for (size_t i = 0; i < all->len; i++) {
		struct imap_entry *entry = all->pdata[i];

		if (last != NULL && g_str_equal(last->name, entry->name)) {
			last->is_view |= entry->is_view;
			last->marked_trash |= entry->marked_trash;
			entry_free(entry);
			continue;
		}
		g_ptr_array_add(entries, entry);
		last = entry;
	}
	for (size_t i = 0; i < entries->len; i++)
		if (((struct imap_entry *)entries->pdata[i])->marked_trash)
			spread_trash(entries, i);
	return entries;
}

const struct imap_entry *
imap_entries_find(const GPtrArray *entries, const char *name)
{
	const struct imap_entry *const *found = NULL;

	if (entries->len > 0)
		found = bsearch(name, entries->pdata, entries->len,
		    sizeof(entries->pdata[0]), compare_name);
	return found != NULL ? *found : NULL;
}

bool
imap_names_folder(const struct imap_value *value, const char *name)
{
	g_autofree char *decoded = NULL;

	if (imap_name(value) != NULL)
		decoded = imap_name_decode(value->text);
	return g_strcmp0(decoded, name) == 0;
}
