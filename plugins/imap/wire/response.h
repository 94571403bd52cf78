/*
 * The parser of what an IMAP server says. It takes bytes in pieces of any size
 * and knows nothing of sockets. It is lenient, so that one odd row does not
 * cost a whole list: only broken framing is an error.
 */
#pragma once

#include "shared/error.h"
#include "shared/io.h"

#include <stdint.h>

/* Lists nested deeper than this read as empty. */
#define IMAP_MAX_DEPTH 256
/* Bounds the memory that parsed values take, for each byte budget. */
#define IMAP_MAX_VALUES 1000000

enum imap_type {
	IMAP_ATOM, /* also a number, NIL, a flag or BODY[1.MIME]<0> */
	IMAP_STRING, /* quoted or a literal; may hold NUL and any encoding */
	IMAP_LIST,
	IMAP_STREAMED, /* a literal of .length bytes that went to the sink */
};

struct imap_value {
	enum imap_type type;
	uint32_t length; /* of the text, or the number of a list's items */
	const char *text; /* ends with NUL; "" for a list */
	const struct imap_value *first; /* of a list's items */
	const struct imap_value *next;
};

enum imap_status {
	IMAP_DATA, /* not a status response */
	IMAP_OK,
	IMAP_NO,
	IMAP_BAD,
	IMAP_BYE,
	IMAP_PREAUTH,
};

struct imap_response {
	const char *tag; /* "*", "+" or a command's */
	uint32_t number; /* the 3 of "* 3 FETCH", else 0 */
	const char *name; /* in upper case: "FETCH", "LIST", "OK" */
	enum imap_status status;
	/* The first value after the name; of a status, the first in [...]. */
	const struct imap_value *values;
	/* Unparsed: what follows SEARCH, or a status and its code; else "". */
	const char *text;
};

void imap_response_free(struct imap_response *response);
/* An empty array that owns the responses put in it. */
GPtrArray *imap_responses_new(void);

/* Takes the contents of BODY[...] items, so that they are never held whole. */
struct imap_sink {
	/*
	 * Optional. item is as the server spelt it, such as "BODY[2]<0>".
	 * Either call may fail, which abandons the connection.
	 */
	bool (*begin)(
	    void *context, const char *item, uint64_t size, struct error *err);
	byte_sink *write;
	void *context;
};

struct imap_parser;
typedef struct imap_parser ImapParser;

struct imap_parser *imap_parser_new(void);
void imap_parser_free(struct imap_parser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImapParser, imap_parser_free)

/* Allows max_bytes more input, streamed or not. sink may be NULL. */
void imap_parser_budget(struct imap_parser *parser, uint64_t max_bytes,
    const struct imap_sink *sink);

/*
 * Consumes input up to the end of the next response, and advances *bytes and
 * *length. *response is new, or NULL if more input is needed. After a failure
 * the parser can only be freed.
 */
bool imap_parser_feed(struct imap_parser *parser, const char **bytes,
    size_t *length, struct imap_response **response, struct error *err);

/* Whether the error is that of a reply past a limit of size. */
bool imap_overflowed(const struct error *err);

/* The memory that responses have claimed since the last call, roughly. */
size_t imap_parser_growth(struct imap_parser *parser);
/* The bytes so far, literals apart, of a response that has not ended. */
size_t imap_parser_unparsed(const struct imap_parser *parser);

/* Every whole response in a buffer, in an array that owns them. */
GPtrArray *imap_parse(const char *bytes, size_t length, struct error *err);

/* Readers of values. All accept NULL, and ignore the case of names. */

#define imap_each(list, item) \
	for (const struct imap_value *(item) = imap_item(list, 0); \
	     (item) != NULL; (item) = (item)->next)

const struct imap_value *imap_item(const struct imap_value *list, size_t index);
/* The value that many places after this one. */
const struct imap_value *imap_after(
    const struct imap_value *value, size_t places);
/* Whether this is an atom or a string with that text. */
bool imap_is(const struct imap_value *value, const char *text);
/* Whether a list has such an item. */
bool imap_contains(const struct imap_value *list, const char *text);
/* The text of an atom or a string; NULL for NIL and for anything else. */
const char *imap_text(const struct imap_value *value);
/* The same where NIL is a name like any other; NULL if it holds NUL. */
const char *imap_name(const struct imap_value *value);
bool imap_number(const struct imap_value *value, uint64_t *number);
/* 0 for what is not a number of 32 bits. */
uint32_t imap_number32(const struct imap_value *value);
/* In a list of names and values, the value of this name. */
const struct imap_value *imap_member(
    const struct imap_value *list, const char *name);

/* The UID of a FETCH response, whose .values is such a list; else 0. */
uint32_t imap_fetched_uid(const struct imap_response *response);

/* Reports a senseless reply in our own words, with replay safe. */
bool imap_malformed(struct error *err, const char *what);
