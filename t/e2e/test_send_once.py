"""Idempotency keys: no cut, crash or race sends a message twice."""

import concurrent.futures
import http.client
import resource

import pytest

from lab.caller import CallError
from lab.relay import When
from lab.sending import (COPYING, FRIEND, SEND, agent, attempt, letter,
                         refusal, send, summary, together)

DOT = r"^\.$"
# Until the server has the final dot, the message has certainly not left.
EARLY_STEPS = [("^GREETING", When.BEFORE)] + [
    (step, when) for step in ("^EHLO", "^AUTH", "^MAIL", "^RCPT", "^DATA")
    for when in (When.BEFORE, When.UNANSWERED)]
UNCERTAIN = ("conflict", "idempotency_in_progress", "unknown", "unknown")


def kill_at(gateway, relay, step, when, **changes):
    """Start a send, and kill its worker while the relay holds that step."""
    relay.hang(step, when)
    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        call = thread.submit(send, gateway.caller(), **changes)
        relay.wait_until_held()
        gateway.kill_workers()
        with pytest.raises((OSError, http.client.HTTPException)):
            call.result()
    relay.drop_connections()
    relay.release()


def test_a_key_replays_its_result_even_after_a_restart(serve, user):
    gateway = serve()
    first = send(gateway, idempotency_key=" ../key ")
    gateway.stop()
    assert send(serve(), idempotency_key="../key", to=[f" {FRIEND}"]) == {
        **first, "idempotency_replayed": True}
    assert len(user.sent) == 1


def test_a_key_is_remembered_for_a_week(serve, user, clock):
    gateway = serve(env=clock.environment)
    for days, sent in ((0, 1), (6, 1), (2, 2)):
        clock.advance(days * 86400)
        send(gateway.caller(), idempotency_key="k")
        assert len(user.sent) == sent


def test_a_key_is_for_one_message(gateway, user):
    file = {"filename": "a", "content_base64": "YQ=="}
    send(gateway, idempotency_key="k", attachments=[file])
    for changes in (
            {"subject": "Other"}, {"text_body": "Other"}, {"html_body": "<p>"},
            {"to": [f"Al <{FRIEND}>"]}, {"bcc": [FRIEND]}, {"attachments": []},
            {"attachments": [{**file, "content_base64": "Yg=="}]}):
        error = refusal(gateway, idempotency_key="k",
                        **{"attachments": [file], **changes})
        assert (error.status, error.domain_code) == (
            409, "idempotency_payload_conflict")
    send(gateway, idempotency_key="k",
         attachments=[dict(reversed(file.items()))])
    assert len(user.sent) == 1


@pytest.mark.parametrize("change", [
    {"from_name": "Helper"}, {"from_email": "desk@lab.test"},
    {"policy": "other"}], ids=lambda change: next(iter(change)))
def test_a_key_outlives_a_change_of_settings(
        serve, deployment, smtp_relay, user, change):
    deployment.set("policy.smtp.other", {"sent_copy": {"enabled": False}})
    gateway = serve(smtp=smtp_relay.account)
    first = send(gateway, idempotency_key="sent")
    smtp_relay.cut(DOT, When.UNANSWERED)
    refusal(gateway, idempotency_key="lost")
    gateway.reload(smtp=change)
    assert gateway.call(
        SEND, idempotency_key="sent", **dict(reversed(letter().items()))) == {
            **first, "idempotency_replayed": True}
    assert summary(refusal(gateway, idempotency_key="lost")) == UNCERTAIN
    assert len(user.sent) == 2


def test_a_conflict_says_what_became_of_the_first_message(serve, smtp_relay):
    gateway = serve(smtp=smtp_relay.account)
    send(gateway, idempotency_key="sent")
    refusal(gateway, idempotency_key="partly", cc=["nobody@lab.test"])
    smtp_relay.cut(DOT, When.UNANSWERED)
    refusal(gateway, idempotency_key="lost")
    for key, fate in (("sent", "that was sent."), ("partly", "sent to some"),
                      ("lost", "may have been sent")):
        assert fate in refusal(
            gateway, idempotency_key=key, subject="Other").message


def test_each_caller_has_its_own_keys(serve, user):
    gateway = serve(agent={name: agent(name, ["smtp/bot"]) for name in "ab"})
    for token in "abab":
        send(gateway.caller(token), idempotency_key="k")
    assert len(user.sent) == 2


def test_racing_calls_send_once_and_copy_once(serve, user, mailbox):
    gateway = serve(server={"workers": 3}, smtp_policy=COPYING)
    outcomes = together(
        gateway, 8, lambda caller: attempt(caller, idempotency_key="k"))
    results = [item for item in outcomes if not isinstance(item, CallError)]
    assert [result["idempotency_replayed"] for result in results].count(
        False) == 1
    assert all(item.domain_code == "idempotency_in_progress"
               for item in outcomes if isinstance(item, CallError))
    assert len(user.sent) == len(mailbox.uids("Sent")) == 1


