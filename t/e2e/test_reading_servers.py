"""What reading costs on the wire, and servers that answer oddly."""

import random
import re

import pytest

from lab.messages import compose
from lab.relay import When

LIST, SEARCH = "imap:list_messages", "imap:search_messages"
GET, ATTACHMENT = "imap:get_message", "imap:get_attachment"
TEXT = "Twelve kilobytes of ordinary words, more or less.\n" * 120
USUAL = compose("Usual", TEXT, f"<pre>{TEXT}</pre>")


def with_file(size):
    return compose("File", attachments=[
        ("a.bin", "application/x-bin", random.Random(1).randbytes(size))])


def summary(result):
    return [(item["id"], item["subject"], item.get("snippet"))
            for item in result["messages"]]


def numbered(*uids):
    return [(str(n), f"Message {n}", f"Body of message {n}.") for n in uids]


@pytest.fixture
def gateway(serve, imap_relay):
    return serve(imap=imap_relay.account)


@pytest.fixture
def cost(gateway, imap_relay):
    """Returns the round trips and the bytes read of one call."""
    def measure(operation, **arguments):
        imap_relay.forget()
        gateway.call(operation, **arguments)
        return imap_relay.round_trips, sum(map(len, imap_relay.replies))

    gateway.call("imap:list_folders")
    return measure


def test_round_trips(mailbox, cost):
    uids = mailbox.fill(45, make=lambda _: USUAL)
    assert cost(GET, message_id=uids[0])[0] == 1
    assert cost("imap:get_message_flags", message_id=uids[0])[0] == 1
    trips, size = cost(LIST)
    assert trips == 2 and size < 160_000
    trips, size = cost(LIST)
    assert trips == 1 and size < 2000
    mailbox.add(USUAL)
    trips, size = cost(LIST)
    assert trips == 2 and size < 10_000
    assert cost(SEARCH, query="ordinary", limit=40)[0] == 2
    assert cost(SEARCH, query="ordinary", fields=["id"])[0] == 1


def test_few_matches_come_with_the_search(gateway, mailbox, cost, imap_relay):
    mailbox.fill(2000)
    imap_relay.forget()
    found = gateway.call(SEARCH, subject="Message 123")
    assert summary(found) == numbered(*range(1239, 1229, -1), 123)
    assert imap_relay.round_trips == 1
    trips, size = cost(SEARCH, subject="Message")
    assert trips == 2 and size < 30_000
    mailbox.set_flags(1999, "\\Flagged")
    trips, size = cost(LIST, flagged=True)
    assert trips == 1 and size < 1000


@pytest.mark.parametrize("lacking", ["SEARCHRES", "CONTEXT=SEARCH"])
def test_matches_come_later_where_they_cannot_be_saved(
        gateway, mailbox, imap_relay, lacking):
    mailbox.fill(2)
    imap_relay.hide(lacking)
    assert summary(gateway.call(SEARCH, query="Body")) == numbered(2, 1)
    assert imap_relay.verbs.count("UID SEARCH") == 1


def test_a_thread_takes_a_round_trip_for_each_folder(gateway, mailbox,
                                                     imap_relay, cost):
    uid = mailbox.add(compose("Ask", message_id="<1@x.org>"))
    mailbox.add(compose("Answer", references="<1@x.org>"), "Sent")
    mailbox.add(compose("Thanks", references="<1@x.org>"))
    imap_relay.forget()
    thread = gateway.call(GET, message_id=uid, thread=True)["thread"]
    assert {(item["subject"], item["folder"]) for item in thread} == {
        ("Ask", "INBOX"), ("Answer", "Sent"), ("Thanks", "INBOX")}
    assert imap_relay.round_trips == 3


def test_a_search_outlives_its_early_fetch(gateway, mailbox, imap_relay):
    mailbox.fill(2)
    imap_relay.answer("PARTIAL", "BAD No", times=1)
    assert summary(gateway.call(SEARCH, query="Body")) == numbered(2, 1)
    imap_relay.rewrite(rb"^\* 1 FETCH \(", b"* BYE Corrupt\r\n(")
    assert summary(gateway.call(SEARCH, query="Body", limit=1)) == numbered(2)


