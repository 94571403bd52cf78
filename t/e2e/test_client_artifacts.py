"""The client's artifact commands."""

import hashlib
import json
import os
import pty
import random
import signal
import stat

import pytest

from lab.messages import compose
from lab.wire import is_sanitized, upload


@pytest.fixture
def artifact(gateway, mailbox):
    """Makes an artifact of an attachment, and returns its URL."""
    def make(content=b"hello\n", kind="text/plain", name="note.txt"):
        uid = mailbox.add(compose(attachments=[(name, kind, content)]))
        return gateway.call("imap:get_attachment", message_id=uid,
                            attachment_id="part-2")["artifact"]["url"]

    return make


@pytest.fixture
def command(gateway):
    return lambda *words, **options: gateway.client("artifact", *words,
                                                    **options)


def on_terminal(run, stream):
    """Return what `run` wrote to a terminal as that stream."""
    reader, terminal = pty.openpty()
    try:
        run(**{stream: terminal})
        os.write(terminal, b".")
        return os.read(reader, 65536)
    finally:
        os.close(reader)
        os.close(terminal)


def test_get_prints_text_once(command, artifact):
    url = artifact()
    assert command("get", url, "--stdout").stdout == "hello\n"
    assert command("get", url, "--stdout", status=1).stderr.startswith(
        "Arbiter artifact error: HTTP 410 artifact_consumed: ")


def test_a_refusal_spends_no_download(command, artifact, tmp_path):
    url, binary = artifact(), artifact(kind="application/pdf")
    (tmp_path / "taken").write_text("mine")
    command("get", binary, "--stdout", status=1)
    command("get", url, "--stdout", "--max-bytes", "5", status=1)
    command("save", url, "taken", status=1)
    command("with-stdin", url, "--", "no-such-program", status=1)
    assert (tmp_path / "taken").read_text() == "mine"
    command("save", binary, "binary")
    assert command("get", url, "--stdout", "--max-bytes=6").stdout == "hello\n"


def test_save_takes_every_form_of_url(command, artifact, gateway, tmp_path):
    content = random.Random(1).randbytes(100_000)
    for number, change in enumerate((("", ""), (gateway.url, ""),
                                     ("/content", ""))):
        path = tmp_path / f"saved{number}"
        done = command("save", artifact(content).replace(*change), path)
        assert (done.stdout, done.stderr) == ("", "")
        assert path.read_bytes() == content
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("length, digest", [
    (4, "0" * 64), (9, hashlib.sha256(b"ab\r\n").hexdigest())])
def test_a_damaged_download_leaves_no_file(arbiter, new_peer, tmp_path,
                                           length, digest):
    def answer(talk):
        talk.hear_request()
        talk.say("HTTP/1.1 200 OK", f"Content-Length: {length}",
                 f"X-Arbiter-Artifact-SHA256: {digest}", "", "ab")

    peer = new_peer(answer)
    arbiter("artifact", "save", f"https://127.0.0.1:{peer.port}/a?nonce=n",
            "saved", env={"ARBITER_TOKEN": "secret"}, status=1)
    assert peer.heard and b"secret" not in b"".join(peer.heard)
    assert not (tmp_path / "saved").exists()


def test_with_temp_lends_a_private_file(command, artifact):
    url = artifact(b"%PDF", "application/pdf", "../my résumé")
    script = 'echo {} "$ARBITER_TOKEN" "$@"; stat -c %a {}; cat {}; touch {}.x'
    path, *rest = command(
        "with-temp", url, "--", "sh", "-c", script, "sh", "--config-dir",
        "arbiter.url=x", env={"ARBITER_TOKEN": "secret"}).stdout.split()
    assert os.path.basename(path) == "my_r_sum_.pdf"
    assert rest == ["--config-dir", "arbiter.url=x", "600", "%PDF"]
    assert not os.path.exists(os.path.dirname(path))


def test_an_interrupted_command_leaves_no_file(command, artifact, tmp_path):
    command("with-temp", artifact(), "--", "sh", "-c",
            "echo {} >path; kill $PPID; exec sleep 600", status=-signal.SIGTERM)
    lent = (tmp_path / "path").read_text()
    assert "note.txt" in lent and not os.path.exists(os.path.dirname(lent))


def test_with_stdin_feeds_the_program(command, artifact):
    content = random.Random(2).randbytes(300_000)
    done = command("with-stdin", artifact(content), "--", "sha256sum")
    assert done.stdout.split()[0] == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("script, status, stdout, stderr", [
    ("echo out; echo err >&2; exit 7", 1, "out\n", "err\n"),
    ("yes", 1, "", "over 8 bytes"),
    (r"printf 'a\0b'", 1, "", "withheld"),
    (r"printf '\377'", 1, "", "withheld"),
    ("yes é >&2", 1, "", "é\né\né\nArbiter artifact warning:"),
    (r"printf '\377' >&2; echo 1234567", 0, "1234567\n",
     "Arbiter artifact warning:")])
def test_only_short_text_is_relayed(command, artifact, script, status, stdout,
                                    stderr):
    done = command("with-stdin", artifact(), "--max-child-stdout-bytes", "8",
                   "--", "sh", "-c", script, status=status)
    assert done.stdout == stdout and stderr in done.stderr


def test_a_large_file_passes_through_little_memory(command, gateway):
    if is_sanitized():
        pytest.skip("a sanitizer has memory of its own")
    content = bytes(36 << 20)
    for how, script in (("with-stdin", "wc -c"), ("with-temp", "wc -c <{}")):
        size, _, peak, _ = command(
            how, upload(gateway, content), "--", "sh", "-c",
            f"{script}; grep VmHWM /proc/$PPID/status").stdout.split()
        assert int(size) == len(content) and int(peak) < 24 * 1024


def test_a_terminal_gets_escapes_as_text(command, artifact):
    url = artifact(b"a\x1b[2Jb\rc\r\n")
    shown = on_terminal(
        lambda **stream: command("get", url, "--stdout", **stream), "stdout")
    assert shown.startswith(rb"a\x1b[2Jb\x0dc" + b"\r\n")


def test_a_terminal_gets_a_progress_bar(command, artifact):
    url = artifact(bytes(2 << 20), "application/zip")
    shown = on_terminal(
        lambda **stream: command("save", url, "saved", **stream), "stderr")
    assert b"% of 2.0 MiB" in shown


def test_an_upload_keeps_its_name_type_and_bytes(command, gateway, tmp_path):
    content = random.Random(3).randbytes(2 << 20)
    (tmp_path / "März & April.pdf").write_bytes(content)
    receipt = json.loads(command("upload", "März & April.pdf").stdout)
    stored = gateway.get(
        f"/api/v1/artifacts/{receipt['artifact_id']}?nonce={receipt['nonce']}")
    assert (stored["name"], stored["mime_type"], stored["sha256"]) == (
        "März & April.pdf", "application/pdf",
        hashlib.sha256(content).hexdigest())


def test_a_pipe_is_refused_without_waiting_for_its_writer(arbiter, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    done = arbiter("artifact", "upload", "pipe", status=1)
    assert "not a regular file" in done.stderr
