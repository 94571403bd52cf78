"""The workers' user and confinement. t/unit/confine.c tries the walls."""

import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from lab.deployment import Deployment, program
from lab.namespaces import private_network, with_mounts
from lab.process import HOST, is_alive, wait_for
from lab.relay import Relay
from lab.resolver import Resolver
from lab.site import Lab
from lab.wire import is_sanitized

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
NOBODY = pwd.getpwnam("nobody")
FILTERED = [sys.executable, Path(__file__).parents[1] / "lab/filtered.py"]
UNIT = Path(__file__).parents[2] / "conf/arbiter-server.service"
NAME_SERVERS = ("nameserver 127.0.0.2\n", "nameserver 127.0.0.3\n")


@pytest.fixture
def deployment(user, cleanup):
    """In a directory that the user nobody may pass through."""
    directory = cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
    os.chmod(directory, 0o711)
    made = Deployment(Path(directory))
    made.add_user(user)
    return made


def status(path):
    return {name: value.split() for name, _, value in (
        line.partition(":") for line in Path(path).read_text().splitlines())}


def test_every_thread_of_a_worker_is_confined(gateway):
    if b"libtsan" in program("arbiter-server").read_bytes():
        pytest.skip("ThreadSanitizer starts a thread of its own at the fork")
    gateway.call("imap:list_messages")
    [worker] = gateway.workers()
    filters = int(status(f"/proc/{gateway.pid}/status")["Seccomp_filters"][0])
    threads = [status(path)
               for path in Path(f"/proc/{worker}/task").glob("*/status")]
    assert len(threads) > 1
    for thread in threads:
        assert thread["NoNewPrivs"] == ["1"]
        assert thread["Seccomp_filters"] == [str(filters + 1)]
        assert thread["CapPrm"] == thread["CapEff"] == ["0" * 16]
    for pid in (gateway.pid, worker):
        assert re.search(r"Max core file size +0 +0 ",
                         Path(f"/proc/{pid}/limits").read_text())


def test_state_may_lie_in_the_deployment_directory(serve):
    gateway = serve(storage={"plugin_data_dir": "."},
                    audit={"file": "conf/audit.jsonl"})
    assert gateway.call("imap:list_messages")["messages"] == []
    assert "workers can read" not in gateway.log


@needs_root
def test_workers_run_as_the_user_who_owns_the_state(serve, deployment):
    deployment.set("server.user", "nobody")
    token = deployment.command(
        "agent", "add", "a", "--grant", "imap/bot").stdout.strip()
    # With no more capabilities than the systemd unit leaves.
    allowed = ",+".join(re.findall(r"CAP_(\w+)", UNIT.read_text())).lower()
    gateway = serve(prefix=["setpriv", f"--bounding-set=-all,+{allowed}"])
    gateway.reload()
    assert gateway.caller(token).call("imap:list_messages")["messages"] == []
    [worker] = gateway.workers()
    running = status(f"/proc/{worker}/status")
    assert running["Uid"] == [str(NOBODY.pw_uid)] * 4
    assert running["Gid"] == [str(NOBODY.pw_gid)] * 4
    assert "0" not in running["Groups"]
    assert status(f"/proc/{gateway.pid}/status")["Uid"] == ["0"] * 4
    assert {path.owner() for path in
            (deployment.directory / "state").rglob("*")} == {"nobody"}

    os.kill(worker, signal.SIGSTOP)
    gateway.process.kill()
    gateway.process.wait()
    wait_for(lambda: not is_alive(worker))


@needs_root
def test_root_follows_no_link_that_the_user_left(serve, deployment):
    gateway = serve(server={"user": "nobody"})
    precious = deployment.write_file("precious", "")
    log = deployment.server_data_dir / "audit.jsonl"
    log.unlink()
    log.symlink_to(precious)
    gateway.reload()
    gateway.call("imap:list_messages")
    gateway.stop()
    assert "cannot open the audit log" in gateway.log
    assert precious.read_text() == ""


@needs_root
def test_state_that_is_anothers_is_not_taken_over(deployment):
    kept = deployment.write_file("state/server/kept", "")
    deployment.set("server.user", "nobody")
    assert "chown -R" in deployment.command("serve", status=1).stderr
    assert kept.parent.owner() == "root"


def test_an_unknown_user_is_refused(deployment):
    deployment.set("server.user", "no-such-user")
    assert "no user no-such-user" in deployment.command(
        "serve", status=1).stderr


