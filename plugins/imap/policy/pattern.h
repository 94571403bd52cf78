/* The keys of an account's and a policy's "folders". */
#pragma once

#include "plugins/imap/policy/regex.h"
#include "shared/findings.h"

struct imap_pattern;

/* Returns NULL, with *problem for g_free(), if the key is malformed. */
struct imap_pattern *imap_pattern_new(const char *key, char **problem);
/* The same, reporting a malformed key as this owner's failure. */
struct imap_pattern *imap_pattern_load(
    const char *key, const char *owner, struct findings *findings);
void imap_pattern_free(struct imap_pattern *pattern);

/* The only name that it matches, or NULL if it has a wildcard. */
const char *imap_pattern_literal(const struct imap_pattern *pattern);

enum imap_match imap_pattern_test(
    const struct imap_pattern *pattern, const char *name);
/* Whether it misses only because its wildcards stop at dots. */
bool imap_pattern_misses_for_dots(
    const struct imap_pattern *pattern, const char *name);

/* text with each {capture} that took part in matching name; for g_free(). */
char *imap_pattern_expand(
    const struct imap_pattern *pattern, const char *name, const char *text);
