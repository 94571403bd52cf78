/*
 * The Date field. GMime's parser skips what it does not know, be it "PM" or a
 * zone, and so gives wrong times.
 */
#pragma once

/*
 * The date in RFC 5322 form and in its own zone, or in UTC if it names none.
 * Empty if field is NULL or leaves any doubt. For g_free().
 */
char *date_read(const char *field);