def test_a_kernel_without_landlock_earns_one_warning(serve):
    gateway = serve(server={"workers": 2},
                    prefix=[*FILTERED, "without", "landlock_create_ruleset"])
    gateway.kill_workers()
    gateway.reload()
    assert gateway.call("imap:list_messages")["messages"] == []
    assert gateway.log.count("no Landlock") == 1


def system_calls(names):
    """Yield the calls that systemd means by these names and @groups."""
    for name in names:
        if not name.startswith("@"):
            yield name
            continue
        listed = subprocess.check_output(
            ["systemd-analyze", "syscall-filter", name], text=True)
        yield from system_calls(re.findall(r"^ +([@\w-]+)$", listed, re.M))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd")
def test_the_units_filter_leaves_workers_their_confinement(serve, user):
    if is_sanitized():
        pytest.skip("a sanitizer needs more system calls")
    allowed = system_calls(" ".join(re.findall(
        r"^SystemCallFilter=(.*)", UNIT.read_text(), re.M)).split())
    gateway = serve(prefix=[*FILTERED, "only", " ".join(allowed)],
                    smtp_policy={"recipient_policy": {
                        "allowed_recipients": [user.address]}})
    gateway.reload()
    gateway.call("smtp:send_email", to=[user.address], subject="Hi",
                 text_body="Hi")
    assert "warning" not in gateway.log


def memory_of(pid):
    """Yield each part that the process can write."""
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            if line.split()[1] == "rw-p":
                start, end = (int(edge, 16)
                              for edge in line.split()[0].split("-"))
                yield os.pread(memory.fileno(), end - start, start)


@needs_root
def test_no_process_holds_the_passwords_of_inactive_accounts(
        serve, deployment, user):
    if is_sanitized():
        pytest.skip("a sanitizer maps terabytes")
    deployment.write_file(".env", "".join(
        [f"ACTIVE={user.password}\n",
         *(f"IDLE_{n}={'x' * 20 * n}-unused-secret\n" for n in range(40))]))
    gateway = serve(env_file="../.env", imap={"password": "${oc.env:ACTIVE}"})
    for _ in ("at the start", "after a reload"):
        assert gateway.call("imap:list_messages")["messages"] == []
        for pid in (gateway.pid, *gateway.workers()):
            assert {secret for part in memory_of(pid) for secret in (
                user.password, "unused-secret") if secret.encode() in part} == {
                    user.password}
        gateway.reload()
        gateway.kill_workers()


def replace(path, text):
    path.with_name("new").write_text(text)
    path.with_name("new").rename(path)


@pytest.mark.parametrize("name, kept", [(None, False), ("nobody", True)])
@pytest.mark.parametrize("file, old, new", [
    ("etc/hosts", f"{HOST} old.test\n", f"{HOST} new.test\n"),
    ("etc/resolv.conf", *NAME_SERVERS),
    ("run/resolv.conf", *NAME_SERVERS),
], ids=["hosts", "dns", "linked"])
def test_names_resolve_after_a_resolver_file_is_replaced(
        serve, deployment, cleanup, name, kept, file, old, new):
    etc, path = deployment.directory / "etc", deployment.directory / file
    prefix = with_mounts(["--bind", etc, "/etc"])
    cleanup.enter_context(private_network())
    lab = cleanup.enter_context(Lab())
    deployment.add_user(lab.user())
    relay = Relay("imap", lab.dovecot.port,
                  lab.authority.issue("old.test", "new.test"), "implicit")
    for server in (relay, Resolver("127.0.0.2", "old.test"),
                   Resolver("127.0.0.3", "new.test")):
        cleanup.callback(server.stop)
    for directory in {etc, path.parent}:
        directory.mkdir(0o755)
    for needed in ("passwd", "group", "ld.so.cache"):
        shutil.copy(f"/etc/{needed}", etc)
    (etc / "nsswitch.conf").write_text("hosts: files dns\n")
    if path.parent != etc:
        (etc / path.name).symlink_to(path)
    path.write_text(old)
    gateway = serve(imap={**relay.account, "host": "old.test"},
                    server={"user": name}, prefix=prefix)
    assert gateway.call("imap:list_messages")["messages"] == []

    gateway.deaths_expected = True
    workers = gateway.workers()
    replace(path, new)
    if not kept:
        wait_for(lambda: not is_alive(workers[0]))
    gateway.reload(imap={"host": "new.test"})
    assert gateway.call("imap:list_messages")["messages"] == []
    assert (gateway.workers() == workers) == kept
