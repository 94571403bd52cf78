"""Whom an agent may write to, and how often."""

import pytest
import yaml

from lab.caller import CallError
from lab.manual import examples
from lab.messages import compose
from lab.sending import (FRIEND, SEND, attempt, letter, refusal, send, summary,
                         together)


def gate(gateway, address, **changes):
    return gateway.gate(SEND, **letter(to=[address], **changes))


def test_blocks_cannot_be_dodged_by_spelling(serve, user):
    gateway = serve(smtp_policy={"recipient_policy": {
        "blocked_recipients": [" Boss@Example.org ", "list+a@example.org"],
        "blocked_domain_patterns": ["blocked.org", "*.below.org"]}})
    expected = {
        "BOSS@example.ORG": "blocked_recipient",
        "Boss <boss@example.org>": "blocked_recipient",
        '"a@ok.org" <boss@example.org>': "blocked_recipient",
        "boss+x+y@example.org": "blocked_recipient",
        "list+a+b@example.org": "blocked_recipient",
        "list+b@example.org": None,
        "bossy@example.org": None,
        "Bob <b@Blocked.org>": "blocked_domain",
        "b@a.b.below.org": "blocked_domain",
        "b@below.org": None,
        "b@sub.blocked.org": None,
        "b@notblocked.org": None,
        "b@blocked.org.": "invalid",
        "b@blocked.org(x)": "invalid",
        '"boss"@example.org': "invalid",
        "b%blocked.org@example.org": "invalid",
        "<@example.org:b@blocked.org>": "invalid",
        "b@ｂlocked.org": "invalid",
    }
    assert {text: gate(gateway, text) for text in expected} == expected
    for field in ("to", "cc", "bcc"):
        assert summary(refusal(gateway, **{field: ["b@blocked.org"]})) == (
            "policy_denied", "blocked_domain", "no", "safe")
    assert user.sent == []


def test_an_allow_list_admits_nobody_else(serve, user):
    gateway = serve(smtp_policy={"recipient_policy": {
        "allowed_recipients": [FRIEND], "blocked_recipients": ["b@a.ok.org"],
        "allowed_domain_patterns": ["*.ok.org"]}})
    expected = {
        FRIEND.upper(): None,
        "x@a.ok.org": None,
        "b@a.ok.org": "blocked_recipient",
        "x@ok.org": "allowed_recipients",
        "x@a.ok.org.bad.org": "allowed_recipients",
        "friend+x@example.org": "allowed_recipients",
        '"x@a.ok.org" <e@bad.org>': "allowed_recipients",
        "e@bad.org, x@a.ok.org": "invalid",
        "e@bad.org <x@a.ok.org>": "invalid",
        "g:e@bad.org;x@a.ok.org": "invalid",
    }
    assert {text: gate(gateway, text) for text in expected} == expected
    message = refusal(gateway, bcc=["e@bad.org"]).message
    assert all(word in message for word in ("e@bad.org", FRIEND, "*.ok.org"))
    assert user.sent == []


def test_repeats_count_as_recipients(serve):
    gateway = serve(smtp_policy={"limits": {"max_recipients_per_message": 2}})
    assert send(gateway, cc=[FRIEND])["recipient_count"] == 2
    assert refusal(gateway, cc=[FRIEND], bcc=[FRIEND]).domain_code == (
        "max_recipients_per_message")


@pytest.mark.parametrize("key, value", [
    ("policy.smtp.bot.recipient_policy.blocked_domain_patterns", ["*"]),
    ("policy.smtp.bot.recipient_policy.blocked_domain_patterns", ["@x.org"]),
    ("policy.smtp.bot.recipient_policy.allowed_domain_patterns", ["x.*"]),
    ("policy.smtp.bot.recipient_policy.blocked_recipients", ["*@x.org"]),
    ("policy.smtp.bot.recipient_policy.allowed_recipients", [""]),
    ("policy.smtp.bot.limits.max_messages_per_minute", -1),
    ("policy.smtp.bot.idempotency.expiration_days", 0),
    ("account.smtp.bot.from_email", "a@x.org\r\nRCPT TO:<e@bad.org>"),
    ("account.smtp.bot.from_name", "Al\nBcc: e@bad.org"),
    ("account.smtp.bot.sent_copy.folder", " "),
    ("account.smtp.bot.host", "user@localhost/x"),
    ("account.smtp.bot.timeout_seconds", 0),
])
def test_a_setting_that_cannot_work_is_an_error(deployment, key, value):
    deployment.set(key, value)
    done = deployment.command("config", "check", status=1)
    assert key.split(".")[-1] in done.stdout + done.stderr


