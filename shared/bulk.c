#include "shared/bulk.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "shared/clock.h"

/* A reply of up to this size is one TLS record, and is not worth counting. */
#define SMALL_REPLY_BYTES 16384
/* Above the buffers of uploads and downloads, which should be reused. */
#define MAPPED_BYTES (1 << 20)

/* Whoever has the turn to work never waits for the other. */
enum turn {
	TO_TAKE_IN,
	TO_WORK,
	TURNS
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static GQueue queues[TURNS]; /* the first of each has the turn, or is next */
static atomic_size_t unsent;
static void (*_Atomic relief)(void);

static _Thread_local struct {
	bool counting;
	bool has[TURNS];
	size_t held;
	size_t made;
} own;

void
bulk_prepare(void)
{
#ifdef __GLIBC__
	/* Left alone, both grow to the largest block that was ever freed. */
	mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
	mallopt(M_TRIM_THRESHOLD, MAPPED_BYTES);
#endif
}

static void
leave_queue(enum turn turn)
{
	pthread_mutex_lock(&lock);
	g_queue_remove(&queues[turn], &own);
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
}

void
bulk_trim(void)
{
#ifdef __GLIBC__
	/* malloc_trim() skips such a heap's top; a large free() does not. */
	g_free(g_malloc(MAPPED_BYTES / 8));
	malloc_trim(0);
#endif
}

void
bulk_set_relief(void (*relieve)(void))
{
	relief = relieve;
}

static void
give_up(enum turn turn)
{
	if (!own.has[turn])
		return;
	bulk_trim();
	own.has[turn] = false;
	leave_queue(turn);
}

void
bulk_pause(void)
{
	if (own.made <= BULK_MAX_MADE_BYTES || own.has[TO_TAKE_IN])
		give_up(TO_WORK);
}

void
bulk_yield(void)
{
	give_up(TO_WORK);
	give_up(TO_TAKE_IN);
}

void
bulk_end(void)
{
	bulk_yield();
	own.counting = false;
	own.held = own.made = 0;
}

void
bulk_begin(void)
{
	bulk_end();
	own.counting = true;
}

static bool
await_turn(enum turn turn, struct error *err)
{
	const struct timespec limit =
	    clock_timespec(clock_in_seconds(BULK_WAIT_SECONDS));

	pthread_mutex_lock(&lock);
	g_queue_push_tail(&queues[turn], &own);
	do
		own.has[turn] = g_queue_peek_head(&queues[turn]) == &own &&
		    !bulk_too_much_is_unsent();
	while (!own.has[turn] &&
	    pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &limit) ==
	        0);
	pthread_mutex_unlock(&lock);
	if (own.has[turn])
		return true;
	leave_queue(turn);
	error_set(err, ERROR_EXHAUSTED, NULL,
	    "The server is busy with other large reads; try again later.");
	return error_retry(err, TRANSIENT_YES, REPLAY_SAFE);
}

bool
bulk_holds_much(void)
{
	return own.held > BULK_HUGE_BYTES || own.made > BULK_MAX_MADE_BYTES;
}

bool
bulk_hold(size_t bytes, struct error *err)
{
	size_t before = own.held;

	if (own.counting)
		own.held += bytes;
	if (own.held > BULK_HUGE_BYTES && !own.has[TO_TAKE_IN] &&
	    !own.has[TO_WORK] && !await_turn(TO_TAKE_IN, err))
		return false;
	if (before <= BULK_RELIEF_BYTES && own.held > BULK_RELIEF_BYTES &&
	    relief != NULL) {
		relief();
		bulk_trim();
	}
	return true;
}

bool
bulk_work_on(size_t bytes, struct error *err)
{
	return bytes <= BULK_BYTES || own.has[TO_WORK] ||
	    await_turn(TO_WORK, err);
}

bool
bulk_work(struct error *err)
{
	return bulk_work_on(own.held, err);
}

void
bulk_made(size_t bytes)
{
	if (own.counting)
		own.made += bytes;
}

void
bulk_dropped(size_t bytes)
{
	own.made -= MIN(bytes, own.made);
}

void
bulk_count_unsent(size_t *counted, size_t bytes)
{
	if (bytes <= SMALL_REPLY_BYTES)
		bytes = 0;
	if (bytes == *counted)
		return;
	pthread_mutex_lock(&lock);
	unsent = unsent - *counted + bytes;
	if (bytes < *counted)
		pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	*counted = bytes;
}

bool
bulk_too_much_is_unsent(void)
{
	return unsent > BULK_MAX_UNSENT_BYTES;
}
