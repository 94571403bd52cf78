"""list_messages and search_messages: filters, paging, folders and waiting."""

import concurrent.futures
import datetime
import json
import random

import pytest

from lab.messages import compose, numbered
from lab.process import wait_for

LIST, SEARCH = "imap:list_messages", "imap:search_messages"
PDF = [("invoice.pdf", "application/pdf", b"%PDF" * 500)]


def day(number, month=3):
    return datetime.datetime(2026, month, number, 12, tzinfo=datetime.UTC)


def ids(result):
    return [int(item["id"]) for item in result["messages"]]


def subjects(result):
    return [item["subject"] for item in result["messages"]]


def pages(gateway, operation, **arguments):
    while True:
        result = gateway.call(operation, **arguments)
        yield result
        if result["next_cursor"] is None:
            return
        arguments["cursor"] = result["next_cursor"]


def test_a_list_item_has_every_member(gateway, mailbox):
    raw = compose("Hi", "See  the\n file", attachments=PDF, cc="c@x.org",
                  reply_to="Desk <d@x.org>", message_id="<1@x.org>",
                  list_id="<l.x.org>")
    zone = datetime.timezone(-datetime.timedelta(hours=3, minutes=30))
    mailbox.add(raw, flags="\\Seen",
                received=datetime.datetime(2026, 3, 4, 5, 6, 7, tzinfo=zone))
    validity = mailbox.uidvalidity()
    result = gateway.call(LIST)
    received = result["messages"][0].pop("received")
    assert "SEEN" in result["messages"][0].pop("flags")
    assert datetime.datetime.fromisoformat(received) == datetime.datetime(
        2026, 3, 4, 8, 36, 7, tzinfo=datetime.UTC)
    assert result == {
        "account": "bot", "folder": "INBOX", "uidvalidity": validity,
        "total": 1, "next_cursor": None, "messages": [{
            "id": "1", "uid": "1", "folder": "INBOX", "uidvalidity": validity,
            "subject": "Hi", "from": "Ada <ada@example.org>",
            "to": ["agent@example.com"], "cc": ["c@x.org"],
            "reply_to": ["Desk <d@x.org>"],
            "date": "Mon, 02 Mar 2026 10:00:00 +0000", "size": len(raw),
            "rfc822_message_id": "<1@x.org>", "snippet": "See the file",
            "attachment_count": 1, "bulk": True}]}


def test_a_list_shows_what_another_client_just_did(gateway, mailbox):
    assert gateway.call(LIST)["messages"] == []
    rng = random.Random(3)
    present = mailbox.fill(12)
    for _ in range(40):
        change = rng.randrange(4)
        if change == 0:
            present += mailbox.fill(rng.choice([1, 2, 70]))
        elif change == 1:
            mailbox.remove(present.pop(-rng.randint(1, 6)))
        flag = rng.choice(["SEEN", "FLAGGED"])
        mailbox.set_flags(present[-2], "\\" + flag)
        result = gateway.call(LIST, limit=5)
        assert ids(result) == present[:-6:-1]
        assert result["total"] == len(present)
        assert set(result["messages"][1]["flags"]) - {"\\Recent"} == {flag}


def test_each_filter_selects(gateway, mailbox):
    mailbox.add(compose("Invoice", attachments=PDF, from_="bill@shop.test"),
                received=day(1))
    mailbox.add(compose("News", list_unsubscribe="<mailto:u@x.org>"),
                flags="\\Seen", received=day(15))
    mailbox.add(compose("Grüße", 'the "secret\\" word', to="jo@x.org"),
                flags="\\Flagged", received=day(1, month=4))
    for arguments, expected in [
        ({"unread": True}, [3, 1]), ({"unread": False}, [2]),
        ({"flagged": True}, [3]), ({"flagged": False}, [2, 1]),
        ({"has_attachment": True}, [1]), ({"has_attachment": False}, [3, 2]),
        ({"bulk": True}, [2]), ({"bulk": False}, [3, 1]),
        ({"from": "SHOP.test"}, [1]), ({"to": "jo@"}, [3]),
        ({"subject": "grüße"}, [3]), ({"larger_than": 2000}, [1]),
        ({"since": "2026-03-15"}, [3, 2]), ({"before": "2026-03-15"}, [1]),
        ({"since": "2026-03-01", "before": "2026-04-01", "unread": True,
          "has_attachment": True}, [1]),
        ({"subject": "nothing"}, []),
    ]:
        for operation in LIST, SEARCH:
            result = gateway.call(operation, **arguments)
            assert ids(result) == expected, arguments
            assert result["total"] == len(expected)
    assert ids(gateway.call(SEARCH, query=' "secret\\" ')) == [3]
    assert ids(gateway.call(SEARCH, query="Grüße")) == [3]
    assert ids(gateway.call(SEARCH, after_id=1)) == [3, 2]
    assert ids(gateway.call(SEARCH, after_id=4294967295)) == []
    assert ids(gateway.call(LIST, sort="size"))[0] == 1


