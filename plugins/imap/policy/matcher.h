/* The test of an access rule, or of a move's selector. */
#pragma once

#include "plugins/imap/policy/regex.h"
#include "plugins/imap/policy/rights.h"

struct imap_matcher {
	enum imap_test test;
	const char *source; /* as configured; borrowed */
	char *text;
	size_t stem_length; /* every name that matches shares this much of it */
	const char *odd_inbox; /* where a pattern first has "Inbox", or NULL */
	pcre2_code *regex;
};

/* Returns NULL, with *problem for g_free(), if source is malformed. */
struct imap_matcher *imap_matcher_new(
    enum imap_test test, const char *source, char **problem);
void imap_matcher_free(void *matcher);

/* kind may be NULL. */
enum imap_match imap_matcher_test(
    const struct imap_matcher *matcher, const char *name, const char *kind);

/*
 * The same for a deny rule. It fails closed: a name under INBOX is also tried
 * in each spelling of that word that the pattern has.
 */
bool imap_matcher_denies(
    const struct imap_matcher *matcher, const char *name, const char *kind);

/* Whether a glob starts as [Gmail] does, which was not meant as a class. */
bool imap_matcher_looks_mistaken(const struct imap_matcher *matcher);

/* The ] of the class that starts at this [, or NULL if it has none. */
const char *imap_class_end(const char *bracket);
