/* How the records of sent mail age, which takes too long to watch. */
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "plugins/mail/compose/letter.h"
#include "plugins/smtp/account.h"
#include "plugins/smtp/claim.h"
#include "plugins/smtp/kept.h"
#include "plugins/smtp/policy.h"
#include "plugins/smtp/rate.h"
#include "plugins/smtp/records.h"
#include "t/unit/unit.h"

static struct smtp_policy rules;
static const struct policy policy = { .compiled = &rules };
static struct endpoint endpoint = { .login_key = "login" };
static struct smtp_account smtp = { .endpoint = &endpoint };
static const struct account account = {
	.name = "bot", .policy = &policy, .compiled = &smtp
};
static const struct agent agent;
static struct call call = { .account = &account, .agent = &agent };

struct visit {
	struct txn *txn;
	int seconds;
	int records;
};

static bool
age_record(const char *key, json_object *record, void *context)
{
	struct visit *visit = context;

	visit->records++;
	if (value_get(record, "at") != NULL) {
		value_put_int(record, "at",
		    value_int(record, "at") -
		        visit->seconds * G_TIME_SPAN_SECOND);
		txn_put(visit->txn, SMTP_TABLE, key, record);
	}
	return true;
}

/* Makes every attempt so much older, and counts the records. */
static int
age(const char *prefix, int seconds)
{
	g_auto(Error) err = { 0 };
	struct visit visit = { txn_write(&err), seconds, 0 };

	assert_true(
	    txn_scan(visit.txn, SMTP_TABLE, prefix, age_record, &visit, &err));
	assert_true(txn_commit(&visit.txn, &err));
	return visit.records;
}

static void
the_window_slides(void **state G_GNUC_UNUSED)
{
	g_auto(Error) err = { 0 };

	rules.max_messages_per_minute = 2;
	assert_true(smtp_rate_record(&call, &err));
	age("rate/", 30);
	assert_true(smtp_rate_record(&call, &err));
	assert_false(smtp_rate_record(&call, &err));
	assert_in_range(err.retry_after, 20, 30);
	age("rate/", 30);
	assert_true(smtp_rate_record(&call, &err));
	assert_false(smtp_rate_record(&call, &err));
	assert_int_equal(age("rate/", 0), 3);
}

static bool
is_kept(const char *name)
{
	uint64_t size;
	int fd = kept_open(name, &size);

	return fd >= 0 && close(fd) == 0;
}

/* The file is sparse, so its size costs nothing. */
static bool
keep(const char *name, uint64_t size, int seconds)
{
	g_auto(Error) err = { 0 };
	struct composed message = { store_scratch_file(SMTP_TABLE, &err), size,
		.message_id = "<1@example.org>" };

	assert_int_equal(ftruncate(message.fd, (off_t)size), 0);
	kept_add(name, &message, seconds);
	close(message.fd);
	return is_kept(name);
}

static void
kept_messages_have_a_budget(void **state G_GNUC_UNUSED)
{
	assert_true(keep("large", SMTP_MAX_KEPT_BYTES - 10, 3600));
	assert_false(keep("small", 11, 3600));
	kept_remove("large");
	assert_true(keep("due", SMTP_MAX_KEPT_BYTES - 10, -1));
	assert_true(keep("small", 11, 3600));
	assert_false(is_kept("due"));
}

static void
an_expired_key_leaves_nothing_behind(void **state G_GNUC_UNUSED)
{
	g_auto(Error) err = { 0 };
	g_autoptr(json_object) outcome = json_object_new_object();
	g_autoptr(Claim) claim = NULL;

	rules.key_seconds = 0;
	claim = claim_take(&call, "key", "first", &err);
	assert_true(claim_complete(claim, outcome, &err));
	claim_release(claim);
	assert_int_equal(age("key/", 0) + age("expiry/", 0), 0);

	rules.key_seconds = 3600;
	claim = claim_take(&call, "key", "second", &err);
	assert_null(claim_outcome(claim));
	assert_true(claim_complete(claim, outcome, &err));
	assert_true(claims_probe(&err));
	assert_int_equal(age("key/", 0) + age("expiry/", 0), 2);
}

static int
remove_entry(const char *path, const struct stat *file G_GNUC_UNUSED,
    int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	return remove(path);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_window_slides),
		cmocka_unit_test(kept_messages_have_a_budget),
		cmocka_unit_test(an_expired_key_leaves_nothing_behind),
	};
	g_auto(Error) err = { 0 };
	g_autofree char *root = g_dir_make_tmp(NULL, NULL);
	int failures;

	if (root == NULL || !store_open(root, &err))
		return 1;
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	store_close();
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	return failures;
}
