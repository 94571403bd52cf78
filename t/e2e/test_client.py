"""The client's commands, and what it prints."""

import json

import pytest
import yaml

from lab.messages import compose
from lab.peer import Conversation
from lab.sending import SEND, letter


def run(gateway, operation, *flags, status=0, **arguments):
    text = json.dumps({"account": "bot", **arguments})
    return gateway.client("op", "run", operation, "--args", text, *flags,
                          status=status)


def test_discovery_commands_print_the_servers_replies(gateway):
    for words, path in (("plugins", "plugins"),
                        ("plugins imap", "plugins/imap"),
                        ("plugins imap accounts", "plugins/imap/accounts"),
                        ("plugins smtp account bot",
                         "plugins/smtp/accounts/bot"),
                        ("plugins imap policy bot",
                         "plugins/imap/policies/bot"),
                        ("op describe smtp:send_email",
                         "operations/smtp:send_email")):
        expected = gateway.get(f"/api/v1/{path}")
        assert gateway.client(*words.split()).stdout == json.dumps(
            expected, sort_keys=True, separators=(",", ":"),
            ensure_ascii=False) + "\n"
        assert yaml.safe_load(
            gateway.client(*words.split(), "--yaml").stdout) == expected


def test_operations_are_listed(gateway):
    served = gateway.get("/api/v1/plugins/smtp/operations")["operations"]
    assert gateway.client("op", "list").stdout == (
        '{"plugins":["imap","smtp"]}\n')
    assert gateway.client("op", "list", "--yaml").stdout == (
        "plugins:\n  - imap\n  - smtp\n")
    assert json.loads(gateway.client("op", "list", "smtp").stdout) == {
        "kind": "ops", "plugin": "smtp", "operations": {"smtp:send_email": {
            key: served[0][key] for key in ("summary", "when_to_use")}}}
    assert json.loads(gateway.client("op", "desc", "smtp").stdout) == {
        **gateway.get("/api/v1/plugins/smtp"), "kind": "plugin",
        "operations": served}


def test_a_staged_server_is_pointed_out(serve):
    gateway = serve(deployment_scope="staged")
    info = gateway.client("info", "server")
    assert json.loads(info.stdout)["server_url"] == gateway.url
    assert info.stderr == gateway.client("plugins").stderr == (
        f"Heads up: connected to staged Arbiter at {gateway.url}.\n")


def test_mail_text_is_exact_and_cannot_act_on_a_terminal(gateway, mailbox):
    text = "no: 1 #\x1b[2J \x7f \x9b \u202e \ufffe é 'q' \"q\"\n- null\n"
    uid = mailbox.add(compose("null", text))
    expected = gateway.invoke("imap:get_message", message_id=uid)
    for flag, parse in (("--json", json.loads), ("--yaml", yaml.safe_load)):
        printed = run(gateway, "imap:get_message", flag, message_id=uid).stdout
        assert parse(printed) == expected
        assert printed.replace("\n", "").isprintable()


def test_arguments_come_from_a_file_or_standard_input(gateway, tmp_path):
    text = '{\r\n"account": "bot"\r\n}\r\n'
    (tmp_path / "args.json").write_text(text, encoding="utf-8-sig")
    for source in ("@args.json", "-"):
        done = gateway.client("op", "check", "imap:list_folders", "--args",
                              source, input=text)
        assert json.loads(done.stdout)["allowed"] is True


def test_a_refusal_is_a_line_or_the_envelope(gateway):
    error = gateway.fails("imap:list_folders", account="nobody")
    plain = run(gateway, "imap:list_folders", account="nobody", status=1)
    assert (plain.stdout, plain.stderr) == ("", (
        f"Arbiter tool error: HTTP 422 validation_error: {error.message}\n"))
    asked = run(gateway, "imap:list_folders", "--json", account="nobody",
                status=1)
    assert json.loads(asked.stderr) == {"error": error.error}


