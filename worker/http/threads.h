/*
 * Threads for blocking work. One is added whenever none is idle, so a job never
 * waits for another; admission is what bounds their number. Call these on the
 * loop.
 */
#pragma once

#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

struct threads;

struct job {
	void (*run)(void *context); /* on a thread */
	void (*done)(void *context); /* then on the loop */
	void *context;
	GList link; /* private */
};

/* The base must have EV_FEATURE_ET. Returns NULL with errno set. */
struct threads *threads_new(struct event_base *base);

/* The job must last until it is done. */
void threads_run(struct threads *threads, struct job *job);

/* Every job must be done. */
void threads_free(struct threads *threads);
