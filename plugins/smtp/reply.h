/* SMTP replies, parsed from plain buffers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SMTP_MAX_REPLY_BYTES 65536

enum smtp_line {
	SMTP_LINE_MALFORMED,
	SMTP_LINE_MORE,
	SMTP_LINE_LAST,
};

/*
 * Reads one line of a reply, line end included. *code is 0 for the first line,
 * and becomes the reply's code.
 */
enum smtp_line smtp_parse_line(const char *line, size_t length, int *code);

/* Whether a reply starts with the status X.2.2, which means mailbox full. */
bool smtp_reply_is_over_quota(const char *reply);

struct smtp_extensions {
	bool pipelining;
	bool eight_bit;
	bool takes_size;
	uint64_t max_size; /* 0 if it names none */
	bool auth_plain;
	bool auth_login;
	bool auth_cram_md5;
	bool auth_xoauth2;
};

/* From the whole of a reply to EHLO. */
struct smtp_extensions smtp_parse_extensions(const char *reply);
