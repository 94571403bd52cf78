/* Large reads take turns. The clock is ours, so no test waits out the limit. */
#include "t/unit/unit.h"

#include <pthread.h>
#include <time.h>

#include "shared/bulk.h"

/* So far behind that a wait for the turn is over as it begins. */
gint64
g_get_monotonic_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec - BULK_WAIT_SECONDS) * G_TIME_SPAN_SECOND;
}

struct trial {
	size_t bytes;
	struct error err;
};

static void *
try_to_read(void *context)
{
	struct trial *trial = context;

	bulk_begin();
	(void)(bulk_hold(1, &trial->err) &&
	    bulk_hold(trial->bytes - 1, &trial->err) && bulk_work(&trial->err));
	bulk_end();
	return NULL;
}

static bool
another_may_read(size_t bytes)
{
	struct trial trial = { .bytes = bytes };
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, try_to_read, &trial), 0);
	pthread_join(thread, NULL);
	if (trial.err.code == ERROR_NONE)
		return true;
	assert_int_equal(trial.err.code, ERROR_EXHAUSTED);
	assert_int_equal(trial.err.replay, REPLAY_SAFE);
	return false;
}

static void
one_large_read_goes_at_a_time(void **state G_GNUC_UNUSED)
{
	g_auto(Error) err = { 0 };

	bulk_begin();
	assert_true(bulk_hold(BULK_BYTES + 1, &err) && bulk_work(&err));
	assert_true(another_may_read(BULK_BYTES));
	assert_false(another_may_read(BULK_BYTES + 1));
	bulk_pause();
	assert_true(another_may_read(BULK_HUGE_BYTES + 1));
	assert_true(bulk_work(&err));
	assert_false(another_may_read(BULK_BYTES + 1));
	bulk_end();
	assert_true(another_may_read(BULK_BYTES + 1));
}

static void
a_paused_huge_read_holds_up_only_huge_ones(void **state G_GNUC_UNUSED)
{
	g_auto(Error) err = { 0 };

	bulk_begin();
	assert_true(bulk_hold(BULK_HUGE_BYTES + 1, &err) && bulk_work(&err));
	bulk_pause();
	assert_true(another_may_read(BULK_HUGE_BYTES));
	assert_false(another_may_read(BULK_HUGE_BYTES + 1));
	bulk_yield();
	assert_true(another_may_read(BULK_HUGE_BYTES + 1));
	bulk_end();
}

static void
a_read_that_has_made_much_keeps_its_turn(void **state G_GNUC_UNUSED)
{
	g_auto(Error) err = { 0 };

	bulk_begin();
	assert_true(bulk_hold(BULK_BYTES + 1, &err) && bulk_work(&err));
	bulk_made(BULK_MAX_MADE_BYTES + 1);
	bulk_pause();
	assert_false(another_may_read(BULK_BYTES + 1));
	bulk_yield();
	assert_true(another_may_read(BULK_BYTES + 1));
	bulk_end();
}

static void
unsent_replies_hold_up_only_large_reads(void **state G_GNUC_UNUSED)
{
	g_auto(Error) err = { 0 };
	size_t counted = 0;

	bulk_count_unsent(&counted, BULK_MAX_UNSENT_BYTES);
	assert_true(another_may_read(BULK_BYTES + 1));
	bulk_count_unsent(&counted, BULK_MAX_UNSENT_BYTES + 1);
	assert_false(another_may_read(BULK_BYTES + 1));
	assert_true(another_may_read(BULK_BYTES));
	/* A write never begins the count. */
	assert_true(bulk_hold(BULK_HUGE_BYTES + 1, &err) && bulk_work(&err));
	bulk_count_unsent(&counted, 0);
	assert_true(another_may_read(BULK_BYTES + 1));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_large_read_goes_at_a_time),
		cmocka_unit_test(a_paused_huge_read_holds_up_only_huge_ones),
		cmocka_unit_test(a_read_that_has_made_much_keeps_its_turn),
		cmocka_unit_test(unsent_replies_hold_up_only_large_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
