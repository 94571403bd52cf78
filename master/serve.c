#include "master/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "master/directories.h"
#include "master/listener.h"
#include "master/service.h"
#include "master/setup.h"
#include "master/supervisor.h"
#include "shared/crypto.h"
#include "shared/log.h"
#include "shared/plugin.h"
#include "shared/scoreboard.h"
#include "shared/text.h"
#include "worker/confine/confine.h"

#define EXIT_CANNOT_BIND 3
#define EXIT_INTERRUPTED 130

#define MOST_ACCOUNTS_LOGGED 20

struct master {
	const struct config_source *source;
	struct worker_setup setup;
	struct supervisor *supervisor;
	bool ready;
	int reloads_under_way;
};

static void
log_findings(const struct findings *findings, enum severity severity)
{
	for (unsigned i = 0; i < findings->items->len; i++) {
		const struct finding *finding = findings->items->pdata[i];

		if (finding->severity == severity)
			(severity == SEVERITY_FAIL ? log_error : log_warn)(
			    "%s", finding->message);
	}
}

static void
log_edition(const struct master *master)
{
	const struct edition *edition = master->setup.edition;
	const GPtrArray *accounts = edition->deployment->accounts;
	g_autofree char *pin =
	    certificate_pin(SSL_CTX_get0_certificate(edition->tls));
	g_autoptr(GString) names = g_string_new(NULL);

	for (unsigned i = 0; i < MIN(accounts->len, MOST_ACCOUNTS_LOGGED);
	     i++) {
		const struct account *account = accounts->pdata[i];

		text_list_add(
		    names, "%s/%s", account->plugin->name, account->name);
	}
	if (accounts->len > MOST_ACCOUNTS_LOGGED)
		g_string_append_printf(names, " and %u more",
		    accounts->len - MOST_ACCOUNTS_LOGGED);
	log_info("accounts: %s", accounts->len > 0 ? names->str : "none");
	log_info("certificate pin %s", pin);
}

/* Apart from the reload, so that a failure of one does not stop the other. */
static void
reopen_audit_log(struct master *master)
{
	g_autoptr(Findings) findings = findings_new();

	if (!setup_open_audit_log(&master->setup, findings))
		log_findings(findings, SEVERITY_FAIL);
	else if (master->setup.audit >= 0)
		supervisor_send(
		    master->supervisor, CONTROL_AUDIT, master->setup.audit);
}

static void
reload(struct master *master)
{
	g_autoptr(Findings) findings = findings_new();
	int exported;

	if (master->ready)
		service_reloading();
	reopen_audit_log(master);
	exported = setup_load_edition(&master->setup, master->source, findings);
	log_findings(findings, SEVERITY_WARN);
	log_findings(findings, SEVERITY_FAIL);
	if (exported < 0) {
		log_error("reload refused; the running configuration stays");
		if (master->ready)
			service_ready();
		return;
	}
	supervisor_send(master->supervisor, CONTROL_EDITION, exported);
	close(exported);
	master->reloads_under_way++;
	log_edition(master);
}

static void
announce(struct master *master)
{
	if (!master->ready)
		log_info("all workers are up: ready");
	master->ready = true;
	for (; master->reloads_under_way > 0; master->reloads_under_way--) {
		/* Not before, or the old password could be refused anew. */
		scoreboard_reloaded();
		log_info("configuration reloaded");
	}
	service_ready();
}

static int
supervise(struct master *master, struct findings *findings)
{
	for (;;) {
		switch (supervisor_run(master->supervisor)) {
		case SUPERVISOR_SETTLED:
			announce(master);
			break;
		case SUPERVISOR_HANGUP:
			reload(master);
			break;
		case SUPERVISOR_FAILED:
			findings_fail(findings, NULL, NULL, "%s",
			    supervisor_failure(master->supervisor));
			return EXIT_FAILURE;
		case SUPERVISOR_INTERRUPT:
			return master->ready ? EXIT_SUCCESS : EXIT_INTERRUPTED;
		case SUPERVISOR_TERMINATE:
			return EXIT_SUCCESS;
		}
	}
}

