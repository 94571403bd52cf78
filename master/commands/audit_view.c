#include "master/commands/audit_view.h"

#include <string.h>

#include "master/commands/terminal.h"
#include "shared/audit.h"
#include "shared/json_scan.h"
#include "shared/text.h"

#define DENIED "policy_denied"
#define UNAUTHENTICATED "unauthenticated"

enum {
	TIME,
	AGENT,
	OPERATION,
	ACCOUNT,
	OUTCOME,
	DURATION,
	COLUMN_COUNT
};

/* Widths are fixed, since the lines are printed as they are read. */
static const struct column {
	const char *key;
	const char *heading;
	int width;
} columns[] = {
	[TIME] = { "time", "TIME", 24 },
	[AGENT] = { "agent", "AGENT", 12 },
	[OPERATION] = { "operation", "OPERATION", 26 },
	[ACCOUNT] = { "account", "ACCOUNT", 10 },
	[OUTCOME] = { "outcome", "OUTCOME", 16 },
	[DURATION] = { "duration_ms", "MS", 8 },
};

static bool
span_is(struct json_span span, const char *text)
{
	return strncmp(span.text, text, span.length) == 0 &&
	    text[span.length] == '\0';
}

/* Text that could pass for several cells or details keeps its quotes. */
static struct json_span
bare(struct json_span value)
{
	if (value.text[0] != '"' || value.length == 2)
		return value;
	for (size_t i = 1; i < value.length - 1; i++)
		if (!g_ascii_isgraph(value.text[i]) || value.text[i] == '=' ||
		    value.text[i] == '\\')
			return value;
	return (struct json_span){ value.text + 1, value.length - 2 };
}

/* Sorts a line's members into the cells, and leaves only the details. */
static void
take_cells(GArray *members, struct json_span cells[COLUMN_COUNT])
{
	unsigned details = 0;

	for (int i = 0; i < COLUMN_COUNT; i++)
		cells[i] = (struct json_span){ "", 0 };
	for (unsigned i = 0; i < members->len; i++) {
		struct json_member member =
		    g_array_index(members, struct json_member, i);
		int column = 0;

		if (span_is(member.value, "null"))
			continue;
		member.value = bare(member.value);
		while (column < COLUMN_COUNT &&
		    !span_is(member.key, columns[column].key))
			column++;
		if (column < COLUMN_COUNT)
			cells[column] = member.value;
		else
			g_array_index(members, struct json_member, details++) =
			    member;
	}
	g_array_set_size(members, details);
}

static void
append_span(GString *row, struct json_span span)
{
	g_string_append_len(row, span.text, (ssize_t)span.length);
}

static void
append_cell(GString *row, struct json_span cell, int width)
{
	size_t start = row->len;

	append_span(row, cell.length > 0 ? cell : (struct json_span){ "-", 1 });
	for (int used = columns_of(row->str + start); used < width; used++)
		g_string_append_c(row, ' ');
	g_string_append_c(row, ' ');
}

static void
append_row(GString *row, const struct json_span *cells, const GArray *details)
{
	for (int i = 0; i < COLUMN_COUNT; i++)
		append_cell(row, cells[i], columns[i].width);
	for (unsigned i = 0; i < details->len; i++) {
		const struct json_member *detail =
		    &g_array_index(details, struct json_member, i);

		if (i > 0)
			g_string_append_c(row, ' ');
		append_span(row, detail->key);
		g_string_append_c(row, '=');
		append_span(row, detail->value);
	}
}

/* Rules most unwanted lines out before they are parsed. */
static bool
may_match(const struct audit_view *view, const char *line)
{
	if (view->since != NULL &&
	    strcmp(line + strlen(AUDIT_LINE_START), view->since) < 0)
		return false;
	if (view->agent != NULL && strstr(line, view->agent) == NULL)
		return false;
	return !view->denied || strstr(line, DENIED) != NULL ||
	    strstr(line, UNAUTHENTICATED) != NULL;
}

static bool
matches(const struct audit_view *view, const struct json_span *cells)
{
	return (view->agent == NULL || span_is(cells[AGENT], view->agent)) &&
	    (!view->denied || span_is(cells[OUTCOME], DENIED) ||
	        span_is(cells[OUTCOME], UNAUTHENTICATED));
}

/* Appends what is shown of a line, if anything. False if it is damaged. */
static bool
show_line(const struct audit_view *view, const char *line, GArray *members,
    GString *row)
{
	struct json_span cells[COLUMN_COUNT];
	g_autofree char *printable = NULL;

	if (!g_str_has_prefix(line, AUDIT_LINE_START))
		return false;
	if (!may_match(view, line))
		return true;
	/* An invalid byte gets an escape that JSON lacks, and so is refused. */
	printable = text_printable(line);
	if (!json_scan_members(printable, strlen(printable), members))
		return false;
	take_cells(members, cells);
	if (!matches(view, cells))
		return true;
	if (view->json)
		g_string_append(row, printable);
	else
		append_row(row, cells, members);
	g_string_append_c(row, '\n');
	return true;
}

void
audit_view_print_heading(FILE *out)
{
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		fprintf(out, "%-*s ", columns[i].width, columns[i].heading);
	fputs("DETAILS\n", out);
}

size_t
audit_view_print(const struct audit_view *view, gzFile log, FILE *out)
{
	g_autofree char *line = g_malloc(AUDIT_VIEW_MAX_LINE);
	g_autoptr(GString) row = g_string_new(NULL);
	g_autoptr(GArray) members =
	    g_array_new(FALSE, FALSE, sizeof(struct json_member));
	size_t damaged = 0;

	while (!ferror(out) && gzgets(log, line, AUDIT_VIEW_MAX_LINE) != NULL) {
		if (strlen(line) == AUDIT_VIEW_MAX_LINE - 1) {
			int skipped = (unsigned char)line[strlen(line) - 1];

			while (skipped != '\n' && skipped != EOF)
				skipped = gzgetc(log);
			damaged++;
		} else if (*g_strchomp(line) != '\0' &&
		    !show_line(view, line, members, row)) {
			damaged++;
		}
		fputs(row->str, out);
		g_string_truncate(row, 0);
	}
	return damaged;
}
