#include "shared/logins.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shared/clock.h"
#include "shared/crypto.h"
#include "shared/scoreboard.h"
#include "shared/seats.h"

#define MAX_LOGINS 16384

struct login {
	struct seat_counters counters; /* .changes is also the futex */
	seat seats[MAX_LOGIN_SEATS];
	_Atomic gint64 wanting[MAX_WORKERS];
	atomic_bool unanswered;
	_Atomic gint64 back_off_until;
};

/* Open addressing. The keys stand apart, so unused entries take no memory. */
static struct board {
	_Atomic uint64_t keys[MAX_LOGINS];
	struct login logins[MAX_LOGINS];
} * board;

/* A worker's seats are alike, so its threads must not pick one at once. */
static pthread_mutex_t releasing = PTHREAD_MUTEX_INITIALIZER;

bool
logins_create(void)
{
	board = scoreboard_map(sizeof(*board));
	return board != NULL;
}

/* Never 0, which marks an unused entry. */
static uint64_t
hash_key(const char *key)
{
	g_autofree char *hex = sha256_hex(key);

	hex[2 * sizeof(uint64_t)] = '\0';
	return g_ascii_strtoull(hex, NULL, 16) | UINT64_C(1) << 63;
}

struct login *
login_find(const char *key)
{
	uint64_t hash = hash_key(key);

	for (size_t step = 0; step < MAX_LOGINS; step++) {
		size_t index = (hash + step) % MAX_LOGINS;
		uint64_t present = 0;

		if (atomic_compare_exchange_strong(
		        &board->keys[index], &present, hash) ||
		    present == hash)
			return &board->logins[index];
	}
	return NULL;
}

static void
wake_waiters(struct login *login)
{
	syscall(SYS_futex, &login->counters.changes, FUTEX_WAKE, INT_MAX, NULL,
	    NULL, 0);
}

bool
login_take_seat(struct login *login, int limit)
{
	return seats_take(&login->counters, login->seats,
	           MIN(limit, MAX_LOGIN_SEATS)) >= 0;
}

void
login_release_seat(struct login *login)
{
	int index;

	pthread_mutex_lock(&releasing);
	index = seats_find(&login->counters, login->seats, scoreboard_worker());
	g_assert(index >= 0);
	seats_release(&login->counters, &login->seats[index]);
	pthread_mutex_unlock(&releasing);
	wake_waiters(login);
}

int
login_seats_taken(const struct login *login)
{
	return seats_count(&login->counters, login->seats);
}

void
login_set_wanting(struct login *login, gint64 since)
{
	login->wanting[scoreboard_worker()] = since;
	if (since != 0)
		login->unanswered = true;
}

bool
login_answer_want(struct login *login)
{
	return atomic_exchange(&login->unanswered, false);
}

gint64
login_wanted_elsewhere(const struct login *login)
{
	gint64 earliest = 0;

	for (int worker = 0; worker < MAX_WORKERS; worker++) {
		gint64 since = login->wanting[worker];

		if (worker != scoreboard_worker() && since != 0 &&
		    (earliest == 0 || since < earliest))
			earliest = since;
	}
	return earliest;
}

unsigned
login_changes(const struct login *login)
{
	return login->counters.changes;
}

void
login_wait(struct login *login, unsigned changes, gint64 deadline)
{
	gint64 left = deadline - g_get_monotonic_time();
	struct timespec timeout = clock_timespec(left);

	if (left > 0)
		syscall(SYS_futex, &login->counters.changes, FUTEX_WAIT,
		    changes, &timeout, NULL, 0);
}

void
login_changed(struct login *login)
{
	login->counters.changes++;
	wake_waiters(login);
}

void
login_back_off(struct login *login, gint64 until)
{
	login->back_off_until = until;
	login_changed(login);
}

gint64
login_backs_off_until(const struct login *login)
{
	return login->back_off_until;
}

void
logins_forget(int worker)
{
	for (size_t i = 0; i < MAX_LOGINS; i++) {
		struct login *login = &board->logins[i];

		if (board->keys[i] == 0)
			continue;
		login->wanting[worker] = 0;
		seats_forget(&login->counters, login->seats, worker);
		login_changed(login);
	}
}

void
logins_end_back_off(void)
{
	for (size_t i = 0; i < MAX_LOGINS; i++)
		if (board->keys[i] != 0)
			login_back_off(&board->logins[i], 0);
}
