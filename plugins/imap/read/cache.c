#include "plugins/imap/read/cache.h"

#include <pthread.h>
#include <string.h>

#include "shared/bulk.h"

/* Or a few odd messages would push out all the rest. */
#define MAX_ENTRY_BYTES (CACHE_MAX_BYTES / 64)
/* What stays when a huge read needs the room: the latest few pages. */
#define LEAST_BYTES (CACHE_MAX_BYTES / 8)

struct entry {
	GList link;
	struct cache_key key; /* it owns the strings */
	void *value;
	GDestroyNotify release;
	size_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *entries;
static GQueue by_use; /* the most recent first */
static size_t total_bytes;

static unsigned
key_hash(const void *data)
{
	const struct cache_key *key = data;

	return (g_str_hash(key->login) * 31 + g_str_hash(key->folder)) * 31 +
	    (unsigned)key->number;
}

static gboolean
key_equal(const void *left, const void *right)
{
	const struct cache_key *a = left, *b = right;

	return a->number == b->number && a->kind == b->kind &&
	    a->uidvalidity == b->uidvalidity &&
	    a->preview_bytes == b->preview_bytes &&
	    g_str_equal(a->folder, b->folder) &&
	    g_str_equal(a->login, b->login);
}

static void
entry_free(void *data)
{
	struct entry *entry = data;

	g_queue_unlink(&by_use, &entry->link);
	total_bytes -= entry->bytes;
	entry->release(entry->value);
	g_free((char *)entry->key.login);
	g_free((char *)entry->key.folder);
	g_free(entry);
}

static void
shrink_to(size_t bytes)
{
	while (total_bytes > bytes) {
		const struct entry *oldest = g_queue_peek_tail(&by_use);

		g_hash_table_remove(entries, &oldest->key);
	}
}

static void
make_room(void)
{
	pthread_mutex_lock(&lock);
	shrink_to(LEAST_BYTES);
	pthread_mutex_unlock(&lock);
}

void *
cache_get(struct cache_key key)
{
	struct entry *entry = NULL;
	void *value = NULL;

	pthread_mutex_lock(&lock);
	if (entries != NULL)
		entry = g_hash_table_lookup(entries, &key);
	if (entry != NULL) {
		g_queue_unlink(&by_use, &entry->link);
		g_queue_push_head_link(&by_use, &entry->link);
		value = g_atomic_rc_box_acquire(entry->value);
	}
	pthread_mutex_unlock(&lock);
	return value;
}

void
cache_put(
    struct cache_key key, void *value, GDestroyNotify release, size_t bytes)
{
	if (bytes > MAX_ENTRY_BYTES)
		return;

	struct entry *entry = g_new(struct entry, 1);

	key.login = g_strdup(key.login);
	key.folder = g_strdup(key.folder);
	*entry = (struct entry){
		.link.data = entry,
		.key = key,
		.value = g_atomic_rc_box_acquire(value),
		.release = release,
		.bytes = bytes + sizeof(*entry) + strlen(key.login) +
		    strlen(key.folder),
	};
	pthread_mutex_lock(&lock);
	if (entries == NULL) {
		entries = g_hash_table_new_full(
		    key_hash, key_equal, NULL, entry_free);
		bulk_set_relief(make_room);
	}
	g_hash_table_replace(entries, &entry->key, entry);
	g_queue_push_head_link(&by_use, &entry->link);
	total_bytes += entry->bytes;
	shrink_to(CACHE_MAX_BYTES);
	pthread_mutex_unlock(&lock);
}
