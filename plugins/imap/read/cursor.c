#include "plugins/imap/read/cursor.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <string.h>

#include "plugins/imap/account.h"
#include "shared/crypto.h"
#include "shared/store.h"

#define RECORD "cursor-key"
#define KEY_BYTES 32
#define SEAL_LENGTH 24 /* in hexadecimal digits */

static json_object *
create_key(struct error *err)
{
	g_autoptr(Txn) txn = txn_write(err);
	g_autoptr(json_object) record = NULL;

	if (txn == NULL || !txn_get(txn, IMAP_TABLE, RECORD, &record, err))
		return NULL;
	/* Unless another worker came first. */
	if (record == NULL) {
		g_autofree char *key = random_token(KEY_BYTES);

		record = json_object_new_object();
		value_put_string(record, "key", key);
		txn_put(txn, IMAP_TABLE, RECORD, record);
	}
	return txn_commit(&txn, err) ? g_steal_pointer(&record) : NULL;
}

static EVP_MAC_CTX *
load_key(struct error *err)
{
	g_autoptr(json_object) record = NULL;

	if (!store_get(IMAP_TABLE, RECORD, &record, err) ||
	    (record == NULL && (record = create_key(err)) == NULL))
		return NULL;
	return hmac_new(value_string(record, "key"));
}

/* The key never changes, so a worker reads it once. */
static const EVP_MAC_CTX *
sealer(struct error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static EVP_MAC_CTX *kept;
	const EVP_MAC_CTX *hmac;

	pthread_mutex_lock(&lock);
	if (kept == NULL)
		kept = load_key(err);
	hmac = kept;
	pthread_mutex_unlock(&lock);
	return hmac;
}

static char *
seal_of(const char *search, const char *payload, struct error *err)
{
	const EVP_MAC_CTX *hmac = sealer(err);

	if (hmac == NULL)
		return NULL;

	g_autofree char *text = g_strconcat(payload, "\n", search, NULL);
	char *seal = hmac_hex(hmac, text);

	seal[SEAL_LENGTH] = '\0';
	return seal;
}

char *
cursor_issue(const char *search, const struct item *last, struct error *err)
{
	g_autofree char *folder =
	    g_uri_escape_string(last->shelf->folder->name, NULL, false);
	g_autofree char *payload =
	    g_strdup_printf(".%" PRIu32 ".%" PRIu32 ".%" PRId64 ".%s",
	        last->shelf->uidvalidity, last->uid, last->rank, folder);
	g_autofree char *seal = seal_of(search, payload, err);

	return seal != NULL ? g_strconcat(seal, payload, NULL) : NULL;
}

struct position *
cursor_redeem(struct call *call, const char *search, const char *cursor,
    struct error *err)
{
	const char *payload = cursor + strnlen(cursor, SEAL_LENGTH);
	g_autofree char *seal = seal_of(search, payload, err);

	if (seal == NULL)
		return NULL;
	/* With a newline, part of the search could pass for the payload. */
	if (*payload == '\0' || strchr(payload, '\n') != NULL ||
	    CRYPTO_memcmp(seal, cursor, SEAL_LENGTH) != 0) {
		error_invalid(err,
		    "The argument cursor is not a next_cursor of this search. "
		    "Pass it unchanged, with the same folders, filters and "
		    "sort, or leave it out to start again.");
		return NULL;
	}

	g_auto(GStrv) fields = g_strsplit(payload + 1, ".", 4);
	struct position *position = call_new(call, struct position);

	position->uidvalidity = (uint32_t)g_ascii_strtoull(fields[0], NULL, 10);
	position->uid = (uint32_t)g_ascii_strtoull(fields[1], NULL, 10);
	position->rank = g_ascii_strtoll(fields[2], NULL, 10);
	position->folder =
	    call_own(call, g_uri_unescape_string(fields[3], NULL), g_free);
	return position;
}
