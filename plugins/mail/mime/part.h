/*
 * The parts of a message, as a tree. It is built alike from the message's
 * bytes (split.h) and from a server's description of them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "plugins/mail/mime/transfer.h"

/* A multipart nested deeper than this is one leaf. */
#define MIME_MAX_DEPTH 100
/* Once there are this many parts, the rest of each multipart is one leaf. */
#define MIME_MAX_PARTS 10000

enum part_role {
	PART_ATTACHMENT,
	PART_TEXT, /* of the plain body */
	PART_HTML, /* of the HTML body */
};

struct part {
	char *section; /* its IMAP part number; empty for a top multipart */
	char *type; /* "text/plain": in lower case and safe in a header */
	enum transfer_encoding encoding;
	int64_t size; /* encoded */
	bool flowed;
	bool delete_space; /* DelSp=yes */

	/* Each may be NULL. */
	char *charset;
	char *boundary;
	char *start; /* the Content-ID of a multipart/related's main part */
	char *disposition; /* in lower case */
	char *filename;
	char *content_id;
	GPtrArray *children; /* NULL in a leaf, as an attached message is */

	/* The encoded bytes, borrowed, or NULL while they are not at hand. */
	const char *content;
	size_t content_length;
	bool content_cut; /* they are only the start */

	/* Set by outline_new(). */
	enum part_role role;
	/* The multipart that has it both plain and in HTML, or NULL. */
	const struct part *alternative;
	size_t shown_bytes; /* how much of it belongs to the body */
	unsigned number; /* counts the leaves from 1 */
};

/* A part's header. Any string may be NULL. Parameters are of params.h. */
struct part_header {
	const char *type;
	GHashTable *type_params;
	const char *disposition;
	GHashTable *disposition_params;
	const char *encoding;
	const char *content_id;
};

/*
 * Makes a leaf and adds it to parent, which may be NULL and becomes a
 * multipart. part_describe() must follow, before or after it gets children.
 */
struct part *part_new(struct part *parent);
void part_describe(struct part *part, const struct part_header *header);
void part_free(struct part *part);

/* The type with the charset of a text, safe in a header; for g_free(). */
char *part_labelled_type(const struct part *part);

bool part_is_multipart_type(const struct part *part);
/* Whether ->content is all of it. */
bool part_is_at_hand(const struct part *part);