def test_a_key_in_use_is_refused_at_once(serve, smtp_relay):
    gateway = serve(smtp=smtp_relay.account)
    smtp_relay.hang("^RCPT")
    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        call = thread.submit(send, gateway.caller(), idempotency_key="k")
        smtp_relay.wait_until_held()
        assert summary(refusal(gateway, idempotency_key="k")) == UNCERTAIN
        error = refusal(gateway, idempotency_key="k", subject="Other")
        assert error.domain_code == "idempotency_payload_conflict"
        assert "is being sent now" in error.message
        smtp_relay.release()
        assert call.result()["ok"]


def test_a_cut_before_the_dot_frees_the_key(serve, smtp_relay, user):
    gateway = serve(smtp=smtp_relay.account)
    for number, (step, when) in enumerate(EARLY_STEPS):
        smtp_relay.drop_connections()
        smtp_relay.cut(step, when)
        key = {"idempotency_key": f"k{number}"}
        assert summary(refusal(gateway, **key)) == (
            "upstream_unavailable", "connection_failed", "yes", "safe"), step
        assert len(user.sent) == number
        assert not send(gateway, **key)["idempotency_replayed"]
        assert len(user.sent) == number + 1


@pytest.mark.parametrize("when, delivered", [
    (When.BEFORE, 0), (When.UNANSWERED, 1)])
def test_a_cut_at_the_dot_is_never_repeated(
        serve, smtp_relay, user, when, delivered):
    gateway = serve(smtp=smtp_relay.account)
    send(gateway)  # A kept connection is the one that might be retried.
    smtp_relay.cut(DOT, when)
    assert summary(refusal(gateway, idempotency_key="k")) == (
        "upstream_unavailable", "connection_failed", "yes", "unknown")
    error = refusal(gateway, idempotency_key="k")
    assert summary(error) == UNCERTAIN and "uncertain" in error.message
    assert len(user.sent) == 1 + delivered


def test_acceptance_stands_whatever_follows(serve, smtp_relay, user):
    gateway = serve(smtp=smtp_relay.account)
    smtp_relay.cut(DOT, When.AFTER)
    assert send(gateway, idempotency_key="k")["ok"]
    assert send(gateway, idempotency_key="k")["idempotency_replayed"]
    assert len(user.sent) == 1


def test_a_refusal_of_the_message_frees_the_key(serve, smtp_relay, user):
    gateway = serve(smtp=smtp_relay.account)
    smtp_relay.answer(DOT, "451 4.3.0 Later", times=1)
    assert refusal(gateway, idempotency_key="k").replay == "safe"
    send(gateway, idempotency_key="k", subject="Mended")
    assert len(user.sent) == 1


@pytest.mark.parametrize("step, when", EARLY_STEPS)
def test_a_death_before_the_dot_frees_the_key(
        serve, smtp_relay, user, step, when):
    gateway = serve(smtp={**smtp_relay.account, "max_connections": 1})
    kill_at(gateway, smtp_relay, step, when, idempotency_key="k")
    assert not send(gateway, idempotency_key="k")["idempotency_replayed"]
    assert len(user.sent) == 1


@pytest.mark.parametrize("when, delivered", [
    (When.BEFORE, 0), (When.UNANSWERED, 1)])
def test_a_death_at_the_dot_is_never_repeated(
        serve, smtp_relay, user, when, delivered):
    gateway = serve(smtp=smtp_relay.account)
    kill_at(gateway, smtp_relay, DOT, when, idempotency_key="k")
    assert summary(refusal(gateway, idempotency_key="k")) == UNCERTAIN
    assert len(user.sent) == delivered


@pytest.mark.parametrize("when, copies", [
    (When.BEFORE, 0), (When.UNANSWERED, 1)])
def test_a_death_during_the_copy_doubles_nothing(
        serve, imap_relay, user, mailbox, when, copies):
    gateway = serve(imap=imap_relay.account, smtp_policy=COPYING)
    kill_at(gateway, imap_relay, "^APPEND", when, idempotency_key="k")
    result = send(gateway, idempotency_key="k")
    assert result["idempotency_replayed"]
    assert result["sent_copy"]["status"] == "unknown"
    assert (len(user.sent), len(mailbox.uids("Sent"))) == (1, copies)


@pytest.mark.parametrize("step, expected, delivered", [
    ("^DATA", ("plugin_error", "idempotency_storage_failed", "unknown", "safe"),
     0),
    (DOT, ("partial_failure", "idempotency_record_failed", "unknown", "unsafe"),
     1),
], ids=["before-the-dot", "after-it"])
def test_a_store_that_fails_doubles_nothing(
        serve, smtp_relay, user, step, expected, delivered):
    gateway = serve(smtp=smtp_relay.account)
    [worker] = gateway.workers()

    def limit_files(size):
        resource.prlimit(
            worker, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    smtp_relay.on_command(step, lambda command: limit_files(4096), times=1)
    assert summary(refusal(gateway, idempotency_key="k")) == expected
    assert len(user.sent) == delivered
    limit_files(resource.RLIM_INFINITY)
    attempt(gateway, idempotency_key="k")
    assert len(user.sent) == 1
