"""Both sides of each stated limit that no test of a subject comes near."""

import json

import pytest

from lab.config_dir import ROOT
from lab.process import HOST, free_port
from lab.sending import FRIEND, SEND, letter, send

FILE = {"filename": "a", "content_base64": "YQ=="}


def text_message(header="", body="Hello", subtype="plain"):
    return (f"From: {FRIEND}\r\nContent-Type: text/{subtype}\r\n{header}\r\n"
            f"{body}\r\n").encode()


@pytest.mark.parametrize("key, most", [
    ("account.imap.bot.max_connections", 64),
    ("account.imap.bot.timeout_seconds", 86400),
    ("policy.imap.bot.max_batch", 5000),
    ("policy.smtp.bot.idempotency.expiration_days", 36500),
])
def test_settings(deployment, key, most):
    deployment.set(key, most)
    deployment.command("config", "check")
    deployment.set(key, most + 1)
    assert str(most) in deployment.command("config", "check", status=1).stdout


def test_mistakes_in_a_configuration(conf):
    conf.write(ROOT, json.dumps(
        {"arbiter": {f"k{number}": 1 for number in range(10_100)}}))
    assert conf.refusal().count("unknown key") == 10_000


def test_arguments(gateway):
    def domain(size):
        return ".".join(["b" * 60] * 4 + ["c" * (size - 244)])

    sends = [
        (1024, lambda size: {"idempotency_key": "k" * size}),
        (64, lambda size: {"to": ["a" * size + "@example.org"]}),
        (253, lambda size: {"to": ["a@" + domain(size)]}),
        (512, lambda size: {"to": ["n" * size + f" <{FRIEND}>"]}),
        (100, lambda size: {"attachments": [FILE] * size}),
        (900, lambda size: {"attachments": [{**FILE, "filename": "f" * size}]}),
        (255, lambda size: {"attachments": [
            {**FILE, "content_type": "a/".ljust(size, "b")}]}),
    ]
    for operation, most, make in [
        *((SEND, most, lambda size, make=make: letter(**make(size)))
          for most, make in sends),
        ("imap:search_messages", 100, lambda size: {
            "query": "x", "folders": [f"F{n}" for n in range(size)]}),
        ("imap:update_message_flags", 64, lambda size: {
            "message_id": "1", "add_flags": [f"f{n}" for n in range(size)]}),
    ]:
        assert gateway.gate(operation, **make(most)) != "invalid", most
        assert gateway.gate(operation, **make(most + 1)) == "invalid", most


def test_an_mcp_batch(gateway):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert len(gateway.request("POST", "/mcp", [ping] * 16).json) == 16
    assert gateway.request("POST", "/mcp", [ping] * 17).status == 400


def test_the_length_of_a_number(gateway):
    def status(size):
        return gateway.request("POST", "/mcp", (
            '{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"a": %s}}'
            % "0.".ljust(size, "1")).encode()).status

    assert (status(128), status(129)) == (200, 400)


def test_links(gateway, mailbox):
    longest = "https://x.org/".ljust(8192, "a")
    urls = [longest, longest + "b", *(f"https://x.org/{n}" for n in range(500))]
    uid = mailbox.add(text_message(subtype="html", body="\r\n".join(
        f'<a href="{url}">{"t" * 201}</a>' for url in urls)))
    links = gateway.call("imap:get_message", message_id=uid,
                         links=True)["links"]
    assert [link["url"] for link in links] == [longest, *urls[2:501]]
    assert len(links[0]["text"]) == 200


def test_a_header(gateway, mailbox):
    def read(header):
        return gateway.call("imap:get_message", message_id=mailbox.add(
            text_message(header)))["message"]

    for size, subject in ((65_000, "Late"), (65_536, "")):
        assert read(f"Cc: {'c' * size}\r\nSubject: Late\r\n")[
            "subject"] == subject
    for size, is_read in ((128, True), (129, False)):
        date = "Mon, 02 Mar 2026 10:00:00 +0000 (".ljust(size - 1, "x") + ")"
        assert bool(read(f"Date: {date}\r\n")["date"]) is is_read


@pytest.mark.parametrize("count", [100, 101])
def test_a_thread(gateway, mailbox, count):
    uids = mailbox.fill(count, make=lambda number: text_message(
        f"Message-ID: <{number}@x>\r\nReferences: <1@x>\r\n"))
    result = gateway.call("imap:get_message", message_id=uids[0], thread=True)
    assert len(result["thread"]) == 100
    assert result["thread"][0]["id"] == str(uids[0])
    assert result.get("thread_truncated", False) is (count > 100)


def test_the_references_of_a_reply(gateway, mailbox, user):
    ids = [f"<{number}@x>" for number in range(30)]
    uid = mailbox.add(text_message(
        f"Message-ID: {ids[-1]}\r\n"
        f"References: {' '.join(ids[:-1])} <{'x' * 897}@x>\r\n"))
    send(gateway, reply_to_message={"folder": "INBOX", "message_id": str(uid)})
    assert user.sent[0].message["references"].split() == ids[:1] + ids[-19:]


def test_a_mime_boundary(gateway, mailbox):
    for size, is_split in ((250, True), (251, False)):
        mark = "b" * size
        uid = mailbox.add(
            f"Content-Type: multipart/mixed; boundary={mark}\r\n\r\n"
            f"--{mark}\r\n\r\nHello\r\n--{mark}--\r\n".encode())
        text = gateway.call("imap:get_message",
                            message_id=uid)["message"]["text_body"]
        assert "Hello" in text and (mark not in text) is is_split


def test_quota_roots(serve, imap_relay):
    imap_relay.offer("QUOTA")
    gateway = serve(imap=imap_relay.account)
    imap_relay.answer("GETQUOTAROOT", "* QUOTAROOT INBOX%s\r\nOK Done"
                      % "".join(f" r{number}" for number in range(65)))
    assert "not a few names" in gateway.fails("imap:get_quota_root").message


def test_the_name_of_an_agent(deployment):
    for size, status in ((129, 2), (128, 0)):
        deployment.command("agent", "add", "a" * size, "--grant", "imap/bot",
                           status=status)


def test_the_clients_files(arbiter, shell):
    settings = shell.home / ".arbiter/arbiter-client.yaml"
    settings.parent.mkdir()
    settings.write_text("#" * 65536)
    arbiter("config", "url")
    settings.write_text("#" * 65537)
    assert "65536" in arbiter("config", "url", status=1).stderr
    settings.write_text("arbiter: {token_file: token}")
    (settings.parent / "token").write_text("t" * 4097)
    (settings.parent / "token").chmod(0o600)
    assert "4096" in arbiter(
        "plugins", status=1,
        env={"ARBITER_URL": f"https://{HOST}:{free_port()}"}).stderr