def test_a_query_is_only_text(gateway, mailbox):
    texts = ["${oc.env:HOME}", 'x" OR ALL "', "x) ALL (", "{5}", "???"]
    for text in texts:
        mailbox.add(compose(text="-" + text))
    for uid, text in enumerate(texts, 1):
        result = gateway.call(SEARCH, query=text)
        assert (result["query"], ids(result)) == (text, [uid])


def test_bad_arguments_are_refused_before_any_traffic(serve, imap_relay):
    gateway = serve(imap=imap_relay.account)
    for named, arguments in [
        ("query", {}), ("query", {"query": " "}),
        ("query", {"query": "x\r\na DELETE INBOX"}),
        ("query", {"query": "x" * 1025}), ("from", {"from": "a\nb"}),
        ("since", {"since": "2026-02-30"}), ("before", {"before": "today"}),
        ("since", {"since": "2026-03-01T10:00:00Z"}),
        ("limit", {"query": "x", "limit": 0}),
        ("limit", {"query": "x", "limit": 101}),
        ("limit", {"query": "x", "limit": 1001, "fields": ["id"]}),
        ("fields", {"query": "x", "fields": ["password"]}),
        ("after_id", {"after_id": "4294967297"}),
        ("folders", {"query": "x", "folders": []}),
        ("folders", {"query": "x", "folders": ["*"], "wait_seconds": 1}),
        ("folders", {"query": "x", "folders": ["A"], "folder": "B"}),
        ("wait_seconds", {"query": "x", "wait_seconds": 26}),
        ("cursor", {"query": "x", "cursor": "1"}),
    ]:
        error = gateway.fails(SEARCH, **arguments)
        assert error.status == 422 and named in error.error["message"]
    assert imap_relay.accepted == 0


def test_fields_keep_only_what_is_named(gateway, mailbox):
    uids = mailbox.fill(1100)
    assert gateway.call(LIST, limit=1, fields=["subject", "flags"])[
        "messages"][0].keys() == {"subject", "flags"}
    for filters in {}, {"unread": True}:
        first, second = pages(gateway, LIST, limit=1000, fields=["id"],
                              **filters)
        assert first["messages"][0] == {"id": "1100"}
        assert ids(first) + ids(second) == uids[::-1]


@pytest.mark.parametrize("arguments", [
    {}, {"subject": "Message"}, {"has_attachment": False}, {"sort": "size"},
    {"subject": "Message", "folders": ["*"]},
], ids=json.dumps)
def test_paging_neither_repeats_nor_skips(gateway, mailbox, arguments):
    rng = random.Random(11)
    present = mailbox.fill(70)
    lasting, seen = set(present), []
    operation = SEARCH if "folders" in arguments else LIST
    for page in pages(gateway, operation, limit=7, **arguments):
        assert set(ids(page)) <= set(present)
        seen += ids(page)
        for uid in {*rng.sample(present, 3), *ids(page)[-1:]}:
            mailbox.remove(uid)
            present.remove(uid)
            lasting.discard(uid)
        present += mailbox.fill(2)
    assert len(seen) == len(set(seen)) and lasting <= set(seen)


def test_paging_goes_on_after_older_mail_has_left(gateway, mailbox):
    mailbox.fill(30)
    cursor = gateway.call(LIST, limit=5)["next_cursor"]
    for uid in range(3, 24):
        mailbox.remove(uid)
    mailbox.fill(40)
    result = gateway.call(LIST, limit=5, cursor=cursor)
    assert (ids(result), result["next_cursor"]) == ([25, 24, 2, 1], None)


def test_a_scan_is_bounded_and_says_so(gateway, mailbox):
    mailbox.add(compose(attachments=PDF))
    mailbox.fill(1200)
    first, second = pages(gateway, LIST, has_attachment=True)
    assert (ids(first), first["total"]) == ([], None)
    assert (ids(second), second["total"]) == ([1], None)


def test_a_cursor_serves_only_its_own_search(serve, mailbox):
    mailbox.create("Other")
    mailbox.fill(3)
    mailbox.fill(3, "Other")
    gateway = serve()
    cursor = gateway.call(LIST, folder="Other", limit=1)["next_cursor"]
    forgeries = [cursor[:at] + "01"[cursor[at] == "0"] + cursor[at + 1:]
                 for at in range(len(cursor))]
    for arguments in [{"folder": "INBOX"}, {"unread": True}, {"sort": "size"},
                      *({"cursor": text} for text in
                        (*forgeries, "", cursor[:24], cursor + "x"))]:
        assert gateway.fails(LIST, **{
            "folder": "Other", "cursor": cursor, **arguments}).status == 422
    gateway.kill_workers()
    assert ids(gateway.call(LIST, folder="Other", cursor=cursor)) == [2, 1]

    mailbox.delete("Other")
    mailbox.create("Other")
    mailbox.fill(3, "Other")
    error = gateway.fails(LIST, folder="Other", cursor=cursor)
    assert (error.status, error.error["domain_code"]) == (
        409, "uidvalidity_changed")

    gateway.reload(imap_policy={"folders": {"Other": {"read": "deny"}}})
    assert gateway.fails(LIST, folder="Other", cursor=cursor).status == 403


