/*
 * Callers of one worker queue for a login, and only the first in the queue
 * looks for a connection. Between workers the one that has waited longest gets
 * the next seat, and the others give up a connection for it.
 */
#include "plugins/mail/pool.h"

#include <pthread.h>
#include <string.h>

#include "shared/clock.h"
#include "shared/scoreboard.h"

#define MILLISECOND G_TIME_SPAN_MILLISECOND
#define LONGEST_WAIT (POOL_WAIT_SECONDS * G_TIME_SPAN_SECOND)

/*
 * Moving a seat between workers costs a login, so these keep it rare. A worker
 * that has connections waits for them a little before it asks for another, and
 * then as if it had come later: it gets one that stands idle, but a busy one
 * only if its own are stuck. A connection in steady use works for ten times
 * what it cost before it goes, unless the wait for it is getting long.
 */
#define WAIT_FOR_OWN (100 * MILLISECOND)
#define HANDICAP (1000 * MILLISECOND)
#define LONG_WAIT (2000 * MILLISECOND)
#define STEADY_USE (5 * MILLISECOND)
#define SHORTEST_TURN (20 * MILLISECOND)
#define LONGEST_TURN (250 * MILLISECOND)
#define ASK_AGAIN (10 * MILLISECOND)

/* After each refusal a caller pauses twice as long, to spare a busy server. */
#define FIRST_PAUSE (50 * MILLISECOND)
/* How long a provider's refusal of one more connection is remembered. */
#define CEILING_LIFE (30 * G_TIME_SPAN_SECOND)

struct pool {
	struct login *login;
	GQueue idle; /* of struct seat, the latest used first */
	GQueue waiters; /* of struct waiter, the oldest first */
	int seats;
	int ceiling; /* what the provider seems to allow */
	gint64 ceiling_until;
};

struct waiter {
	pthread_cond_t *bell;
	gint64 since;
	bool asking; /* other workers, so it sleeps on the scoreboard */
};

/* The right to one connection, and the connection if it is open. */
struct seat {
	struct mail_connection connection; /* first: it is what callers hold */
	struct pool *pool;
	const struct pool_protocol *protocol;
	char *identity;
	gint64 turn_ends;
	gint64 idle_since;

	/* While it is borrowed. */
	const struct endpoint *endpoint;
	gint64 deadline;
	bool was_kept;
};

/* Guards every pool. Nothing that blocks is done under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *pools; /* by login key */

/*
 * Waiters sleep on these, and may share one. A bell outlives its waiter, so it
 * can be rung without the lock, for which the woken thread would wait again.
 */
static pthread_cond_t bells[64];
static unsigned bells_given;

static struct pool *
find_pool(const struct endpoint *endpoint)
{
	struct pool *pool;
	struct login *login;

	if (pools == NULL) {
		pools = g_hash_table_new(g_str_hash, g_str_equal);
		for (size_t i = 0; i < G_N_ELEMENTS(bells); i++)
			pthread_cond_init(&bells[i], NULL);
	}
	pool = g_hash_table_lookup(pools, endpoint->login_key);
	if (pool == NULL && (login = login_find(endpoint->login_key)) != NULL) {
		pool = g_new0(struct pool, 1);
		pool->login = login;
		g_hash_table_insert(pools, g_strdup(endpoint->login_key), pool);
	}
	return pool;
}

static void
disconnect(struct seat *seat)
{
	if (seat->connection.link != NULL)
		link_say_farewell(
		    seat->connection.link, seat->protocol->farewell);
	g_clear_pointer(&seat->connection.session, seat->protocol->close);
	g_clear_pointer(&seat->connection.link, link_close);
}

/* Under the lock. Returns the bell to ring, if the first waiter is on one. */
static pthread_cond_t *
alert_first(struct pool *pool)
{
	struct waiter *first = g_queue_peek_head(&pool->waiters);

	if (first == NULL)
		return NULL;
	if (!first->asking)
		return first->bell;
	login_changed(pool->login);
	return NULL;
}

