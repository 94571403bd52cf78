#include "client/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/interrupt.h"
#include "client/output.h"
#include "client/report.h"
#include "client/settings.h"

/* A signal that comes just before a wait is seen this much later. */
#define POLL_MILLISECONDS 200

enum {
	OUT,
	ERR,
	STREAMS
};

struct child {
	GPid pid;
	struct pollfd pipes[STREAMS];
	GString *texts[STREAMS];
	size_t limit;
};

bool
child_exists(const char *program, struct error *err)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path != NULL ||
	    client_error(err, "cannot run %s: no such program", program);
}

static bool
overflowed(const struct child *child, int stream)
{
	return child->texts[stream]->len > child->limit;
}

static void
read_pipe(struct pollfd *pipe, GString *text)
{
	char chunk[65536];
	ssize_t got = TEMP_FAILURE_RETRY(read(pipe->fd, chunk, sizeof(chunk)));

	if (got > 0) {
		g_string_append_len(text, chunk, got);
		return;
	}
	close(pipe->fd);
	pipe->fd = -1;
}

/* Returns the status of waitpid(). */
static int
collect(struct child *child)
{
	int status = 0;

	while (child->pipes[OUT].fd >= 0 || child->pipes[ERR].fd >= 0) {
		if (interrupted() || overflowed(child, OUT) ||
		    overflowed(child, ERR)) {
			kill(child->pid, SIGKILL);
			break;
		}
		if (poll(child->pipes, STREAMS, POLL_MILLISECONDS) < 0)
			continue;
		for (int i = 0; i < STREAMS; i++)
			if (child->pipes[i].revents != 0)
				read_pipe(&child->pipes[i], child->texts[i]);
	}
	for (int i = 0; i < STREAMS; i++)
		if (child->pipes[i].fd >= 0)
			close(child->pipes[i].fd);
	while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
		kill(child->pid, SIGKILL);
	return status;
}

static bool
is_text(const GString *text)
{
	return g_utf8_validate_len(text->str, text->len, NULL);
}

static void
relay_stderr(const struct child *child)
{
	GString *text = child->texts[ERR];
	bool cut = overflowed(child, ERR);

	if (cut) {
		const char *end = g_utf8_find_prev_char(
		    text->str, text->str + child->limit + 1);

		g_string_truncate(
		    text, end != NULL ? (size_t)(end - text->str) : 0);
	}
	if (!is_text(text)) {
		g_printerr("Arbiter artifact warning: the program's stderr is "
		           "not text and was omitted\n");
		return;
	}
	output_text(stderr, text);
	if (cut)
		g_printerr("\nArbiter artifact warning: the program's stderr "
		           "was truncated at %zu bytes\n",
		    child->limit);
}

static bool
relay_stdout(const struct child *child, struct error *err)
{
	if (overflowed(child, OUT))
		return client_error(err,
		    "the program's output is over %zu bytes and was withheld; "
		    "ask it for less, or raise --max-child-stdout-bytes",
		    child->limit);
	if (!is_text(child->texts[OUT]))
		return client_error(err,
		    "the program's output is not UTF-8 text and was withheld");
	output_text(stdout, child->texts[OUT]);
	return true;
}

bool
child_run(const char *const *argv, int input, size_t limit, struct error *err)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) errors = g_string_new(NULL);
	g_auto(GStrv) environment =
	    g_environ_unsetenv(g_get_environ(), TOKEN_VARIABLE);
	g_autoptr(GError) failure = NULL;
	struct child child = {
		.pipes = { { .events = POLLIN }, { .events = POLLIN } },
		.texts = { out, errors },
		.limit = limit,
	};
	int status;

	if (!g_spawn_async_with_pipes_and_fds(NULL, argv,
	        (const char *const *)environment,
	        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
	        input, -1, -1, NULL, NULL, 0, &child.pid, NULL,
	        &child.pipes[OUT].fd, &child.pipes[ERR].fd, &failure))
		return client_error(err, "%s", failure->message);
	status = collect(&child);
	relay_stderr(&child);
	if (!relay_stdout(&child, err))
		return false;
	if (WIFSIGNALED(status))
		return client_error(err, "%s was killed by signal %d", argv[0],
		    WTERMSIG(status));
	return WEXITSTATUS(status) == 0 ||
	    client_error(
	        err, "%s exited with status %d", argv[0], WEXITSTATUS(status));
}