@pytest.mark.parametrize("read", ["allow", "deny"])
def test_the_early_fetch_changes_no_result(serve, mailbox, imap_relay, read):
    shapes = [USUAL, with_file(100), compose("Late", None, f"<!--{TEXT}-->x")]
    uids = mailbox.fill(26, make=lambda number: shapes[number % 3])
    mailbox.set_flags(uids[3], "\\Flagged")

    def pages(**arguments):
        while arguments.get("cursor", "") is not None:
            page = gateway.call(SEARCH, **arguments)
            arguments["cursor"] = page["next_cursor"]
            yield page["total"], page["messages"]

    results = []
    for hidden in (), ("SEARCHRES",):
        imap_relay.hide(*hidden)
        imap_relay.forget()
        gateway = serve(imap=imap_relay.account,
                        imap_policy={"operation_defaults": {"read": read}})
        results.append([[*pages(**arguments)] for arguments in (
            {"subject": "Late", "limit": 4}, {"subject": "l", "limit": 11},
            {"flagged": True}, {"subject": "l", "after_id": str(uids[22])})])
        gateway.stop()
        assert (b"SAVE" in imap_relay.received) != bool(hidden)
        assert (b"BODY.PEEK[1" in imap_relay.received) == (read == "allow")
    assert results[0] == results[1]
    assert [item["id"] for _, items in results[0][1]
            for item in items] == [*map(str, uids[::-1])]


def test_a_server_may_refuse_to_save_a_search(gateway, mailbox, imap_relay):
    mailbox.fill(2)
    imap_relay.answer("ALL SAVE", "NO [NOTSAVED] Too many saved searches")
    assert summary(gateway.call(SEARCH, query="Body")) == numbered(2, 1)


def test_a_large_folder_costs_what_a_small_one_does(mailbox, cost, imap_relay):
    mailbox.fill(5000)
    trips, size = cost(LIST)
    assert trips == 2 and size < 20_000
    assert not any("SEARCH" in verb for verb in imap_relay.verbs)


def test_matches_in_many_folders_cost_no_more_round_trips(mailbox, cost):
    boxes = [f"Box {n:02}" for n in range(30)]
    mailbox.create(*boxes)
    for box in boxes:
        mailbox.fill(2, box)
    # The folders, their matches, the order of those, and the page.
    assert cost(SEARCH, query="Body", folders=["*"], limit=60)[0] == 4


@pytest.mark.parametrize("command", [
    "RFC822.SIZE", "FLAGS", "BODYSTRUCTURE", 'EXAMINE "Sent"'])
def test_a_hitch_among_many_folders_loses_no_match(
        mailbox, gateway, imap_relay, command):
    for folder in ("INBOX", "Sent", "Junk"):
        mailbox.fill(2, folder)
    imap_relay.answer(command, "NO Busy", times=1)
    found = gateway.call(SEARCH, sort="size", folders=["*"])
    assert summary(found) == numbered(2, 1) * 3


def test_many_folders_are_searched_together(mailbox, gateway, cost, imap_relay):
    mailbox.create(*(f"Box {n:02}" for n in range(60)))
    mailbox.fill(2, "Box 07")
    mailbox.fill(1, "Box 55")
    assert cost(SEARCH, query="Body", folders=["*"])[0] <= 7
    imap_relay.answer('EXAMINE "Box 08"', "NO Busy", times=1)
    found = gateway.call(SEARCH, query="Body", folders=["*"])
    assert sorted((item["folder"], item["id"]) for item in found[
        "messages"]) == [("Box 07", "1"), ("Box 07", "2"), ("Box 55", "1")]


def test_a_lost_server_is_not_taken_for_a_folder_that_will_not_open(
        serve, mailbox, imap_relay):
    """After its refusal the server searches the folder that was open before."""
    mailbox.create("Work")
    mailbox.fill(1, "Work")
    gateway = serve(imap=imap_relay.account)
    gateway.call(GET, folder="Work", message_id=1, thread=True)
    imap_relay.answer('EXAMINE "Sent"', "NO [UNAVAILABLE] Later")
    imap_relay.cut("^LIST")
    imap_relay.answer("^(LOGIN|AUTHENTICATE)", "NO [UNAVAILABLE] Later")
    error = gateway.fails(GET, folder="Work", message_id=1, thread=True)
    assert error.code == "upstream_unavailable"


