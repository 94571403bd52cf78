"""MCP: through the official client, and message by message."""

import base64
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.gateway import memory_kib
from lab.mcp_client import McpError
from lab.messages import compose
from lab.wire import is_sanitized, new_agent

MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 40


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def post(gateway, message, **headers):
    return gateway.request("POST", "/mcp", message, {
        name.replace("_", "-"): value for name, value in headers.items()
        if value is not None})


def call(gateway, tool, **arguments):
    return post(gateway, request("tools/call", name=tool, arguments={
        "account": "bot", **arguments})).json["result"]


def fault(reply):
    return reply.status, reply.json["error"]["code"]


@pytest.mark.parametrize("bridge", [False, True])
@pytest.mark.parametrize("revision", [None, MODERN])
def test_the_official_client_does_the_main_job(
        serve, mcp_client, user, mailbox, revision, bridge):
    token, settings = new_agent("imap/bot", "smtp/bot")
    gateway = serve(agent={"host": settings}, smtp_policy={
        "recipient_policy": {"allowed_recipients": [user.address]}})
    uid = mailbox.add(compose("Grüße", attachments=[
        ("a.pdf", "application/pdf", PNG)]))
    client = mcp_client(gateway, revision=revision, token=token, bridge=bridge)

    assert {"imap_get_message", "smtp_send_email"} <= set(client.tools())
    result = client.call("imap_get_message", message_id=str(uid))
    message = result["structuredContent"]["message"]
    assert message["subject"] == "Grüße"
    assert json.loads(result["content"][0]["text"])["message"] == message

    result = client.call("imap_get_attachment", message_id=str(uid),
                         attachment_id=message["attachments"][0]["id"])
    assert base64.b64decode(result["content"][1]["resource"]["blob"]) == PNG

    result = client.call("smtp_send_email", to=["x@other.test"], subject="Hi",
                         text_body="Hi")
    assert result["isError"] and not user.sent
    assert "policy_denied" in result["content"][0]["text"]
    with pytest.raises(McpError, match="Unknown tool"):
        client.call("imap_nothing")
    assert {line["agent"] for line in gateway.audit()} == {"host"}


def test_every_result_fits_its_published_schema(
        serve, mcp_client, user, mailbox):
    """The client holds each result to the schema that it was given."""
    uid = str(mailbox.add(compose(html="<a href='https://a.test'>a</a>",
                                  attachments=[("a", "image/png", PNG)])))
    others = [str(mailbox.add(compose())) for _ in range(3)]
    client = mcp_client(serve(imap={"folders": {
        "Drafts": {"kind": "DRAFTS"}, "Trash": {"kind": "TRASH"}}}))
    tools = client.tools()
    one = {"message_id": uid}
    mail = {"to": [user.address], "subject": "Hi", "text_body": "Hi"}
    message = client.call("imap_get_message", **one)["structuredContent"]
    [attachment] = message["message"]["attachments"]
    calls = [
        ("imap_list_folders", {}), ("imap_list_folders", {"stats": True}),
        ("imap_search_folders", {"query": "a"}),
        ("imap_list_messages", {}), ("imap_list_messages", {"fields": ["id"]}),
        ("imap_search_messages", {"query": "Hello"}),
        ("imap_search_messages", {"query": "Hello", "folders": ["*"]}),
        ("imap_get_message", {**one, "body": "none"}),
        ("imap_get_message", {**one, "body": "both", "links": True,
                              "thread": True, "max_chars": 3}),
        ("imap_get_attachment", {**one, "attachment_id": attachment["id"]}),
        ("imap_get_message_flags", one),
        ("imap_mark_message_read", one),
        ("imap_mark_message_read", {"message_ids": [uid, "99"]}),
        ("imap_update_message_flags", {**one, "add_flags": ["FLAGGED"]}),
        ("imap_append_message", {"message": compose().decode()}),
        ("imap_save_draft", mail), ("imap_get_quota_root", {}),
        ("imap_move_message", {**one, "destination_folder": "Archive"}),
        ("imap_move_message", {"message_ids": others[:2],
                               "destination_folder": "Archive"}),
        ("imap_delete_message", {"message_id": others[2]}),
        ("smtp_send_email", mail)]
    for tool, arguments in calls:
        result = client.call(tool, **arguments)
        assert not result["isError"], (tool, result)
        assert set(result["structuredContent"]) <= set(
            tools[tool]["outputSchema"]["properties"]), tool


