/* Tests that are tables of input and reading. */
#pragma once

#include "t/unit/unit.h"

#include <glib.h>

struct reading {
	const char *input;
	const char *expected;
};

#define check(table, read) check_all(table, G_N_ELEMENTS(table), read)

static inline void
check_all(
    const struct reading *table, size_t count, char *(*read)(const char *))
{
	for (size_t i = 0; i < count; i++) {
		g_autofree char *actual = read(table[i].input);

		if (g_strcmp0(actual, table[i].expected) != 0)
			print_error("Input: %s\n", table[i].input);
		assert_string_equal(actual, table[i].expected);
	}
}
