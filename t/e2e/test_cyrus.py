"""A second IMAP server: Cyrus must give the answers that Dovecot gives."""

import contextlib
import json
from pathlib import Path

import pytest

from lab.cyrus import Cyrus
from lab.messages import compose
from lab.site import FOLDER_KINDS

CASES = sorted(Path(__file__).parent.glob("cases/*.eml"))
EXPECTED = json.loads(CASES[0].with_name("expected.json").read_text())

# These are the server's own, not the message's.
LOCAL_FIELDS = ("account", "uidvalidity", "received", "flags")


@pytest.fixture
def gateway(serve, deployment, cyrus_user):
    """Has the Cyrus user as "bot", and the Dovecot user as "dovecot"."""
    deployment.set("account.imap.dovecot",
                   deployment.config["account"]["imap"]["bot"])
    return serve(imap=cyrus_user.imap_account())


@pytest.fixture
def mailbox(cyrus_user):
    return cyrus_user.mailbox


def portable(value):
    if isinstance(value, dict):
        return {key: portable(member) for key, member in value.items()
                if key not in LOCAL_FIELDS}
    return [*map(portable, value)] if isinstance(value, list) else value


def padded(message):
    """Make a message too large to be fetched whole."""
    return (b"X-Padding: " + b"x" * 900 + b"\r\n") * 300 + message


@pytest.mark.parametrize("form", [bytes, padded])
def test_the_case_messages_read_the_same(gateway, user, mailbox, form):
    for case in CASES:
        for box in (mailbox, user.mailbox):
            box.add(form(case.read_bytes()))

    def both(operation, **arguments):
        return [gateway.call(operation, account=account, **arguments)
                for account in ("bot", "dovecot")]

    cyrus, dovecot = both("imap:list_messages", limit=100)
    assert len(cyrus["messages"]) == len(CASES)
    assert portable(cyrus) == portable(dovecot)
    for uid, case in enumerate(CASES, 1):
        cyrus, dovecot = both("imap:get_message", message_id=uid)
        assert portable(cyrus) == portable(dovecot), case.name
        assert cyrus["message"]["subject"] == EXPECTED[case.name]["subject"]
        for attachment in cyrus["message"]["attachments"]:
            first, second = both("imap:get_attachment", message_id=uid,
                                 attachment_id=attachment["id"])
            assert first["artifact"]["sha256"] == (
                second["artifact"]["sha256"]), case.name


def test_searches_and_filters(gateway, mailbox):
    mailbox.fill(3)
    uid = mailbox.add(compose("Büro", "Die Größe stimmt.\n"), flags="\\Flagged")

    def found(**arguments):
        result = gateway.call("imap:search_messages", **arguments)
        return [int(message["id"]) for message in result["messages"]]

    assert found(query="Größe") == found(subject="Büro") == [uid]
    assert found(flagged=True) == [uid]
    assert found(query="Body of message") == [3, 2, 1]


def test_writes_take_effect(gateway, mailbox):
    mailbox.create("Büro/2026")
    read, moved, trashed, erased, kept = mailbox.fill(5)
    mailbox.set_flags(kept, "\\Deleted")
    gateway.call("imap:mark_message_read", message_id=read)
    gateway.call("imap:move_message", message_id=moved,
                 destination_folder="Büro/2026")
    gateway.call("imap:delete_message", message_id=trashed)
    gateway.call("imap:delete_message", message_id=erased, permanent=True)
    draft = gateway.call("imap:save_draft", message=compose("Draft").decode())

    assert mailbox.uids() == [read, kept]
    assert mailbox.flags(read) == {"\\Seen"}
    assert mailbox.subjects("Büro/2026") == [f"Message {moved}"]
    assert mailbox.subjects("Trash") == [f"Message {trashed}"]
    assert mailbox.message(draft["message_id"], "Drafts")["subject"] == "Draft"
    assert gateway.fails("imap:mark_message_read",
                         message_id=erased).domain_code == "message_not_found"


def test_starttls_and_an_empty_folder(serve, cyrus, cyrus_user):
    gateway = serve(imap=cyrus_user.imap_account(port=cyrus.port,
                                                 tls="starttls"))
    assert gateway.call("imap:list_messages")["messages"] == []


def test_folders_below_the_inbox(serve, lab, deployment, cleanup):
    cyrus = Cyrus(lab, old_names=True)
    cleanup.callback(cyrus.stop)
    user = cleanup.enter_context(contextlib.closing(cyrus.user()))
    user.mailbox.create("INBOX.Private", "INBOX.Private.Medical")
    deployment.set("account.imap.bot", user.imap_account(
        folders={"INBOX.Trash": {"kind": "TRASH"}}))
    gateway = serve(imap_policy={"folder_access": {"rules": [
        {"allow_glob": "*"}, {"deny_exact": "INBOX.Private"}]}})

    listed = gateway.call("imap:list_folders", root="INBOX")["folders"]
    assert [folder["name"] for folder in listed] == sorted(
        f"INBOX.{name}" for name in FOLDER_KINDS if name != "INBOX")
    for spelling in ("inbox.Private.Medical", f"{user.root}.Private"):
        assert gateway.fails("imap:list_messages",
                             folder=spelling).status in (403, 404)
    gateway.call("imap:delete_message", message_id=user.mailbox.add(compose()))
    assert user.mailbox.subjects("INBOX.Trash") == ["Hello"]


def test_an_administrator_sets_a_quota(gateway, cyrus, cyrus_user, mailbox):
    root = cyrus_user.root
    gateway.reload(
        account={"imap": {"admin": cyrus.admin.imap_account(policy="admin")}},
        policy={"imap": {"admin": {
            "folder_access": {"rules": [{"deny_glob": "*"}]},
            "quota": {"set": "allow", "extra_roots": [root]}}}})

    def set_limits(limits):
        quota = gateway.call("imap:set_quota", account="admin", root=root,
                             limits=limits)["quota"]
        return {entry["name"]: entry["limit"] for entry in quota["resources"]}

    mailbox.add(compose())
    limits = {"STORAGE": 512, "MESSAGE": 1}
    assert set_limits(limits) == limits
    assert b"STORAGE 0 512" in mailbox.imap.getquotaroot("INBOX")[1][1][0]
    [seen] = gateway.call("imap:get_quota_root")["roots"]
    assert {entry["name"]: entry["limit"]
            for entry in seen["resources"]} == limits
    draft = compose().decode()
    # Cyrus 3.6 says so in words only, without the code OVERQUOTA.
    error = gateway.fails("imap:save_draft", message=draft)
    assert error.code == "upstream_rejected" and "quota" in error.message
    assert error.details["quota"] == [seen]

    assert set_limits({"storage": 1024}) == {"STORAGE": 1024}
    assert gateway.call("imap:save_draft", message=draft)["ok"]
    assert set_limits({}) == {}


def test_an_ordinary_user_cannot_set_a_quota(gateway, cyrus_user):
    gateway.reload(imap_policy={
        "quota": {"set": "allow", "extra_roots": [cyrus_user.root]}})
    error = gateway.fails("imap:set_quota", root=cyrus_user.root,
                          limits={"STORAGE": 1})
    assert error.domain_code == "command_rejected"
