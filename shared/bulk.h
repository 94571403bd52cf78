/*
 * Strangers decide how large a message is, and reading one takes many times its
 * size. So each worker has two turns: only one large read at a time works on
 * what it has, and only one huge read takes in more. As a rule the first is
 * free while a mail server is awaited, so a slow one holds up only huge reads.
 * Neither is given out while too much of earlier replies is unsent. The state
 * of a read is its thread's.
 */
#pragma once

#include "shared/error.h"

/* A read is large, or huge, once it has taken in more than this. */
#define BULK_BYTES 262144
#define BULK_HUGE_BYTES 1572864
#define BULK_RELIEF_BYTES ((size_t)3 << 20)
#define BULK_MAX_MADE_BYTES 1048576
#define BULK_WAIT_SECONDS 30
#define BULK_MAX_UNSENT_BYTES ((size_t)8 << 20)

/* Once in each worker: has large blocks go back to the system when freed. */
void bulk_prepare(void);
/* After much was freed: each thread has a heap that no other could reuse. */
void bulk_trim(void);
/*
 * Names the one function that frees what the worker can do without. A read
 * calls it, in its turn, on passing BULK_RELIEF_BYTES.
 */
void bulk_set_relief(void (*relieve)(void));

/*
 * Counts from zero, until bulk_end(). Only for work that may fail at any point
 * and be repeated.
 */
void bulk_begin(void);
/* Gives up the thread's turns. */
void bulk_end(void);

/*
 * These two may wait for a turn, and fail with ERROR_EXHAUSTED if it does not
 * come. The first counts bytes that were just taken into memory, or are about
 * to be; the second comes before anything is made of them.
 */
bool bulk_hold(size_t bytes, struct error *err);
bool bulk_work(struct error *err);
/* As bulk_work(), for a read that is about to make so many bytes of little. */
bool bulk_work_on(size_t bytes, struct error *err);
/* Whether it holds too much to keep once it has given up its turns. */
bool bulk_holds_much(void);

/* Counts what was made of them and may be kept for another round trip. */
void bulk_made(size_t bytes);
void bulk_dropped(size_t bytes);
/*
 * Gives up the turn to work, before a wait for a mail server. A read that has
 * made more than BULK_MAX_MADE_BYTES keeps it, unless it has the other.
 */
void bulk_pause(void);
/*
 * Gives up both, before a wait for something that those who want a turn may
 * hold, such as a connection.
 */
void bulk_yield(void);

/* Makes *counted, which starts at 0, one reply's share of what is unsent. */
void bulk_count_unsent(size_t *counted, size_t bytes);
bool bulk_too_much_is_unsent(void);
