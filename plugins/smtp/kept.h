/* Sent messages whose copy failed, kept so that a replay can try again. */
#pragma once

#include <stdint.h>

struct composed;

#define SMTP_MAX_KEPT_BYTES (256 << 20)
/* What the smallest is charged, which bounds their number. */
#define SMTP_KEPT_LEAST_BYTES (64 << 10)

/* Keeps the message for so long, if there is room; the log says if not. */
void kept_add(
    const char *name, const struct composed *message, int64_t seconds);

/* A descriptor for the caller to close, or -1 if it was not kept. */
int kept_open(const char *name, uint64_t *size);

void kept_remove(const char *name);

/* For the tidy hook: once an hour, has a thread remove those that are due. */
void kept_tidy(void);
