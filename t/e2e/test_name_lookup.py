"""A name server that never answers."""

import socket

import pytest

from lab.namespaces import private_network, with_mounts
from lab.process import HOST


@pytest.fixture
def stalled(deployment, cleanup):
    """The prefix of a command whose lookups outlast a test's patience."""
    settings = deployment.write_file(
        "resolv.conf", f"nameserver {HOST}\noptions timeout:30 attempts:5\n")
    prefix = with_mounts(["--bind", settings, "/etc/resolv.conf"])
    cleanup.enter_context(private_network())
    cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(
        (HOST, 53))
    return prefix


def test_a_stalled_lookup_ends_at_the_timeout(stalled, serve):
    gateway = serve(imap={"host": "stalled.test", "timeout_seconds": 0.5},
                    prefix=stalled)
    assert gateway.fails("imap:list_messages").domain_code == "timeout"