def test_a_folder_that_will_not_open_is_skipped_and_named(
        serve, mailbox, imap_relay):
    mailbox.create("Work")
    for folder in "INBOX", "Sent", "Work":
        mailbox.fill(1, folder)
    gateway = serve(imap={**imap_relay.account,
                          "folders": {"Sent": {"kind": "SENT"}}})
    imap_relay.answer('EXAMINE "Sent"', "NO [NOPERM] Not yours")
    found = gateway.call(SEARCH, query="Body", folders=["*"])
    assert sorted(item["folder"] for item in found["messages"]) == [
        "INBOX", "Work"]
    assert found["skipped_folders"] == ["Sent"]
    assert "Sent" not in found["folders"]
    result = gateway.call(GET, folder="Work", message_id=1, thread=True)
    assert len(result["thread"]) == 2 and result["thread_truncated"] is True
    # Neither a folder that was named nor a refused search is passed over.
    assert gateway.fails(SEARCH, query="Body", folders=[
        "INBOX", "Sent"]).code == "upstream_rejected"
    imap_relay.answer("SEARCH", "NO Not now")
    assert gateway.fails(SEARCH, query="Body",
                         folders=["*"]).code == "upstream_rejected"
    result = gateway.call(GET, message_id=1, thread=True)
    assert len(result["thread"]) == 1 and result["thread_truncated"] is True


def of_many_parts(count):
    return (b"Subject: Parts\r\nContent-Type: multipart/mixed; boundary=b\r\n"
            b"\r\n--b\r\n\r\nText\r\n"
            + b"--b\r\nContent-Type: a/b\r\n\r\nx\r\n" * count + b"--b--\r\n")


@pytest.mark.parametrize("operation, arguments", [
    (LIST, {}), (SEARCH, {"larger_than": 1}), (SEARCH, {"subject": "s"})])
def test_huge_structures_do_not_fail_a_list(serve, mailbox, operation,
                                            arguments):
    mailbox.fill(1)
    # The first is too much alone, the others only together.
    for count in 3000, 700, 700:
        mailbox.add(of_many_parts(count))
    gateway = serve(imap={"limits": {
        "upstream_server": {"max_response_bytes": 50_000}}})
    result = gateway.call(operation, **arguments)
    assert summary(result) == [
        *((uid, "Parts", "Text") for uid in "432"), *numbered(1)]
    assert [item.get("attachment_count") for item in result["messages"]] == [
        700, 700, None, 0]
    assert gateway.call(operation, has_attachment=True)["total"] == 3


def test_attachments_sent_on_share_one_reading_of_their_message(
        serve, imap_relay, mailbox, user):
    uid = mailbox.add(of_many_parts(1500))
    gateway = serve(imap=imap_relay.account,
                    smtp_policy={"allow_forwarding": True})
    gateway.call("smtp:send_email", to=[user.address], subject="Parts",
                 text_body="Here", attachments=[
                     {"folder": "INBOX", "message_id": uid,
                      "attachment_id": f"part-{n}"} for n in (2, 3, 4)])
    assert sum(b"BODYSTRUCTURE" in reply for reply in imap_relay.replies) == 1


def test_huge_structures_do_not_fail_a_search_of_many_folders(serve, mailbox):
    for folder in ("INBOX", "Sent", "Junk"):
        mailbox.add(of_many_parts(700), folder)
    gateway = serve(imap={"limits": {
        "upstream_server": {"max_response_bytes": 50_000}}})
    result = gateway.call(SEARCH, sort="size", folders=["*"])
    assert [item["attachment_count"] for item in result["messages"]] == [
        700] * 3


def test_of_a_large_message_only_the_body_is_read(mailbox, cost):
    uid = mailbox.add(with_file(2_000_000))
    trips, size = cost(GET, message_id=uid)
    assert trips == 1 and size < 140_000
    for operation, arguments in (GET, {"message_id": uid}), (LIST, {}):
        assert cost(operation, **arguments)[1] < 3000
    long_html = mailbox.add(compose(html=TEXT * 40))
    cost(LIST)
    assert cost(GET, message_id=long_html)[0] == 1


