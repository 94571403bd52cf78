/*
 * An account's attempts are a queue in the store: a record {first, next} of
 * serial numbers, and a record {at} for each. So a send costs the same whatever
 * the limit.
 */
#include "plugins/smtp/rate.h"

#include <inttypes.h>

#include "plugins/smtp/policy.h"
#include "plugins/smtp/records.h"

#define WINDOW (SMTP_RATE_WINDOW_SECONDS * G_TIME_SPAN_SECOND)
#define GATE "max_messages_per_minute"

struct window {
	struct txn *txn;
	char *key;
	int64_t limit;
	int64_t now;
	int64_t stored_first;
	int64_t first; /* the oldest attempt that still counts */
	int64_t next;
};

typedef struct window Window;

static void
window_clear(struct window *window)
{
	txn_abort(window->txn);
	g_free(window->key);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)

static char *
attempt_key(const struct window *window, int64_t serial)
{
	return g_strdup_printf("%s/%" PRId64, window->key, serial);
}

static bool
attempt_age(
    struct window *window, int64_t serial, int64_t *age, struct error *err)
{
	g_autofree char *key = attempt_key(window, serial);
	g_autoptr(json_object) attempt = NULL;

	if (!txn_get(window->txn, SMTP_TABLE, key, &attempt, err))
		return false;
	/* Either way, so that a clock set back does not stop mail for long. */
	*age = ABS(window->now - value_int(attempt, "at"));
	return true;
}

static bool
window_read(struct window *window, struct call *call, struct error *err)
{
	g_autofree char *name =
	    smtp_record_name(call->account, call->account->name, NULL);
	g_autoptr(json_object) queue = NULL;

	window->key = g_strconcat("rate/", name, NULL);
	window->now = g_get_real_time();
	if (window->txn == NULL ||
	    !txn_get(window->txn, SMTP_TABLE, window->key, &queue, err))
		return false;
	window->first = window->stored_first = value_int(queue, "first");
	window->next = value_int(queue, "next");
	for (int64_t age; window->first < window->next; window->first++) {
		if (!attempt_age(window, window->first, &age, err))
			return false;
		if (age < WINDOW)
			break;
	}
	return true;
}

static bool
window_has_room(struct window *window, struct error *err)
{
	int64_t age = 0;
	int seconds;

	if (window->next - window->first < window->limit)
		return true;
	if (window->limit == 0) {
		error_set(err, ERROR_RATE_LIMITED, GATE,
		    "Policy sets " GATE
		    " to 0, so this account may send nothing until the "
		    "operator changes that.");
		err->retry_after = SMTP_RATE_WINDOW_SECONDS;
		return false;
	}
	if (!attempt_age(window, window->next - window->limit, &age, err))
		return false;
	seconds = (int)((WINDOW - MIN(age, WINDOW)) / G_TIME_SPAN_SECOND) + 1;
	seconds = MIN(seconds, SMTP_RATE_WINDOW_SECONDS);
	error_set(err, ERROR_RATE_LIMITED, GATE,
	    "This account has made the %" PRId64 " attempts that " GATE
	    " allows. Try again in %d seconds.",
	    window->limit, seconds);
	err->retry_after = seconds;
	return false;
}

static bool
window_add(struct window *window, struct error *err)
{
	g_autofree char *key = attempt_key(window, window->next);
	g_autoptr(json_object) attempt = json_object_new_object();
	g_autoptr(json_object) queue = json_object_new_object();

	for (int64_t old = window->stored_first; old < window->first; old++) {
		g_autofree char *old_key = attempt_key(window, old);

		txn_delete(window->txn, SMTP_TABLE, old_key);
	}
	value_put_int(attempt, "at", window->now);
	txn_put(window->txn, SMTP_TABLE, key, attempt);
	value_put_int(queue, "first", window->first);
	value_put_int(queue, "next", window->next + 1);
	txn_put(window->txn, SMTP_TABLE, window->key, queue);
	return txn_commit(&window->txn, err);
}

bool
smtp_rate_record(struct call *call, struct error *err)
{
	g_auto(Window) window = {
		.limit = smtp_policy(call->account)->max_messages_per_minute
	};

	if (window.limit == SMTP_UNLIMITED)
		return true;
	window.txn = txn_write(err);
	if (window_read(&window, call, err) && window_has_room(&window, err) &&
	    window_add(&window, err))
		return true;
	return err->code != ERROR_RATE_LIMITED && smtp_store_failed(err);
}

bool
smtp_rate_check(struct call *call, struct error *err)
{
	g_auto(Window) window = {
		.limit = smtp_policy(call->account)->max_messages_per_minute
	};

	value_put(call->evidence, GATE, smtp_limit_value(window.limit));
	if (window.limit == SMTP_UNLIMITED)
		return true;
	window.txn = txn_read(err);
	if (!window_read(&window, call, err))
		return false;
	value_put_int(
	    call->evidence, "active_attempt_count", window.next - window.first);
	if (window_has_room(&window, err))
		return true;
	return err->code == ERROR_RATE_LIMITED &&
	    error_denied(err, GATE, "%s", err->message);
}
