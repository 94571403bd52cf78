#include "client/progress.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_COLUMNS 30
#define REDRAW_MICROSECONDS 100000
#define MEBIBYTE (1024.0 * 1024.0)
/* Smaller transfers are over before a bar could be read. */
#define LEAST_BYTES (1024 * 1024)

void
progress_begin(struct progress *progress)
{
	if (isatty(STDERR_FILENO))
		progress->next_draw = g_get_monotonic_time();
}

void
progress_update(struct progress *progress, int64_t done, int64_t total)
{
	gint64 now = g_get_monotonic_time();
	g_autofree char *bar = NULL;

	if (progress->next_draw == 0 || now < progress->next_draw ||
	    total < LEAST_BYTES || done > total)
		return;
	bar = g_strnfill((size_t)(done * BAR_COLUMNS / total), '#');
	(void)fprintf(stderr, "\r[%-*s] %3d%% of %.1f MiB", BAR_COLUMNS, bar,
	    (int)(done * 100 / total), (double)total / MEBIBYTE);
	progress->next_draw = now + REDRAW_MICROSECONDS;
	progress->drawn = true;
}

void
progress_end(struct progress *progress)
{
	if (progress->drawn)
		(void)fputs("\r\033[K", stderr);
}
