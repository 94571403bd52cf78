/* A progress bar on stderr, for transfers that last long enough to need one. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All zero is a bar that never shows. */
struct progress {
	gint64 next_draw;
	bool drawn;
};

/* Does nothing unless stderr is a terminal. */
void progress_begin(struct progress *progress);
void progress_update(struct progress *progress, int64_t done, int64_t total);
void progress_end(struct progress *progress);
