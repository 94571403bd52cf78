#include "master/commands/edit/text_file.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "master/commands/terminal.h"
#include "master/config/file.h"
#include "shared/io.h"
#include "shared/text.h"

#define MODE_DIRECTORY 0750

struct text_file *
text_file_open(const char *path)
{
	g_autoptr(TextFile) file = g_new0(struct text_file, 1);
	g_autofree char *problem = NULL;
	struct stat status;

	file->path = g_strdup(path);
	file->text = g_string_new(NULL);
	file->newline = "\n";
	if (lstat(path, &status) != 0 && errno == ENOENT)
		return g_steal_pointer(&file);

	file->original = config_file_read(path, &problem);
	if (file->original == NULL) {
		complain("%s: %s", path, problem);
		return NULL;
	}
	g_string_assign(file->text, file->original);
	file->has_mark = stat(path, &status) == 0 &&
	    (size_t)status.st_size == file->text->len + strlen(BYTE_ORDER_MARK);
	if (strstr(file->original, "\r\n") != NULL)
		file->newline = "\r\n";
	return g_steal_pointer(&file);
}

void
text_file_free(struct text_file *file)
{
	if (file == NULL)
		return;
	g_free(file->path);
	g_string_free(file->text, TRUE);
	g_free(file->original);
	g_free(file);
}

void
text_file_splice(
    struct text_file *file, size_t start, size_t end, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autofree char *native = g_strjoinv(file->newline, lines);

	g_string_erase(file->text, (ssize_t)start, (ssize_t)(end - start));
	g_string_insert(file->text, (ssize_t)start, native);
}

bool
text_file_changed(const struct text_file *file)
{
	return g_strcmp0(file->original, file->text->str) != 0;
}

bool
text_file_save(const struct text_file *file, mode_t mode)
{
	g_autofree char *whole = g_strconcat(
	    file->has_mark ? BYTE_ORDER_MARK : "", file->text->str, NULL);

	return !text_file_changed(file) ||
	    file_replace(file->path, whole, mode);
}

/*
 * What root makes goes to the owner of its directory, or a server that runs as
 * that user could not read it.
 */
static bool
inherit_owner(int fd, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);
	struct stat status;

	return geteuid() != 0 ||
	    (stat(directory, &status) == 0 &&
	        fchown(fd, status.st_uid, status.st_gid) == 0);
}

/* Fills and closes the draft of path. Returns false with errno set. */
static bool
fill(int fd, const char *path, const char *text, mode_t mode)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;
	bool ok = exists ? fchown(fd, old.st_uid, old.st_gid) == 0 :
	                   inherit_owner(fd, path);

	ok = ok && fchmod(fd, exists ? old.st_mode & ALLPERMS : mode) == 0 &&
	    write_all(fd, text, strlen(text)) && fsync(fd) == 0;
	return close(fd) == 0 && ok;
}

static bool
sync_directory(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		return false;
	ok = fsync(fd) == 0;
	return close(fd) == 0 && ok;
}

bool
file_replace(const char *path, const char *text, mode_t mode)
{
	g_autofree char *real = realpath(path, NULL);
	const char *target = real != NULL ? real : path;
	g_autofree char *directory = g_path_get_dirname(target);
	g_autofree char *draft = g_strconcat(target, ".XXXXXX", NULL);
	int fd;

	if (!directory_ensure(directory))
		return false;
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd >= 0 && fill(fd, target, text, mode) &&
	    rename(draft, target) == 0 && sync_directory(directory))
		return true;
	complain("cannot write %s: %s", path, g_strerror(errno));
	if (fd >= 0)
		unlink(draft);
	return false;
}

/* Returns false with errno set. */
static bool
make_directories(const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	int fd;
	bool ok;

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return true;
	if (strcmp(parent, path) != 0 && !make_directories(parent))
		return false;
	if (mkdir(path, MODE_DIRECTORY) != 0)
		return errno == EEXIST && g_file_test(path, G_FILE_TEST_IS_DIR);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return false;
	ok = inherit_owner(fd, path);
	return close(fd) == 0 && ok;
}

bool
directory_ensure(const char *path)
{
	return make_directories(path) ||
	    complain(
	        "cannot make the directory %s: %s", path, g_strerror(errno));
}

Descriptor
directory_lock(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX) == 0)
		return fd;
	complain("cannot use the config directory %s: %s%s", path,
	    g_strerror(errno),
	    errno == ENOENT ? "\n`arbiter-server bootstrap --server` makes it, "
	                      "and --config-dir names another" :
	                      "");
	if (fd >= 0)
		close(fd);
	return -1;
}
