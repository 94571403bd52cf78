"""Run a command where some system calls are missing.

    filtered.py without|only 'CALL ...' COMMAND ...
"""

import ctypes
import errno
import os
import sys

ALLOW, ABSENT = 0x7FFF0000, 0x50000 | errno.ENOSYS

kind, names, *command = sys.argv[1:]
usual, named = {"without": (ALLOW, ABSENT), "only": (ABSENT, ALLOW)}[kind]
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(usual))
for name in names.split():
    # Those that this architecture lacks are negative.
    if (number := seccomp.seccomp_syscall_resolve_name(name.encode())) >= 0:
        seccomp.seccomp_rule_add(rules, named, number, 0)
if seccomp.seccomp_load(rules) != 0:
    sys.exit("cannot load a seccomp filter")
os.execv(command[0], command)
