#include "plugins/mail/mime/html/table.h"

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/slice.h"

/* A name with a note below it, rather than an article. */
#define SHORT_CELL_BYTES 200

struct cell {
	unsigned start, end; /* in out, with the line ends before its text */
	unsigned row, column;
};

struct table {
	GString *out;
	size_t margin;
	GArray *cells; /* those with text */
	struct cell open;
	bool in_row, in_cell;
	unsigned next_column, width;
	unsigned free_from[TABLE_MAX_COLUMNS]; /* the row below a rowspan */
};

/* The cells with text in one row. */
struct row {
	const struct cell *cells;
	size_t count;
	bool data;
};

struct table *
table_new(GString *out, size_t margin)
{
	struct table *table = g_new0(struct table, 1);

	table->out = out;
	table->margin = margin;
	table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
	return table;
}

void
table_end_cell(struct table *table)
{
	table->open.end = (unsigned)table->out->len;
	if (table->in_cell && table->open.end > table->open.start)
		g_array_append_val(table->cells, table->open);
	table->in_cell = false;
}

void
table_end_row(struct table *table)
{
	table_end_cell(table);
	table->in_row = false;
}

void
table_end_group(struct table *table)
{
	table_end_row(table);
	memset(table->free_from, 0, sizeof(table->free_from));
}

void
table_start_row(struct table *table)
{
	table_end_cell(table);
	table->in_row = true;
	table->open.row++;
	table->next_column = 0;
}

void
table_start_cell(struct table *table, int colspan, int rowspan)
{
	table_end_cell(table);
	if (!table->in_row)
		table_start_row(table);

	unsigned row = table->open.row, at = table->next_column;

	while (at < TABLE_MAX_COLUMNS && table->free_from[at] > row)
		at++;
	table->in_cell = true;
	table->open.start = (unsigned)table->out->len;
	table->open.column = at;
	for (int i = 0; i < MAX(colspan, 1) && at < TABLE_MAX_COLUMNS; i++)
		table->free_from[at++] =
		    rowspan == 0 ? UINT_MAX : row + (unsigned)MAX(rowspan, 1);
	table->next_column = at;
	table->width = MAX(table->width, at);
}

/* at is the end of a line, or the start of the first. */
static const char *
next_line(const struct table *table, const char *at, const char *end)
{
	while (at < end && *at == '\n')
		at++;
	return at + MIN(table->margin, (size_t)(end - at));
}

static struct slice
text_of(const struct table *table, const struct cell *cell)
{
	const char *end = table->out->str + cell->end;

	return slice_between(
	    next_line(table, table->out->str + cell->start, end), end);
}

/* On one line, a quotation would take in what follows it. */
static bool
has_shaped_lines(const struct table *table, struct slice text)
{
	const char *end = slice_end(text);

	for (const char *at = text.start; at < end;) {
		const char *stop = memchr(at, '\n', (size_t)(end - at));

		if (*at == '>' || *at == ' ' || *at == '\t')
			return true;
		at = stop != NULL ? next_line(table, stop, end) : end;
	}
	return false;
}

static bool
is_data(const struct table *table, struct row row)
{
	bool one_line = false;

	for (size_t i = 0; row.count > 1 && i < row.count; i++) {
		struct slice text = text_of(table, &row.cells[i]);

		if (memchr(text.start, '\n', text.length) == NULL)
			one_line = true;
		/* The rows of an inner table would pass for more columns. */
		else if (text.length > SHORT_CELL_BYTES ||
		    memchr(text.start, '|', text.length) != NULL ||
		    has_shaped_lines(table, text))
			return false;
	}
	return one_line;
}

static struct row
row_from(const struct table *table, size_t first)
{
	struct row row = { .cells = &g_array_index(
		               table->cells, struct cell, first) };

	while (first + row.count < table->cells->len &&
	    row.cells[row.count].row == row.cells->row)
		row.count++;
	row.data = is_data(table, row);
	return row;
}

static void
append_as_line(const struct table *table, GString *text, struct slice lines)
{
	const char *at = lines.start, *end = slice_end(lines), *stop;

	while ((stop = memchr(at, '\n', (size_t)(end - at))) != NULL) {
		g_string_append_len(text, at, stop - at);
		g_string_append(
		    text, strchr(".,:;", stop[-1]) != NULL ? " " : "; ");
		at = next_line(table, stop, end);
	}
	g_string_append_len(text, at, end - at);
}

/* newlines, unless 0, replaces those that the row starts with. */
static void
append_row(const struct table *table, GString *text, struct row row,
    uint64_t used, int newlines)
{
	const char *old = table->out->str;

	for (size_t i = 0; i < row.count && text->len < HTML_MAX_TEXT_BYTES;
	     i++) {
		const struct cell *cell = &row.cells[i];
		struct slice own = text_of(table, cell);
		const char *start = old + cell->start;
		unsigned column = 0;

		/* What is in no cell stays where it was. */
		if (i > 0)
			g_string_append_len(text, old + cell[-1].end,
			    cell->start - cell[-1].end);
		if (i > 0 && row.data) {
			g_string_append(text, " | ");
			column = cell[-1].column + 1;
		} else {
			if (i == 0 && newlines > 0) {
				g_string_append_len(text, "\n\n", newlines);
				start += strspn(start, "\n");
			}
			g_string_append_len(text, start, own.start - start);
		}
		for (; column < cell->column; column++)
			if ((used >> column) & 1)
				g_string_append(text, "| ");
		if (row.data)
			append_as_line(table, text, own);
		else
			g_string_append_len(
			    text, own.start, (ssize_t)own.length);
	}
}

static bool
is_stacked(struct row row)
{
	return row.count > 1 && !row.data;
}

static bool
rearrange(const struct table *table, uint64_t used)
{
	g_autoptr(GString) text = g_string_new(NULL);
	GString *out = table->out;
	unsigned start = g_array_index(table->cells, struct cell, 0).start;
	unsigned done = start;
	struct row row = { 0 };

	for (size_t i = 0; i < table->cells->len; i += row.count) {
		bool apart = is_stacked(row);

		row = row_from(table, i);
		apart |= is_stacked(row);
		g_string_append_len(
		    text, out->str + done, row.cells->start - done);
		append_row(table, text, row, used,
		    i == 0    ? 0 :
		        apart ? 2 :
		                row.data);
		done = row.cells[row.count - 1].end;
		if (start + text->len >= HTML_MAX_TEXT_BYTES)
			break;
	}
	if (start + text->len < HTML_MAX_TEXT_BYTES)
		g_string_append(text, out->str + done);
	g_string_append_len(
	    g_string_truncate(out, start), text->str, (ssize_t)text->len);
	return out->len < HTML_MAX_TEXT_BYTES;
}

bool
table_finish(struct table *table, struct columns *last)
{
	uint64_t used = 0;
	bool wide = false, whole;
	struct row row;

	table_end_cell(table);
	for (size_t i = 0; i < table->cells->len; i += row.count) {
		row = row_from(table, i);
		wide |= row.count > 1;
		for (size_t j = 0; row.data && j < row.count; j++)
			if (row.cells[j].column < TABLE_MAX_COLUMNS)
				used |= (uint64_t)1 << row.cells[j].column;
	}
	if (used != 0 && last->count == table->width &&
	    last->end == g_array_index(table->cells, struct cell, 0).start)
		used |= last->used;
	whole = !wide || rearrange(table, used);
	if (used != 0)
		*last = (struct columns){ table->width, used, table->out->len };
	g_array_unref(table->cells);
	g_free(table);
	return whole;
}