def test_tools_follow_grants_and_policy(serve, deployment, user):
    for name in ("cautious", "private"):
        deployment.add_user(user, name)
    deployment.set("policy.imap.cautious.operation_defaults.delete", "deny")
    token, settings = new_agent("imap/bot", "imap/cautious")
    gateway = serve(agent={"host": settings}, imap={
        "description": "Main", "guidance": "Be brief"}).caller(token)
    reply = post(gateway, request("tools/list"))
    tools = {tool["name"]: tool for tool in reply.json["result"]["tools"]}

    def argument(tool, name):
        return tools[tool]["inputSchema"]["properties"][name]

    assert b"private" not in reply.body and "smtp_send_email" not in tools
    account = argument("imap_get_message", "account")
    assert account["enum"] == ["bot", "cautious"]
    assert "Main" in account["description"]
    assert "Be brief" in account["description"]
    assert argument("imap_delete_message", "account")["enum"] == ["bot"]
    assert argument("imap_get_message", "body")["default"] == "text"
    assert tools["imap_get_message"]["annotations"]["readOnlyHint"]
    assert tools["imap_delete_message"]["annotations"]["destructiveHint"]
    assert call(gateway, "imap_list_folders", account="private")["isError"]
    assert fault(post(gateway, request(
        "tools/call", name="smtp_send_email"))) == (200, -32602)


def test_a_call_gives_what_http_gives(gateway, mailbox):
    uid = mailbox.add(compose(text='\\"é"\t\\n\n', html="<p>Hi</p>"))
    result = call(gateway, "imap_get_message", message_id=uid)
    text = result["content"][0]["text"]
    assert json.loads(text) == result["structuredContent"]
    assert result["structuredContent"] == gateway.call(
        "imap:get_message", message_id=uid, body="text")
    result = call(gateway, "imap_get_message", extra=1)
    assert json.loads(result["content"][0]["text"])["error"] == gateway.fails(
        "imap:get_message", extra=1).error


def test_attachments_come_in_a_form_that_hosts_can_use(gateway, mailbox):
    large = b"x" * ((4 << 20) + 1)
    uid = mailbox.add(compose(attachments=[
        ("a.png", "image/png", PNG), ("b.png", "image/png", b"not one"),
        ("c.json", "application/json", '"é"'.encode()),
        ("d.bin", "application/zip", large)]))
    message = gateway.call("imap:get_message", message_id=uid)["message"]
    results = [call(gateway, "imap_get_attachment", message_id=uid,
                    attachment_id=item["id"])
               for item in message["attachments"]]
    picture, fake, text, pointer = (each["content"][1] for each in results)
    urls = [each["structuredContent"]["artifact"]["url"] for each in results]
    assert picture == {"type": "image", "mimeType": "image/png",
                       "data": base64.b64encode(PNG).decode()}
    assert base64.b64decode(fake["resource"]["blob"]) == b"not one"
    assert text["resource"]["text"] == '"é"'
    assert urls[3] in pointer["text"]
    assert gateway.download(urls[0]).body == PNG
    assert gateway.download(urls[3]).body == large


def test_an_attached_message_comes_as_text(gateway, mailbox):
    inner = b"Subject: Inner\r\n\r\nPass this on."
    uid = mailbox.add(
        b"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n"
        b"Content-Type: message/rfc822\r\n\r\n%b\r\n--b--" % inner)
    result = call(gateway, "imap_get_attachment", message_id=uid,
                  attachment_id="part-1")
    assert result["content"][1]["resource"]["text"] == inner.decode()


def test_a_revocation_ends_a_batch(serve, deployment, user, imap_relay):
    (token, ada), (_, bob) = (new_agent("imap/bot", "smtp/bot") for _ in "ab")
    gateway = serve(imap=imap_relay.account, agent={"ada": ada, "bob": bob})
    send = request("tools/call", name="smtp_send_email", arguments={
        "account": "bot", "to": [user.address], "subject": "Hi",
        "text_body": "Hi"})
    look = request("tools/call", name="imap_list_messages",
                   arguments={"account": "bot"})
    imap_relay.hang("^EXAMINE")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(post, gateway.caller(token),
                            [send, send, look, send])
        imap_relay.wait_until_held()
        del deployment.config["agent"]["ada"]
        gateway.reload()
        imap_relay.release()
    assert reply.result().json[3]["error"]["code"] == -32000
    assert len(user.sent) == 2
    first, *others = (line["request_id"] for line in gateway.audit())
    assert others == [first, f"{first}-2", f"{first}-2", f"{first}-3"]


