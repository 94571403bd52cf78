#include "master/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "master/certificate.h"

/* Meanwhile the master replaces no worker and takes no signal. */
#define RELOAD_SECONDS 20

static bool
load(const struct config_source *source, json_object *running, int file,
    struct findings *findings)
{
	g_autoptr(Deployment) deployment =
	    config_load(source, running, findings);
	g_autoptr(Certificate) certificate =
	    deployment != NULL ? certificate_load(deployment, findings) : NULL;
	g_autoptr(Edition) edition = NULL;
	g_auto(Error) err = { 0 };

	if (certificate == NULL)
		return false;
	edition =
	    edition_new(deployment, certificate->chain, certificate->key, &err);
	return (edition != NULL && edition_export(edition, file, &err)) ||
	    findings_fail(findings, NULL, NULL, "%s", err.message);
}

static void
die_after(unsigned seconds)
{
	sigset_t signals;

	/* Whoever started the server may have left it ignored or blocked. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	alarm(seconds);
}

/* A finding travels as a digit for its severity, its message and a NUL. */
static G_NORETURN void
become_loader(const struct config_source *source, struct edition *served,
    int file, int report)
{
	struct findings *findings = findings_new();
	json_object *running =
	    served != NULL ? config_running(served->deployment) : NULL;
	bool ok;

	if (served != NULL)
		die_after(RELOAD_SECONDS);
	/* The reading needs the room that this process's copy takes. */
	edition_free(served);
	ok = load(source, running, file, findings);
	for (unsigned i = 0; i < findings->items->len; i++) {
		const struct finding *finding = findings->items->pdata[i];

		dprintf(report, "%d%s%c", (int)finding->severity,
		    finding->message, '\0');
	}
	_exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Closes the descriptor. */
static void
hear_findings(int report, struct findings *findings)
{
	FILE *stream = fdopen(report, "r");
	g_autofree char *record = NULL;
	size_t room = 0;

	if (stream == NULL)
		g_error("no memory for a stream");
	while (getdelim(&record, &room, '\0', stream) > 0)
		findings_add(findings, (enum severity)(record[0] - '0'), NULL,
		    NULL, "%s", record + 1);
	(void)fclose(stream);
}

static bool
fill(int file, const struct config_source *source, struct edition *served,
    struct findings *findings)
{
	unsigned first = findings->items->len;
	int report[2], status = -1;
	pid_t loader;

	if (file < 0 || pipe2(report, O_CLOEXEC) != 0)
		return findings_fail(findings, NULL, NULL,
		    "cannot read the configuration: %s", g_strerror(errno));
	loader = fork();
	if (loader == 0) {
		close(report[0]);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		become_loader(source, served, file, report[1]);
	}
	if (loader < 0)
		findings_fail(findings, NULL, NULL,
		    "cannot start a process to read the configuration: %s",
		    g_strerror(errno));
	close(report[1]);
	hear_findings(report[0], findings);
	if (loader > 0)
		waitpid(loader, &status, 0);
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		findings_fail(findings, NULL, NULL,
		    "reading the configuration took over %d s; a file system "
		    "may hang, or the TLS key's directory be locked",
		    RELOAD_SECONDS);
	if (status != 0 && !findings_failed_since(findings, first))
		findings_fail(findings, NULL, NULL,
		    "the process that read the configuration died");
	return status == 0;
}

int
loader_run(const struct config_source *source, struct edition *served,
    struct findings *findings)
{
	int file = edition_file_new();

	if (fill(file, source, served, findings))
		return file;
	if (file >= 0)
		close(file);
	return -1;
}
