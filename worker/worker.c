#include "worker/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "shared/artifacts.h"
#include "shared/audit.h"
#include "shared/bulk.h"
#include "shared/log.h"
#include "shared/plugin.h"
#include "shared/scoreboard.h"
#include "shared/store.h"
#include "worker/confine/confine.h"
#include "worker/control.h"
#include "worker/server.h"

struct worker {
	int number;
	int channel;
	/* Given up to receive a descriptor when callers hold all the others. */
	int spare;
	struct event_base *base;
	GPtrArray *events;
	struct server *server;
	bool stopping;
};

static void
stop(struct worker *worker)
{
	if (!worker->stopping)
		server_stop(worker->server);
	worker->stopping = true;
}

static bool
take_edition(struct worker *worker, int fd)
{
	g_auto(Error) err = { 0 };
	g_autoptr(Edition) edition = edition_import(fd, &err);

	close(fd);
	if (edition == NULL) {
		log_error("worker %d: %s", worker->number, err.message);
		return false;
	}
	server_switch(worker->server, edition->deployment, edition->tls);
	return true;
}

static bool
take(struct worker *worker, enum control_kind kind, int fd)
{
	if (fd < 0) {
		log_error("worker %d: no descriptor is free for the reload",
		    worker->number);
		return false;
	}
	if (kind == CONTROL_EDITION)
		return take_edition(worker, fd);
	audit_use(fd);
	return true;
}

static void
on_control(int channel, short what G_GNUC_UNUSED, void *context)
{
	struct worker *worker = context;
	struct control_message message;
	int fd;

	close(worker->spare);
	control_receive(channel, &message, &fd);
	if (message.kind == CONTROL_CLOSED)
		_exit(EXIT_FAILURE);
	if (message.kind != CONTROL_NOTHING) {
		/* What was revoked must not be served for one more request. */
		if (take(worker, message.kind, fd))
			control_send(channel, CONTROL_TAKEN, NULL, -1);
		else
			stop(worker);
	}
	worker->spare = dup(channel);
}

static void
on_terminate(int signals, short what G_GNUC_UNUSED, void *context)
{
	struct signalfd_siginfo signal;

	if (read(signals, &signal, sizeof(signal)) == sizeof(signal))
		stop(context);
}

static void
on_wake(int fd, short what G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
	eventfd_t count;

	eventfd_read(fd, &count);
	plugins_tidy();
}

static void
on_second(int fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
	struct worker *worker = context;

	plugins_tidy();
	if (!worker->stopping && confine_is_outdated()) {
		log_info("worker %d makes way for one that can read the new "
		         "resolver files",
		    worker->number);
		stop(worker);
	}
}

static bool
watch(struct worker *worker, int fd, short what, event_callback_fn callback,
    const struct timeval *period)
{
	struct event *event = event_new(
	    worker->base, fd, (short)(what | EV_PERSIST), callback, worker);

	if (event == NULL)
		return false;
	g_ptr_array_add(worker->events, event);
	return event_add(event, period) == 0;
}

static struct event_base *
new_event_base(void)
{
	struct event_config *config = event_config_new();
	struct event_base *base;

	if (config == NULL)
		return NULL;
	event_config_require_features(config, EV_FEATURE_ET);
	base = event_base_new_with_config(config);
	event_config_free(config);
	return base;
}

static bool
start_loop(struct worker *worker)
{
	static const struct timeval second = { .tv_sec = 1 };
	sigset_t terminate;
	int signals;

	sigemptyset(&terminate);
	sigaddset(&terminate, SIGTERM);
	signals = signalfd(-1, &terminate, SFD_NONBLOCK | SFD_CLOEXEC);
	worker->spare = dup(worker->channel);
	worker->base = new_event_base();
	worker->events =
	    g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
	return signals >= 0 && worker->base != NULL &&
	    watch(worker, signals, EV_READ, on_terminate, NULL) &&
	    watch(worker, worker->channel, EV_READ, on_control, NULL) &&
	    watch(worker, scoreboard_wake_fd(), EV_READ, on_wake, NULL) &&
	    watch(worker, -1, 0, on_second, &second);
}

static bool
cannot(struct error *err, const char *doing)
{
	return error_set(err, ERROR_INTERNAL, NULL, "cannot %s: %s", doing,
	    g_strerror(errno));
}

static bool
shed_privileges(const struct worker_setup *setup, struct error *err)
{
	if (!user_become(&setup->user))
		return cannot(err, "change to arbiter.server.user");
	if (!confine_privileges())
		return cannot(err, "drop privileges");
	/* Only now: a change of user clears it. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
		return cannot(err, "follow the master");
	if (getppid() != setup->master)
		_exit(EXIT_FAILURE);
	return true;
}

/* After a predecessor that may have been killed at any point. */
static void
recover_store(const struct worker *worker)
{
	g_auto(Error) err = { 0 };

	store_forget_dead_readers();
	/* A full disk must not keep mail from being read. */
	if (!artifacts_sweep(&err))
		log_warn("worker %d cannot sweep the store: %s", worker->number,
		    err.message);
}

/* The server starts the first threads: an earlier one would be unconfined. */
static bool
start(
    struct worker *worker, const struct worker_setup *setup, struct error *err)
{
	const struct edition *edition = setup->edition;
	const char *root = value_text(
	    value_at(edition->deployment->settings, "storage.plugin_data_dir"));

	scoreboard_join(worker->number);
	bulk_prepare();
	plugins_start();
	if (!shed_privileges(setup, err) || !store_open(root, err))
		return false;
	if (!confine_files((const char *const *)setup->private_paths))
		return cannot(err, "confine files with Landlock");
	if (!confine_system_calls())
		return cannot(err, "confine system calls with seccomp");
	recover_store(worker);
	if (setup->audit >= 0)
		audit_use(setup->audit);
	if (!start_loop(worker))
		return cannot(err, "start an event loop");
	worker->server = server_new(
	    worker->base, setup->listener, edition->deployment, edition->tls);
	return worker->server != NULL || cannot(err, "start the HTTP server");
}

void
worker_run(struct worker_setup *setup, int number, int channel)
{
	struct worker worker = { .number = number, .channel = channel };
	struct error err = { 0 };

	if (!start(&worker, setup, &err)) {
		control_send(channel, CONTROL_FAILED, err.message, -1);
		_exit(EXIT_FAILURE);
	}
	g_clear_pointer(&setup->edition, edition_free);
	control_send(channel, CONTROL_READY, NULL, -1);
	if (event_base_dispatch(worker.base) < 0)
		_exit(EXIT_FAILURE);
	if (!server_free(worker.server))
		_exit(EXIT_SUCCESS);
	g_ptr_array_unref(worker.events);
	event_base_free(worker.base);
	store_close();
	exit(EXIT_SUCCESS);
}
