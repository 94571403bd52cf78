/* Opens the store: its directories, its tables and its format version. */
#include "shared/store_tables.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "shared/log.h"
#include "shared/plugin.h"

/* Holds LMDB's files, and as a table the format version. */
#define OWN_TABLE "_store"

/* Address space only; the file grows as it fills. */
#define MAP_BYTES ((size_t)(sizeof(size_t) > 4 ? 8192 : 512) * 1024 * 1024)
#define MAX_READERS 1024

static MDB_env *environment;
static GArray *tables;

MDB_env *
store_environment(void)
{
	return environment;
}

const struct table *
store_table(const char *name)
{
	for (unsigned i = 0; i < tables->len; i++)
		if (strcmp(g_array_index(tables, struct table, i).name, name) ==
		    0)
			return &g_array_index(tables, struct table, i);
	g_assert_not_reached();
}

int
store_directory(const char *table)
{
	return store_table(table)->directory;
}

bool
store_file_error(struct error *err, const char *doing, int code)
{
	log_error("store: cannot %s: %s", doing, mdb_strerror(code));
	if (code == ENOSPC || code == EDQUOT || code == EFBIG ||
	    code == MDB_MAP_FULL)
		error_set(err, ERROR_EXHAUSTED, NULL,
		    "The server's disk is full; try again later.");
	else if (code == EMFILE || code == ENFILE)
		error_set(err, ERROR_EXHAUSTED, NULL,
		    "The server has too many files open; try again later.");
	else if (code == MDB_READERS_FULL)
		error_set(err, ERROR_EXHAUSTED, NULL,
		    "The server's storage is busy; try again later.");
	else
		return error_set(err, ERROR_INTERNAL, NULL,
		    "The server's storage failed; its log has the cause.");
	return error_retry(err, TRANSIENT_YES, REPLAY_UNKNOWN);
}

static bool
open_failed(struct error *err, const char *path, int code)
{
	return error_set(err, ERROR_INTERNAL, NULL,
	    "cannot open the store at %s: %s", path, mdb_strerror(code));
}

static bool
add_table(const char *root, const char *name, struct error *err)
{
	g_autofree char *path = g_build_filename(root, name, NULL);
	struct table table = { .name = name };

	if (g_mkdir_with_parents(path, 0700) != 0 ||
	    (table.directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) <
	        0)
		return open_failed(err, path, errno);
	g_array_append_val(tables, table);
	return true;
}

static bool
add_tables(const char *root, struct error *err)
{
	static const char *const core[] = { OWN_TABLE, STORE_ARTIFACTS,
		STORE_TOTALS, STORE_COMMON };

	tables = g_array_new(FALSE, FALSE, sizeof(struct table));
	for (size_t i = 0; i < G_N_ELEMENTS(core); i++)
		if (!add_table(root, core[i], err))
			return false;
	for (size_t i = 0; plugin_registry[i] != NULL; i++)
		if (!add_table(root, plugin_registry[i]->name, err))
			return false;
	return true;
}

static int
open_environment(const char *root)
{
	g_autofree char *path = g_build_filename(root, OWN_TABLE, NULL);
	int code;

	if ((code = mdb_env_create(&environment)) != 0 ||
	    (code = mdb_env_set_maxdbs(environment, tables->len)) != 0 ||
	    (code = mdb_env_set_maxreaders(environment, MAX_READERS)) != 0 ||
	    (code = mdb_env_set_mapsize(environment, MAP_BYTES)) != 0)
		return code;
	return mdb_env_open(environment, path, MDB_NOTLS, 0600);
}

/*
 * Before any other table is touched. The version is plain digits, which a
 * release of any format can read.
 */
static bool
check_format(MDB_txn *txn, const char *root, struct error *err)
{
	char name[] = "format", ours[] = G_STRINGIFY(STORE_FORMAT_VERSION);
	MDB_val key = { strlen(name), name }, found = { strlen(ours), ours };
	g_autofree char *theirs = NULL;
	MDB_dbi own;
	int code = mdb_dbi_open(txn, OWN_TABLE, MDB_CREATE, &own);

	if (code == 0)
		code = mdb_put(txn, own, &key, &found, MDB_NOOVERWRITE);
	if (code != MDB_KEYEXIST)
		return code == 0 || open_failed(err, root, code);
	theirs = g_strndup(found.mv_data, found.mv_size);
	return strcmp(theirs, ours) == 0 ||
	    error_set(err, ERROR_INTERNAL, NULL,
	        "the store at %s has format version %s, and this release "
	        "reads version %s; upgrade Arbiter",
	        root, theirs, ours);
}

static bool
open_tables(MDB_txn *txn, const char *root, struct error *err)
{
	int code = 0;

	for (unsigned i = 0; i < tables->len && code == 0; i++) {
		struct table *table = &g_array_index(tables, struct table, i);

		code = mdb_dbi_open(txn, table->name, MDB_CREATE, &table->dbi);
	}
	return code == 0 || open_failed(err, root, code);
}

static bool
open_database(const char *root, struct error *err)
{
	MDB_txn *txn = NULL;
	int code;

	if ((code = open_environment(root)) != 0 ||
	    (code = mdb_txn_begin(environment, NULL, 0, &txn)) != 0)
		return open_failed(err, root, code);
	if (!check_format(txn, root, err) || !open_tables(txn, root, err)) {
		mdb_txn_abort(txn);
		return false;
	}
	code = mdb_txn_commit(txn);
	return code == 0 || open_failed(err, root, code);
}

bool
store_open(const char *root, struct error *err)
{
	bool opened = add_tables(root, err);

	if (opened) {
		/* LMDB's own set-up can fail when two processes race to it. */
		(void)flock(store_directory(OWN_TABLE), LOCK_EX);
		opened = open_database(root, err);
		(void)flock(store_directory(OWN_TABLE), LOCK_UN);
	}
	if (!opened)
		store_close();
	return opened;
}

void
store_close(void)
{
	g_clear_pointer(&environment, mdb_env_close);
	for (unsigned i = 0; tables != NULL && i < tables->len; i++)
		close(g_array_index(tables, struct table, i).directory);
	g_clear_pointer(&tables, g_array_unref);
}

void
store_forget_dead_readers(void)
{
	int code = mdb_reader_check(environment, NULL);

	if (code != 0)
		log_warn(
		    "store: cannot free dead readers: %s", mdb_strerror(code));
}
