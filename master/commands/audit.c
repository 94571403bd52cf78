/* `audit`. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "master/commands/audit_view.h"
#include "master/commands/command.h"
#include "master/commands/inspect.h"
#include "master/commands/terminal.h"
#include "shared/clock.h"
#include "shared/text.h"

#define LONGEST_SPAN 99999
#define MOMENT_FORMAT "%FT%T"

/* "90m", "2h", "7d", a date or a time. NULL for anything else. */
static GDateTime *
parse_moment(const char *text)
{
	static const char units[] = "smhdw";
	static const int seconds[] = { 1, 60, 3600, 86400, 604800 };
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autofree char *full = NULL;
	char *end;
	uint64_t count = g_ascii_strtoull(text, &end, 10);
	const char *unit = strlen(end) == 1 ? strchr(units, *end) : NULL;

	if (g_ascii_isdigit(*text) && unit != NULL && count <= LONGEST_SPAN)
		return g_date_time_new_from_unix_utc(MAX(0,
		    clock_unix_seconds() -
		        (int64_t)count * seconds[unit - units]));
	full = g_strconcat(
	    text, strchr(text, ':') == NULL ? "T00:00:00" : "", NULL);
	return g_date_time_new_from_iso8601(full, utc);
}

static char *
parse_since(const char *text)
{
	g_autoptr(GDateTime) moment = parse_moment(text);
	g_autoptr(GDateTime) utc =
	    moment != NULL ? g_date_time_to_utc(moment) : NULL;

	if (utc == NULL)
		return NULL;
	return g_date_time_format(utc, MOMENT_FORMAT);
}

/* It needs no more of the configuration to be sound than the path itself. */
static char *
find_log(const struct config_source *source)
{
	g_autoptr(Config) config = inspect_compose(source);
	g_autoptr(Findings) ignored = findings_new();
	g_autoptr(Findings) findings = findings_new();
	char *path;

	if (config == NULL)
		return NULL;
	config_read_env(config, ignored);
	path = config_audit_path(config, findings);
	if (path == NULL)
		complain_of(findings);
	return path;
}

/* logrotate numbers its files from the newest, or else gives them dates. */
static int64_t
age_rank(const char *suffix)
{
	int64_t number = g_ascii_strtoll(suffix + 1, NULL, 10);

	return suffix[0] == '.' ? -number : number;
}

static int
oldest_first(const void *left, const void *right)
{
	int64_t a = age_rank(*(char *const *)left);
	int64_t b = age_rank(*(char *const *)right);

	return (a > b) - (a < b);
}

/* What follows the log's name in each of its files: ".2.gz", ".1" and "". */
static GPtrArray *
log_suffixes(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	GPtrArray *suffixes = g_ptr_array_new_with_free_func(g_free);
	const char *file;

	while (listing != NULL && (file = g_dir_read_name(listing)) != NULL)
		if (g_str_has_prefix(file, name) &&
		    g_regex_match_simple("^[.-][0-9]{1,18}(\\.gz)?$",
		        file + strlen(name), G_REGEX_RAW, 0))
			g_ptr_array_add(
			    suffixes, g_strdup(file + strlen(name)));
	g_ptr_array_sort(suffixes, oldest_first);
	if (access(path, F_OK) == 0 || errno != ENOENT)
		g_ptr_array_add(suffixes, g_strdup(""));
	return suffixes;
}

/* Whether the file was last written before the lines that are asked for. */
static bool
is_too_old(const struct audit_view *view, const char *path)
{
	struct stat status;

	if (view->since == NULL || stat(path, &status) != 0)
		return false;

	g_autofree char *written = text_time(
	    ((gint64)status.st_mtime + 1) * G_USEC_PER_SEC, MOMENT_FORMAT);

	return strcmp(written, view->since) < 0;
}

/* zlib reads a file that is not compressed as it is. */
static bool
print_file(const struct audit_view *view, const char *path)
{
	gzFile log = gzopen(path, "re");
	const char *problem;
	size_t damaged;
	int code;

	if (log == NULL)
		return complain("cannot read %s: %s", path, g_strerror(errno));
	damaged = audit_view_print(view, log, stdout);
	problem = gzerror(log, &code);
	if (code != Z_OK)
		complain("cannot read %s", problem);
	gzclose(log);
	if (damaged > 0)
		caution("%s: damaged lines left out: %zu", path, damaged);
	return code == Z_OK;
}

static bool
print_log(const struct audit_view *view, const char *path)
{
	g_autoptr(GPtrArray) suffixes = log_suffixes(path);
	bool ok = true;

	if (suffixes->len == 0)
		caution("there is no audit log at %s yet", path);
	else if (!view->json)
		audit_view_print_heading(stdout);
	for (unsigned i = 0; i < suffixes->len; i++) {
		g_autofree char *file =
		    g_strconcat(path, suffixes->pdata[i], NULL);

		if (!is_too_old(view, file))
			ok &= print_file(view, file);
	}
	return ok;
}

static int
run_audit(const struct command_line *cmdline)
{
	const char *moment = flag_value(cmdline, "since");
	g_autofree char *since = moment != NULL ? parse_since(moment) : NULL;
	g_autofree char *path = NULL;
	struct audit_view view = {
		.since = since,
		.agent = flag_value(cmdline, "agent"),
		.denied = flag_given(cmdline, "denied"),
		.json = flag_given(cmdline, "json"),
	};

	if (moment != NULL && since == NULL)
		return usage_error(cmdline,
		    "--since takes a span such as 30m, 2h or 7d, or a moment "
		    "such as\n2027-01-02 or 2027-01-02T13:00:00, not '%s'",
		    moment);
	path = find_log(&cmdline->source);
	return exit_status(path != NULL && print_log(&view, path));
}

static const struct flag flags[] = {
	{ .name = "since",
	    .value = "WHEN",
	    .help = "only from then on: 30m, 2h, 7d, or a date in UTC" },
	{ .name = "agent", .value = "NAME", .help = "only this agent's calls" },
	{ .name = "denied", .help = "only refusals, by policy or of a token" },
	{ .name = "json", .help = "print one JSON object to a line" }, { 0 }
};

const struct command audit_command = {
	.name = "audit",
	.summary = "Show what agents have done.",
	.flags = flags,
	.operands = OPERANDS_OVERRIDES,
	.run = run_audit,
};
