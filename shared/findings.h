/* What is wrong or doubtful in a configuration, gathered for the operator. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In rising order. */
enum severity {
	SEVERITY_PASS, /* a fact worth showing, from a live test */
	SEVERITY_WARN,
	SEVERITY_FAIL,
};

struct finding {
	enum severity severity;
	/* An account's or policy's .key, or NULL for the server as a whole. */
	char *owner;
	/*
	 * The setting at fault, below the owner or else below "arbiter", such
	 * as "folder_access.rules[2]"; may be NULL. The master finds its file
	 * and line.
	 */
	char *key;
	char *message; /* never holds a secret */
	bool value_is_secret; /* so the setting's text must not be added */
};

struct findings {
	GPtrArray *items; /* of struct finding, in the order found */
};

typedef struct findings Findings;

struct findings *findings_new(void);
void findings_free(struct findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Returns false, so that a check can end with it. */
bool findings_add(struct findings *findings, enum severity severity,
    const char *owner, const char *key, const char *format, ...)
    G_GNUC_PRINTF(5, 6);

#define findings_fail(findings, ...) \
	findings_add(findings, SEVERITY_FAIL, __VA_ARGS__)
#define findings_warn(findings, ...) \
	findings_add(findings, SEVERITY_WARN, __VA_ARGS__)

enum severity findings_worst(const struct findings *findings);

/* Whether a failure was added since items->len was this. */
bool findings_failed_since(const struct findings *findings, unsigned first);
