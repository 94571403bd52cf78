/* What never changes about a message, and so may be cached. No policy here. */
#pragma once

#include "plugins/imap/read/rows.h"
#include "plugins/imap/read/shelf.h"
#include "plugins/mail/mime/envelope.h"
#include "plugins/mail/mime/outline.h"
#include "plugins/mail/mime/split.h"

/* FETCH items. The server's own ENVELOPE would lose and mangle too much. */
#define SUMMARY_FACTS "RFC822.SIZE INTERNALDATE"
#define SUMMARY_HEADER \
	"BODY.PEEK[HEADER.FIELDS (" ENVELOPE_FIELDS " " SPLIT_FIELDS \
	")]<0." G_STRINGIFY(ENVELOPE_MAX_BYTES) ">"
#define SUMMARY_ITEMS SUMMARY_FACTS " BODYSTRUCTURE " SUMMARY_HEADER

/* The memory for the reply that describes one message. */
#define SUMMARY_MAX_REPLY_BYTES ((size_t)8 << 20)
#define SUMMARY_MAX_SECTIONS 8

/* Counted by reference. Once it is cached, it must not change. */
struct summary {
	struct envelope envelope;
	int64_t size;
	struct arrival arrival;
	int attachment_count; /* -1 if the server described no parts */
	size_t weight; /* its memory, roughly */
	char *snippet; /* NULL if no text was read */
	char *row_start; /* see describe_row_start(); may be NULL */
	/* Where the body starts, for fetching it without a look first. */
	char *sections[SUMMARY_MAX_SECTIONS + 1];
};

typedef struct summary Summary;

/* The answer to SUMMARY_HEADER, or NULL. */
const struct imap_value *summary_header(const struct row *row);

/* header starts with the message's header. Each argument may be NULL. */
struct summary *summary_new(const struct row *row,
    const struct imap_value *header, const struct outline *outline);
void summary_release(void *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_release)

/* A new reference, or NULL. */
struct summary *summary_recall(const struct shelf *shelf, uint32_t uid);
void summary_remember(
    const struct shelf *shelf, uint32_t uid, struct summary *summary);
