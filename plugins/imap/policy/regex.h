/* PCRE2, with bounded effort. A compiled expression is shared by threads. */
#pragma once

#include <glib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* The most backtracking that one match may do. */
#define IMAP_MATCH_LIMIT 100000

enum imap_match {
	IMAP_MISS,
	IMAP_MATCH,
	IMAP_UNDECIDED, /* past the limit; the caller must refuse */
};

/* Returns NULL, with *problem for g_free(), if the syntax is wrong. */
pcre2_code *imap_regex_compile(const char *source, char **problem);

/* groups is NULL, or receives what they captured. */
enum imap_match imap_regex_search(
    const pcre2_code *regex, const char *text, pcre2_match_data *groups);
