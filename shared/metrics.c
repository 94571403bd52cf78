#include "shared/metrics.h"

#include <stdatomic.h>
#include <string.h>

#include "shared/plugin.h"
#include "shared/scoreboard.h"
#include "shared/slots.h"

#define STATUSES 600
#define OUTCOMES (ERROR_ARTIFACT_CONSUMED + 1)

/* Upper bounds of the duration histogram, in milliseconds. */
static const int bounds[] = { 1, 5, 25, 100, 250, 1000, 5000, 30000 };
#define BOUNDS G_N_ELEMENTS(bounds)

struct tally {
	const struct plugin *plugin;
	const struct operation *operation; /* NULL ends the table */
	atomic_ullong outcomes[OUTCOMES];
	atomic_ullong durations[BOUNDS + 1];
	atomic_ullong microseconds;
};

static struct board {
	atomic_ullong counters[COUNTER_KINDS];
	atomic_ullong replies[STATUSES];
	atomic_uint connections[MAX_WORKERS];
	atomic_bool accepting[MAX_WORKERS];
	struct tally tallies[];
} * board;

static const struct {
	const char *name;
	const char *help;
} counters[COUNTER_KINDS] = {
	[COUNTER_CONNECTIONS] = { "connections_total",
	    "Connections accepted." },
	[COUNTER_AUDIT_SUPPRESSED] = { "audit_suppressed_total",
	    "Refusals of strangers that got no audit line of their own." },
	[COUNTER_AUDIT_FAILURES] = { "audit_failures_total",
	    "Audit lines that could not be written." },
};

/* Returns the number of operations. tallies may be NULL. */
static size_t
label_tallies(struct tally *tallies)
{
	size_t count = 0;

	for (size_t p = 0; plugin_registry[p] != NULL; p++) {
		const struct plugin *plugin = plugin_registry[p];

		for (size_t o = 0; plugin->operations[o] != NULL; o++) {
			if (tallies != NULL) {
				tallies[count].plugin = plugin;
				tallies[count].operation =
				    plugin->operations[o];
			}
			count++;
		}
	}
	return count;
}

bool
metrics_create(void)
{
	board = scoreboard_map(
	    sizeof(*board) + (label_tallies(NULL) + 1) * sizeof(struct tally));
	if (board == NULL)
		return false;
	label_tallies(board->tallies);
	return true;
}

void
metrics_forget(int worker)
{
	board->accepting[worker] = false;
	board->connections[worker] = 0;
}

void
metrics_count(enum counter counter)
{
	board->counters[counter]++;
}

void
metrics_count_reply(int status)
{
	g_assert(status >= 0 && status < STATUSES);
	board->replies[status]++;
}

void
metrics_count_operation(const struct operation *operation,
    enum error_code outcome, gint64 microseconds)
{
	struct tally *tally = board->tallies;
	size_t bucket = 0;

	g_assert(outcome < OUTCOMES);
	while (tally->operation != NULL && tally->operation != operation)
		tally++;
	while (bucket < BOUNDS &&
	    microseconds > bounds[bucket] * G_TIME_SPAN_MILLISECOND)
		bucket++;
	tally->outcomes[outcome]++;
	tally->durations[bucket]++;
	tally->microseconds += microseconds;
}

void
metrics_set_connections(unsigned open)
{
	board->connections[scoreboard_worker()] = open;
}

void
metrics_set_accepting(bool accepting)
{
	board->accepting[scoreboard_worker()] = accepting;
}

unsigned
metrics_fewest_connections(void)
{
	unsigned fewest = UINT_MAX;

	for (int i = 0; i < MAX_WORKERS; i++) {
		unsigned open = board->connections[i];

		if (board->accepting[i] && open < fewest)
			fewest = open;
	}
	return fewest;
}

static void
append_heading(
    GString *out, const char *name, const char *type, const char *help)
{
	g_string_append_printf(out,
	    "# HELP arbiter_%s %s\n# TYPE arbiter_%s %s\n", name, help, name,
	    type);
}

static void
append_single(GString *out, const char *name, const char *type,
    const char *help, unsigned long long value)
{
	append_heading(out, name, type, help);
	g_string_append_printf(out, "arbiter_%s %llu\n", name, value);
}

static void
append_replies(GString *out)
{
	append_heading(
	    out, "http_responses_total", "counter", "Replies, by HTTP status.");
	for (int status = 0; status < STATUSES; status++) {
		unsigned long long count = board->replies[status];

		if (count > 0)
			g_string_append_printf(out,
			    "arbiter_http_responses_total{status=\"%d\"} "
			    "%llu\n",
			    status, count);
	}
}

/* Leaves the braces open for more labels. */
static void
begin_series(GString *out, const char *name, const struct tally *tally)
{
	g_string_append_printf(out, "arbiter_%s{operation=\"%s:%s\"", name,
	    tally->plugin->name, tally->operation->name);
}

static const char *
outcome_name(int outcome)
{
	struct error err = { .code = outcome };

	return outcome == ERROR_NONE ? "ok" : error_code_name(&err);
}

static void
append_outcomes(GString *out, const struct tally *tally)
{
	unsigned long long count = 0;

	for (int i = 0; i < OUTCOMES; i++) {
		count += tally->outcomes[i];
		/* Codes that share a name are neighbours. */
		if (i + 1 < OUTCOMES &&
		    strcmp(outcome_name(i), outcome_name(i + 1)) == 0)
			continue;
		if (count > 0 || i == ERROR_NONE) {
			begin_series(out, "operations_total", tally);
			g_string_append_printf(out, ",outcome=\"%s\"} %llu\n",
			    outcome_name(i), count);
		}
		count = 0;
	}
}

static void
append_durations(GString *out, const struct tally *tally)
{
	unsigned long long count = 0;

	for (size_t i = 0; i <= BOUNDS; i++) {
		count += tally->durations[i];
		begin_series(out, "operation_duration_seconds_bucket", tally);
		if (i < BOUNDS)
			g_string_append_printf(
			    out, ",le=\"%g\"} %llu\n", bounds[i] / 1e3, count);
		else
			g_string_append_printf(
			    out, ",le=\"+Inf\"} %llu\n", count);
	}
	begin_series(out, "operation_duration_seconds_sum", tally);
	g_string_append_printf(
	    out, "} %.6f\n", (double)tally->microseconds / G_USEC_PER_SEC);
	begin_series(out, "operation_duration_seconds_count", tally);
	g_string_append_printf(out, "} %llu\n", count);
}

void
metrics_append(GString *out, const struct limits *limits)
{
	const struct tally *tally;
	unsigned connections = 0;

	for (int i = 0; i < MAX_WORKERS; i++)
		connections += board->connections[i];
	append_single(out, "connections_open", "gauge",
	    "Connections from callers.", connections);
	append_single(out, "slots_held", "gauge", "Admission slots in use.",
	    slots_held());
	append_single(out, "slots_limit", "gauge", "Admission slots in all.",
	    limits->max_blocking_workers);
	for (int i = 0; i < COUNTER_KINDS; i++)
		append_single(out, counters[i].name, "counter",
		    counters[i].help, board->counters[i]);
	append_replies(out);

	append_heading(out, "operations_total", "counter",
	    "Operations that have ended, by outcome.");
	for (tally = board->tallies; tally->operation != NULL; tally++)
		append_outcomes(out, tally);
	append_heading(out, "operation_duration_seconds", "histogram",
	    "Time from the head of a request to the end of its operation.");
	for (tally = board->tallies; tally->operation != NULL; tally++)
		append_durations(out, tally);
}
