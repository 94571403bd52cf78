/* A seccomp filter. What it denies fails with EPERM. */
#include "worker/confine/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "worker/confine/sanitizers.h"

#define DENY SCMP_ACT_ERRNO(EPERM)
#define ABSENT SCMP_ACT_ERRNO(ENOSYS)

/* The kernel ignores the upper half of an int, and so must a comparison. */
#define INT_BITS 0xffffffffU
#define SOCKET_TYPE_BITS 0xfU

/* Newer than some libseccomp, with one number on all usual architectures. */
enum {
	NUMBER_FCHMODAT2 = 452,
	NUMBER_SETXATTRAT = 463,
	NUMBER_REMOVEXATTRAT = 466,
	NUMBER_FILE_SETATTR = 469,
};

static const int denied[] = {
	/* Other programs and processes. */
	SCMP_SYS(execve),
	SCMP_SYS(execveat),
	SCMP_SYS(process_vm_readv),
	SCMP_SYS(process_vm_writev),
	SCMP_SYS(pidfd_open),
#ifndef SANITIZED
	SCMP_SYS(ptrace),
	SCMP_SYS(fork),
	SCMP_SYS(vfork),
	SCMP_SYS(kill),
#endif
	/* Changes to files that Landlock does not govern. */
	SCMP_SYS(chmod),
	SCMP_SYS(fchmod),
	SCMP_SYS(fchmodat),
	NUMBER_FCHMODAT2,
	SCMP_SYS(chown),
	SCMP_SYS(fchown),
	SCMP_SYS(lchown),
	SCMP_SYS(chown32),
	SCMP_SYS(fchown32),
	SCMP_SYS(lchown32),
	SCMP_SYS(fchownat),
	SCMP_SYS(setxattr),
	SCMP_SYS(fsetxattr),
	SCMP_SYS(lsetxattr),
	NUMBER_SETXATTRAT,
	SCMP_SYS(removexattr),
	SCMP_SYS(fremovexattr),
	SCMP_SYS(lremovexattr),
	NUMBER_REMOVEXATTRAT,
	NUMBER_FILE_SETATTR,
	SCMP_SYS(truncate),
	SCMP_SYS(truncate64),
	/* Parts of the kernel that a worker has no use for. */
	SCMP_SYS(unshare),
	SCMP_SYS(setns),
	SCMP_SYS(io_uring_setup),
	SCMP_SYS(bpf),
	SCMP_SYS(perf_event_open),
	SCMP_SYS(userfaultfd),
	SCMP_SYS(keyctl),
	SCMP_SYS(add_key),
	SCMP_SYS(request_key),
};

/* These return what libseccomp does: 0, or a negated errno value. */

static int
deny_listed(scmp_filter_ctx filter)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < G_N_ELEMENTS(denied); i++)
		result = seccomp_rule_add(filter, DENY, denied[i], 0);
	return result;
}

static int
deny_processes(scmp_filter_ctx filter)
{
#if !defined(SANITIZED) && !defined(__s390__)
	int result = seccomp_rule_add(filter, DENY, SCMP_SYS(clone), 1,
	    SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0));

	if (result != 0)
		return result;
#endif
	/* Its flags are out of a filter's sight. libc falls back on clone. */
	return seccomp_rule_add(filter, ABSENT, SCMP_SYS(clone3), 0);
}

/*
 * A service manager or a container engine would run programs for us. Syslog
 * uses datagrams, and stays.
 */
static int
deny_local_services(scmp_filter_ctx filter, int type)
{
	return seccomp_rule_add(filter, DENY, SCMP_SYS(socket), 2,
	    SCMP_A0(SCMP_CMP_MASKED_EQ, INT_BITS, AF_UNIX),
	    SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_BITS, type));
}

/* The shell that started the server would run what we typed or pasted. */
static int
deny_typing(scmp_filter_ctx filter)
{
	int result = seccomp_rule_add(filter, DENY, SCMP_SYS(ioctl), 1,
	    SCMP_A1(SCMP_CMP_MASKED_EQ, INT_BITS, TIOCSTI));

	if (result != 0)
		return result;
	return seccomp_rule_add(filter, DENY, SCMP_SYS(ioctl), 1,
	    SCMP_A1(SCMP_CMP_MASKED_EQ, INT_BITS, TIOCLINUX));
}

/*
 * Before Linux 6.2, Landlock lets O_TRUNC empty a file in the two access modes
 * that do not ask to write.
 */
static int
deny_truncating(scmp_filter_ctx filter)
{
	static const int modes[] = { O_RDONLY, O_ACCMODE };
	/* As with clone3, the flags are out of sight. */
	int result = seccomp_rule_add(filter, ABSENT, SCMP_SYS(openat2), 0);

	for (size_t i = 0; result == 0 && i < G_N_ELEMENTS(modes); i++) {
		result = seccomp_rule_add(filter, DENY, SCMP_SYS(open), 1,
		    SCMP_A1(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC,
		        modes[i] | O_TRUNC));
		if (result == 0)
			result =
			    seccomp_rule_add(filter, DENY, SCMP_SYS(openat), 1,
			        SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC,
			            modes[i] | O_TRUNC));
	}
	return result;
}

bool
confine_system_calls_available(void)
{
	return prctl(PR_GET_SECCOMP) >= 0;
}

bool
confine_system_calls(void)
{
	scmp_filter_ctx filter;
	int result;

	if (!confine_system_calls_available())
		return true;
	filter = seccomp_init(SCMP_ACT_ALLOW);
	if (filter == NULL)
		return false;
	result = deny_listed(filter);
	if (result == 0)
		result = deny_processes(filter);
	if (result == 0)
		result = deny_local_services(filter, SOCK_STREAM);
	if (result == 0)
		result = deny_local_services(filter, SOCK_SEQPACKET);
	if (result == 0)
		result = deny_typing(filter);
	if (result == 0)
		result = deny_truncating(filter);
	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result == 0;
}
