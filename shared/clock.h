/* Readings of GLib's two clocks that many modules need. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <time.h>

/* A deadline, on the clock of g_get_monotonic_time(). */
static inline gint64
clock_in_seconds(int64_t seconds)
{
	return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

/* Since the epoch: for times that outlive the process. */
static inline int64_t
clock_unix_seconds(void)
{
	return g_get_real_time() / G_TIME_SPAN_SECOND;
}

static inline struct timespec
clock_timespec(gint64 microseconds)
{
	return (struct timespec){ .tv_sec = microseconds / G_USEC_PER_SEC,
		.tv_nsec = microseconds % G_USEC_PER_SEC * 1000 };
}
