"""One checked call of every operation, and the bare IMAP for the same work."""

import functools
import itertools
import statistics
from dataclasses import dataclass
from typing import Any, Callable

from lab.mailbox import Mailbox
from lab.site import User

from . import corpus
from .rig import INBOX_SIZE, Bench, require, timed
from .rivals import BareImap

Arguments = dict[str, Any]
Route = Callable[..., Any]

QUOTA_ROOT = "User quota"
BATCH = 200
LIST = 'LIST "" *'


@dataclass
class Job:
    """`prepare` gives a call's arguments; neither it nor `check` is timed.

    `bare` holds the least IMAP commands that would do, with arguments in {}.
    {uids} stands for message_id or message_ids.
    """

    label: str
    operation: str
    prepare: Callable[[], Arguments]
    check: Callable[[Arguments, Any], Any]
    bare: tuple[str, ...] = ()

    def _series(self, route: Route, count: int) -> list[float]:
        # Checked afterwards: a pause would end a run of writes.
        calls = [self.prepare() for _ in range(count)]
        outcomes = [timed(lambda: route(self.operation, **arguments))
                    for arguments in calls]
        for arguments, (_, result) in zip(calls, outcomes):
            require(self.check(arguments, result), f"{self.label}: {result}")
        return [elapsed for elapsed, _ in outcomes]

    def once(self, route: Route) -> float:
        return self._series(route, 1)[0]

    def median_ms(self, route: Route, count: int = 5) -> float:
        """The first call sets the scene, and is left out."""
        return statistics.median(self._series(route, count + 1)[1:])

    def bare_ms(self, imap: BareImap, count: int = 5) -> float:
        calls = [self.prepare() for _ in range(count + 1)]
        scripts = [[command.format(**given, uids=",".join(named(given)))
                    for command in self.bare] for given in calls]
        return statistics.median([timed(lambda: imap.ask(*script))[0]
                                  for script in scripts][1:])


def fixed(label: str, operation: str, check: Callable[[Any], Any],
          *bare: str, **arguments: Any) -> Job:
    """Return a job whose calls are all the same."""
    return Job(label, operation, arguments.copy,
               lambda _, result: check(result), bare)


def ids(result: Any) -> list[int]:
    return [int(message["id"]) for message in result["messages"]]


def named(given: Arguments) -> list[str]:
    return given.get("message_ids") or [given.get("message_id", "")]


def new_messages(mailbox: Mailbox, folder: str, count: int,
                 **more: Any) -> Callable[[], Arguments]:
    """Return a `prepare` that adds messages for the call to work on."""
    def prepare() -> Arguments:
        uids = [*map(str, mailbox.fill(count, folder))]
        which = {"message_ids": uids} if count > 1 else {"message_id": uids[0]}
        return {"folder": folder, **which, **more}

    return prepare


def are_gone(mailbox: Mailbox, given: Arguments, result: Any) -> bool:
    mailbox.select(given["folder"])
    return mailbox.imap.uid("SEARCH", "UID", ",".join(named(given))) == (
        "OK", [b""])


def have_flag(mailbox: Mailbox, flag: str, given: Arguments,
              result: Any) -> bool:
    return flag in mailbox.flags(named(given)[-1], given["folder"])


