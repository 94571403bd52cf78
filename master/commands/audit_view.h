/* Selects and prints the lines of an audit log, in constant memory. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <zlib.h>

/* A longer line counts as damaged. */
#define AUDIT_VIEW_MAX_LINE (1 << 20)

struct audit_view {
	/* UTC, as the log writes it: "2027-01-02T13:00:00". NULL for all. */
	const char *since;
	const char *agent; /* NULL for all */
	bool denied;
	bool json;
};

void audit_view_print_heading(FILE *out);

/*
 * Returns how many lines were damaged and so left out. It stops at an error on
 * either stream.
 */
size_t audit_view_print(const struct audit_view *view, gzFile log, FILE *out);
