/* The reply to LIST. */
#pragma once

#include "plugins/imap/wire/response.h"

struct imap_entry {
	char *name; /* see imap_name_decode() */
	char *wire_name;
	char separator; /* 0 if there is no hierarchy */
	bool selectable;
	/* The kind that its special-use attribute suggests, or NULL. */
	const char *special_use;
	bool is_view; /* it shows mail that is kept in other folders */
	bool marked_trash; /* it has the attribute \Trash */
	bool in_trash; /* it or a folder above it has */
};

/*
 * A new array that owns its entries, in order of name, each name once. Names
 * that no caller could give are left out.
 */
GPtrArray *imap_entries_read(const GPtrArray *responses);

const struct imap_entry *imap_entries_find(
    const GPtrArray *entries, const char *name);

/*
 * Whether the first length bytes of name are a folder above it. Policy applies
 * before the server is asked for its separator, so a slash and a dot always
 * count. INBOX is no one's parent: some servers keep every folder below it.
 */
bool imap_has_parent(const char *name, size_t length, char separator);
bool imap_is_below(const char *name, const char *parent, char separator);

/* Whether a value in some reply is the server's spelling of this folder. */
bool imap_names_folder(const struct imap_value *value, const char *name);