static void
ring(pthread_cond_t *bell)
{
	if (bell != NULL)
		pthread_cond_broadcast(bell);
}

/* Under the lock. */
static void
vacate(struct seat *seat)
{
	disconnect(seat);
	seat->pool->seats--;
	login_release_seat(seat->pool->login);
	ring(alert_first(seat->pool));
	g_free(seat->identity);
	g_free(seat);
}

/* Whether another worker has waited since before then, and can still use it. */
static bool
wanted_before(const struct pool *pool, gint64 then, gint64 now)
{
	gint64 since = login_wanted_elsewhere(pool->login);

	return since != 0 && since < then && now - since < LONGEST_WAIT;
}

/* The place in the queue between workers, of a wait that began then. */
static gint64
place(const struct pool *pool, gint64 since)
{
	return pool->seats > 0 ? since + HANDICAP : since;
}

static struct seat *
take_idle(struct pool *pool, const struct endpoint *endpoint)
{
	for (GList *node = pool->idle.head; node != NULL; node = node->next) {
		struct seat *seat = node->data;

		if (strcmp(seat->identity, endpoint->identity) == 0) {
			g_queue_delete_link(&pool->idle, node);
			return seat;
		}
	}
	return NULL;
}

static struct seat *
take_empty(struct pool *pool, const struct endpoint *endpoint, gint64 since)
{
	gint64 now = g_get_monotonic_time();
	int limit = endpoint->max_connections;
	struct seat *seat;

	if (now < pool->ceiling_until)
		limit = MIN(limit, pool->ceiling);
	if (wanted_before(pool, place(pool, since), now))
		return NULL;
	while (!login_take_seat(pool->login, limit)) {
		/* What is still idle has other credentials. */
		if (g_queue_is_empty(&pool->idle))
			return NULL;
		vacate(g_queue_pop_tail(&pool->idle));
	}
	pool->seats++;
	seat = g_new0(struct seat, 1);
	seat->pool = pool;
	seat->identity = g_strdup(endpoint->identity);
	return seat;
}

/* Whether the waiter may still count on its own worker's connections. */
static bool
is_patient(const struct pool *pool, const struct waiter *waiter)
{
	return pool->seats > 0 &&
	    g_get_monotonic_time() < waiter->since + WAIT_FOR_OWN;
}

/* These two let go of the lock while they wait. */
static void
doze(struct waiter *waiter, gint64 until)
{
	const struct timespec limit = clock_timespec(until);

	pthread_cond_clockwait(waiter->bell, &lock, CLOCK_MONOTONIC, &limit);
}

static void
ask_other_workers(struct pool *pool, struct waiter *waiter, unsigned changes)
{
	waiter->asking = true;
	login_set_wanting(pool->login, place(pool, waiter->since));
	scoreboard_wake_others();
	pthread_mutex_unlock(&lock);
	login_wait(pool->login, changes, g_get_monotonic_time() + ASK_AGAIN);
	pthread_mutex_lock(&lock);
}

static void
leave_queue(struct pool *pool, struct waiter *waiter, int max_connections)
{
	struct waiter *next;

	g_queue_remove(&pool->waiters, waiter);
	if (waiter->asking) {
		login_set_wanting(pool->login, 0);
		login_changed(pool->login);
	}
	/* In a busy pool the next would mostly wake to find nothing. */
	if ((next = g_queue_peek_head(&pool->waiters)) != NULL &&
	    (!is_patient(pool, next) || !g_queue_is_empty(&pool->idle) ||
	        login_seats_taken(pool->login) < max_connections))
		ring(alert_first(pool));
}

