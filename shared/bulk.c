#include "shared/bulk.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "shared/clock.h"

/* A reply of up to this size is one TLS record, and is not worth counting. */
#define SMALL_REPLY_BYTES 16384
/* Above the buffers of uploads and downloads, which should be reused. */
#define MAPPED_BYTES (1 << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static GQueue queue; /* the first has the turn, or is next */
static atomic_size_t unsent;

static _Thread_local struct {
	bool counting;
	bool has_turn;
	size_t held;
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
leave_queue(void)
{
	pthread_mutex_lock(&lock);
	g_queue_remove(&queue, &own);
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
}

/* Each thread has a heap of its own, so the next could not reuse it. */
static void
trim_heap(void)
{
#ifdef __GLIBC__
	/* malloc_trim() skips the top of such a heap; a large free() does not.
	 */
	g_free(g_malloc(MAPPED_BYTES / 8));
	malloc_trim(0);
#endif
}

void
bulk_yield(void)
{
	if (!own.has_turn)
		return;
	if (own.held > MAPPED_BYTES)
		trim_heap();
	own.has_turn = false;
	leave_queue();
}

void
bulk_end(void)
{
	bulk_yield();
	own.counting = false;
	own.held = 0;
}

void
bulk_begin(void)
{
	bulk_end();
	own.counting = true;
}

static bool
await_turn(void)
{
	const struct timespec limit =
	    clock_timespec(clock_in_seconds(BULK_WAIT_SECONDS));

	pthread_mutex_lock(&lock);
	g_queue_push_tail(&queue, &own);
	do
		own.has_turn = g_queue_peek_head(&queue) == &own &&
		    !bulk_too_much_is_unsent();
	while (!own.has_turn &&
	    pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &limit) ==
	        0);
	pthread_mutex_unlock(&lock);
	if (!own.has_turn)
		leave_queue();
	return own.has_turn;
}

bool
bulk_hold(size_t bytes, struct error *err)
{
	if (!own.counting)
		return true;
	own.held += bytes;
	if (own.held <= BULK_BYTES || own.has_turn || await_turn())
		return true;
	error_set(err, ERROR_EXHAUSTED, NULL,
	    "The server is busy with other large reads; try again later.");
	return error_retry(err, TRANSIENT_YES, REPLAY_SAFE);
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