def test_a_snippet_reads_no_more_than_its_limit(serve, imap_relay, mailbox):
    mailbox.add(compose(text=None, html=f"<!--{TEXT * 9}-->late"))
    mailbox.add(USUAL)
    for limit in 30, 16384:
        imap_relay.forget()
        with_limit = serve(imap={**imap_relay.account,
                                 "limits": {"max_preview_bytes": limit}})
        usual, late = with_limit.call(LIST)["messages"]
        with_limit.stop()
        assert usual["snippet"] == " ".join(TEXT.split())[:min(limit, 240)]
        assert "snippet" not in late
        assert sum(int(size) for reply in imap_relay.replies
                   if reply.startswith(b"* 1 FETCH") for size in re.findall(
                       rb"BODY\[1\]<\d+> \{(\d+)", reply)) == limit


def test_a_refused_charset_is_made_up_for(gateway, mailbox, imap_relay):
    mailbox.add(compose("Grüße", from_="Jörg <j@x.org>"))
    mailbox.add(compose("Grüße"))
    mailbox.add(compose("Other"))
    imap_relay.answer("CHARSET", "NO [BADCHARSET (US-ASCII)] No")
    for arguments, expected in [
        ({"query": "Other"}, ["3"]), ({"subject": "GRÜSSE"}, ["2", "1"]),
        ({"from": "jörg", "unread": True}, ["1"]), ({"to": "é"}, []),
        ({"subject": "grü", "folders": ["*"]}, ["2", "1"]),
    ]:
        found = gateway.call(SEARCH, **arguments)
        assert [item["id"] for item in found["messages"]] == expected
    error = gateway.fails(SEARCH, query="Grüße")
    assert error.code == "upstream_rejected"
    assert "ASCII" in error.error["message"]


def test_search_results_may_come_in_any_order(gateway, mailbox, imap_relay):
    mailbox.fill(4)
    imap_relay.hide("ESEARCH", "LITERAL+")
    imap_relay.rewrite(rb"^\* SEARCH 1 2 3 4",
                       b"* SEARCH 2 4\r\n* SEARCH 1 3 2")
    result = gateway.call(SEARCH, query="Body", limit=3)
    assert (summary(result), result["total"]) == (numbered(4, 3, 2), 4)
    assert gateway.call(SEARCH, query="é")["total"] == 0


def test_a_search_that_the_server_cuts_short_is_continued(
        gateway, mailbox, imap_relay):
    mailbox.fill(4)
    imap_relay.answer("SEARCH", "* SEARCH 4\r\nOK [MESSAGELIMIT 2 3] Part",
                      times=1)
    assert summary(gateway.call(SEARCH, query="Body")) == numbered(4, 2, 1)


def test_an_impossible_search_result_is_refused(gateway, imap_relay):
    imap_relay.answer("SEARCH", "* ESEARCH UID ALL 1:4294967295\r\nOK Done")
    assert gateway.fails(SEARCH, query="x").code == "upstream_protocol_error"


def test_rows_may_come_in_any_order(gateway, mailbox, imap_relay):
    mailbox.fill(5)
    held = []

    def reverse(reply):
        held.insert(0, reply)
        if re.match(rb"\* \d+ FETCH", reply):
            return b""
        rows = b"".join([*held[1:], reply])
        held.clear()
        return rows

    imap_relay.on_reply("FETCH", reverse)
    for _ in range(2):
        assert summary(gateway.call(LIST, limit=3)) == numbered(5, 4, 3)