/* Under the lock. NULL if the wait was in vain. */
static struct seat *
await_seat(struct pool *pool, const struct endpoint *endpoint, gint64 since,
    gint64 until)
{
	struct waiter waiter = {
		.bell = &bells[bells_given++ % G_N_ELEMENTS(bells)],
		.since = since,
	};
	struct seat *seat = NULL;

	g_queue_push_tail(&pool->waiters, &waiter);
	do {
		unsigned changes = login_changes(pool->login);
		bool first = g_queue_peek_head(&pool->waiters) == &waiter;

		if (first &&
		    ((seat = take_idle(pool, endpoint)) != NULL ||
		        (seat = take_empty(pool, endpoint, since)) != NULL))
			break;
		if (!waiter.asking && is_patient(pool, &waiter))
			doze(&waiter, MIN(until, since + WAIT_FOR_OWN));
		else if (first)
			ask_other_workers(pool, &waiter, changes);
		else
			doze(&waiter, until);
	} while (g_get_monotonic_time() < until);
	leave_queue(pool, &waiter, endpoint->max_connections);
	return seat;
}

/*
 * The back-off goes by credentials, so that an account with a wrong password
 * does not shut out another one on the same login.
 */
static bool
may_log_in(const struct endpoint *endpoint, struct error *err)
{
	const struct login *credentials = login_find(endpoint->identity);
	gint64 left = credentials == NULL ?
	    0 :
	    login_backs_off_until(credentials) - g_get_monotonic_time();

	if (left <= 0)
		return true;
	error_set(err, ERROR_UPSTREAM_AUTH, "authentication_failed",
	    "This account's %s credentials were refused. They are not tried "
	    "again for %d seconds, or until the operator reloads.",
	    mail_protocol_name(endpoint->protocol),
	    (int)(left / G_TIME_SPAN_SECOND) + 1);
	/* The cause is not kept, and may have been met by another worker. */
	if (oauth2_in_use(endpoint->account))
		error_append(err,
		    "The operator should check oauth2.client_id and "
		    "client_secret and, if those are right, run "
		    "`arbiter-server oauth login`.");
	return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

static void
back_off(const struct endpoint *endpoint)
{
	struct login *credentials = login_find(endpoint->identity);

	if (credentials != NULL)
		login_back_off(
		    credentials, clock_in_seconds(POOL_BACK_OFF_SECONDS));
}

static bool
log_in(struct seat *seat, struct error *err)
{
	struct mail_connection *connection = &seat->connection;
	gint64 began = g_get_monotonic_time();
	gint64 now;

	disconnect(seat);
	seat->was_kept = false;
	if (!may_log_in(seat->endpoint, err))
		return false;
	connection->link = link_dial(seat->endpoint, seat->deadline, err);
	if (connection->link == NULL)
		return false;
	connection->session = seat->protocol->open(
	    connection->link, seat->endpoint, seat->deadline, err);
	if (connection->session == NULL) {
		if (err->code == ERROR_UPSTREAM_AUTH)
			back_off(seat->endpoint);
		disconnect(seat);
		return error_retry(err, err->transient, REPLAY_SAFE);
	}
	now = g_get_monotonic_time();
	seat->turn_ends =
	    now + CLAMP(10 * (now - began), SHORTEST_TURN, LONGEST_TURN);
	return true;
}

static bool
make_ready(struct seat *seat, struct error *err)
{
	struct link *link = seat->connection.link;

	if (link == NULL || !link_is_alive(link))
		return log_in(seat, err);
	seat->was_kept = true;
	link_set_patience(link, seat->endpoint->timeout, seat->deadline);
	return true;
}

/*
 * Gives up a seat that could not log in. True if the cause may be the number of
 * connections that we hold, so that one of those is worth waiting for.
 */
static bool
learn_ceiling(struct seat *seat, const struct error *err)
{
	struct pool *pool = seat->pool;
	int held = 0;

	pthread_mutex_lock(&lock);
	vacate(seat);
	if (err->code == ERROR_UPSTREAM_UNAVAILABLE) {
		pool->ceiling = held = login_seats_taken(pool->login);
		pool->ceiling_until =
		    held > 0 ? g_get_monotonic_time() + CEILING_LIFE : 0;
	}
	pthread_mutex_unlock(&lock);
	return held > 0;
}

static struct seat *
find_seat(const struct endpoint *endpoint, gint64 since, gint64 until,
    struct error *err)
{
	struct pool *pool;
	struct seat *seat = NULL;

	pthread_mutex_lock(&lock);
	if ((pool = find_pool(endpoint)) != NULL)
		seat = await_seat(pool, endpoint, since, until);
	pthread_mutex_unlock(&lock);
	if (seat != NULL)
		return seat;
	if (pool == NULL)
		error_set(err, ERROR_EXHAUSTED, "too_many_logins",
		    "The gateway has no room for another mail login.");
	else
		error_set(err, ERROR_EXHAUSTED, "connections_busy",
		    "Every connection to the %s server is in use. Try again "
		    "shortly.",
		    mail_protocol_name(endpoint->protocol));
	error_retry(err, TRANSIENT_YES, REPLAY_SAFE);
	return NULL;
}

struct mail_connection *
pool_borrow(const struct pool_protocol *protocol,
    const struct endpoint *endpoint, gint64 deadline, struct error *err)
{
	gint64 since = g_get_monotonic_time();
	gint64 until = MIN(deadline, since + LONGEST_WAIT);
	gint64 pause = FIRST_PAUSE;
	struct seat *seat;

	while ((seat = find_seat(endpoint, since, until, err)) != NULL) {
		seat->protocol = protocol;
		seat->endpoint = endpoint;
		seat->deadline = deadline;
		if (make_ready(seat, err))
			return &seat->connection;
		if (!learn_ceiling(seat, err) ||
		    g_get_monotonic_time() + pause >= until)
			break;
		g_usleep((unsigned long)pause);
		pause *= 2;
		error_clear(err);
	}
	return NULL;
}

bool
pool_replace_dead(struct mail_connection *connection, struct error *err)
{
	struct seat *seat = (struct seat *)connection;

	if (!seat->was_kept || !link_is_broken(connection->link) ||
	    err->code != ERROR_UPSTREAM_UNAVAILABLE)
		return false;
	error_clear(err);
	return log_in(seat, err);
}

/* Whether a seat that nobody is using must now go to another worker. */
static bool
must_yield(struct seat *seat, gint64 now)
{
	struct pool *pool = seat->pool;
	const struct waiter *next = g_queue_peek_head(&pool->waiters);
	gint64 idle = now - seat->idle_since;
	gint64 own_place = next != NULL ? next->since : now + idle;

	if (now < seat->turn_ends && idle < STEADY_USE)
		own_place = MIN(own_place, now - LONG_WAIT);
	return wanted_before(pool, own_place, now) &&
	    login_answer_want(pool->login);
}

void
pool_return(struct mail_connection *connection)
{
	struct seat *seat = (struct seat *)connection;
	pthread_cond_t *bell = NULL;
	struct pool *pool;

	if (seat == NULL)
		return;
	pool = seat->pool;
	pthread_mutex_lock(&lock);
	seat->idle_since = g_get_monotonic_time();
	if (connection->link == NULL || link_is_broken(connection->link) ||
	    login_seats_taken(pool->login) > seat->endpoint->max_connections ||
	    must_yield(seat, seat->idle_since)) {
		vacate(seat);
	} else {
		seat->endpoint = NULL;
		g_queue_push_head(&pool->idle, seat);
		bell = alert_first(pool);
	}
	pthread_mutex_unlock(&lock);
	ring(bell);
}

static void
tidy_pool(void *key G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
	struct pool *pool = value;
	struct seat *seat;
	gint64 now;

	if (g_queue_is_empty(&pool->idle))
		return;
	now = g_get_monotonic_time();
	if (must_yield(g_queue_peek_tail(&pool->idle), now))
		vacate(g_queue_pop_tail(&pool->idle));
	while ((seat = g_queue_peek_tail(&pool->idle)) != NULL &&
	    now - seat->idle_since >=
	        seat->protocol->idle_seconds * G_TIME_SPAN_SECOND)
		vacate(g_queue_pop_tail(&pool->idle));
}

void
pools_tidy(void)
{
	pthread_mutex_lock(&lock);
	if (pools != NULL)
		g_hash_table_foreach(pools, tidy_pool, NULL);
	pthread_mutex_unlock(&lock);
}
