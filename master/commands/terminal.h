/* What commands print: errors, colour, and what the terminal can show. */
#pragma once

#include <stdio.h>

#include "shared/findings.h"

/* Sets the area that errors name from now on. */
void complain_about(const char *area);

/*
 * Prints "Arbiter AREA error: TEXT" on stderr, with further lines indented and
 * control characters escaped. Returns false.
 */
bool complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same for all the failures among the findings. */
bool complain_of(const struct findings *findings);

/* Prints "warning: TEXT" on stderr. */
void caution(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same for each finding, whatever its severity. */
void caution_of(const struct findings *findings);

/* After a change to the files, on stderr. */
void remind_of_reload(void);
/* The same, or a warning if findings that were shown would stop a reload. */
void advise_on_reload(const struct findings *findings);

/* Prints text in the severity's colour, if the stream takes colour. */
void print_in_colour(FILE *stream, enum severity severity, const char *text);

/* The columns that output may use, or 0 if there is no limit. */
int terminal_width(void);
bool terminal_takes_utf8(void);

/* The columns that valid UTF-8 takes up. */
int columns_of(const char *text);
int columns_of_character(gunichar character);