def test_a_half_done_call_is_explained_without_being_repeated(serve,
                                                              smtp_relay):
    gateway = serve(smtp=smtp_relay.account)
    smtp_relay.answer("^RCPT TO:<gone@", "550 No such user")
    _, warning, details = run(
        gateway, SEND, status=1,
        **letter(cc=["gone@example.org"])).stderr.splitlines()
    assert "retry.replay: unsafe" in warning and "--json" not in warning
    assert json.loads(details.removeprefix("  Details: "))[
        "accepted_count"] == 1


def test_a_lost_reply_makes_no_claim(arbiter, new_peer):
    peer = new_peer(Conversation.hear_request)
    url = f"arbiter.url=https://127.0.0.1:{peer.port}"
    done = arbiter("op", "run", "smtp:send_email", url, "--json", status=1)
    error = json.loads(done.stderr)["error"]
    assert error["retry"] == {"transient": "unknown", "replay": "unknown"}
    assert "may or may not" in error["message"]


@pytest.mark.parametrize("status, warns", [(504, True), (200, True),
                                           (404, False)])
def test_a_proxys_page_leaves_a_call_in_doubt(arbiter, new_peer, status, warns):
    def answer(talk):
        talk.hear_request()
        talk.socket.sendall(
            b"HTTP/1.1 %d X\r\nContent-Length: 3\r\n\r\n<p>" % status)

    url = f"arbiter.url=https://127.0.0.1:{new_peer(answer).port}"
    done = arbiter("op", "run", SEND, url, status=1)
    assert ("may not be safe" in done.stderr) == warns
    assert "safe" not in arbiter("op", "check", SEND, url, status=1).stderr


@pytest.mark.parametrize("words", [
    "frobnicate", "op", "op run", "op list a b", "op list --force",
    "op list --nope", "op list --json --yaml", "op run a:b --args",
    "op run a:b --args []", "op run a:b --args {", "op run a:b --args @none",
    "plugins imap policies", "artifact get /x", "artifact with-stdin /x",
    "artifact get /x --stdout --max-bytes 0", "artifact with-temp /x -- cat"])
def test_a_wrong_command_line_exits_2(arbiter, words):
    done = arbiter(*words.split(), status=2)
    assert done.stdout == "" and "usage" in done.stderr


def test_help_works_at_every_level(arbiter):
    assert "usage" in arbiter(status=2).stdout
    assert "bootstrap" not in arbiter("--help").stdout
    assert "bootstrap" in arbiter("--help", "--extended").stdout
    assert "info server" in arbiter("info").stdout
    assert "op check" in arbiter("op", "-h").stdout
    assert "op check" not in arbiter("op", "run", "-h").stdout
    assert arbiter("--version").stdout.startswith("arbiter 0.")


def test_the_bridge_never_repeats_a_call(arbiter, new_peer):
    """libcurl would, when a kept connection dies without a reply."""
    def answer_once(talk):
        talk.hear_request()
        talk.socket.sendall(b"HTTP/1.1 202 OK\r\nContent-Length: 0\r\n\r\n")
        talk.hear_request()

    peer = new_peer(answer_once)
    calls = [{"jsonrpc": "2.0", "id": n, "method": "tools/call"}
             for n in range(40)]
    done = arbiter("mcp", f"arbiter.url=https://127.0.0.1:{peer.port}",
                   input="".join(json.dumps(call) + "\n" for call in calls))
    assert "may or may not" in done.stdout
    assert sum(b"POST /mcp" in line for line in peer.heard) == len(calls)


def test_the_bridge_answers_a_call_that_the_server_cannot_parse(gateway):
    """JavaScript writes half of a character so, when it cuts a string."""
    call = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {
        "name": "imap_search_folders", "arguments": {"query": "\ud83d"}}}
    answer = json.loads(gateway.client("mcp", input=json.dumps(call)).stdout)
    assert answer["id"] == 7 and "surrogate" in answer["error"]["message"]