def test_several_folders_are_merged_by_arrival_or_size(gateway, mailbox):
    mailbox.create("Büro.2026")
    for number, folder in enumerate(["Sent", "INBOX", "Büro.2026"] * 2, 1):
        mailbox.add(compose(f"Trip {number}", "x" * 10 * (9 - number)), folder,
                    received=day(number))
    for sort, order in ("newest", range(6, 0, -1)), ("size", range(1, 7)):
        found = list(pages(gateway, SEARCH, query="Trip", folders=["*"],
                           limit=2, sort=sort))
        assert sum(map(subjects, found), []) == [f"Trip {n}" for n in order]
        assert {page["total"] for page in found} == {6}
    named = gateway.call(SEARCH, query="Trip",
                         folders=["Sent", "inbox", "INBOX"])
    assert named["folders"] == ["Sent", "INBOX"]
    assert [(item["folder"], item["id"]) for item in named["messages"]] == [
        ("INBOX", "2"), ("Sent", "2"), ("INBOX", "1"), ("Sent", "1")]
    assert gateway.fails(SEARCH, query="x", folders=["None"]).status == 404


def test_a_wait_ends_when_mail_comes(serve, mailbox, imap_relay):
    gateway = serve(imap=imap_relay.account)
    old = mailbox.add(compose("Confirm"))
    with concurrent.futures.ThreadPoolExecutor() as pool:
        waiting = pool.submit(gateway.call, SEARCH, subject="Confirm",
                              after_id=old, wait_seconds=25)
        wait_for(lambda: any(b"SEARCH" in reply
                             for reply in imap_relay.replies), "a first poll")
        mailbox.add(compose("Other"))
        new = mailbox.add(compose("Confirm", None, '<a href="https://x.org/'
                                  'ok?a=1&amp;b=2">Confirm</a>'))
        result = waiting.result()
    assert (ids(result), result["timed_out"]) == ([new], False)
    assert gateway.call("imap:get_message", message_id=new, body="none",
                        links=True)["links"] == [
        {"text": "Confirm", "url": "https://x.org/ok?a=1&b=2"}]
    result = gateway.call(SEARCH, after_id=new, wait_seconds=1)
    assert (ids(result), result["timed_out"]) == ([], True)


def test_a_wait_with_no_filter_can_be_paged(gateway, mailbox):
    mailbox.fill(3)
    first = gateway.call("imap:search_messages", wait_seconds=1, limit=2)
    rest = gateway.call("imap:search_messages", cursor=first["next_cursor"])
    assert [item["id"] for item in rest["messages"]] == ["1"]


def test_waits_leave_slots_and_connections_to_others(serve, mailbox):
    gateway = serve(limits={"max_blocking_workers": 2},
                    imap={"max_connections": 1})

    def wait(caller):
        return caller.request("POST", f"/api/v1/operations/{SEARCH}", {
            "args": {"account": "bot", "query": "Body", "wait_seconds": 25}})

    with concurrent.futures.ThreadPoolExecutor() as pool:
        waits = [pool.submit(wait, gateway.caller()) for _ in range(2)]
        replies = concurrent.futures.as_completed(waits)
        assert next(replies).result().status == 503
        assert gateway.call(LIST)["total"] == 0
        mailbox.add(numbered(1))
        assert next(replies).result().status == 200


def test_one_slot_never_allows_a_wait_and_says_so(serve):
    gateway = serve(limits={"max_blocking_workers": 1})
    error = gateway.fails(SEARCH, query="Body", wait_seconds=25)
    assert (error.status, error.transient) == (422, "no")
    assert "only one slot" in error.message


def test_unread_mail_is_triaged_in_few_bytes(gateway, mailbox):
    text = "A line of a newsletter that nobody asked for.\n" * 130
    raw = compose("Weekly news from the allotment society", text,
                  f"<pre>{text}</pre>", message_id="<weekly@example.org>")
    mailbox.fill(279, make=lambda _: raw, flags="\\Seen")
    unread = mailbox.fill(21, make=lambda _: raw)
    listing = gateway.invoke(LIST, unread=True, limit=50)
    assert ids(listing["result"]) == unread[::-1]
    readings = [gateway.invoke("imap:get_message", message_id=uid, body="text")
                for uid in unread[:2]]
    assert len(json.dumps([listing, readings])) < 40_000


def test_newsletters_are_archived_in_two_calls(gateway, mailbox):
    personal = mailbox.fill(30)
    mailbox.fill(120, make=lambda n: b"List-Id: <l.x.org>\r\n" + numbered(n))
    found = gateway.call(LIST, bulk=True, fields=["id"], limit=1000)
    gateway.call("imap:move_message", destination_folder="Archive",
                 message_ids=[item["id"] for item in found["messages"]])
    assert mailbox.uids() == personal and len(mailbox.uids("Archive")) == 120
