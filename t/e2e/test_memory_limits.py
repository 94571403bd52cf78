"""Input past a limit, from every slot at once, costs little memory or time.

What each limit answers is tested with its subject.
"""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.gateway import memory_kib
from lab.process import cpu_seconds
from lab.relay import When
from lab.wire import LIST_FOLDERS, Wire, head, is_sanitized, wait_for_slots

MIB = 1 << 20
SLOTS = 8
MOST_RESIDENT_KIB = 64 * 1024
# Far above the need, and far below what a quadratic cost would take.
MOST_CPU_SECONDS = 10


@pytest.fixture
def gateway(serve, imap_relay):
    """Has one worker, and checks its costs after the test."""
    if is_sanitized():
        pytest.skip("a sanitizer's memory would be measured")
    # The cap also counts each thread's stack and the most that its heap held.
    gateway = serve(imap={**imap_relay.account, "max_connections": SLOTS,
                          "timeout_seconds": 100},
                    smtp_policy={"allow_forwarding": True},
                    prefix=["prlimit", f"--data={512 * MIB}",
                            f"--stack={8 * MIB}"])
    yield gateway
    assert gateway.caller().call("imap:list_folders")["folders"]
    for pid in (gateway.pid, *gateway.workers()):
        assert memory_kib(pid) <= MOST_RESIDENT_KIB
        assert cpu_seconds(pid) <= MOST_CPU_SECONDS


def in_every_slot(gateway, call):
    with ThreadPoolExecutor(SLOTS) as pool:
        return [*pool.map(call, [gateway.caller() for _ in range(SLOTS)])]


def test_stalled_and_trickling_callers(gateway, cleanup):
    heads = [cleanup.enter_context(Wire(gateway)) for _ in range(200)]
    for wire in heads:
        wire.send(b"GET /_health_ HTTP/1.1\r\nX: " + b"x" * 16000)
    bodies = [cleanup.enter_context(Wire(gateway)) for _ in range(SLOTS)]
    for wire in bodies:
        wire.await_admission(length=MIB)
        wire.send(b" " * (MIB - 100))
    for wire in (heads + bodies) * 20:
        wire.send(b" ")
    assert gateway.fails("imap:list_folders").status == 503
    for wire in bodies:
        wire.close()
    wait_for_slots(gateway, 0)


