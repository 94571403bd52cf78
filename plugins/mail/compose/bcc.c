#include "plugins/mail/compose/bcc.h"

#include <string.h>

#include "shared/text.h"

/* So much of a line shows whether it starts such a field. */
#define START_BYTES (sizeof(BYTE_ORDER_MARK "Resent-Bcc:") - 1)

struct filter {
	const struct mailbox_sink *sink;
	GString *kept; /* of the header in the latest piece */
	char start[START_BYTES + 1];
	size_t column;
	bool dropping;
	bool in_body;
};

static const char *
past(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return g_ascii_strncasecmp(text, prefix, length) == 0 ? text + length :
	                                                        text;
}

static bool
starts_bcc(const char *line)
{
	const char *name = past(past(line, BYTE_ORDER_MARK), "Resent-");
	const char *rest = past(name, "Bcc");

	/* The obsolete syntax allows blanks before the colon. */
	return rest != name && strspn(rest, ": \t") > 0;
}

static void
judge_line(struct filter *filter)
{
	char *start = filter->start;

	start[filter->column] = '\0';
	filter->in_body = *past(start, "\r") == '\n';
	/* A folded line goes the way of its field. */
	if (*start != ' ' && *start != '\t')
		filter->dropping = starts_bcc(start);
	if (!filter->dropping)
		g_string_append_len(
		    filter->kept, start, (ssize_t)filter->column);
}

static void
take_header_byte(struct filter *filter, char byte)
{
	if (filter->column < START_BYTES) {
		filter->start[filter->column++] = byte;
		if (filter->column == START_BYTES || byte == '\n')
			judge_line(filter);
	} else if (!filter->dropping) {
		g_string_append_c(filter->kept, byte);
	}
	if (byte == '\n')
		filter->column = 0;
}

static bool
pass_on(const struct filter *filter, const char *bytes, size_t length,
    struct error *err)
{
	return length == 0 ||
	    filter->sink->write(filter->sink->context, bytes, length, err);
}

static bool
filter_begin(void *context, const char *filename, const char *content_type,
    struct error *err)
{
	const struct filter *filter = context;

	return filter->sink->begin(
	    filter->sink->context, filename, content_type, err);
}

static bool
filter_write(void *context, const char *bytes, size_t length, struct error *err)
{
	struct filter *filter = context;
	size_t taken = 0;

	g_string_truncate(filter->kept, 0);
	while (taken < length && !filter->in_body)
		take_header_byte(filter, bytes[taken++]);
	return pass_on(filter, filter->kept->str, filter->kept->len, err) &&
	    pass_on(filter, bytes + taken, length - taken, err);
}

bool
bcc_stream_without(const struct stored_mail *stored,
    struct mailbox_message *message, const struct mailbox_sink *sink,
    struct error *err)
{
	g_autoptr(GString) kept = g_string_new(NULL);
	struct filter filter = { .sink = sink, .kept = kept };
	const struct mailbox_sink filtered = { filter_begin, filter_write,
		&filter };

	if (!stored->stream(message, NULL, &filtered, err))
		return false;
	/* The header may end in a short line with no line end. */
	g_string_truncate(kept, 0);
	if (filter.column > 0 && filter.column < START_BYTES)
		judge_line(&filter);
	return pass_on(&filter, kept->str, kept->len, err);
}
