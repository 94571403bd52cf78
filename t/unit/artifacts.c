/* The artifact store, on a clock that the tests move. */
#include "t/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "shared/artifacts.h"
#include "shared/store.h"

static const struct agent ada = { .name = "ada" };
static gint64 now = G_GINT64_CONSTANT(1800000000) * G_TIME_SPAN_SECOND;
static struct limits limits;
static struct error err;
static char *root;

/* Takes the place of GLib's. */
gint64
g_get_real_time(void)
{
	return now;
}

static void
pass_seconds(gint64 seconds)
{
	now += seconds * G_TIME_SPAN_SECOND;
}

static int
open_store(void **state G_GNUC_UNUSED)
{
	limits = (struct limits){ .max_artifact_bytes = 10,
		.max_artifact_storage_bytes = 100000,
		.max_artifact_count = 2 };
	root = g_dir_make_tmp(NULL, NULL);
	return !store_open(root, &err);
}

static int
remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
    int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	return remove(path);
}

static int
remove_store(void **state G_GNUC_UNUSED)
{
	g_autofree char *path = g_steal_pointer(&root);

	store_close();
	error_clear(&err);
	return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Returns the receipt for five bytes, or NULL. */
static json_object *
upload(void)
{
	g_autoptr(Draft) draft = draft_open(&limits, 0, &err);

	if (draft == NULL || !draft_write(draft, "hello", 5, &err))
		return NULL;
	return draft_publish_upload(draft, &ada, "a.txt", "text/plain", &err);
}

static enum error_code
try(struct artifact *(*way)(const char *, const char *, struct error *),
    json_object *receipt)
{
	error_clear(&err);
	artifact_free(way(value_string(receipt, "artifact_id"),
	    value_string(receipt, "nonce"), &err));
	return err.code;
}

static bool
has_file(const char *name)
{
	return faccessat(store_directory(STORE_ARTIFACTS), name, F_OK, 0) == 0;
}

static void
each_access_restarts_the_idle_time(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) receipt = upload();

	for (int i = 0; i < 2; i++) {
		pass_seconds(ARTIFACT_IDLE_SECONDS);
		assert_int_equal(try(artifact_inspect, receipt), ERROR_NONE);
	}
	pass_seconds(ARTIFACT_IDLE_SECONDS + 1);
	assert_int_equal(try(artifact_claim, receipt), ERROR_ARTIFACT_EXPIRED);
	assert_int_equal(
	    try(artifact_claim, receipt), ERROR_ARTIFACT_NOT_FOUND);
	assert_false(has_file(value_string(receipt, "artifact_id")));
}

static void
access_cannot_keep_one_past_a_day(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) receipt = upload();

	for (int i = 0; i < ARTIFACT_LIFE_SECONDS / ARTIFACT_IDLE_SECONDS;
	     i++) {
		pass_seconds(ARTIFACT_IDLE_SECONDS);
		assert_int_equal(try(artifact_inspect, receipt), ERROR_NONE);
	}
	pass_seconds(1);
	assert_int_equal(
	    try(artifact_inspect, receipt), ERROR_ARTIFACT_EXPIRED);
}

static void
only_expiry_gives_room_back(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) first = upload();
	g_autoptr(json_object) second = upload();
	g_autoptr(json_object) third = NULL;

	assert_int_equal(try(artifact_claim, first), ERROR_NONE);
	assert_null(upload());
	assert_int_equal(value_int(err.details, "max_artifact_count"), 2);

	pass_seconds(ARTIFACT_IDLE_SECONDS);
	assert_int_equal(try(artifact_inspect, second), ERROR_NONE);
	pass_seconds(1);
	third = upload();
	assert_non_null(third);
	assert_false(has_file(value_string(first, "artifact_id")));
	assert_int_equal(try(artifact_claim, second), ERROR_NONE);
}

static void
the_byte_budget_is_exact(void **state G_GNUC_UNUSED)
{
	limits.max_artifact_storage_bytes = ARTIFACT_RECORD_BYTES + 4;
	assert_null(upload());
	assert_int_equal(err.code, ERROR_DENIED);

	limits.max_artifact_storage_bytes = 2 * (ARTIFACT_RECORD_BYTES + 5) - 1;
	assert_int_equal(json_object_put(upload()), 1);
	assert_null(upload());
	assert_int_equal(err.code, ERROR_EXHAUSTED);
	assert_null(value_get(err.details, "max_artifact_count"));

	limits.max_artifact_storage_bytes++;
	assert_int_equal(json_object_put(upload()), 1);
}

static void
a_wrong_nonce_learns_nothing(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) receipt = upload();

	assert_int_equal(try(artifact_claim, receipt), ERROR_NONE);
	assert_int_equal(
	    try(artifact_inspect, receipt), ERROR_ARTIFACT_CONSUMED);
	value_put_string(receipt, "nonce", "guess");
	assert_int_equal(
	    try(artifact_inspect, receipt), ERROR_ARTIFACT_NOT_FOUND);
}

static void
a_sweep_squares_files_and_records(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) kept = upload();
	g_autoptr(json_object) lost = upload();
	int directory = store_directory(STORE_ARTIFACTS);

	assert_int_equal(renameat(directory, value_string(lost, "artifact_id"),
	                     directory, "stray"),
	    0);
	assert_true(artifacts_sweep(&err));
	assert_false(has_file("stray"));
	assert_int_equal(try(artifact_claim, lost), ERROR_ARTIFACT_NOT_FOUND);
	assert_int_equal(try(artifact_claim, kept), ERROR_NONE);
	assert_int_equal(json_object_put(upload()), 1);
}

static void
a_lock_excludes_until_it_is_closed(void **state G_GNUC_UNUSED)
{
	int held = store_lock(STORE_COMMON, "one", 0, &err);

	assert_int_equal(store_lock(STORE_COMMON, "one", 0, &err), -1);
	assert_int_equal(err.code, ERROR_CONFLICT);
	assert_int_equal(close(store_lock(STORE_COMMON, "two", 0, &err)), 0);
	assert_int_equal(close(held), 0);
	assert_int_equal(close(store_lock(STORE_COMMON, "one", 0, &err)), 0);
}

static void
the_store_has_room_for_1024_reads_at_once(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_object) receipt = upload();
	struct txn *reads[1024];

	for (size_t i = 0; i < G_N_ELEMENTS(reads); i++)
		assert_non_null(reads[i] = txn_read(&err));
	assert_null(txn_read(&err));
	assert_int_equal(err.code, ERROR_EXHAUSTED);
	assert_int_equal(err.transient, TRANSIENT_YES);
	assert_non_null(strstr(err.message, "busy"));
	txn_abort(reads[0]);
	assert_int_equal(try(artifact_peek, receipt), ERROR_NONE);
	for (size_t i = 1; i < G_N_ELEMENTS(reads); i++)
		txn_abort(reads[i]);
}

#define IN_NEW_STORE(test) \
	cmocka_unit_test_setup_teardown(test, open_store, remove_store)

int
main(void)
{
	const struct CMUnitTest tests[] = {
		IN_NEW_STORE(each_access_restarts_the_idle_time),
		IN_NEW_STORE(access_cannot_keep_one_past_a_day),
		IN_NEW_STORE(only_expiry_gives_room_back),
		IN_NEW_STORE(the_byte_budget_is_exact),
		IN_NEW_STORE(a_wrong_nonce_learns_nothing),
		IN_NEW_STORE(a_sweep_squares_files_and_records),
		IN_NEW_STORE(a_lock_excludes_until_it_is_closed),
		IN_NEW_STORE(the_store_has_room_for_1024_reads_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
