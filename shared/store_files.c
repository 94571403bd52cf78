/* The files beside the store's records, and locks between processes. */
#include "shared/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "shared/crypto.h"

/* A lock is on bytes of this empty file, so names leave nothing behind. */
#define LOCK_FILE "locks"
#define LOCK_POLL_MICROSECONDS 2000
#define PIECE_BYTES 65536
#define ROOM_BYTES 262144

bool
store_has_room(struct error *err)
{
	struct statvfs disk;

	if (fstatvfs(store_directory(STORE_COMMON), &disk) != 0)
		return store_file_error(err, "look for room", errno);
	/* Some file systems count no blocks. */
	return disk.f_blocks == 0 ||
	    (uint64_t)disk.f_bavail * disk.f_frsize >= ROOM_BYTES ||
	    store_file_error(err, "find room", ENOSPC);
}

int
store_scratch_file(const char *table, struct error *err)
{
	int fd = openat(
	    store_directory(table), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0)
		store_file_error(err, "create a file", errno);
	return fd;
}

bool
store_link_file(const char *table, int fd, const char *name, struct error *err)
{
	/* Linking the descriptor itself would need a capability. */
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	int directory = store_directory(table);

	if (linkat(AT_FDCWD, path, directory, name, AT_SYMLINK_FOLLOW) != 0)
		return store_file_error(err, "link a file", errno);
	if (fsync(directory) == 0)
		return true;
	store_file_error(err, "sync a directory", errno);
	unlinkat(directory, name, 0);
	return false;
}

bool
store_read_file(
    int fd, uint64_t size, byte_sink *take, void *context, struct error *err)
{
	g_autofree char *piece = g_malloc(PIECE_BYTES);

	for (uint64_t done = 0; done < size;) {
		ssize_t got = pread(
		    fd, piece, MIN(PIECE_BYTES, size - done), (off_t)done);

		if (got <= 0)
			return store_file_error(
			    err, "read a file", got < 0 ? errno : EIO);
		if (!take(context, piece, (size_t)got, err))
			return false;
		done += (uint64_t)got;
	}
	return true;
}

static off_t
lock_offset(const char *table, const char *name)
{
	g_autofree char *key = g_strconcat(table, "/", name, NULL);
	g_autofree char *hex = sha256_hex(key);

	hex[15] = '\0';
	return (off_t)g_ascii_strtoll(hex, NULL, 16);
}

int
store_lock_span(const char *table, const char *name, uint32_t first,
    uint32_t last, gint64 deadline, struct error *err)
{
	struct flock lock = {
		.l_type = F_WRLCK,
		.l_whence = SEEK_SET,
		.l_start = lock_offset(table, name) + first,
		.l_len = (off_t)last - first + 1,
	};
	int fd = openat(store_directory(STORE_COMMON), LOCK_FILE,
	    O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0) {
		store_file_error(err, "open the lock file", errno);
		return -1;
	}
	/* The waiting form of this call has no time limit. */
	while (fcntl(fd, F_OFD_SETLK, &lock) != 0) {
		if (errno != EAGAIN && errno != EACCES) {
			store_file_error(err, "take a lock", errno);
		} else if (g_get_monotonic_time() >= deadline) {
			error_set(err, ERROR_CONFLICT, NULL,
			    "Another call is doing the same work.");
		} else {
			g_usleep(LOCK_POLL_MICROSECONDS);
			continue;
		}
		close(fd);
		return -1;
	}
	return fd;
}

int
store_lock(
    const char *table, const char *name, gint64 deadline, struct error *err)
{
	return store_lock_span(table, name, 0, 0, deadline, err);
}
