"""The copy of a sent message, and its retry."""

import concurrent.futures
import os
import re
import time

import pytest

from lab.process import wait_for
from lab.relay import When
from lab.sending import (COPY_REQUIRED, COPYING, SEND, agent, letter, refusal,
                         send, summary, together)

NO_COPY_POSSIBLE = pytest.mark.parametrize("fault, reason", [
    ({"smtp": {"sent_copy": {"folder": "Sent Items"}}}, "not have the folder"),
    ({"imap": {"password": "mistyped"}}, "credentials"),
], ids=["folder", "password"])


def kept_files(deployment):
    return list(deployment.plugin_data_dir.rglob("*.eml"))


def test_the_copy_is_the_submitted_bytes(serve, user, mailbox):
    result = send(serve(smtp_policy=COPYING), text_body=".dot")
    assert result["sent_copy"] == {
        "status": "saved", "account": "bot", "folder": "Sent"}
    [uid] = mailbox.uids("Sent")
    assert mailbox.raw(uid, "Sent") == user.sent[0].content
    assert mailbox.flags(uid, "Sent") == {"\\Seen"}


def test_where_the_copy_goes(serve, mailbox):
    gateway = serve(smtp_policy=COPYING,
                    imap={"folders": {"Archive": {"kind": "SENT"}}})
    assert send(gateway)["sent_copy"]["status"] == "skipped"
    gateway.reload(smtp={"sent_copy": {"folder": "Archive"}})
    assert send(gateway)["sent_copy"]["folder"] == "Archive"
    gateway.reload(smtp={"sent_copy": {"filed_by_provider": True}})
    assert send(gateway)["sent_copy"]["status"] == "provider"
    assert (len(mailbox.uids("Archive")), mailbox.uids("Sent")) == (1, [])


def test_gmail_is_known_to_file_its_own_copy(serve):
    gateway = serve(smtp={"host": "smtp.gmail.com"}, smtp_policy=COPYING)
    evidence = gateway.check(SEND, **letter())["evidence"]
    assert evidence["sent_copy"]["status"] == "provider"


def test_no_mail_leaves_if_a_required_copy_is_forbidden(serve, user):
    gateway = serve(
        smtp_policy=COPY_REQUIRED,
        imap_policy={"folders": {"Sent": {"folder_append": "deny"}}})
    assert summary(refusal(gateway, idempotency_key="k")) == (
        "plugin_error", "sent_copy_preflight_failed", "unknown", "safe")
    assert gateway.check(SEND, **letter())["failed_gate"] == "sent_copy"
    assert user.sent == []
    gateway.reload(smtp_policy={"sent_copy": {"on_failure": "warn"}})
    copy = send(gateway, idempotency_key="k")["sent_copy"]
    assert (copy["status"], copy["error_type"]) == ("failed", "folder_append")


@NO_COPY_POSSIBLE
def test_no_mail_leaves_if_the_server_could_not_take_a_required_copy(
        serve, user, fault, reason):
    gateway = serve(smtp_policy=COPY_REQUIRED)
    first = send(gateway, idempotency_key="k")
    gateway.reload(**fault)
    error = refusal(gateway)
    assert summary(error) == (
        "plugin_error", "sent_copy_preflight_failed", "unknown", "safe")
    assert reason in error.message
    assert send(gateway, idempotency_key="k") == {
        **first, "idempotency_replayed": True}
    assert len(user.sent) == 1


def test_only_a_required_copy_costs_a_look_at_the_server(
        serve, imap_relay, user, mailbox):
    mailbox.create("Copies")
    gateway = serve(imap={**imap_relay.account, "max_connections": 1},
                    smtp={"sent_copy": {"folder": "Copies"}},
                    smtp_policy=COPYING)
    send(gateway)
    imap_relay.forget()
    send(gateway)
    assert imap_relay.verbs == ["APPEND"]
    gateway.reload(smtp_policy=COPY_REQUIRED)
    send(gateway)
    mailbox.delete("Copies")
    assert refusal(gateway).domain_code == "sent_copy_preflight_failed"
    assert len(user.sent) == 3


@NO_COPY_POSSIBLE
def test_the_live_test_looks_for_the_folder(deployment, fault, reason):
    def check(**changes):
        deployment.update(**changes)
        done = deployment.command("config", "check", "--live", status=None)
        return " ".join(done.stdout[done.stdout.index("smtp"):].split())

    assert "sent cop" not in check(smtp_policy=COPYING)
    assert re.search(f"warn .* No sent copy can be filed.*{reason}",
                     check(**fault))
    assert re.search(f"fail .* without a sent copy.*{reason}",
                     check(smtp_policy=COPY_REQUIRED))


