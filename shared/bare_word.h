/* What a scalar without quotes means in YAML. Not thread-safe. */
#pragma once

#include <stdbool.h>

enum bare_type {
	BARE_STRING,
	BARE_NULL,
	BARE_TRUE,
	BARE_FALSE,
	BARE_INTEGER,
	BARE_REAL,
};

/* By the rules of YAML 1.1. */
enum bare_type bare_word_type(const char *text);

/* Whether every reader of YAML, of any version, takes it for a string. */
bool bare_word_is_string(const char *text);
