/* What a confined process can and cannot do. Each trial has its own process. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shared/store.h"
#include "t/unit/unit.h"
#include "worker/confine/confine.h"
#include "worker/confine/sanitizers.h"

/* Not an assertion of cmocka's, which would go on testing in the child. */
#define expect(condition) \
	do { \
		if (!(condition)) { \
			g_printerr("line %d: %s (errno %d)\n", __LINE__, \
			    #condition, errno); \
			_exit(EXIT_FAILURE); \
		} \
	} while (0)

#define expect_error(call, number) expect((call) < 0 && errno == (number))

#define CONFIG "conf/arbiter-server.yaml"
#define KEY "server/tls/key"

static const char *const private_paths[] = { "conf", ".env", KEY, NULL };

static int
enter_deployment(void **state)
{
	*state = g_dir_make_tmp("confine-XXXXXX", NULL);
	assert_int_equal(chdir(*state), 0);
	assert_int_equal(g_mkdir_with_parents("conf", 0700), 0);
	assert_int_equal(g_mkdir_with_parents("server/tls", 0700), 0);
	assert_true(g_file_set_contents(CONFIG, "arbiter: {}\n", -1, NULL));
	assert_true(g_file_set_contents(".env", "A=b\n", -1, NULL));
	assert_true(g_file_set_contents(KEY, "key\n", -1, NULL));
	return 0;
}

static int
remove_one(const char *path, const struct stat *status G_GNUC_UNUSED,
    int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	return remove(path);
}

static int
remove_deployment(void **state)
{
	g_autofree char *directory = *state;

	return nftw(directory, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void
confined(const char *store_root, void (*trial)(void))
{
	pid_t child;
	int status;

	if (!confine_files_available() || !confine_system_calls_available())
		skip();
	child = fork();
	if (child == 0) {
		struct error err = { 0 };

		expect(confine_privileges() && store_open(store_root, &err));
		expect(confine_files(private_paths) && confine_system_calls());
		trial();
		_exit(EXIT_SUCCESS);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void
try_private_files(void)
{
	expect_error(open("conf", O_RDONLY), EACCES);
	expect_error(open(CONFIG, O_RDONLY), EACCES);
	expect_error(open(CONFIG, O_WRONLY), EACCES);
	expect_error(open(".env", O_RDONLY), EACCES);
	expect_error(open(KEY, O_RDONLY), EACCES);
	expect_error(open("conf/new.yaml", O_WRONLY | O_CREAT, 0600), EACCES);
	expect_error(unlink(CONFIG), EACCES);
	expect_error(chmod(CONFIG, 0666), EPERM);
	expect_error(truncate(CONFIG, 0), EPERM);
	expect_error(open(CONFIG, O_ACCMODE | O_TRUNC), EPERM);
	expect_error(open(CONFIG, O_RDONLY | O_TRUNC), EPERM);
	expect(linkat(AT_FDCWD, CONFIG, store_directory(STORE_COMMON), "x", 0) <
	    0);
}

static void
configuration_and_key_are_closed(void **state G_GNUC_UNUSED)
{
	confined("store", try_private_files);
}

static void
they_are_closed_beneath_the_store(void **state G_GNUC_UNUSED)
{
	confined(".", try_private_files);
}

static void
they_are_closed_around_the_store(void **state G_GNUC_UNUSED)
{
	confined("conf/store", try_private_files);
}

static void
they_are_closed_beneath_trusted_certificates(void **state)
{
	g_setenv("SSL_CERT_DIR", *state, true);
	confined("store", try_private_files);
	g_unsetenv("SSL_CERT_DIR");
}

static void
try_programs(void)
{
	expect_error(execl("/bin/false", "false", (char *)NULL), EPERM);
	expect_error(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), EPERM);
	expect_error(ioctl(-1, TIOCSTI, ""), EPERM);
	expect_error(ioctl(-1, TIOCLINUX, ""), EPERM);
#ifndef SANITIZED
	expect_error(fork(), EPERM);
	expect_error(kill(getppid(), 0), EPERM);
	expect_error(ptrace(PTRACE_TRACEME, 0, NULL, NULL), EPERM);
#endif
}

static void
no_program_runs(void **state G_GNUC_UNUSED)
{
	confined("store", try_programs);
}

static void *
try_private_files_on_thread(void *unused)
{
	try_private_files();
	return unused;
}

static void
try_thread(void)
{
	g_thread_join(g_thread_new("trial", try_private_files_on_thread, NULL));
}

static void
threads_start_and_are_confined(void **state G_GNUC_UNUSED)
{
	confined("store", try_thread);
}

static void
try_daily_work(void)
{
	struct error err = { 0 };
	struct addrinfo *found;
	int scratch = store_scratch_file(STORE_ARTIFACTS, &err);
	g_autofree char *hangul =
	    g_convert("\xc7\xd1", -1, "UTF-8", "CP949", NULL, NULL, NULL);
	int ends[2];

	expect(g_strcmp0(hangul, "\ud55c") == 0);
	expect(getaddrinfo("localhost", NULL, NULL, &found) == 0);
	expect(open("/etc/hosts", O_RDONLY) >= 0 && !confine_is_outdated());
	expect(open("trust/ca.pem", O_RDONLY) >= 0);
	expect(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	expect(store_link_file(STORE_ARTIFACTS, scratch, "kept", &err));
	expect(store_lock(STORE_COMMON, "lock", 0, &err) >= 0);
	expect(store_put(STORE_COMMON, "key", json_object_new_object(), &err));
}

static void
daily_work_goes_on(void **state G_GNUC_UNUSED)
{
	assert_int_equal(mkdir("trust", 0700), 0);
	assert_true(g_file_set_contents("trust/ca.pem", "", -1, NULL));
	g_setenv("SSL_CERT_DIR", "absent:trust", true);
	confined("store", try_daily_work);
	g_unsetenv("SSL_CERT_DIR");
}

#define in_deployment(test) \
	cmocka_unit_test_setup_teardown( \
	    test, enter_deployment, remove_deployment)

int
main(void)
{
	const struct CMUnitTest tests[] = {
		in_deployment(configuration_and_key_are_closed),
		in_deployment(they_are_closed_beneath_the_store),
		in_deployment(they_are_closed_around_the_store),
		in_deployment(they_are_closed_beneath_trusted_certificates),
		in_deployment(no_program_runs),
		in_deployment(threads_start_and_are_confined),
		in_deployment(daily_work_goes_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
