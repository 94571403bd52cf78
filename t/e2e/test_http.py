"""HTTP itself: routes, framing, and what is refused before any operation."""

import contextlib
import json
import socket
import ssl

import pytest

from lab.caller import CallError
from lab.gateway import memory_kib
from lab.process import HOST, cpu_seconds, wait_for
from lab.wire import (ARGUMENTS, LIST_FOLDERS, OPERATIONS, Wire, head,
                      is_sanitized, metric)

HEALTH = head("GET", "/_health_")
POST = f"POST {LIST_FOLDERS} HTTP/1.1\r\nHost: a\r\n".encode()
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"


def test_every_reply_has_an_id_and_may_not_be_cached(gateway):
    replies = [gateway.request("GET", path) for path in
               ("/_health_", "/_health_", "/api/v1/info", "/nowhere")]
    assert replies[0].json == {"status": "ok"}
    assert len({reply.headers["X-Request-Id"] for reply in replies}) == 4
    for reply in replies:
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["Content-Type"] == "application/json"


def test_paths_and_methods(gateway):
    assert CallError(gateway.request("GET", "/api")).code == "not_found"
    for method, path, allowed in (
            ("DELETE", LIST_FOLDERS, {"GET", "HEAD", "POST"}),
            ("POST", "/_health_", {"GET", "HEAD"}),
            ("GET", "/mcp", {"POST"}), ("GET", "/api/v1/artifacts", {"PUT"})):
        error = CallError(gateway.request(method, path))
        assert (error.status, error.code) == (405, "validation_error")
        assert set(error.reply.headers["Allow"].split(", ")) == allowed

    moved = gateway.request("GET", "/api/v1/plugins/?a=b")
    assert moved.status == 307
    assert moved.headers["Location"] == "/api/v1/plugins?a=b"
    assert gateway.request("GET", "//example.org/").status == 404
    assert gateway.get(OPERATIONS + "smtp%3Asend_email?x=1")["plugin"] == "smtp"
    for name in ("imap%00", "imap%", "%ff", "imap%2Faccounts"):
        error = CallError(gateway.request("GET", f"/api/v1/plugins/{name}"))
        assert error.status == 404
    with Wire(gateway) as wire:
        assert wire.ask(head("GET", "https://a/_health_")).status == 200


def test_head_gives_the_length_and_no_body(gateway):
    with Wire(gateway) as wire:
        for path in ("/api/v1/plugins", "/nowhere"):
            wire.send(head("HEAD", path))
            length = wire.reply(with_body=False).headers["Content-Length"]
            assert len(wire.ask(head("GET", path)).body) == int(length)


def test_pipelined_requests_are_answered_in_order(gateway):
    call = POST + b"Content-Length: %d\r\n\r\n%s" % (len(ARGUMENTS), ARGUMENTS)
    with Wire(gateway) as wire:
        wire.send((call + HEALTH * 100 + head("GET", "/x")) * 5)
        for _ in range(5):
            assert "result" in wire.reply().json
            for _ in range(100):
                assert wire.reply().json == {"status": "ok"}
            assert wire.reply().status == 404


def test_a_request_may_come_a_byte_at_a_time(gateway):
    chunks = b"".join(b"1;x=y\r\n%c\r\n" % byte for byte in ARGUMENTS)
    with Wire(gateway) as wire:
        for byte in b"\r\n" + CHUNKED + chunks + b"0\r\nOrigin: late\r\n\r\n":
            wire.send(bytes([byte]))
        assert wire.reply().status == 200
        assert wire.ask(HEALTH).status == 200


def test_nothing_is_read_behind_doubtful_framing(gateway):
    for request in (
            POST + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n",
            POST + b"Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n",
            POST + b"Content-Length: 0\r\nContent-Length: 0\r\n\r\n",
            POST + b"Content-Length: +0\r\n\r\n",
            POST + b"Content-Length: 0, 0\r\n\r\n",
            POST + b"Content-Length:\r\n\r\n",
            POST + b"Content-Length : 0\r\n\r\n",
            POST + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
            POST + b"Transfer-Encoding: identity\r\n\r\n",
            POST + b"Transfer-Encoding:\r\n\r\n",
            POST + b"Transfer-Encoding:\r\n chunked\r\n\r\n0\r\n\r\n",
            POST + b"X: a\nContent-Length: 0\r\n\r\n",
            POST + b"X: a\rContent-Length: 0\r\n\r\n",
            POST + b"X: a\0b\r\n\r\n",
            POST + b"Authorization: a\r\nAuthorization: b\r\n\r\n",
            CHUNKED + b"2\r\n{}XX0\r\n\r\n",
            CHUNKED + b"2\n{}\n0\n\n",
            CHUNKED + b"10000000000000002\r\n{}\r\n0\r\n\r\n",
            b"GET /_health_\r\n\r\n",
            b"GET /_health_ HTTP/2.0\r\n\r\n",
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
            b"GET /\xff HTTP/1.1\r\n\r\n"):
        with Wire(gateway) as wire:
            reply = wire.ask(request + HEALTH)
            assert reply.status == 400, request
            assert wire.is_ended(), request


def test_an_unwanted_body_is_never_taken_for_a_request(gateway):
    hidden = head("GET", "/api/v1/info")
    with Wire(gateway) as wire:
        for upgrade in ((), ("Connection: upgrade", "Upgrade: h2c")):
            wire.send(head("GET", "/nowhere", *upgrade,
                           f"Content-Length: {len(hidden)}") + hidden + HEALTH)
            assert wire.reply().status == 404
            assert wire.reply().json == {"status": "ok"}


def test_a_connection_ends_when_the_caller_asks(gateway):
    for request in (head("GET", "/_health_", "Connection: close"),
                    b"GET /_health_ HTTP/1.0\r\n\r\n"):
        with Wire(gateway) as wire:
            assert wire.ask(request).headers["Connection"] == "close"
            assert wire.is_ended()


