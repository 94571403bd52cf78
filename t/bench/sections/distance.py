"""One call at a time, far from the mail server."""

import contextlib
import statistics

from lab.site import User

from .. import corpus, jobs
from ..report import at_most, heading, row
from ..rig import INBOX_SIZE, Bench, median_ms, require, timed
from ..rivals import BareImap, EmailMcp

ROUND_TRIP_MS = 40
FIRST_LIST = "first list of 20, with login"
NEW_FOLDER = "list of 20, folder not seen before"
FIRST_SEND = "first send, with STARTTLS and login"
TARGETS = {
    FIRST_LIST: 10.5, NEW_FOLDER: 2.8, "list of 20, again": 1.25,
    "get a message": 1.25, "search": 2.4, "get quota root": 1.25,
    "mark read, in a run": 1.25, "move, in a run": 1.5,
    "move a batch, in a run": 1.5, FIRST_SEND: 9.5,
    "send, no sent copy": 2.3,
}
OLD_FOLDERS = [f"Old{number}" for number in range(6)]


def _links(bench: Bench) -> tuple[int, int]:
    imap, smtp = (
        bench.link(port, ROUND_TRIP_MS / 1000).port
        for port in (bench.lab.dovecot.tls_port, bench.lab.submission.port))
    return imap, smtp


def _add_folders(user: User, folders: list[str]) -> None:
    user.mailbox.create(*folders)
    for folder in folders:
        user.mailbox.fill(20, folder, corpus.ordinary)


def _peer_ms(bench: Bench) -> dict[str, float]:
    user = bench.user()
    _add_folders(user, OLD_FOLDERS)
    newest = ("list_emails", {"pageSize": 20}, f"Message {INBOX_SIZE}")
    mail = ("send_email", {"to": ["ada@example.org"], "subject": "Hello",
                           "body": "Hello."}, "")
    uids = [str(uid) for uid in range(1, 6)]
    calls = {
        FIRST_LIST: [newest],
        NEW_FOLDER: [("list_emails", {"pageSize": 20, "mailbox": folder},
                      "Message 20") for folder in OLD_FOLDERS],
        "list of 20, again": [newest] * 5,
        "get a message": [("get_email", {"emailId": uid},
                           f"End of message {uid}.") for uid in uids],
        "search": [("search_emails", {"query": f"End of message {uid}."},
                    f"Message {uid}") for uid in uids],
        "search, many matches": [("search_emails", {"query": "End of message"},
                                  "Message ")] * 5,
        "mark read, in a run": [("mark_email", {"id": uid, "action": "read"},
                                 "read") for uid in uids],
        FIRST_SEND: [mail],
        "send, no sent copy": [mail] * 5,
    }
    with contextlib.closing(
            EmailMcp(user, bench.directory(), *_links(bench))) as peer:
        times = {label: statistics.median(timed(lambda: peer.call(*call))[0]
                                          for call in series)
                 for label, series in calls.items()}
    require(len(user.sent) == 6, "the peer's mail")
    require(user.mailbox.flags(uids[-1]) == {"\\Seen"}, "the peer's flags")
    return times


def _scan_ms(user: User) -> float:
    """Return how long Dovecot, with no text index, takes to read INBOX."""
    with contextlib.closing(BareImap(user)) as bare:
        return median_ms(lambda: bare.ask(
            "EXAMINE INBOX", 'UID SEARCH TEXT "End of message 1."'), bool, 5)


def round_trips(bench: Bench) -> None:
    """every operation, with the mail server 40 ms away"""
    peer = _peer_ms(bench)
    user, work = jobs.every_operation(bench)
    _add_folders(user, OLD_FOLDERS)
    imap, smtp = _links(bench)
    gateways = [bench.gateway(user, imap={"port": imap}, smtp={"port": smtp})
                for _ in range(bench.repeats)]
    for unused in gateways:
        unused.get("/_health_")
    gateway = gateways[0]
    folders = iter([*OLD_FOLDERS, "Fresh"])

    def show(label: str, elapsed: float) -> None:
        row(label, peer[label] / ROUND_TRIP_MS if label in peer else None,
            elapsed / ROUND_TRIP_MS,
            target=at_most(TARGETS[label]) if label in TARGETS else None)

    heading(f"time / {ROUND_TRIP_MS} ms", "peer", "ours")
    for label, later in ((FIRST_LIST, "list of 20, again"),
                         (FIRST_SEND, "send, no sent copy")):
        show(label, statistics.median(work[later].once(unused.call)
                                      for unused in gateways))
    unseen = jobs.Job(
        NEW_FOLDER, "imap:list_messages", lambda: {"folder": next(folders)},
        lambda _, result: len(jobs.ids(result)) == 20)
    show(NEW_FOLDER, unseen.median_ms(gateway.call))
    _add_folders(user, ["Fresh"])
    show("list of 20, folder just created", unseen.once(gateway.call))
    for label, job in work.items():
        show(label, job.median_ms(gateway.call))
    show("Dovecot's own scan, in each search", _scan_ms(user))
    gateway.reload(smtp_policy={"sent_copy": {"enabled": True}})
    send = work["send, no sent copy"]
    show("send, with sent copy", jobs.Job(
        "sent copy", send.operation, send.prepare,
        lambda given, result: send.check(given, result)
        and result["sent_copy"]["status"] == "saved").median_ms(gateway.call))