def test_a_mebibyte_of_empty_objects(gateway):
    body = b'{"args": {"account": [%s{}]}}' % (b"{}," * (MIB // 3 - 20))
    replies = in_every_slot(
        gateway, lambda caller: caller.request("POST", LIST_FOLDERS, body))
    assert {reply.json["error"]["code"] for reply in replies} == {
        "validation_error"}


@pytest.mark.parametrize("content", [
    "Content-Type: multipart/mixed; boundary=top\r\n\r\n"
    "--top\r\n\r\nstart\r\n--top\r\n" + "".join(
        f"Content-Type: multipart/mixed; boundary=b{n}x\r\n\r\n--b{n}x\r\n"
        for n in range(3000)) + "\r\nbottom\r\n--top--\r\n",
    "Content-Type: text/html\r\n\r\n<p>start</p>" + "<div>\r\n" * 200_000,
    # Too small to wait for its turn, yet it fills the style sheet.
    "Content-Type: text/html\r\n\r\n<p>start</p><style>"
    + "".join(f".a{n},\r\n" for n in range(9000))
    + ".b{" + "top:0;" * 100 + "}</style>" + "<p class=b>x\r\n" * 9000,
], ids=["mime", "html", "styled html"])
def test_deep_or_crowded_mail(gateway, mailbox, content):
    uid = mailbox.add(f"Subject: Deep\r\n{content}".encode())

    def read(caller):
        item, = caller.call("imap:list_messages")["messages"]
        return item["snippet"][:5], caller.call(
            "imap:get_message", message_id=uid,
            body="text")["message"]["text_body"][:5]

    assert set(in_every_slot(gateway, read)) == {("start", "start")}


@pytest.mark.parametrize("size", [4_000_000_000, 1 << 32])
@pytest.mark.parametrize("operation, arguments", [
    ("imap:list_messages", {}), ("imap:get_message", {"message_id": "1"})])
def test_a_server_that_announces_four_gigabytes(
        gateway, imap_relay, mailbox, size, operation, arguments):
    mailbox.fill(1)
    imap_relay.on_reply("FETCH", lambda real: (
        b"* 1 FETCH (UID 1 BODY[] {%d}\r\n" % size + b"x" * 100_000))
    errors = in_every_slot(
        gateway, lambda caller: caller.fails(operation, **arguments))
    assert {error.domain_code for error in errors} == {"response_too_large"}


def test_a_search_with_two_million_matches(gateway, imap_relay):
    imap_relay.answer("UID SEARCH", "* SEARCH %s\r\nOK Done" % " ".join(
        map(str, range(1, 2_000_001))))
    assert gateway.call("imap:search_messages", query="x")["total"] == 2_000_000


def test_a_search_with_more_matches(gateway, imap_relay):
    imap_relay.answer("UID SEARCH", "* SEARCH %s\r\nOK Done" % " ".join(
        map(str, range(1, 2_000_002))))
    error = gateway.fails("imap:search_messages", query="x", fields=["id"])
    assert "2000000" in error.message


def tool_call(name, filler=None, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "filler": filler,
            "params": {"name": name,
                       "arguments": {"account": "bot", **arguments}}}


def tool(caller, name, **arguments):
    """MCP costs more than HTTP, since it gives each result twice."""
    result = caller.request("POST", "/mcp",
                            tool_call(name, **arguments)).json["result"]
    assert not result["isError"], result
    return result


def multipart(kind, *parts):
    return b"Content-Type: multipart/%s; boundary=b\r\n\r\n%s--b--\r\n" % (
        kind, b"".join(b"--b\r\nContent-Type: %s\r\n\r\n%s\r\n" % part
                       for part in parts))


@pytest.mark.parametrize("size, key", [(MIB, "text"), (4 * MIB, "blob")])
def test_attachments_of_control_characters(gateway, mailbox, size, key):
    uid = mailbox.add(multipart(
        b"mixed", (b"text/plain", b"Hello"), (b"text/csv", b"\x01" * size)))
    assert all(in_every_slot(gateway, lambda caller: len(tool(
        caller, "imap_get_attachment", message_id=uid,
        attachment_id="part-2")["content"][1]["resource"][key]) >= size))


@pytest.mark.parametrize("byte, character", [(b'"', '"'), (b"\xff", "\ufffd")])
def test_bodies_that_swell_come_in_stretches(gateway, mailbox, byte, character):
    size = 2 * MIB - 100
    uid = mailbox.add(multipart(b"alternative", (b"text/plain", byte * size),
                                (b"text/html", byte * size)))
    offset, = set(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_get_message", message_id=uid,
        body="both")["structuredContent"]["next_offset"]))
    assert offset == 2 * MIB // (2 if byte == b'"' else 3)
    rest = ""
    while offset is not None:
        result = gateway.call("imap:get_message", message_id=uid, offset=offset)
        rest += result["message"]["html_body"]
        offset = result["next_offset"]
    assert rest == character * (size - 2 * MIB // (2 if byte == b'"' else 3))


LONG_HEADERS = {
    "subject": b"Subject: " + b"\xff" * 65000,
    "addresses": b"\r\n".join(
        name + b": " + b",".join([b'"%s" <a@b.c>' % (b'\\"' * 15)] * 500)
        for name in (b"To", b"Cc", b"Reply-To")),
}


@pytest.mark.parametrize("header", LONG_HEADERS)
def test_pages_and_threads_of_long_headers_end_early(gateway, mailbox, header):
    uids = mailbox.fill(60, make=lambda number: (
        b"Message-ID: <%d@x>\r\nReferences: <1@x>\r\n%s\r\n\r\nHello\r\n"
        % (number, LONG_HEADERS[header])))
    mailbox.create("Other")
    mailbox.add(b"Subject: Small\r\n\r\n", "Other")
    assert all(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_get_message", message_id=uids[0],
        thread=True)["structuredContent"]["thread_truncated"]))
    assert all(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_list_messages",
        limit=100)["structuredContent"]["next_cursor"]))
    for operation, arguments in (
            ("imap:list_messages", {}),
            ("imap:search_messages", {"has_attachment": False}),
            ("imap:search_messages", {"folders": ["*"], "unread": True})):
        found = []
        while arguments.get("cursor", "") is not None:
            page = gateway.call(operation, limit=100, **arguments)
            found += [int(item["id"]) for item in page["messages"]
                      if item["folder"] == "INBOX"]
            arguments["cursor"] = page["next_cursor"]
        assert found == uids[::-1]


def test_messages_of_ten_thousand_parts(gateway, mailbox):
    many = multipart(b"mixed", *[(b"a/b; name=" + b"n" * 80, b"x")] * 9990)
    uids = mailbox.fill(3, make=lambda number: many)

    def read(caller):
        items = caller.call("imap:list_messages")["messages"]
        result = tool(caller, "imap_get_message", message_id=uids[0])
        return (*(item["attachment_count"] for item in items),
                len(result["structuredContent"]["message"]["attachments"]))

    assert set(in_every_slot(gateway, read)) == {(9990,) * 4}


