"""Mounts and networks that only one test sees."""

import contextlib
import ctypes
import fcntl
import functools
import os
import shlex
import socket
import struct
import subprocess
from pathlib import Path
from typing import Iterator

import pytest

UNSHARE = ("unshare", "--mount")
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


@functools.cache
def _possible() -> bool:
    return os.geteuid() == 0 and subprocess.call([*UNSHARE, "true"]) == 0


def with_mounts(*mounts: list[str | Path]) -> list[str]:
    """Return a prefix that first runs mount(8) with each list of arguments."""
    if not _possible():
        pytest.skip("needs root and a mount namespace")
    steps = [shlex.join(["mount", "--no-mtab", *map(str, arguments)])
             for arguments in mounts]
    return [*UNSHARE, "sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh"]


def _start_loopback() -> None:
    with socket.socket() as control:
        try:
            fcntl.ioctl(control, SIOCSIFFLAGS,
                        struct.pack("16sH22x", b"lo", IFF_UP))
        except PermissionError:
            pytest.skip("needs CAP_NET_ADMIN")


@contextlib.contextmanager
def private_network() -> Iterator[None]:
    """Give this thread, and what it starts, a loopback and nothing else."""
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as outside:
        if libc.unshare(CLONE_NEWNET) != 0:
            pytest.skip("needs a network namespace")
        try:
            _start_loopback()
            yield
        finally:
            if libc.setns(outside.fileno(), CLONE_NEWNET) != 0:
                raise OSError("cannot leave the network namespace")
