/*
 * The client's failures. Each is a struct error of one of the kinds below, and
 * main() prints it once. What sets one returns false.
 */
#pragma once

#include "shared/error.h"

/* The command line is wrong; the exit status is 2. */
#define usage_error(err, ...) error_set(err, ERROR_INVALID, NULL, __VA_ARGS__)
/* The client's settings are wrong. */
#define settings_error(err, ...) \
	error_set(err, ERROR_BAD_REQUEST, NULL, __VA_ARGS__)
/* Anything else that failed on this side, or on the way. */
#define client_error(err, ...) error_set(err, ERROR_INTERNAL, NULL, __VA_ARGS__)

/* The server answered with a status other than success. */
bool server_error(struct error *err, long status, const GString *body);

/* Adds that the call may have taken effect, unless the server said whether. */
bool outcome_in_doubt(struct error *err);

/* A new {"error": {...}}: the server's own, or one of that shape. */
json_object *report_envelope(const struct error *err);

/* Prints "Arbiter AREA error: ..." on stderr. */
void report_text(const char *area, const struct error *err);