static void
log_start(const struct master *master, int workers)
{
	g_autofree char *address =
	    listener_address(master->setup.edition->deployment);

	log_info("Arbiter %s listens on https://%s with %d worker%s",
	    PACKAGE_VERSION, address, workers, workers == 1 ? "" : "s");
	log_edition(master);
	if (!confine_files_available())
		log_warn("this kernel or container has no Landlock, so only "
		         "file modes limit what workers can open");
	if (!confine_system_calls_available())
		log_warn("this kernel has no seccomp, so workers can run "
		         "other programs");
}

static int
run_workers(struct master *master, struct findings *findings)
{
	json_object *settings = master->setup.edition->deployment->settings;
	int workers = (int)value_int(value_get(settings, "server"), "workers");
	int status;

	supervisor_block_signals();
	if (scoreboard_create(workers) && confine_memory())
		master->supervisor = supervisor_new(&master->setup, workers);
	if (master->supervisor == NULL) {
		findings_fail(findings, NULL, NULL,
		    "cannot prepare for the workers: %s", g_strerror(errno));
		return EXIT_FAILURE;
	}
	log_start(master, workers);
	status = supervise(master, findings);
	service_stopping();
	close(master->setup.listener);
	supervisor_end(master->supervisor);
	if (master->ready)
		log_info("stopped");
	return status;
}

/* Before there are workers, there is nothing to shut down in order. */
static void
leave_early(int signal)
{
	/* NOLINTNEXTLINE(*-signal-handler,*-sig30-c): only stat and unlink */
	service_remove_pid_file();
	_exit(signal == SIGINT ? EXIT_INTERRUPTED : EXIT_SUCCESS);
}

static void
prepare_process(void)
{
	struct rlimit descriptors;
	sigset_t hangup;
	int fd;

	/* With one of the three closed, the log would go into another file. */
	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGINT, leave_early);
	signal(SIGTERM, leave_early);
	/* It waits until there are workers to reload. */
	sigemptyset(&hangup);
	sigaddset(&hangup, SIGHUP);
	sigprocmask(SIG_BLOCK, &hangup, NULL);
}

static int
run(struct master *master, const struct serve_options *options,
    struct findings *findings)
{
	struct worker_setup *setup = &master->setup;
	const struct deployment *deployment;
	int exported;

	if ((options->daemon && !service_detach(findings)) ||
	    (options->pid_file != NULL &&
	        !service_claim_pid_file(options->pid_file, findings)))
		return EXIT_FAILURE;
	exported = setup_load_edition(setup, master->source, findings);
	if (exported < 0)
		return EXIT_FAILURE;
	close(exported);
	log_findings(findings, SEVERITY_WARN);
	deployment = setup->edition->deployment;
	setup->master = getpid();
	if (!user_find(deployment, &setup->user, findings) ||
	    !data_directories_make(deployment, &setup->user, findings) ||
	    !setup_open_audit_log(setup, findings))
		return EXIT_FAILURE;
	setup->listener = listener_open(deployment, findings);
	if (setup->listener < 0)
		return EXIT_CANNOT_BIND;
	return run_workers(master, findings);
}

int
serve(const struct config_source *source, const struct serve_options *options,
    struct findings *findings)
{
	struct master master = { .source = source, .setup.audit = -1 };
	bool uses_syslog =
	    options->syslog || (options->daemon && !service_has_log_file());
	int status;

	prepare_process();
	if (uses_syslog)
		log_to_syslog();
	status = run(&master, options, findings);
	if (uses_syslog)
		log_findings(findings, SEVERITY_FAIL);
	service_remove_pid_file();
	setup_clear(&master.setup);
	return status;
}
