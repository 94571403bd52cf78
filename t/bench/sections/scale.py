"""Inputs far larger than usual, and a tenth of each."""

import contextlib
import resource
from typing import Iterator

from lab.caller import Caller
from lab.site import User

from .. import corpus, ways
from ..jobs import LIST, Job, fixed, ids
from ..rig import Bench
from ..ways import Ways

Cases = Iterator[tuple[Ways, Job]]

FIRST_MESSAGE = ("EXAMINE INBOX", "UID FETCH 1 BODY.PEEK[]")


def _user_with_folders(bench: Bench, count: int) -> User:
    user = bench.lab.user(
        more_folders=[f"Client {number}" for number in range(count)])
    user.mailbox.add(corpus.ordinary(1))
    return user


def _folder_jobs(gateway: Ways, scene: str) -> Cases:
    yield gateway, fixed(f"list folders, {scene}", "imap:list_folders",
                         lambda result: result["truncated"], LIST)
    yield gateway, fixed(f"search folders, {scene}", "imap:search_folders",
                         lambda result: len(result["folders"]) == 1, LIST,
                         query="junk")
    yield gateway, fixed(f"get a message, {scene}", "imap:get_message",
                         lambda result: result["message"]["id"] == "1",
                         *FIRST_MESSAGE, message_id="1")


def _folders(bench: Bench, count: int) -> Cases:
    gateway = Ways(bench, _user_with_folders(bench, count))
    yield from _folder_jobs(gateway, f"{count:,} folders")


def _every_folder(bench: Bench, count: int) -> Cases:
    user = _user_with_folders(bench, count)
    folders = [f"Client {number}" for number in range(count)]
    for folder in folders:
        user.mailbox.fill(2, folder)
    gateway = Ways(bench, user)
    yield gateway, fixed(
        f"search all of {count:,} folders", "imap:search_messages",
        lambda result: result["total"] == 2 * count + 1, LIST,
        *(command for folder in folders for command in (
            f'EXAMINE "{folder}"', "UID SEARCH RETURN (SAVE) UNSEEN",
            "UID FETCH $ INTERNALDATE")),
        folders=["*"], unread=True)
    shown = count // 5
    yield gateway, fixed(
        f"count the mail in {shown} folders", "imap:list_folders",
        lambda result: result["folders"][-1]["messages"] == 2, LIST,
        *(f'STATUS "{folder}" (MESSAGES UNSEEN SIZE)'
          for folder in folders[:shown]), stats=True, limit=shown)


def _rules(bench: Bench, count: int) -> Cases:
    kinds = ("deny_exact", "deny_glob", "deny_regex")
    rules = [{kinds[number % 3]: f"Secret {number}"} for number in range(count)]
    gateway = Ways(bench, _user_with_folders(bench, 100), imap_policy={
        "folder_access": {"rules": [{"allow_glob": "*"}, *rules]},
        "folders": {f"Project {number}/{{name}}": {"delete": "deny"}
                    for number in range(count)}})
    yield from _folder_jobs(gateway, f"{count:,} rules")


def _newsletters(bench: Bench, kilobytes: int) -> Cases:
    user = bench.user(0)
    user.mailbox.fill(20, make=lambda _: corpus.newsletter(kilobytes))
    gateway = Ways(bench, user)
    yield gateway, fixed(
        f"text and links of {kilobytes} KB of HTML", "imap:get_message",
        lambda result: "The end." in result["message"]["text_body"],
        *FIRST_MESSAGE, message_id="1", body="text", links=True)
    yield gateway, fixed(
        f"both bodies of {kilobytes} KB of HTML", "imap:get_message",
        lambda result: "The end." in result["message"]["html_body"],
        *FIRST_MESSAGE, message_id="1", body="both")


def _parts(bench: Bench, count: int) -> Cases:
    user = bench.user(0)
    message = corpus.with_attachments(*[corpus.noise(500)] * count)
    user.mailbox.fill(20, make=lambda _: message)
    gateway = Ways(bench, user, smtp_policy={"allow_forwarding": True})
    yield gateway, fixed(
        f"get a message of {count} parts", "imap:get_message",
        lambda result: len(result["message"]["attachments"]) == count,
        "EXAMINE INBOX", "UID FETCH 1 (BODYSTRUCTURE BODY.PEEK[1])",
        message_id="1")
    yield gateway, fixed(
        f"get the last of {count} parts", "imap:get_attachment",
        lambda result: result["artifact"]["size"] == 500,
        "EXAMINE INBOX", f"UID FETCH 1 (BODYSTRUCTURE BODY.PEEK[{count + 1}])",
        message_id="1", attachment_id=f"part-{count + 1}")
    yield gateway, fixed(
        f"list 20 messages of {count} parts", "imap:list_messages",
        lambda result: result["messages"][-1]["attachment_count"] == count,
        "EXAMINE INBOX", "FETCH 1:* (UID FLAGS)")
    some = count // 10
    yield gateway, fixed(
        f"send on {some} of {count} parts", "smtp:send_email",
        lambda _: user.sent[-1].content.count(b"filename=") == some,
        to=["ada@example.org"], subject="Files", text_body="Here.",
        attachments=[{"folder": "INBOX", "message_id": "1",
                      "attachment_id": f"part-{2 + number}"}
                     for number in range(some)])


def _artifacts(bench: Bench, count: int) -> Cases:
    user = bench.user(0)
    user.mailbox.add(corpus.with_attachments(corpus.noise(6000)))
    gateway = Ways(bench, user, limits={"max_artifact_count": count + 100})
    job = fixed(f"add to a store of {count:,} artifacts", "imap:get_attachment",
                lambda result: result["artifact"]["size"] == 6000,
                "EXAMINE INBOX", "UID FETCH 1 BODY.PEEK[2]",
                message_id="1", attachment_id="part-2")
    for _ in range(count):
        job.once(gateway.http)
    yield gateway, job


def _idle_connections(bench: Bench, count: int) -> Cases:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gateway = Ways(bench, bench.user(20))
    context = gateway.gateway.tls_context()
    for _ in range(count):
        bench.lab.enter_context(contextlib.closing(
            Caller(gateway.gateway.port, context))).get("/_health_")
    yield gateway, fixed(
        f"list beside {count:,} idle callers", "imap:list_messages",
        lambda result: len(ids(result)) == 20,
        "EXAMINE INBOX", "FETCH 1:* (UID FLAGS)")


def growth(bench: Bench) -> None:
    """many folders, rules, parts, artifacts and callers, and large HTML"""
    ways.begin()
    for cases, size in ((_folders, 500), (_every_folder, 50), (_rules, 50),
                        (_newsletters, 20), (_parts, 50), (_artifacts, 200),
                        (_idle_connections, 100)):
        for pair in zip(cases(bench, size), cases(bench, 10 * size)):
            ways.compare(*pair)