def test_attachments_with_long_names(gateway, mailbox):
    part = (b'a/b; name="%s"' % (b"\xff" * 60_000), b"x")
    long, too_long = (mailbox.add(multipart(b"mixed", *[part] * count))
                      for count in (130, 150))
    assert set(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_get_message", message_id=long,
    )["structuredContent"]["message"]["attachments"][129]["filename"])) == {
        "\ufffd" * (1024 // 3)}
    assert gateway.call("imap:get_attachment", message_id=long,
                        attachment_id="part-130")["artifact"]["size"] == 1
    assert gateway.fails("imap:get_message", message_id=too_long
                         ).domain_code == "response_too_large"
    assert [item.get("attachment_count") for item in gateway.call(
        "imap:list_messages")["messages"]] == [None, 130]


def test_attachments_whose_names_pass_a_mebibyte(gateway, mailbox):
    uid = mailbox.add(multipart(
        b"mixed", *[(b'a/b; name="%s"' % (b"n" * 1025), b"x")] * 5000))
    for result in in_every_slot(gateway, lambda caller: tool(
            caller, "imap_get_message", message_id=uid)["structuredContent"]):
        assert result["attachments_truncated"]
        assert [item["filename"] for item in result["message"]["attachments"]
                ] == ["n" * 1024] * 1024


def test_callers_that_never_read_their_replies(gateway, mailbox, cleanup):
    """Each reply is 13 times the message, which is too small to wait."""
    uid = mailbox.add(b"Subject: x\r\n\r\n" + b"\x01" * 37_000)
    body = json.dumps(tool_call("imap_get_message", message_id=uid)).encode()
    wires = []
    while len(wires) < 200:
        wires.append(cleanup.enter_context(Wire(gateway)))
        wires[-1].send(
            head("POST", "/mcp", f"Content-Length: {len(body)}") + body)
        if wires[-1].socket.recv(12) == b"HTTP/1.1 503":
            break
    assert SLOTS < len(wires) < 200
    for wire in wires:
        wire.close()
    wait_for_slots(gateway, 0)


def test_sends_of_the_largest_request(gateway, user):
    in_every_slot(gateway, lambda caller: tool(
        caller, "smtp_send_email", to=[user.address], subject="Long",
        text_body="x" * (MIB - 1000)))
    assert len(user.sent) == SLOTS


@pytest.mark.parametrize("lines", [10_000, 20_000])
def test_a_stalled_read_holds_up_no_ordinary_one(gateway, mailbox, imap_relay,
                                                 lines):
    line = b"x" * 98 + b"\r\n"
    mailbox.fill(100, make=lambda number: b"Subject: x\r\n\r\n" + line * 100)
    stalled, letter = (mailbox.add(b"Subject: x\r\n\r\n" + line * count)
                       for count in (lines, 10_000))
    imap_relay.hang(r"BODY.PEEK\[1\]", When.UNANSWERED, times=1)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(gateway.caller().call, "imap:get_message",
                           message_id=stalled)
        imap_relay.wait_until_held()
        try:
            page = gateway.call("imap:list_messages", limit=100)
            result = gateway.call("imap:get_message", message_id=letter)
        finally:
            imap_relay.release()
    assert len(page["messages"]) == 100
    assert result["message"]["text_body"].count("\n") == 10_000
    assert slow.result()["message"]["text_body"].count("\n") == lines


def test_a_stalled_scan_holds_up_no_large_read(gateway, mailbox, imap_relay):
    mailbox.fill(1000)
    letter = mailbox.add(b"Subject: x\r\n\r\n" + b"word\r\n" * 100_000, "Sent")
    imap_relay.hang("BODYSTRUCTURE", skip=3, times=1)
    with ThreadPoolExecutor() as pool:
        scan = pool.submit(gateway.caller().call, "imap:list_messages",
                           has_attachment=True)
        imap_relay.wait_until_held()
        try:
            result = gateway.call("imap:get_message", folder="Sent",
                                  message_id=letter)
        finally:
            imap_relay.release()
    assert result["message"]["text_body"].count("\n") == 100_000
    assert scan.result()["messages"] == []


@pytest.mark.parametrize("count", [2_400, 15_000, 26_000])
def test_html_turned_into_text(gateway, mailbox, count):
    uid = mailbox.add(b"Content-Type: text/html\r\n\r\n" + (
        b"<p><a href=http://x.org/>" + b"&\xff" * 24 + b"</a>\r\n") * count)
    texts = in_every_slot(gateway, lambda caller: tool(
        caller, "imap_get_message", message_id=uid, body="both",
        links=True)["structuredContent"]["message"]["text_body"])
    assert all(text.startswith("&\ufffd" * 24) for text in texts)


def test_reads_of_long_headers_between_round_trips(gateway, mailbox,
                                                   imap_relay):
    """Each stays just below the size that is taken in by one at a time."""
    uids = mailbox.fill(19, make=lambda number: (
        b"Message-ID: <%d@x>\r\nReferences: <1@x>\r\n%s\r\n"
        b"Content-Type: text/html\r\n\r\n%sHello\r\n"
        % (number, LONG_HEADERS["subject"], b"<p>\r\n" * 2000)))
    imap_relay.delay = 0.2
    assert all(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_list_messages")["structuredContent"]["messages"]))
    assert all(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_get_message", message_id=uids[0],
        thread=True)["structuredContent"]["thread"]))


def test_long_names_between_round_trips(gateway, mailbox, imap_relay):
    part = (b'a/b; name="%s"' % (b"\xff" * 60_000), b"x")
    uid = mailbox.add(multipart(b"mixed", *[part] * 22, (b"text/plain", b"Hi")))
    imap_relay.delay = 0.2
    assert set(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_get_message", message_id=uid,
    )["structuredContent"]["message"]["text_body"])) == {"Hi"}


