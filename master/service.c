#include "master/service.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a shell adds to the number of a fatal signal. */
#define SIGNAL_STATUS_BASE 128

/* The pipe on which the first process waits, until we are ready. */
static int starter = -1;
static int pid_file = -1;
static const char *pid_file_path;

static G_NORETURN void
await_server(pid_t server, int pipe_end)
{
	char byte;
	int status;

	if (read(pipe_end, &byte, 1) == 1)
		_exit(EXIT_SUCCESS);
	if (waitpid(server, &status, 0) != server)
		_exit(EXIT_FAILURE);
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) :
	                          SIGNAL_STATUS_BASE + WTERMSIG(status));
}

bool
service_detach(struct findings *findings)
{
	int ends[2];
	pid_t server = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;

	if (server < 0)
		return findings_fail(findings, NULL, NULL,
		    "cannot go into the background: %s", g_strerror(errno));
	if (server > 0) {
		close(ends[1]);
		await_server(server, ends[0]);
	}
	close(ends[0]);
	starter = ends[1];
	/* The working directory stays: a reload reads relative paths again. */
	setsid();
	return true;
}

bool
service_has_log_file(void)
{
	struct stat status;

	return fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

/* Whoever reads our output would otherwise wait for as long as we run. */
static void
leave_starter(void)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null >= 0) {
		dup2(null, STDIN_FILENO);
		dup2(null, STDOUT_FILENO);
		if (!service_has_log_file())
			dup2(null, STDERR_FILENO);
		close(null);
	}
	close(starter);
	starter = -1;
}

static bool
is_named(int fd, const char *path)
{
	struct stat opened, named;

	return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 &&
	    opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* Returns -1 with errno set, to EAGAIN if another process has the lock. */
static int
open_locked(const char *path)
{
	/* A lock of this kind is not inherited, so it ends with the master. */
	const struct flock lock = { .l_type = F_WRLCK };

	for (;;) {
		int fd =
		    open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);

		if (fd < 0)
			return -1;
		if (fcntl(fd, F_SETLK, &lock) != 0) {
			close(fd);
			return -1;
		}
		/* The last holder may have removed it in between. */
		if (is_named(fd, path))
			return fd;
		close(fd);
	}
}

bool
service_claim_pid_file(const char *path, struct findings *findings)
{
	pid_file = open_locked(path);
	if (pid_file < 0 && errno == EAGAIN)
		return findings_fail(findings, NULL, NULL,
		    "another server is running, and holds the pid file %s",
		    path);
	if (pid_file < 0 || ftruncate(pid_file, 0) != 0 ||
	    dprintf(pid_file, "%d\n", getpid()) < 0)
		return findings_fail(findings, NULL, NULL,
		    "cannot write the pid file %s: %s", path,
		    g_strerror(errno));
	pid_file_path = path;
	return true;
}

void
service_remove_pid_file(void)
{
	if (pid_file_path != NULL && is_named(pid_file, pid_file_path))
		unlink(pid_file_path);
}

/* The protocol of sd_notify(3). */
static void
tell_systemd(const char *state)
{
	const char *path = g_getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = path != NULL ? strlen(path) : 0;
	int fd;

	if (length == 0 || length >= sizeof(address.sun_path))
		return;
	g_strlcpy(address.sun_path, path, sizeof(address.sun_path));
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return;
	/* It may wait: the queue can be full at boot, and READY must arrive. */
	sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address,
	    offsetof(struct sockaddr_un, sun_path) + length);
	close(fd);
}

void
service_ready(void)
{
	tell_systemd("READY=1");
	if (starter >= 0) {
		/* The first process may have been interrupted; no matter. */
		G_GNUC_UNUSED ssize_t written = write(starter, "", 1);

		leave_starter();
	}
}

void
service_reloading(void)
{
	g_autofree char *state =
	    g_strdup_printf("RELOADING=1\nMONOTONIC_USEC=%" G_GINT64_FORMAT,
	        g_get_monotonic_time());

	tell_systemd(state);
}

void
service_stopping(void)
{
	tell_systemd("STOPPING=1");
}

void
service_disown(void)
{
	if (starter >= 0)
		leave_starter();
	if (pid_file >= 0)
		close(pid_file);
}
