/* The cache of what was read stays within its bound. */
#include "t/unit/unit.h"

#include "plugins/imap/read/cache.h"
#include "shared/bulk.h"

#define WEIGHT (CACHE_MAX_BYTES / 100)

static struct cache_key
in(const char *folder)
{
	return (struct cache_key){ .login = "ada", .folder = folder };
}

static void
put(struct cache_key key, int number, size_t weight)
{
	int *value = g_atomic_rc_box_dup(sizeof(number), &number);

	cache_put(key, value, g_atomic_rc_box_release, weight);
	g_atomic_rc_box_release(value);
}

/* -1 if it is absent. */
static int
get(struct cache_key key)
{
	int *value = cache_get(key);
	int number = value != NULL ? *value : -1;

	g_clear_pointer(&value, g_atomic_rc_box_release);
	return number;
}

static void
the_least_recently_used_goes_first(void **state G_GNUC_UNUSED)
{
	char key[16];
	int kept = 0;

	put(in("favourite"), 0, WEIGHT);
	put(in("favourite"), 7, WEIGHT);
	for (int i = 0; i < 300; i++) {
		g_snprintf(key, sizeof(key), "%d", i);
		put(in(key), i, WEIGHT);
		assert_int_equal(get(in("favourite")), 7);
	}
	put(in("huge"), 1, CACHE_MAX_BYTES / 2);
	assert_int_equal(get(in("huge")), -1);
	for (int i = 0; i < 300; i++) {
		g_snprintf(key, sizeof(key), "%d", i);
		kept += get(in(key)) == i;
	}
	assert_in_range(kept, 95, 99);
	assert_int_equal(get(in("0")), -1);
}

static void
every_part_of_a_key_counts(void **state G_GNUC_UNUSED)
{
	const struct cache_key keys[] = {
		{ .login = "a", .folder = "b" },
		{ .login = "x", .folder = "b" },
		{ .login = "a", .folder = "x" },
		{ .login = "a", .folder = "b", .uidvalidity = 1 },
		{ .login = "a", .folder = "b", .kind = CACHE_SUMMARY },
		{ .login = "a", .folder = "b", .number = 1 },
		{ .login = "a", .folder = "b", .preview_bytes = 1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		put(keys[i], (int)i, 1);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		assert_int_equal(get(keys[i]), i);
}

static void
a_huge_read_leaves_only_the_latest(void **state G_GNUC_UNUSED)
{
	struct cache_key key = in("many");
	g_auto(Error) err = { 0 };
	int kept = 0;

	for (key.number = 0; key.number < 90; key.number++)
		put(key, 1, WEIGHT);
	bulk_begin();
	assert_true(bulk_hold(BULK_RELIEF_BYTES, &err));
	key.number = 0;
	assert_int_equal(get(key), 1);
	assert_true(bulk_hold(1, &err));
	bulk_end();
	assert_int_equal(get(key), 1);
	for (key.number = 0; key.number < 90; key.number++)
		kept += get(key) == 1;
	assert_int_equal(kept, 12);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_least_recently_used_goes_first),
		cmocka_unit_test(every_part_of_a_key_counts),
		cmocka_unit_test(a_huge_read_leaves_only_the_latest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
