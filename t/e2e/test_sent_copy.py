"""The copy of a sent message, and its retry."""

import os
import time

from lab.process import wait_for
from lab.relay import When
from lab.sending import (COPY_REQUIRED, COPYING, SEND, agent, letter, refusal,
                         send, summary, together)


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