def test_a_copy_outwaits_busy_connections(serve, imap_relay, user, mailbox):
    gateway = serve(imap={**imap_relay.account, "max_connections": 1},
                    smtp_policy=COPYING)
    imap_relay.hang("^LIST", times=1)
    with concurrent.futures.ThreadPoolExecutor(2) as threads:
        threads.submit(gateway.caller().call, "imap:list_folders")
        imap_relay.wait_until_held()
        sending = threads.submit(send, gateway.caller())
        wait_for(lambda: user.sent)
        # This one starts to wait after the copy did, and gives up.
        gateway.reload(smtp_policy=COPY_REQUIRED)
        error = refusal(gateway)
        imap_relay.release()
        assert sending.result()["sent_copy"]["status"] == "saved"
    assert "no connection" in error.message and "again" not in error.message
    assert len(user.sent) == len(mailbox.uids("Sent")) == 1


def test_a_replay_retries_only_the_failed_copy(
        serve, deployment, imap_relay, user, mailbox):
    gateway = serve(imap=imap_relay.account, smtp_policy=COPY_REQUIRED,
                    server={"workers": 2})
    imap_relay.answer("^APPEND", "NO Not now")
    assert refusal(gateway).replay == "unsafe"
    assert kept_files(deployment) == []
    for _ in range(2):
        error = refusal(gateway, idempotency_key="k")
        assert summary(error) == ("partial_failure", "sent_copy_failed",
                                  "unknown", "same_idempotency_key")
        assert error.details["steps"] == {
            "smtp_submission": "succeeded", "sent_copy": "failed"}
    [kept] = kept_files(deployment)
    assert kept.stat().st_mode & 0o777 == 0o600
    imap_relay.release()
    for result in together(
            gateway, 4, lambda caller: send(caller, idempotency_key="k")):
        assert result["sent_copy"]["status"] == "saved"
    [uid] = mailbox.uids("Sent")
    assert len(user.sent) == 2
    assert mailbox.raw(uid, "Sent") == user.sent[1].content
    assert kept_files(deployment) == []


def test_a_kept_message_goes_when_it_is_due_without_a_send(
        serve, deployment, imap_relay):
    gateway = serve(imap=imap_relay.account, smtp_policy=COPYING)
    imap_relay.answer("^APPEND", "NO Not now")
    for key in "ab":
        send(gateway, idempotency_key=key)
    gateway.stop()
    due, fresh = kept_files(deployment)
    assert round((fresh.stat().st_mtime - time.time()) / 86400) == 7
    os.utime(due, (0, 0))
    serve()
    wait_for(lambda: kept_files(deployment) == [fresh])


def test_a_copy_that_may_exist_is_not_retried(serve, imap_relay, mailbox):
    gateway = serve(imap=imap_relay.account, smtp_policy=COPY_REQUIRED)
    imap_relay.cut("^APPEND", When.UNANSWERED)
    for _ in range(2):
        error = refusal(gateway, idempotency_key="k")
        assert error.details["steps"]["sent_copy"] == error.replay == "unknown"
    assert len(mailbox.uids("Sent")) == 1


def test_partial_delivery_is_copied_and_replayed(serve, user, mailbox):
    gateway = serve(smtp_policy=COPYING)
    first, second = (
        refusal(gateway, idempotency_key="k", cc=["nobody@lab.test"])
        for _ in range(2))
    assert first.error == second.error
    assert first.details["steps"] == {
        "smtp_submission": "partially_succeeded", "sent_copy": "succeeded"}
    assert len(user.sent) == len(mailbox.uids("Sent")) == 1


def test_a_full_mailbox_shows_its_quota_only_with_a_grant(
        serve, deployment, new_user):
    user = new_user(quota_messages=1)
    user.mailbox.fill(1)
    deployment.add_user(user)
    gateway = serve(smtp_policy=COPYING, agent={
        "both": agent("both", ["smtp/bot", "imap/bot"]),
        "sender": agent("sender", ["smtp/bot"])})
    both, sender = gateway.caller("both"), gateway.caller("sender")
    copy = send(both)["sent_copy"]
    assert (copy["status"], copy["error_type"]) == ("failed", "over_quota")
    assert copy["quota"][0]["resources"][0]["name"] == "MESSAGE"
    assert send(sender)["sent_copy"] == {"status": "failed"}
    assert "Sent" not in str(sender.check(SEND, **letter()))
    gateway.reload(smtp_policy=COPY_REQUIRED)
    assert refusal(both).details["quota"] == copy["quota"]
    assert b"quota" not in refusal(sender).reply.body
