/*
 * Counters that all workers share, as a part of the scoreboard. Every call is
 * thread-safe and none blocks.
 */
#pragma once

#include "shared/error.h"

struct limits;
struct operation;

enum counter {
	COUNTER_CONNECTIONS,
	COUNTER_AUDIT_SUPPRESSED,
	COUNTER_AUDIT_FAILURES,
	COUNTER_KINDS,
};

void metrics_count(enum counter counter);
void metrics_count_reply(int status);
void metrics_count_operation(const struct operation *operation,
    enum error_code outcome, gint64 microseconds);

/* How many callers' connections this worker has open. */
void metrics_set_connections(unsigned open);

/* Whether this worker takes new callers. */
void metrics_set_accepting(bool accepting);
/* The fewest that any such worker has open; UINT_MAX if there is none. */
unsigned metrics_fewest_connections(void);

/* Appends the sums over all workers, in Prometheus's text format. */
void metrics_append(GString *out, const struct limits *limits);

/* For scoreboard.c. */
bool metrics_create(void);
void metrics_forget(int worker);
