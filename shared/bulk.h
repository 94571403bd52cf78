/*
 * Strangers decide how large a message is, and reading one takes many times its
 * size. So in each worker only one read at a time may be a bulky one, and none
 * starts while too much of earlier replies is unsent. The state of a read is
 * its thread's.
 */
#pragma once

#include "shared/error.h"

/* A read that takes in more than this needs its worker's turn. */
#define BULK_BYTES 262144
#define BULK_WAIT_SECONDS 30
#define BULK_MAX_UNSENT_BYTES ((size_t)8 << 20)

/* Once in each worker: has large blocks go back to the system when freed. */
void bulk_prepare(void);

/*
 * Counts from zero, until bulk_end(). Only for work that may fail at any point
 * and be repeated.
 */
void bulk_begin(void);
/* Gives up the turn, if the thread has it. */
void bulk_end(void);

/*
 * Counts bytes that were just taken into memory, or are about to be. It may
 * wait for the turn, and fails with ERROR_EXHAUSTED if that does not come.
 */
bool bulk_hold(size_t bytes, struct error *err);

/*
 * Gives up the turn before a sleep, or a wait for something that those who
 * want the turn may hold, such as a connection.
 */
void bulk_yield(void);

/* Makes *counted, which starts at 0, one reply's share of what is unsent. */
void bulk_count_unsent(size_t *counted, size_t bytes);
bool bulk_too_much_is_unsent(void);
