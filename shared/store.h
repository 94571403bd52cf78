/*
 * The store: one LMDB environment under plugin_data_dir, shared by all workers
 * and by other servers on the same root. It has a table of JSON records for
 * each plugin, and beside it a private directory for each.
 *
 * All calls block, so they stay off the event loop. Failures are logged with
 * their cause, and come back as ERROR_EXHAUSTED for a full disk, else as
 * ERROR_INTERNAL. Never hold a transaction across network traffic.
 */
#pragma once

#include "shared/error.h"
#include "shared/io.h"
#include "shared/value.h"

#define STORE_FORMAT_VERSION 1

/* Tables of the core. A plugin's table has the plugin's name. */
#define STORE_ARTIFACTS "_artifacts"
#define STORE_TOTALS "_totals"
/* For records that plugins have in common. */
#define STORE_COMMON "_common"

/*
 * Once in each process, after any fork; makes what is missing. The message of
 * a failure is for the operator, and names paths.
 */
bool store_open(const char *root, struct error *err);
void store_close(void);

/* Frees the read slots of processes that have died. */
void store_forget_dead_readers(void);

/* A transaction stays on its thread, which has one at a time. */
struct txn;
typedef struct txn Txn;

struct txn *txn_read(struct error *err);
/* Waits for every other writer. */
struct txn *txn_write(struct error *err);

/*
 * Syncs to disk, and ends and clears *txn. It fails, changing nothing, if any
 * call on the transaction failed.
 */
bool txn_commit(struct txn **txn, struct error *err);
/* Ends a transaction and discards its changes. Accepts NULL. */
void txn_abort(struct txn *txn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Txn, txn_abort)

/* Sets *record to a new object, or to NULL if the key is absent. */
bool txn_get(struct txn *txn, const char *table, const char *key,
    json_object **record, struct error *err);

/* A failure of these two shows at the commit. The record is borrowed. */
void txn_put(
    struct txn *txn, const char *table, const char *key, json_object *record);
void txn_delete(struct txn *txn, const char *table, const char *key);

/*
 * Visits the keys that start with prefix, in order, until visit returns false.
 * It borrows both arguments, and may put and delete.
 */
typedef bool txn_visitor(const char *key, json_object *record, void *context);
bool txn_scan(struct txn *txn, const char *table, const char *prefix,
    txn_visitor *visit, void *context, struct error *err);

/* txn_get() and txn_put(), each in a transaction of its own. */
bool store_get(const char *table, const char *key, json_object **record,
    struct error *err);
bool store_put(
    const char *table, const char *key, json_object *record, struct error *err);

/* A descriptor, which the store keeps, for the directory of a table's files. */
int store_directory(const char *table);

/* Fails if the disk is so full that the next record might not fit. */
bool store_has_room(struct error *err);

/* A new file there, with no name and mode 0600; or -1. The caller closes it. */
int store_scratch_file(const char *table, struct error *err);

/* Names a scratch file, which the caller has synced, and syncs the name. */
bool store_link_file(
    const char *table, int fd, const char *name, struct error *err);
/* Gives the first size bytes of such a file to take, in pieces. */
bool store_read_file(
    int fd, uint64_t size, byte_sink *take, void *context, struct error *err);

/*
 * Takes a named lock that excludes every thread and process on this root, and
 * that ends when the returned descriptor is closed or its process dies.
 * Returns -1 with ERROR_CONFLICT if another holds it until the deadline (see
 * g_get_monotonic_time(); 0 tries once).
 */
int store_lock(
    const char *table, const char *name, gint64 deadline, struct error *err);
/* The same for the numbers from first to last under a name. */
int store_lock_span(const char *table, const char *name, uint32_t first,
    uint32_t last, gint64 deadline, struct error *err);

/*
 * Logs a failure on one of the store's files, given as errno or as LMDB's
 * code, and fills *err. Returns false.
 */
bool store_file_error(struct error *err, const char *doing, int code);
