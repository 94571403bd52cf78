"""The report of `config check`, and its live test."""

import os
import pty
import pwd
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from lab.deployment import Deployment
from lab.process import free_port
from lab.wire import new_agent

PASSED = """\
server          │ pass
Plugins         │ pass
├── imap        │ pass
│   └── bot/bot │ pass │ account/policy pair valid
└── smtp        │ pass
    └── bot/bot │ pass │ account/policy pair valid
"""


@pytest.fixture
def check(deployment):
    deployment.update(
        smtp_policy={"recipient_policy": {"allowed_recipients": ["a@b.org"]}})
    return lambda *arguments, **options: deployment.command(
        "config", "check", *arguments, **options)


def rows(done):
    return [[cell.strip(" │├└─") for cell in line.split(" │ ")]
            for line in done.stdout.splitlines()]


def test_a_sound_deployment_passes_and_nothing_is_written(check, deployment):
    assert check().stdout == PASSED
    assert not deployment.server_data_dir.exists()


def test_the_tree_is_ascii_without_utf8(check):
    assert check(env={"LC_ALL": "C"}).stdout == PASSED.replace(
        "│", "|").replace("├──", "|--").replace("└──", "`--")


@pytest.mark.parametrize("env, on_terminal, coloured", [
    ({}, True, True), ({"NO_COLOR": ""}, True, True),
    ({"NO_COLOR": "1"}, True, False), ({"ARBITER_COLOR": "never"}, True, False),
    ({"ARBITER_COLOR": "always", "NO_COLOR": "1"}, False, True)])
def test_colour(check, env, on_terminal, coloured):
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    check(env=env, stdout=writer)
    shown = os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    assert b"pass" in shown and (b"\x1b[32mpass\x1b[0m" in shown) == coloured


def test_emptying_the_recipients_earns_a_warning(check, serve):
    gateway = serve()
    assert "to anyone" not in gateway.log
    gateway.reload(smtp_policy={"recipient_policy": {"allowed_recipients": []}})
    assert "to anyone" in gateway.log and "to anyone" in check().stdout


def test_a_warning_has_a_row_and_rises_to_the_parents(check):
    found = rows(check("arbiter.account.imap.bot.host="))
    assert [row[:2] for row in found] == [
        ["server", "pass"], ["Plugins", "warn"], ["imap", "warn"],
        ["bot/bot", "pass"], ["bot/bot", "warn"], ["smtp", "pass"],
        ["bot/bot", "pass"]]
    assert "host" in found[4][2]


def test_a_failure_names_its_place_and_wraps(check, deployment):
    deployment.update(smtp={"policy": "bto"})
    whole = rows(check(status=1))[-1]
    assert whole[:2] == ["bot/bto", "fail"]
    assert "arbiter-server.yaml:" in whole[2]
    narrow = check(status=1, env={"COLUMNS": "60"})
    assert max(map(len, narrow.stdout.splitlines())) <= 60
    pieces = "".join(row[2] for row in rows(narrow)[5:])
    assert pieces.replace(" ", "") == whole[2].replace(" ", "")


def test_a_grant_is_not_blamed_for_its_accounts_fault(check, deployment):
    deployment.update(agent={"ada": new_agent("imap/bot", "imap/gone")[1]})
    assert "imap/gone is not an active account" in check().stdout
    deployment.update(imap={"password": "${oc.env:NOT_SET}"})
    report = check(status=1).stdout
    assert "NOT_SET" in report and "imap/bot is not" not in report


def test_other_issues_follow_the_table(check, deployment):
    done = check("arbiter.server.tls.source=CERT_FILES", status=1)
    assert rows(done)[0] == ["server", "fail"]
    assert done.stdout.splitlines()[6].startswith("- fail: ")
    deployment.set("account", {})
    first, issue = check(status=1).stdout.splitlines()
    assert first == "server │ fail" and issue.startswith("- fail: ")


def test_a_load_error_prints_only_the_error(check):
    done = check("arbiter.server.bind.prot=1", status=1)
    assert done.stdout == ""
    assert done.stderr.startswith("Arbiter config error: ")


def test_live_logs_in_and_sends_nothing(check, user):
    done = check("--live")
    assert rows(done).count(["bot/bot", "pass", "live account check passed"]) \
        == 2
    assert done.stderr == "imap/bot: testing\nsmtp/bot: testing\n"
    assert user.sent == [] and ".yaml" not in done.stdout


def test_live_spins_on_a_terminal_and_clears_the_line(check):
    reader, writer = pty.openpty()
    check("--live", stderr=writer)
    os.write(writer, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    assert re.fullmatch(rb"((\w+/bot: testing [-|/\\]\r)+\x1b\[K){2}end", shown)


def test_live_reports_each_failure_in_its_row(check, deployment):
    deployment.update(imap={"port": free_port()}, smtp={"password": "hunter2"})
    done = check("--live", status=1)
    assert [row[1] for row in rows(done)] == ["pass"] + ["fail"] * 5
    assert "hunter2" not in done.stdout + done.stderr


def test_live_waits_for_the_static_checks(check):
    done = check("--live", "arbiter.account.smtp.bot.policy=none", status=1)
    assert done.stderr == "" and "live" not in done.stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")
def test_live_leaves_nothing_of_roots_to_the_server_user(user, cleanup):
    directory = Path(tempfile.mkdtemp())
    cleanup.callback(shutil.rmtree, directory)
    directory.chmod(0o755)
    deployment = Deployment(directory)
    deployment.add_user(user)
    deployment.set("server.user", "no-such-user")
    deployment.command("config", "check", status=1)
    deployment.set("server.user", "nobody")
    deployment.command("config", "check", "--live")
    made = list((directory / "state").rglob("*"))
    assert any(path.is_file() for path in made)
    assert {path.stat().st_uid for path in made} == {
        pwd.getpwnam("nobody").pw_uid}
