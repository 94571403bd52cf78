/*
 * Each is a file whose modification time says when it is due to go. The files
 * are all the state there is, so a crash has no total or index to spoil.
 */
#include "plugins/smtp/kept.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/mail/compose/letter.h"
#include "plugins/smtp/records.h"
#include "shared/clock.h"
#include "shared/log.h"
#include "shared/scoreboard.h"

#define SUFFIX ".eml"

static DIR *
open_directory(void)
{
	return fdopendir(openat(store_directory(SMTP_TABLE), ".",
	    O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/* Removes what is due, closes the directory, and returns the bytes left. */
static uint64_t
sweep(DIR *directory)
{
	const struct dirent *entry;
	struct stat file;
	uint64_t total = 0;

	if (directory == NULL)
		return SMTP_MAX_KEPT_BYTES;
	while ((entry = readdir(directory)) != NULL) {
		if (!g_str_has_suffix(entry->d_name, SUFFIX) ||
		    fstatat(dirfd(directory), entry->d_name, &file, 0) != 0)
			continue;
		if (file.st_mtime <= clock_unix_seconds())
			unlinkat(dirfd(directory), entry->d_name, 0);
		else
			total += MAX(file.st_size, SMTP_KEPT_LEAST_BYTES);
	}
	closedir(directory);
	return total;
}

static void *
sweep_on_thread(void *directory)
{
	sweep(directory);
	return NULL;
}

void
kept_tidy(void)
{
	static gint64 next;
	gint64 now = g_get_monotonic_time();
	DIR *directory;
	GThread *thread;

	if (scoreboard_worker() != 0 || now < next ||
	    (directory = open_directory()) == NULL)
		return;
	next = now + G_TIME_SPAN_HOUR;
	thread = g_thread_try_new("sweep", sweep_on_thread, directory, NULL);
	if (thread != NULL)
		g_thread_unref(thread);
	else
		closedir(directory);
}

void
kept_add(const char *name, const struct composed *message, int64_t seconds)
{
	g_autofree char *file = g_strconcat(name, SUFFIX, NULL);
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
		{ .tv_sec = clock_unix_seconds() + seconds } };
	g_auto(Error) logged = { 0 };
	/* It changes nothing, and only keeps other writers out. */
	g_autoptr(Txn) turn = NULL;

	if (futimens(message->fd, times) == 0 && fsync(message->fd) == 0)
		turn = txn_write(&logged);
	if (turn == NULL ||
	    sweep(open_directory()) + message->size > SMTP_MAX_KEPT_BYTES ||
	    !store_link_file(SMTP_TABLE, message->fd, file, &logged))
		log_warn("no room to keep %s for another try at its sent copy",
		    message->message_id);
}

int
kept_open(const char *name, uint64_t *size)
{
	g_autofree char *file = g_strconcat(name, SUFFIX, NULL);
	int fd =
	    openat(store_directory(SMTP_TABLE), file, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		*size = (uint64_t)lseek(fd, 0, SEEK_END);
	return fd;
}

void
kept_remove(const char *name)
{
	g_autofree char *file = g_strconcat(name, SUFFIX, NULL);

	unlinkat(store_directory(SMTP_TABLE), file, 0);
}
