/* A Landlock rule set: no file can be opened but those granted here. */
#include "worker/confine/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shared/log.h"
#include "shared/plugin.h"
#include "shared/store.h"
#include "worker/confine/sanitizers.h"

/* The kernel that we run on may be newer than the headers. */
#define RIGHTS_OF_ABI_1 ((1ULL << 13) - 1)
#define RIGHT_REFER (1ULL << 13)
#define RIGHT_TRUNCATE (1ULL << 14)
#define RIGHT_IOCTL_DEV (1ULL << 15)
#define SCOPE_ABSTRACT_SOCKETS (1ULL << 0)
#define SCOPE_SIGNALS (1ULL << 1)

struct restrictions {
	uint64_t files;
	uint64_t network;
	uint64_t scopes;
};

#define READ_FILE LANDLOCK_ACCESS_FS_READ_FILE
#define READ_TREE (READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define CHANGE_FILES \
	(READ_TREE | LANDLOCK_ACCESS_FS_WRITE_FILE | \
	    LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE | \
	    RIGHT_TRUNCATE)

static const char *const readable[] = {
	/* Modules for iconv, NSS and OpenSSL. */
	"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib",
	"/etc/ld.so.cache",
	/* CA trust. */
	"/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
	"/etc/ca-certificates", "/usr/share/ca-certificates",
	"/usr/local/share/ca-certificates",
	/* Time and chance. */
	"/etc/localtime", "/usr/share/zoneinfo", "/dev/urandom",
#ifdef SANITIZED
	"/proc", "/proc/self/exe",
#endif
	NULL
};

/* Other programs replace these while we run. */
static const char *const resolver_files[] = { "/etc/resolv.conf", "/etc/hosts",
	"/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf" };

static bool resolver_file_denied_at_start[G_N_ELEMENTS(resolver_files)];

struct rules {
	int fd;
	uint64_t rights; /* all that this kernel knows */
	GPtrArray *private_paths; /* canonical */
};

static long
landlock_abi(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0,
	    LANDLOCK_CREATE_RULESET_VERSION);
}

bool
confine_files_available(void)
{
	return landlock_abi() >= 1;
}

static struct restrictions
restrictions_of(long abi)
{
	return (struct restrictions){
		.files = RIGHTS_OF_ABI_1 | (abi >= 2 ? RIGHT_REFER : 0) |
		    (abi >= 3 ? RIGHT_TRUNCATE : 0) |
		    (abi >= 5 ? RIGHT_IOCTL_DEV : 0),
		.scopes = abi >= 6 ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0,
	};
}

/* Those that file modes close to this user need no care. */
static GPtrArray *
reachable_paths(const char *const *paths)
{
	GPtrArray *reachable = g_ptr_array_new_with_free_func(free);

	for (; *paths != NULL; paths++) {
		char *path =
		    access(*paths, R_OK) == 0 || access(*paths, X_OK) == 0 ?
		    realpath(*paths, NULL) :
		    NULL;

		if (path != NULL)
			g_ptr_array_add(reachable, path);
	}
	return reachable;
}

static bool
holds_private_path(const struct rules *rules, const char *directory)
{
	size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

	for (unsigned i = 0; i < rules->private_paths->len; i++) {
		const char *path = rules->private_paths->pdata[i];

		if (strncmp(path, directory, length) == 0 &&
		    (path[length] == '/' || path[length] == '\0'))
			return true;
	}
	return false;
}

static bool
grant(const struct rules *rules, int fd, uint64_t rights)
{
	struct landlock_path_beneath_attr rule = {
		.allowed_access = rights & rules->rights,
		.parent_fd = fd,
	};

	return syscall(SYS_landlock_add_rule, rules->fd,
	           LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

/* Passes over what this system does not have. */
static void
grant_reading(const struct rules *rules, const char *path)
{
	char canonical[PATH_MAX];
	int fd;

	if (realpath(path, canonical) == NULL ||
	    holds_private_path(rules, canonical))
		return;
	fd = open(canonical, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return;
	grant(rules, fd,
	    g_file_test(canonical, G_FILE_TEST_IS_DIR) ? READ_TREE : READ_FILE);
	close(fd);
}

/*
 * A grant on the directory outlasts the replacement of the file. But /etc has
 * root's secrets, so root gets the file alone; see confine_is_outdated().
 */
static void
grant_resolver_file(const struct rules *rules, const char *path)
{
	char canonical[PATH_MAX];
	g_autofree char *directory = NULL;

	grant_reading(rules, path);
	if (geteuid() == 0 || realpath(path, canonical) == NULL)
		return;
	directory = g_path_get_dirname(canonical);
	grant_reading(rules, directory);
}

static bool
is_denied(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return errno == EACCES;
	close(fd);
	return false;
}

static void
grant_system(const struct rules *rules)
{
	const char *trusted = g_getenv("SSL_CERT_DIR");
	g_auto(GStrv) directories =
	    g_strsplit(trusted != NULL ? trusted : "", ":", -1);

	for (const char *const *path = readable; *path != NULL; path++)
		grant_reading(rules, *path);
	for (char **path = directories; *path != NULL; path++)
		grant_reading(rules, *path);
	for (size_t i = 0; i < G_N_ELEMENTS(resolver_files); i++)
		grant_resolver_file(rules, resolver_files[i]);
}

/* Not the store's root, which may be the whole deployment directory. */
static bool
grant_store(const struct rules *rules)
{
	if (!grant(rules, store_directory(STORE_ARTIFACTS), CHANGE_FILES) ||
	    !grant(rules, store_directory(STORE_COMMON), CHANGE_FILES))
		return false;
	for (size_t i = 0; plugin_registry[i] != NULL; i++)
		if (!grant(rules, store_directory(plugin_registry[i]->name),
		        CHANGE_FILES))
			return false;
	return true;
}

static void
review(const struct rules *rules)
{
	for (size_t i = 0; i < G_N_ELEMENTS(resolver_files); i++)
		resolver_file_denied_at_start[i] = is_denied(resolver_files[i]);
	for (unsigned i = 0; i < rules->private_paths->len; i++) {
		const char *path = rules->private_paths->pdata[i];

		if (!is_denied(path))
			log_warn("%s lies among the store's files, where "
			         "workers can read it; move it",
			    path);
	}
}

bool
confine_files(const char *const *private_paths)
{
	struct restrictions restrictions = restrictions_of(landlock_abi());
	g_autoptr(GPtrArray) reachable = reachable_paths(private_paths);
	struct rules rules = { -1, restrictions.files, reachable };
	bool ok;

	if (!confine_files_available())
		return true;
	rules.fd = (int)syscall(SYS_landlock_create_ruleset, &restrictions,
	    sizeof(restrictions), 0);
	if (rules.fd < 0)
		return false;
	grant_system(&rules);
	ok = grant_store(&rules) &&
	    syscall(SYS_landlock_restrict_self, rules.fd, 0) == 0;
	close(rules.fd);
	if (ok)
		review(&rules);
	return ok;
}

bool
confine_is_outdated(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(resolver_files); i++)
		if (!resolver_file_denied_at_start[i] &&
		    is_denied(resolver_files[i]) &&
		    access(resolver_files[i], R_OK) == 0)
			return true;
	return false;
}