def test_a_head_may_have_16_kib(gateway):
    room = 16384 - len(head("GET", "/_health_", "X: "))
    with Wire(gateway) as wire:
        for extra, status in ((0, 200), (1, 431)):
            request = head("GET", "/_health_", "X: " + "x" * (room + extra))
            assert wire.ask(request).status == status


def test_a_caller_without_tls_is_dropped(gateway):
    with socket.create_connection((HOST, gateway.port)) as plain:
        plain.sendall(HEALTH)
        with contextlib.suppress(ConnectionResetError):
            assert b"ok" not in plain.recv(4096)
    assert gateway.get("/_health_") == {"status": "ok"}


def test_bad_bodies_and_ids(gateway):
    deep = b'{"args":{"a":' + b"[" * 40 + b"]" * 40 + b"}}"
    many = json.dumps({"args": {"a": [0] * 20000}}).encode()
    for body in (b"", b"{", b"[]", b"null", b'{"args":[]}', b'{"args":"\xff"}',
                 b'{"args":{"a":"\\ud800"}}', deep, many):
        error = CallError(gateway.request("POST", OPERATIONS + "no:such", body))
        assert (error.status, error.code) == (400, "validation_error")
    assert gateway.fails("nocolon").status == 422
    assert gateway.request("GET", OPERATIONS + "nocolon").status == 400
    assert gateway.fails("no:such").status == 404
    assert "imap:list_folders" in gateway.fails("imap:list_folder").message

    for body in (b"{}", b'{"args":null,"other":1}'):
        error = CallError(gateway.request("POST", LIST_FOLDERS, body))
        assert (error.status, error.details) == (422, {"fields": ["account"]})
    error = gateway.fails("imap:list_folders", z=1, **{"account.x": 2})
    assert error.details == {"fields": ["account.x", "z"]}
    error = gateway.fails("imap:list_folders", **{"z" * 1000: 1})
    assert error.details == {"fields": ["z" * 80]}
    error = gateway.fails("imap:list_folders", account="other")
    assert (error.status, error.domain_code) == (422, "invalid_arguments")
    assert "bot" in error.message


def test_idle_connections_are_small(gateway, cleanup):
    [worker] = gateway.workers()
    if is_sanitized():
        pytest.skip("a sanitizer holds on to freed memory")
    gateway.get("/_health_")
    before = memory_kib(worker, "VmRSS")
    for _ in range(200):
        assert cleanup.enter_context(Wire(gateway)).ask(HEALTH).status == 200
    # OpenSSL keeps the keys of the exchange, and post-quantum ones are large.
    each = 24 if ssl.OPENSSL_VERSION_INFO < (3, 5) else 36
    assert memory_kib(worker, "VmRSS") - before < 200 * each


def test_idle_connections_make_way_when_descriptors_run_short(serve, cleanup):
    gateway = serve(prefix=("prlimit", "--nofile=80"))
    wires = []
    for _ in range(100):
        wires.append(cleanup.enter_context(Wire(gateway)))
        assert wires[-1].ask(HEALTH).status == 200
    assert wires[-1].ask(HEALTH).status == 200
    assert gateway.call("imap:list_folders")["folders"]
    assert metric(gateway, "connections_open") <= 40


def test_a_full_house_of_busy_connections_does_not_spin(serve, cleanup):
    gateway = serve(prefix=("prlimit", "--nofile=64"),
                    limits={"max_blocking_workers": 64})
    [worker] = gateway.workers()
    busy = [cleanup.enter_context(Wire(gateway)) for _ in range(32)]
    for wire in busy:
        wire.await_admission()
    with socket.create_connection((HOST, gateway.port), 1) as waiting:
        gateway.wait_for_log("no room for another connection")
        before = cpu_seconds(worker)
        with pytest.raises(TimeoutError):
            waiting.recv(1)
        assert cpu_seconds(worker) - before < 0.2
    for wire in busy:
        wire.close()
    wait_for(lambda: metric(gateway, "slots_held") == 0)
    assert gateway.log.count("no room") == 1


@pytest.mark.parametrize("operation, arguments", [
    ("imap:list_folders", {"limit": 101}),
    ("imap:list_messages", {"limit": 0}),
    ("imap:list_messages", {"folder": "a\0b"}),
    ("imap:save_draft", {"attachments": [{"artifact_id": "a", "nonce": "b"}]}),
])
def test_a_dry_run_gives_a_verdict_on_an_unusable_value(
        gateway, operation, arguments):
    assert gateway.check(operation, **arguments) == {
        "operation": operation, "allowed": False,
        "why_not": gateway.fails(operation, **arguments).message}


@pytest.mark.parametrize("operation, arguments, fields", [
    ("smtp:send_email", {"text_body": "Hi"}, ["to", "subject"]),
    ("smtp:send_email", {"subject": "Hi"}, ["to"]),
    ("smtp:send_email", {"to": ["a@example.org"]}, ["subject"]),
    ("imap:search_messages", {}, ["query"]),
    ("imap:save_draft", {}, ["message"]),
    ("imap:delete_message", {}, ["message_id"]),
])
def test_an_argument_that_nothing_stands_in_for_is_named(
        gateway, operation, arguments, fields):
    error = gateway.fails(operation, **arguments)
    assert (error.status, error.details) == (422, {"fields": fields})


def test_a_body_may_be_a_file_with_a_byte_order_mark(gateway):
    reply = gateway.request("POST", "/api/v1/operations/imap:list_messages",
                            b"\xef\xbb\xbf" + ARGUMENTS + b"\r\n")
    assert reply.json["result"]["messages"] == []
