/*
 * Preloaded into an unpacked Dovecot, which has the paths of doveconf and of
 * its modules compiled in. They are looked up under $LAB_TREE instead.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char tree[PATH_MAX];

/* Dovecot clears its environment soon after it starts. */
__attribute__((constructor)) static void
remember_tree(void)
{
	const char *value = getenv("LAB_TREE");

	snprintf(tree, sizeof(tree), "%s", value != NULL ? value : "");
}

static const char *
relocated(const char *path, char buffer[PATH_MAX])
{
	if (path == NULL || strncmp(path, "/usr/", strlen("/usr/")) != 0 ||
	    strstr(path, "/dove") == NULL)
		return path;
	if (snprintf(buffer, PATH_MAX, "%s%s", tree, path) >= PATH_MAX)
		abort();
	return buffer;
}

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

int
execv(const char *path, char *const argv[])
{
	char buffer[PATH_MAX];

	return NEXT(execv)(relocated(path, buffer), argv);
}

int
stat(const char *path, struct stat *status)
{
	char buffer[PATH_MAX];

	return NEXT(stat)(relocated(path, buffer), status);
}

int
faccessat(int directory, const char *path, int mode, int flags)
{
	char buffer[PATH_MAX];

	return NEXT(faccessat)(directory, relocated(path, buffer), mode, flags);
}

DIR *
opendir(const char *name)
{
	char buffer[PATH_MAX];

	return NEXT(opendir)(relocated(name, buffer));
}

void *
dlopen(const char *file, int mode)
{
	char buffer[PATH_MAX];

	return NEXT(dlopen)(relocated(file, buffer), mode);
}