def _reads(user: User, scale: int) -> list[Job]:
    uids = itertools.cycle(range(1, INBOX_SIZE + 1))
    content = corpus.noise(20000 * scale)
    user.mailbox.create("Files")
    user.mailbox.add(corpus.with_attachments(content), "Files")

    return [
        fixed("list of 20, again", "imap:list_messages",
              lambda result: ids(result) == [
                  *range(INBOX_SIZE, INBOX_SIZE - 20, -1)],
              "EXAMINE INBOX", f"FETCH {INBOX_SIZE - 19}:* (UID FLAGS)"),
        Job("get a message", "imap:get_message",
            lambda: {"message_id": str(next(uids))},
            lambda given, result: f"End of message {given['message_id']}."
            in result["message"]["text_body"],
            ("EXAMINE INBOX", "UID FETCH {uids} (FLAGS BODY.PEEK[])")),
        Job("search", "imap:search_messages",
            lambda: {"query": f"End of message {next(uids)}."},
            lambda given, result: ids(result) == [
                int(given["query"].split()[-1].rstrip("."))],
            ("EXAMINE INBOX", 'UID SEARCH TEXT "{query}"')),
        fixed("search, many matches", "imap:search_messages",
              lambda result: len(ids(result)) == 20
              and result["total"] == INBOX_SIZE,
              "EXAMINE INBOX", 'UID SEARCH TEXT "{query}"',
              query="End of message"),
        Job("get flags", "imap:get_message_flags",
            lambda: {"message_id": str(next(uids))},
            lambda _, result: result["flags"] in ([], ["\\Recent"]),
            ("EXAMINE INBOX", "UID FETCH {uids} FLAGS")),
        fixed("get an attachment", "imap:get_attachment",
              lambda result: result["artifact"]["size"] == len(content),
              "EXAMINE Files", "UID FETCH 1 BODY.PEEK[2]",
              folder="Files", message_id="1", attachment_id="part-2"),
        fixed("list folders", "imap:list_folders",
              lambda result: result["folders"][0]["name"] == "Archive",
              LIST, limit=100),
        fixed("search folders", "imap:search_folders",
              lambda result: len(result["folders"]) == 1, LIST, query="junk"),
        fixed("get quota root", "imap:get_quota_root",
              lambda result: result["roots"][0]["root"] == QUOTA_ROOT,
              "GETQUOTAROOT INBOX"),
        fixed("get quota", "imap:get_quota",
              lambda result: result["resources"][0]["usage"] > 0,
              'GETQUOTA "{root}"', root=QUOTA_ROOT),
    ]


def _writes(user: User, scale: int) -> list[Job]:
    mailbox = user.mailbox
    mailbox.create("Work")
    new = functools.partial(new_messages, mailbox, "Work")
    gone = functools.partial(are_gone, mailbox)
    message = corpus.ordinary(1, scale)
    draft = {"folder": "Drafts", "message": message.decode()}
    append = ("APPEND Drafts {{%d+}}\r\n{message}" % len(message),)

    def at_work(*commands: str) -> tuple[str, ...]:
        return "SELECT Work", *commands

    def stored(given: Arguments, result: Any) -> bool:
        return mailbox.raw(result["message_id"], "Drafts") == message

    move = at_work("UID MOVE {uids} Archive")
    return [
        Job("mark read, in a run", "imap:mark_message_read", new(1),
            functools.partial(have_flag, mailbox, "\\Seen"),
            at_work("UID STORE {uids} +FLAGS (\\Seen)")),
        Job("update flags, in a run", "imap:update_message_flags",
            new(1, add_flags=["FLAGGED"]),
            functools.partial(have_flag, mailbox, "\\Flagged"),
            at_work("UID STORE {uids} +FLAGS (\\Flagged)")),
        Job("move, in a run", "imap:move_message",
            new(1, destination_folder="Archive"), gone, move),
        Job("move a batch, in a run", "imap:move_message",
            new(BATCH * scale, destination_folder="Archive"), gone, move),
        Job("delete to Trash, in a run", "imap:delete_message", new(1), gone,
            at_work("UID MOVE {uids} Trash")),
        Job("delete for good, in a run", "imap:delete_message",
            new(1, permanent=True), gone,
            at_work("UID STORE {uids} +FLAGS (\\Deleted)",
                    "UID EXPUNGE {uids}")),
        Job("append", "imap:append_message", draft.copy, stored, append),
        Job("save a draft", "imap:save_draft", draft.copy, stored, append),
    ]


def _sends(user: User, scale: int) -> list[Job]:
    subjects = (f"Mail {number}" for number in itertools.count())
    text = "\n".join(corpus.prose(100 * scale))

    def mail() -> Arguments:
        return {"to": ["ada@example.org"], "subject": next(subjects),
                "text_body": text}

    return [Job("send, no sent copy", "smtp:send_email", mail,
                lambda given, _: [sent.message["subject"] for sent
                                  in user.sent].count(given["subject"]) == 1)]


def every_operation(bench: Bench,
                    scale: int = 1) -> tuple[User, dict[str, Job]]:
    """Return a new user and the jobs, all but set_quota: Dovecot lacks it.

    `scale` multiplies the size of messages and attachments, and the number of
    folders and of messages in a batch.
    """
    user = bench.user(0, quota_kib=1 << 20)
    user.mailbox.fill(INBOX_SIZE,
                      make=lambda number: corpus.ordinary(number, scale))
    user.mailbox.create(*(f"Client {number}"
                          for number in range(8 * (scale - 1))))
    return user, {job.label: job for kind in (_reads, _writes, _sends)
                  for job in kind(user, scale)}
