/*
 * Gives tables their columns. Most tables in mail only lay out a page, and that
 * shows only at their end. So the cells are first written one below the other,
 * and then rearranged:
 *
 * - A row of data has text in several cells. One of them is a single line, and
 *   the rest are single lines or short. It becomes one line, with bars between.
 * - A column counts if a row of data has text in it, which no spacer has. Every
 *   cell comes after one bar for each such column to its left.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Further to the right, empty cells are left out. */
#define TABLE_MAX_COLUMNS 64

/* Of the last table with data, since some mail makes a table of every row. */
struct columns {
	unsigned count;
	uint64_t used;
	size_t
	    end; /* in out; they carry over only to a table that starts there */
};

/*
 * Each cell must start a line of out, and each line with margin bytes of
 * quotation marks. Tables may nest.
 */
struct table *table_new(GString *out, size_t margin);
/* Frees the table. False if out became full, and was cut. */
bool table_finish(struct table *table, struct columns *last);

void table_end_group(struct table *table);
void table_start_row(struct table *table);
void table_end_row(struct table *table);
/* The spans are as in HTML. */
void table_start_cell(struct table *table, int colspan, int rowspan);
void table_end_cell(struct table *table);