ODD_ROWS = {
    "split in two": (rb"^(\* \d+ FETCH )(.*?) BODYSTRUCTURE",
                     rb"\1\2)\r\n\1(BODYSTRUCTURE"),
    "news of others": (rb"^(?=\* \d+ FETCH)",
                       rb"* 1 FETCH (FLAGS (\\Seen))\r\n"
                       rb"* 9 FETCH (UID 99 FLAGS ())\r\n"),
    "no structure": (rb"BODYSTRUCTURE \(.*?NIL\) BODY",
                     b"BODYSTRUCTURE NIL BODY"),
    "senseless structure": (rb"BODYSTRUCTURE \(.*?NIL\) BODY",
                            b'BODYSTRUCTURE (("a") () 1) BODY'),
    "lower case": (rb"RFC822.SIZE|BODYSTRUCTURE|BODY\[|HEADER.FIELDS",
                   lambda found: found[0].lower()),
    "no offsets": (rb"\]<0>", b"]"),
    "small estimates": (rb"RFC822.SIZE \d+", b"RFC822.SIZE 10"),
    "large estimates": (rb"RFC822.SIZE \d+", b"RFC822.SIZE 9000000"),
    "no date": (rb'INTERNALDATE "[^"]*"', b"INTERNALDATE NIL"),
}


@pytest.mark.parametrize("quirk", ODD_ROWS)
def test_odd_rows_lose_nothing(gateway, mailbox, imap_relay, quirk):
    mailbox.fill(2)
    sizes = {mailbox.add(with_file(size)): size for size in (10, 200_000)}
    imap_relay.rewrite(*ODD_ROWS[quirk])
    for _ in range(2):
        assert summary(gateway.call(LIST, limit=3)) == [
            ("4", "File", "Hello there."), ("3", "File", "Hello there."),
            *numbered(2)]
        for uid, size in sizes.items():
            assert gateway.call(GET, message_id=uid)["message"][
                "text_body"] == "Hello there.\r\n"
            assert gateway.call(ATTACHMENT, message_id=uid, attachment_id=(
                "part-2"))["artifact"]["size"] == size


def test_a_message_that_the_server_chokes_on_is_listed(
        gateway, mailbox, imap_relay):
    mailbox.fill(3)
    imap_relay.answer(r"FETCH (1:3|2) .*BODY", "NO Some could not be fetched")
    result = gateway.call(LIST)
    assert summary(result) == [*numbered(3), ("2", "", None), *numbered(1)]
    assert result["messages"][1]["unreadable"] is True
    imap_relay.release()
    assert summary(gateway.call(LIST)) == numbered(3, 2, 1)


@pytest.mark.parametrize("operation, arguments", [
    (LIST, {}), (SEARCH, {"query": "Body"}), (LIST, {"has_attachment": False})])
def test_a_message_that_leaves_during_a_list_is_skipped(
        gateway, mailbox, imap_relay, operation, arguments):
    mailbox.fill(3)
    imap_relay.on_command("FETCH", lambda command: mailbox.remove(2), times=1)
    # Dovecot would go on serving it to those who had the folder open.
    imap_relay.rewrite(rb"(?s)^\* 2 FETCH \(UID 2 .*BODY.*", b"")
    assert summary(gateway.call(operation, **arguments)) == numbered(3, 1)


def test_a_refused_fetch_is_an_error(gateway, mailbox, imap_relay):
    mailbox.fill(1)
    imap_relay.answer("FETCH", "NO Not now")
    for operation, arguments in [(LIST, {}), (SEARCH, {"query": "Body"}),
                                 (GET, {"message_id": 1})]:
        assert gateway.fails(operation, **arguments).code == "upstream_rejected"


def test_a_broken_attachment_is_never_delivered(gateway, mailbox, imap_relay):
    arguments = {"message_id": mailbox.add(with_file(200_000)),
                 "attachment_id": "part-2"}
    imap_relay.cut(r"PEEK\[2\]", When.UNANSWERED)
    assert gateway.fails(ATTACHMENT, **arguments).code == "upstream_unavailable"
    for row, status in [("(UID 1 BODY[2] NIL)\r\nOK", 502),
                        ('(UID 1 BODY[2] "")\r\nOK', 502),
                        ('(UID 1 BODY[1] "other")\r\nOK', 502),
                        ('(UID 7 BODY[2] "other")\r\nOK', 404),
                        ('(UID 1 BODY[2] "")\r\nOK [EXPUNGEISSUED]', 404)]:
        imap_relay.release()
        imap_relay.answer(r"PEEK\[2\]", f"* 1 FETCH {row} Done")
        assert gateway.fails(ATTACHMENT, **arguments).status == status, row
