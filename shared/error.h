/*
 * A failure as a caller sees it: what went wrong and what may be done next.
 * Fill one where the cause is known. Its text reaches the agent, so it never
 * holds a secret, mail content or words of the mail server. It is whole
 * sentences, unless only the operator's terminal will show it.
 */
#pragma once

#include <glib.h>
#include <json-c/json.h>
#include <stdbool.h>

/* Selects the HTTP status, the envelope's code and the default retry advice. */
enum error_code {
	ERROR_NONE,
	ERROR_BAD_REQUEST, /* this and the next five: validation_error */
	ERROR_WRONG_METHOD,
	ERROR_TOO_SLOW,
	ERROR_BODY_TOO_LARGE,
	ERROR_HEAD_TOO_LARGE,
	ERROR_INVALID,
	ERROR_UNAUTHENTICATED,
	ERROR_DENIED,
	ERROR_NOT_FOUND,
	ERROR_CONFLICT,
	ERROR_RATE_LIMITED,
	ERROR_EXHAUSTED,
	ERROR_UPSTREAM_AUTH,
	ERROR_UPSTREAM_TIMEOUT,
	ERROR_UPSTREAM_UNAVAILABLE,
	ERROR_UPSTREAM_REJECTED,
	ERROR_UPSTREAM_PROTOCOL,
	ERROR_PARTIAL,
	ERROR_PLUGIN,
	ERROR_INTERNAL,
	ERROR_ARTIFACT_NOT_FOUND,
	ERROR_ARTIFACT_EXPIRED,
	ERROR_ARTIFACT_CONSUMED,
};

enum transient {
	TRANSIENT_UNKNOWN,
	TRANSIENT_NO,
	TRANSIENT_YES,
};

enum replay {
	REPLAY_UNKNOWN,
	REPLAY_SAFE,
	REPLAY_UNSAFE,
	REPLAY_SAME_KEY,
};

/* Declare as `g_auto(Error) err = { 0 };`, or end with error_clear(). */
struct error {
	enum error_code code;
	enum transient transient;
	/* Upstream failures start as unknown: claim safe only where it is. */
	enum replay replay;
	int retry_after; /* seconds, on 429 and 503; 0 sends 1 */
	char domain_code[48]; /* empty for errors of the core */
	char message[640];
	json_object *details; /* owned; NULL when there are none */
};

typedef struct error Error;

/*
 * Replaces whatever *err held, and returns false. domain_code may be NULL.
 * The format's arguments may point into *err.
 */
bool error_set(struct error *err, enum error_code code, const char *domain_code,
    const char *format, ...) G_GNUC_PRINTF(4, 5);

/* An argument is wrong. Returns false. */
#define error_invalid(err, ...) \
	error_set(err, ERROR_INVALID, "invalid_arguments", __VA_ARGS__)

/* Policy refuses at this gate. Returns false. */
#define error_denied(err, gate, ...) \
	error_set(err, ERROR_DENIED, gate, __VA_ARGS__)

/* These three amend an error that is set, and return false. */
bool error_append(struct error *err, const char *sentence);
bool error_retry(
    struct error *err, enum transient transient, enum replay replay);
bool error_detail(struct error *err, const char *name, json_object *taken);

void error_clear(struct error *err);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Error, error_clear)

int error_http_status(const struct error *err);
const char *error_code_name(const struct error *err);

/*
 * A new {"error": {...}}. plugin, which may be NULL, is named in errors that
 * have a domain code, and in internal ones.
 */
json_object *error_envelope(const struct error *err, const char *plugin);
