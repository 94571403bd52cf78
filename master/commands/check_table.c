#include "master/commands/check_table.h"

#include <string.h>

#include "master/commands/terminal.h"
#include "shared/text.h"

#define NARROWEST_MESSAGE 10
#define STATUS_COLUMNS 4

struct row {
	char *label;
	enum severity severity; /* of a parent: the worst below it */
	char *message; /* NULL for a parent */
	GPtrArray *children;
};

struct check_table {
	struct row *server; /* its children are the issues */
	struct row *plugins;
};

struct strokes {
	const char *bar, *branch, *last_branch;
};

struct page {
	const struct strokes *strokes;
	int label_columns;
	int width;
};

static const char *const statuses[] = {
	[SEVERITY_PASS] = "pass",
	[SEVERITY_WARN] = "warn",
	[SEVERITY_FAIL] = "fail",
};

static void
row_free(void *data)
{
	struct row *row = data;

	g_free(row->label);
	g_free(row->message);
	g_ptr_array_unref(row->children);
	g_free(row);
}

static struct row *
row_new(const char *label, enum severity severity, const char *message)
{
	struct row *row = g_new0(struct row, 1);

	row->label = text_printable(label);
	row->severity = severity;
	row->message = message != NULL ? text_printable(message) : NULL;
	row->children = g_ptr_array_new_with_free_func(row_free);
	return row;
}

static void
adopt(struct row *parent, struct row *child)
{
	g_ptr_array_add(parent->children, child);
	parent->severity = MAX(parent->severity, child->severity);
}

struct check_table *
check_table_new(void)
{
	struct check_table *table = g_new0(struct check_table, 1);

	table->server = row_new("server", SEVERITY_PASS, NULL);
	table->plugins = row_new("Plugins", SEVERITY_PASS, NULL);
	return table;
}

void
check_table_free(struct check_table *table)
{
	if (table == NULL)
		return;
	row_free(table->server);
	row_free(table->plugins);
	g_free(table);
}

void
check_table_add_row(struct check_table *table, const char *plugin,
    const char *label, enum severity severity, const char *message)
{
	GPtrArray *plugins = table->plugins->children;
	struct row *parent =
	    plugins->len > 0 ? plugins->pdata[plugins->len - 1] : NULL;

	if (parent == NULL || strcmp(parent->label, plugin) != 0) {
		parent = row_new(plugin, SEVERITY_PASS, NULL);
		adopt(table->plugins, parent);
	}
	adopt(parent, row_new(label, severity, message));
	table->plugins->severity = MAX(table->plugins->severity, severity);
}

void
check_table_add_issue(
    struct check_table *table, enum severity severity, const char *message)
{
	adopt(table->server, row_new("", severity, message));
}

/* Where the first line of text ends: at a space, if one is in reach. */
static const char *
line_end(const char *text, int room)
{
	const char *space = NULL;

	for (const char *at = text;; at = g_utf8_next_char(at)) {
		if (*at == '\0')
			return at;
		if (*at == ' ' && at > text)
			space = at;
		room -= columns_of_character(g_utf8_get_char(at));
		if (room < 0)
			return space != NULL ? space : at;
	}
}

/* Lines after the first start with margin, which is as wide as its start. */
static void
print_wrapped(const struct page *page, const char *margin, const char *text)
{
	int room = page->width > 0 ?
	    MAX(page->width - columns_of(margin), NARROWEST_MESSAGE) :
	    INT_MAX;

	for (;;) {
		const char *end = line_end(text, room);

		printf("%.*s\n", (int)(end - text), text);
		text = end + strspn(end, " ");
		if (*text == '\0')
			return;
		fputs(margin, stdout);
	}
}

/* stem draws the tree before the label, and trunk on the lines below it. */
static void
print_row(const struct page *page, const struct row *row, const char *stem,
    const char *trunk)
{
	const char *bar = page->strokes->bar;
	g_autofree char *margin = NULL;

	printf("%s%s%*s %s ", stem, row->label,
	    page->label_columns - columns_of(stem) - columns_of(row->label), "",
	    bar);
	print_in_colour(stdout, row->severity, statuses[row->severity]);
	if (row->message == NULL) {
		putchar('\n');
		return;
	}
	printf(" %s ", bar);
	margin = g_strdup_printf("%s%*s %s %*s %s ", trunk,
	    page->label_columns - columns_of(trunk), "", bar, STATUS_COLUMNS,
	    "", bar);
	print_wrapped(page, margin, row->message);
}

static void
print_children(
    const struct page *page, const struct row *parent, const char *above)
{
	const struct strokes *strokes = page->strokes;

	for (unsigned i = 0; i < parent->children->len; i++) {
		const struct row *row = parent->children->pdata[i];
		bool last = i + 1 == parent->children->len;
		g_autofree char *stem = g_strconcat(
		    above, last ? strokes->last_branch : strokes->branch, NULL);
		g_autofree char *trunk =
		    g_strconcat(above, last ? " " : strokes->bar, "   ", NULL);

		print_row(page, row, stem, trunk);
		print_children(page, row, trunk);
	}
}

static int
widest_label(const struct row *row, int step)
{
	int widest = columns_of(row->label);

	for (unsigned i = 0; i < row->children->len; i++) {
		int child = step + widest_label(row->children->pdata[i], step);

		widest = MAX(widest, child);
	}
	return widest;
}

enum severity
check_table_print(const struct check_table *table)
{
	static const struct strokes boxes = { "│", "├── ", "└── " };
	static const struct strokes ascii = { "|", "|-- ", "`-- " };
	bool has_plugins = table->plugins->children->len > 0;
	struct page page = {
		.strokes = terminal_takes_utf8() ? &boxes : &ascii,
		.label_columns = has_plugins ?
		    widest_label(table->plugins, columns_of(ascii.branch)) :
		    columns_of(table->server->label),
		.width = terminal_width(),
	};

	print_row(&page, table->server, "", "");
	if (has_plugins) {
		print_row(&page, table->plugins, "", "");
		print_children(&page, table->plugins, "");
	}
	for (unsigned i = 0; i < table->server->children->len; i++) {
		const struct row *issue = table->server->children->pdata[i];

		fputs("- ", stdout);
		print_in_colour(
		    stdout, issue->severity, statuses[issue->severity]);
		fputs(": ", stdout);
		print_wrapped(&page, "        ", issue->message);
	}
	return MAX(table->server->severity, table->plugins->severity);
}