@pytest.mark.parametrize("variant, allowed", [
    ("default-closed", ["agent@example.com"]), ("default-open", [])])
def test_only_an_open_starter_policy_earns_a_warning(
        arbiter_server, tmp_path, variant, allowed):
    def run(*arguments):
        return arbiter_server("--config-dir", tmp_path / "conf", *arguments)

    run("bootstrap", "--server")
    run("bootstrap", "--plugin", "smtp", "--account", "bot",
        *(["--variant", variant] if not allowed else []))
    policy = yaml.safe_load(
        (tmp_path / "conf/arbiter/policy/smtp/bot_policy.yaml").read_text())
    assert policy["recipient_policy"]["allowed_recipients"] == allowed
    done = run("config", "activate", "--plugin", "smtp", "--account", "bot")
    assert ("anyone" in done.stdout + done.stderr) == (not allowed)


def test_the_rate_holds_across_workers_and_restarts(serve, user):
    gateway = serve(server={"workers": 3},
                    smtp_policy={"limits": {"max_messages_per_minute": 3}})
    errors = [outcome for outcome in together(gateway, 8, attempt)
              if isinstance(outcome, CallError)]
    assert len(user.sent) == 3
    assert [summary(error) for error in errors] == 5 * [
        ("rate_limited", "max_messages_per_minute", "yes", "safe")]
    gateway.stop()
    error = refusal(serve())
    assert error.status == 429
    assert 1 < int(error.reply.headers["Retry-After"]) <= 60


def test_failed_sends_count_but_replays_and_refusals_do_not(serve, user):
    gateway = serve(smtp_policy={
        "limits": {"max_messages_per_minute": 2},
        "recipient_policy": {"blocked_recipients": ["b@example.org"]}})
    send(gateway, idempotency_key="first")
    send(gateway, idempotency_key="first")
    assert refusal(gateway, to=["b@example.org"]).status == 403
    assert refusal(gateway, to=["nobody@lab.test"]).status == 422
    assert refusal(gateway, idempotency_key="second").status == 429
    assert send(gateway, idempotency_key="first")["idempotency_replayed"]
    gateway.reload(smtp_policy={"limits": {"max_messages_per_minute": 3}})
    assert not send(gateway, idempotency_key="second")["idempotency_replayed"]


def test_a_limit_of_zero_allows_nothing(serve):
    gateway = serve(smtp_policy={"limits": {"max_messages_per_minute": 0}})
    assert refusal(gateway).status == 429


@pytest.mark.parametrize("number, expected", enumerate([
    {"me@example.org": None, "you@example.org": "allowed_recipients"},
    {"al@example.com": None, "al@eu.example.com": None,
     "everyone+x@example.com": "blocked_recipient",
     "al@lists.example.com": "blocked_domain", FRIEND: "allowed_recipients"},
    {"books@example.net": None, FRIEND: "allowed_recipients"},
]))
def test_the_manuals_examples_do_what_it_says(
        deployment, serve, number, expected):
    deployment.set("policy.smtp.bot",
                   yaml.safe_load(examples("arbiter-smtp.5")[number]))
    gateway = serve()
    assert {text: gate(gateway, text) for text in expected} == expected


def test_a_refused_reply_says_how_to_choose_its_recipients(serve, mailbox):
    gateway = serve(smtp_policy={"recipient_policy": {
        "allowed_recipients": ["ada@example.org"]}})
    reply = {"reply_to_message": {"message_id": mailbox.add(compose())},
             "reply_all": True, "text_body": "Hi"}
    error = gateway.fails("smtp:send_email", **reply)
    assert error.message.endswith("you may choose them with to and cc.")
    assert gateway.call("smtp:send_email", **reply, cc=[])["recipients"] == [
        "ada@example.org"]