def attach_stored(caller, user, uid, *parts):
    tool(caller, "smtp_send_email", to=[user.address], subject="Files",
         text_body="Here", attachments=[
             {"folder": "INBOX", "message_id": uid, "attachment_id": part}
             for part in parts])


def test_a_message_that_the_server_cannot_describe(gateway, mailbox, user,
                                                   imap_relay):
    uid = mailbox.add(multipart(
        b"mixed", (b"text/plain", b'"' * 2 * MIB), (b"a/b", b"x"),
        (b"a/b", b"x"), (b"a/b", b"x" * 13 * MIB)))
    imap_relay.rewrite(rb"BODYSTRUCTURE \(.*?NIL\) BODY",
                       b"BODYSTRUCTURE NIL BODY", "BODYSTRUCTURE")
    assert all(in_every_slot(gateway, lambda caller: tool(
        caller, "imap_get_message", message_id=uid)))
    in_every_slot(gateway, lambda caller: attach_stored(
        caller, user, uid, "part-2", "part-3"))
    assert len(user.sent) == SLOTS


def test_sends_from_a_message_with_a_large_structure(gateway, mailbox, user):
    part = (b'a/b; name="%s"' % (b"\xff" * 60_000), b"x")
    uid = mailbox.add(multipart(b"mixed", *[(b"a/b", b"x")] * 2, *[part] * 130))
    in_every_slot(gateway, lambda caller: attach_stored(
        caller, user, uid, "part-1", "part-2"))
    assert len(user.sent) == SLOTS


def fill_the_cache(gateway, mailbox):
    mailbox.create("Cached")
    mailbox.fill(400, "Cached", lambda number: (
        b"Subject: %s\r\n\r\nx" % (b"s" * 12_000)))
    arguments = {"folder": "Cached", "limit": 100}
    while arguments.get("cursor", "") is not None:
        arguments["cursor"] = gateway.call("imap:list_messages",
                                           **arguments)["next_cursor"]


def test_worst_cases_of_different_kinds_at_once(gateway, mailbox, user,
                                                cleanup):
    """Huge reads, beside seven calls that each hold the most they can."""
    def reading(message):
        return {"name": "imap_get_message", "message_id": mailbox.add(message),
                "body": "both"}

    def bodies(text):
        return multipart(b"alternative", (b"text/plain", text),
                         (b"text/html", text))

    huge = [reading(bodies(b"\xff" * (2 * MIB - 100))), *(
        reading(multipart(b"mixed", *[(b"a/b; name=" + name, b"x")] * count))
        for name, count in ((b"n" * 80, 9990), (b"\xff" * 60_000, 130)))]
    filler = [[{}] * 980, {f"{number:0100}": 0.5 for number in range(1950)},
              [0.5] * 9000, ["x" * 88] * 7900]
    swelling = reading(bodies(b"\x01" * 120_000))
    others = [swelling, {**swelling, "filler": filler}, {
        "name": "smtp_send_email", "to": [user.address], "subject": "Long",
        "text_body": "x" * (MIB - 1000), "attachments": [{
            "folder": "INBOX", "message_id": huge[-1]["message_id"],
            "attachment_id": "part-2"}]}]
    fill_the_cache(gateway, mailbox)
    for _ in range(100):
        cleanup.enter_context(Wire(gateway)).ask(head("GET", "/_health_"))

    seeded = random.Random(1)
    plans = [huge, *(seeded.choices(others, k=4) for _ in range(SLOTS - 1))]
    assert all(in_every_slot(gateway, lambda caller: all(
        tool(caller, **call) for call in plans.pop())))
