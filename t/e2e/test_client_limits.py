"""The client's limits of size, and the memory that it takes to reach them."""

import json
import os
import resource
import subprocess

import pytest

from lab.wire import is_sanitized

MIB = 1 << 20
MOST_ARGUMENTS = 256 * MIB
MOST_REPLY = 512 * MIB
BLANKS = b" " * MIB


def capped(size):
    """A cap on what is allocated, used or not. A sanitizer's would count."""
    return {} if is_sanitized() else {"preexec_fn": lambda: resource.setrlimit(
        resource.RLIMIT_DATA, (size, size))}


@pytest.fixture
def run(arbiter, new_peer):
    """Runs an operation on a peer that follows `script`."""
    return lambda script, *words, **options: arbiter(
        "op", "run", "a:b", *words, **options,
        env={"ARBITER_URL": f"https://127.0.0.1:{new_peer(script).port}"})


def test_arguments_of_256_mib_are_held_once(run, tmp_path):
    def refuse(talk):
        heard.extend(iter(talk.hear, ""))
        talk.say("HTTP/1.1 413 X", "Content-Length: 0", "")
        talk.stay_silent()

    heard = []
    # Less than a power of two, since buffers grow by doubling.
    for size, cap in ((127 * MIB, 192 * MIB), (MOST_ARGUMENTS, 576 * MIB)):
        with subprocess.Popen(["sh", "-c", f"""
                printf '{{"a":"'; head -c {size - 8} /dev/zero | tr '\\0' x
                printf '"}}'"""], stdout=subprocess.PIPE) as source:
            done = run(refuse, "--args", "-", stdin=source.stdout, status=1,
                       **capped(cap))
        assert "HTTP 413" in done.stderr
        assert f"Content-Length: {size + 9}" in heard


def test_a_file_of_more_is_refused_unread(run, tmp_path):
    (tmp_path / "args").touch()
    os.truncate(tmp_path / "args", MOST_ARGUMENTS + 1)
    done = run(None, "--args", "@args", status=2, **capped(64 * MIB))
    assert f"larger than {MOST_ARGUMENTS} bytes" in done.stderr


def test_endless_arguments_are_refused(run):
    done = run(None, "--args", "@/dev/zero", status=2, **capped(576 * MIB))
    assert f"larger than {MOST_ARGUMENTS} bytes" in done.stderr


def reply_of(size, *headers):
    def answer(talk):
        talk.hear_request()
        talk.say("HTTP/1.1 200 OK", "Connection: close", *headers, "")
        for _ in range(size // MIB - 1):
            talk.socket.sendall(BLANKS)
        talk.socket.sendall(b"{}".rjust(MIB + size % MIB))

    return answer


def test_a_reply_of_512_mib_is_taken(run):
    done = run(reply_of(MOST_REPLY, f"Content-Length: {MOST_REPLY}"))
    assert done.stdout == "{}\n"


@pytest.mark.parametrize("headers, cap", [
    ([f"Content-Length: {MOST_REPLY + 1}"], 64 * MIB), ([], 1088 * MIB),
], ids=["announced", "unannounced"])
def test_a_longer_reply_leaves_the_call_in_doubt(run, headers, cap):
    done = run(reply_of(MOST_REPLY + 1, *headers), status=1, **capped(cap))
    assert f"over {MOST_REPLY} bytes" in done.stderr
    assert "may not be safe" in done.stderr


@pytest.mark.parametrize("flag, form", [("--json", '{"a":"%s"}\n'),
                                        ("--yaml", 'a: "%s"\n')])
def test_a_reply_is_printed_in_four_times_its_size(run, flag, form):
    text = "#" * 31 * MIB
    body = json.dumps({"a": text})

    def answer(talk):
        talk.hear_request()
        talk.say("HTTP/1.1 200 OK", f"Content-Length: {len(body)}", "", body)

    done = run(answer, flag, **capped(4 * 32 * MIB + 24 * MIB))
    # Not compared in the assertion, which would explain the difference.
    intact = done.stdout == form % text
    assert intact