def test_a_batch_of_large_files_makes_a_bounded_reply(gateway, mailbox):
    uid = mailbox.add(compose(attachments=[
        ("a.json", "application/json", b"\x01" * 50_000)]))
    message = gateway.call("imap:get_message", message_id=uid)["message"]
    reply = post(gateway, [request(
        "tools/call", name="imap_get_attachment", arguments={
            "account": "bot", "message_id": uid,
            "attachment_id": message["attachments"][0]["id"]})] * 4)
    assert ["result" in each for each in reply.json] == [True] * 2 + [False] * 2
    assert "was not made" in reply.json[3]["error"]["message"]
    assert [line["operation"] for line in gateway.audit()].count(
        "imap:get_attachment") == 2
    assert len(reply.body) < 6 << 20


def test_an_embedded_file_is_held_only_once(gateway, mailbox):
    content = random.Random(1).randbytes(4 << 20)
    uid = mailbox.add(compose(attachments=[("a", "application/zip", content)]))
    [worker] = gateway.workers()
    arguments = {"message_id": uid, "attachment_id": "part-2"}
    gateway.call("imap:get_attachment", **arguments)
    before = memory_kib(worker)
    result = call(gateway, "imap_get_attachment", **arguments)
    assert base64.b64decode(result["content"][1]["resource"]["blob"]) == content
    assert is_sanitized() or memory_kib(worker) - before < 8 * 1024


def test_a_body_that_is_cut_off_is_audited(serve):
    gateway = serve(limits={"max_request_body_bytes": 10})
    assert post(gateway, iter([b" " * 11])).status == 413
    [line] = gateway.audit()
    assert (line["operation"], line["outcome"]) == ("mcp", "validation_error")


def test_the_revisions_with_a_handshake(gateway):
    for asked, given in (("2025-06-18", "2025-06-18"), (MODERN, "2025-11-25"),
                         ('"', "2025-11-25")):
        reply = post(gateway, request("initialize", protocolVersion=asked))
        assert reply.json["result"]["protocolVersion"] == given
        assert "Mcp-Session-Id" not in reply.headers
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    reply = post(gateway, notice)
    assert (reply.status, reply.body) == (202, b"")
    assert fault(post(gateway, request("resources/list"))) == (200, -32601)

    batch = [notice, request("ping"), notice, {**request("ping"), "id": "b"}]
    assert post(gateway, batch).json == [
        {"jsonrpc": "2.0", "id": each, "result": {}} for each in (1, "b")]
    assert post(gateway, [notice]).status == 202
    reply = post(gateway, batch, MCP_Protocol_Version="2025-06-18")
    assert fault(reply) == (400, -32600)
    for bad in ([], batch * 5, {}, b"1", {**request("ping"), "id": None},
                {**request("ping"), "jsonrpc": "1.0"}):
        assert fault(post(gateway, bad)) == (400, -32600)
    assert fault(post(gateway, b"{")) == (400, -32700)


def test_the_revision_without_a_handshake(gateway):
    meta = {META + "protocolVersion": MODERN, META + "clientCapabilities": {}}

    def ask(method, meta=meta, headers={}, **params):
        return post(gateway, request(method, _meta=meta, **params), **{
            "MCP_Protocol_Version": MODERN, "Mcp_Method": method, **headers})

    for method in ("tools/list", "server/discover"):
        result = ask(method).json["result"]
        assert (result["resultType"], result["cacheScope"]) == (
            "complete", "private")
        assert result["_meta"][META + "serverInfo"]["name"] == "arbiter"
    assert MODERN in result["supportedVersions"]

    tool = {"name": "imap_list_folders", "arguments": {"account": "bot"}}
    wrapped = f"=?base64?{base64.b64encode(b'imap_list_folders').decode()}?="
    reply = ask("tools/call", headers={"Mcp_Name": wrapped}, **tool)
    assert not reply.json["result"]["isError"]
    for changed in ({"Mcp_Name": None}, {"Mcp_Name": "imap_get_message"},
                    {"Mcp_Method": None}, {"Mcp_Method": "tools/list"},
                    {"MCP_Protocol_Version": None},
                    {"MCP_Protocol_Version": "2025-11-25"}):
        reply = ask("tools/call", headers={"Mcp_Name": wrapped, **changed},
                    **tool)
        assert fault(reply) == (400, -32020)
    for kept in meta:
        assert fault(ask("tools/list", {kept: meta[kept]})) == (400, -32602)
    for method in ("ping", "initialize"):
        assert fault(ask(method)) == (404, -32601)

    reply = ask("tools/list", {**meta, META + "protocolVersion": "2099-01-01"},
                {"MCP_Protocol_Version": "2099-01-01"})
    assert fault(reply) == (400, -32022)
    assert reply.json["error"]["data"] == {
        "supported": result["supportedVersions"], "requested": "2099-01-01"}
