/* Findings that begin with file, line and key. */
#pragma once

#include "master/config/node.h"
#include "shared/findings.h"

/* These add a finding and return false. */
bool report_place(struct findings *findings, struct place place,
    const char *format, ...) G_GNUC_PRINTF(3, 4);
bool report_node(struct findings *findings, enum severity severity,
    const struct node *node, const char *format, ...) G_GNUC_PRINTF(4, 5);

#define node_fail(findings, ...) \
	report_node(findings, SEVERITY_FAIL, __VA_ARGS__)
#define node_warn(findings, ...) \
	report_node(findings, SEVERITY_WARN, __VA_ARGS__)

/* Whether there are so many findings that a walk should stop looking. */
bool report_is_full(const struct findings *findings);

/* Rewrites the message of a finding that has only an owner and a key. */
void report_locate(struct node *root, struct finding *finding);

/* Text pasted from a web page often has one where a space should be. */
#define NO_BREAK_SPACE "\xc2\xa0"
#define NO_BREAK_SPACE_HINT "; a no-break space (U+00A0) is no space to YAML"

/* Keeps a file of many mistakes from taking quadratic time. */
#define MAX_CANDIDATES 200

/* "; did you mean 'port'?", or "" if nothing is near. For g_free(). */
char *report_suggestion(const char *word, const char *const *candidates);
/* The same among the keys of a map, which may be NULL. */
char *report_nearest_key(const char *word, const struct node *map);
