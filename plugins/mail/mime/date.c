#include "plugins/mail/mime/date.h"

#include <gmime/gmime.h>
#include <stdbool.h>
#include <string.h>

#include "plugins/mail/mime/mime.h"

#define MAX_DATE_BYTES 128

#define DAY "(?<day>\\d\\d?)"
#define MONTH "(?<month>\\d\\d?)"
#define MONTH_NAME "(?<name>[a-z]{3,})\\.?"
#define YEAR "(?<year>[12]\\d{3}|1?\\d\\d)"
#define FULL_YEAR "(?<year>[12]\\d{3})"

/* clang-format off */
static const char pattern[] =
    "(?i)^(?:[^\\d\\s,]+[\\s,]+)?" /* a weekday, in any language */
    "(?:" DAY "[\\s-]+" MONTH_NAME "[\\s,-]+" YEAR
    "|" MONTH_NAME "\\s+" DAY "(?:[\\s,]+" YEAR ")?"
    "|" FULL_YEAR "[-/]" MONTH "[-/]" DAY
    "|" DAY "\\." MONTH "\\." FULL_YEAR
    /* 3/2/2026 is in March or in February. */
    "|" MONTH "/(?<day>1[3-9]|[23]\\d)/" FULL_YEAR ")"
    "(?:T|[\\s,]+(?:at\\s+)?)"
    "(?<hour>\\d\\d?):(?<minute>\\d\\d?)(?::(?<second>\\d\\d?)(?:\\.\\d+)?)?"
    "(?:\\s*(?<half>[ap])\\.?m\\b\\.?)?"
    "(?:\\s*(?:GMT|UTC?)?\\s*(?<sign>[-+])"
    "(?<hours>[01]?\\d)(?::?(?<minutes>[0-5]\\d))?|\\s*(?<zone>[a-z]+))?"
    "(?(<year>)|\\s+" FULL_YEAR ")" /* ctime() puts it last */
    /* What follows a zone only repeats it. */
    "(?:$|(?(<sign>)\\s*(?![ap]\\.?m\\b)[(a-z]|"
    "\\s*\\((?(<zone>)|(?:GMT|UTC?)\\))))";
/* clang-format on */

static const char *const months[] = { "January", "February", "March", "April",
	"May", "June", "July", "August", "September", "October", "November",
	"December" };

/* Those of RFC 5322, and common ones that have one meaning, unlike IST. */
static const struct {
	const char *name;
	int hours;
} zones[] = { { "GMT", 0 }, { "UTC", 0 }, { "UT", 0 }, { "Z", 0 },
	{ "EDT", -4 }, { "EST", -5 }, { "CDT", -5 }, { "CST", -6 },
	{ "MDT", -6 }, { "MST", -7 }, { "PDT", -7 }, { "PST", -8 },
	{ "CET", 1 }, { "CEST", 2 }, { "EET", 2 }, { "EEST", 3 }, { "JST", 9 },
	{ "KST", 9 } };

struct piece {
	const char *text; /* not terminated */
	size_t length; /* 0 if the date has none */
};

static struct piece
piece_of(const GMatchInfo *match, const char *name)
{
	int start, end;

	if (!g_match_info_fetch_named_pos(match, name, &start, &end) ||
	    start < 0)
		return (struct piece){ "", 0 };
	return (struct piece){ g_match_info_get_string(match) + start,
		(size_t)(end - start) };
}

static int
number_of(const GMatchInfo *match, const char *name)
{
	struct piece piece = piece_of(match, name);
	int number = 0;

	for (size_t i = 0; i < piece.length; i++)
		number = number * 10 + g_ascii_digit_value(piece.text[i]);
	return number;
}

static bool
begins(struct piece piece, const char *word)
{
	return g_ascii_strncasecmp(piece.text, word, piece.length) == 0;
}

/* 0 if it is unknown. */
static int
read_month(const GMatchInfo *match)
{
	struct piece name = piece_of(match, "name");

	for (size_t i = 0; name.length > 0 && i < G_N_ELEMENTS(months); i++)
		if (begins(name, months[i]))
			return (int)i + 1;
	return number_of(match, "month");
}

static int
read_year(const GMatchInfo *match)
{
	int year = number_of(match, "year");

	/* RFC 5322, 4.3. */
	if (year < 1000)
		year += year < 50 ? 2000 : 1900;
	return year;
}

static int
read_hour(const GMatchInfo *match)
{
	int hour = number_of(match, "hour");
	char half = g_ascii_tolower(*piece_of(match, "half").text);

	if (half == 'p' && hour < 12)
		return hour + 12;
	return half == 'a' && hour == 12 ? 0 : hour;
}

/* NULL if it is unknown. */
static GTimeZone *
read_zone(const GMatchInfo *match)
{
	struct piece name = piece_of(match, "zone");

	if (name.length == 0) {
		int seconds = number_of(match, "hours") * 3600 +
		    number_of(match, "minutes") * 60;

		return g_time_zone_new_offset(
		    *piece_of(match, "sign").text == '-' ? -seconds : seconds);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(zones); i++)
		if (name.length == strlen(zones[i].name) &&
		    begins(name, zones[i].name))
			return g_time_zone_new_offset(zones[i].hours * 3600);
	return NULL;
}

static GDateTime *
parse(const char *field)
{
	static GRegex *regex;
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(mime_regex(&regex, pattern), field, 0, &match)) {
		g_autoptr(GTimeZone) utc = g_time_zone_new_utc();

		return g_date_time_new_from_iso8601(field, utc);
	}

	g_autoptr(GTimeZone) zone = read_zone(match);

	if (zone == NULL)
		return NULL;
	return g_date_time_new(zone, read_year(match), read_month(match),
	    number_of(match, "day"), read_hour(match),
	    number_of(match, "minute"), number_of(match, "second"));
}

/* Takes the date, which may be NULL. */
static char *
format(GDateTime *date)
{
	g_autoptr(GDateTime) taken = date;

	return taken != NULL ? g_mime_utils_header_format_date(taken) :
	                       g_strdup("");
}

char *
date_read(const char *field)
{
	if (field == NULL || strlen(field) > MAX_DATE_BYTES)
		return g_strdup("");
	/* GMime is quicker, and right if it writes back just what it read. */
	if (strlen(field) == strlen("Mon, 02 Mar 2026 10:00:00 +0000")) {
		g_autofree char *date =
		    format(g_mime_utils_header_decode_date(field));

		if (strcmp(date, field) == 0)
			return g_steal_pointer(&date);
	}
	return format(parse(field));
}
