"""send_email: what reaches the server, and what its answers become."""

import re

import pytest

from lab.sending import FRIEND, SEND, letter, refusal, send, summary


def test_a_message_is_delivered(gateway, user, mailbox):
    result = send(gateway, to=[f" Me <{user.address}> ", " "], cc=[FRIEND],
                  bcc=["hidden@example.org", FRIEND.upper()], subject=" Hi ")
    [envelope] = user.sent
    [message] = mailbox.messages()
    assert result == {
        "ok": True, "message_id": message["message-id"], "recipient_count": 4,
        "recipients": [user.address, FRIEND, "hidden@example.org"],
        "sent_copy": {"status": "disabled", "account": "bot"},
        "idempotency_replayed": False}
    assert envelope.recipients == result["recipients"]
    assert envelope.sender == envelope.login == user.address
    assert re.fullmatch(r"<[\w-]{20,}@lab\.test>", result["message_id"])
    assert message["from"] == f"Arbiter <{user.address}>"
    assert (message["to"], message["cc"]) == (f"Me <{user.address}>", FRIEND)
    assert message["subject"] == "Hi"
    assert message["date"].datetime.utcoffset().total_seconds() == 0
    assert b"hidden" not in envelope.content
    [*_, line] = gateway.audit()
    assert "hidden@example.org" in str(line)
    assert result["message_id"] in str(line)


def test_bodies_choose_the_structure(gateway, user):
    send(gateway, text_body="", html_body="<p>Hi")
    send(gateway, html_body="<p>Hi")
    html, both = (envelope.message for envelope in user.sent)
    assert html.get_content_type() == "text/html"
    assert both.get_content_type() == "multipart/alternative"
    assert [part.get_content() for part in both.iter_parts()] == [
        "Hello.\r\n", "<p>Hi\r\n"]


def test_bad_arguments_name_their_fault(gateway, user):
    for argument, changes in [
            ("argument to", {"to": [" "]}), ("argument to", {"to": None}),
            ("subject", {"subject": " "}), ("subject", {"subject": None}),
            ("subject", {"subject": "x" * 16385}),
            ("text_body", {"text_body": ""}),
            ("idempotency_key", {"idempotency_key": " "}),
            ("cc[1]", {"cc": [FRIEND, "nobody"]}),
            ("bcc", {"bcc": [FRIEND] * 1000}),
            ("at most 1000", {"bcc": ["unparsed"] * 1000}),
            ("reply_all", {"reply_all": True})]:
        error = refusal(gateway, **changes)
        assert summary(error) == (
            "validation_error", "invalid_arguments", "no", "safe")
        assert argument in error.message
    assert refusal(gateway, text_body="a\0b").code == "validation_error"
    assert user.sent == []


def test_no_argument_can_add_a_header(gateway, user):
    for brk in ("\r\n", "\n", "\r", "\x0b", "\x7f", "\x85", "\u2028", "\u2029"):
        line = f"{brk}Bcc: evil@example.org"
        for changes in (
                {"subject": f"Hi{line}"}, {"to": [FRIEND + line]},
                {"cc": [f'"Al{line}" <{FRIEND}>']},
                {"cc": [f"Al{brk}<{FRIEND}>"]},
                {"attachments": [{"filename": f"a{line}",
                                  "content_base64": ""}]},
                {"attachments": [{"filename": "a", "content_base64": "",
                                  "content_type": f"text/plain{brk}"}]}):
            assert refusal(gateway, **changes).status == 422
    assert user.sent == []


def test_text_that_looks_like_syntax_stays_text(serve, user):
    gateway = serve(env={"SECRET": "hunter2"})
    text = "${oc.env:SECRET} =?utf-8?q?x=0D=0ABcc:_evil@example.org?= %s"
    send(gateway, subject=text, text_body=text, to=[f'"{text}" <{FRIEND}>'])
    message = user.sent[0].message
    assert message["subject"] == text
    assert message["to"].addresses[0].display_name == text
    assert message.get_content() == text + "\r\n"


@pytest.mark.parametrize("body, expected", [
    (".\n..\r.\r\nMAIL FROM:<x@y>\n.",
     ".\r\n..\r\n.\r\nMAIL FROM:<x@y>\r\n.\r\n"),
    (".\n" * 70000, ".\r\n" * 70000),
    ("Grüße\n", "Grüße\r\n"),
    ("x" * 999, "x" * 999 + "\r\n"),
], ids=["dots", "dots-across-reads", "non-ascii", "long-line"])
def test_a_body_travels_in_seven_bits(gateway, user, body, expected):
    send(gateway, text_body=body)
    [envelope] = user.sent
    assert envelope.content.isascii()
    assert not re.search(rb"\r(?!\n)|(?<!\r)\n|[^\n]{1000}", envelope.content)
    assert envelope.message.get_content() == expected


def test_round_trips(serve, new_relay):
    relay = new_relay("smtp", tls="starttls")
    gateway = serve(smtp=relay.account)
    send(gateway)
    assert relay.verbs == [
        "EHLO", "STARTTLS", "EHLO", "AUTH", "MAIL", "RCPT", "DATA", "."]
    assert relay.commands[0].line == "EHLO [127.0.0.1]"
    relay.forget()
    send(gateway, cc=["b@example.org"])
    assert relay.verbs == ["MAIL", "RCPT", "RCPT", "DATA", "."]
    assert relay.round_trips == 2


def test_a_server_without_pipelining_gets_one_command_at_a_time(
        serve, smtp_relay, user):
    smtp_relay.hide("PIPELINING", "SIZE")
    smtp_relay.split = 1
    gateway = serve(smtp=smtp_relay.account)
    send(gateway)
    assert user.sent[0].options == []
    smtp_relay.forget()
    refusal(gateway, to=["nobody@lab.test"])
    assert smtp_relay.verbs == ["MAIL", "RCPT", "RSET"]
    assert smtp_relay.round_trips == 3


def test_a_thousand_recipients(gateway, user):
    addresses = [f"r{number}@example.org" for number in range(1000)]
    send(gateway, to=addresses)
    assert user.sent[0].recipients == addresses


def test_refused_recipients(serve, smtp_relay, user):
    gateway = serve(smtp=smtp_relay.account)
    error = refusal(gateway, to=["nobody@lab.test", "NOBODY@lab.test"])
    assert summary(error) == (
        "upstream_rejected", "recipients_rejected", "unknown", "safe")
    assert error.details == {"accepted_count": 0, "rejected_count": 1,
                             "steps": {"smtp_submission": "failed"}}
    error = refusal(gateway, cc=["nobody@lab.test"])
    assert summary(error) == (
        "partial_failure", "recipients_partially_rejected", "unknown", "unsafe")
    assert error.details == {
        "accepted_count": 1, "rejected_count": 1,
        "rejected": ["nobody@lab.test"],
        "message_id": user.sent[0].message["message-id"],
        "steps": {"smtp_submission": "partially_succeeded"}}
    assert "nobody@lab.test" in error.message
    assert [envelope.recipients for envelope in user.sent] == [[FRIEND]]
    assert smtp_relay.accepted == 1


def test_a_partial_delivery_lists_all_who_were_refused(serve, smtp_relay):
    to = [f"person.number{number}@example.org" for number in range(60)]
    smtp_relay.on_reply("^RCPT", lambda _: b"452 Too many\r\n", skip=10)
    error = refusal(serve(smtp=smtp_relay.account), to=to)
    assert error.details["rejected"] == to[10:]


def test_recipients_refused_for_want_of_a_login_say_so(serve, smtp_relay):
    smtp_relay.rewrite(rb"^250", b"530", "^RCPT")
    assert "authenticate" in refusal(serve(smtp=smtp_relay.account)).message


def test_a_go_ahead_with_no_recipient_is_not_taken_up(serve, smtp_relay, user):
    smtp_relay.rewrite(rb"^250", b"550", "^RCPT")
    gateway = serve(smtp=smtp_relay.account)
    assert refusal(gateway).domain_code == "recipients_rejected"
    smtp_relay.release()
    send(gateway, subject="Second")
    assert [sent.message["subject"] for sent in user.sent] == ["Second"]


def test_refusals_carry_the_code_and_none_of_the_words(serve, smtp_relay, user):
    gateway = serve(smtp=smtp_relay.account)
    for step in ("^MAIL", "^DATA", r"^\.$"):
        for code, transient in ((432, "yes"), (554, "no")):
            smtp_relay.answer(step, f"{code} 5.2.2 tell mx7.internal", times=1)
            error = refusal(gateway)
            assert summary(error) == (
                "upstream_rejected", "submission_rejected", transient, "safe")
            assert error.details == {"smtp_code": code}
            assert "quota" in error.message
            assert b"mx7" not in error.reply.body
    send(gateway)
    assert len(user.sent) == 1


@pytest.mark.parametrize("reply", [
    b"hello\r\n", b"250-a\r\n550 b\r\n", b"354 what\r\n",
    b"250 " + b"x" * 65536 + b"\r\n", b"250-x\r\n" * 10000 + b"250 x\r\n",
], ids=["no-code", "two-codes", "out-of-place", "long-line", "many-lines"])
def test_a_bad_reply(serve, smtp_relay, user, reply):
    gateway = serve(smtp=smtp_relay.account)
    for step, replay in (("^MAIL", "safe"), (r"^\.$", "unknown")):
        smtp_relay.on_reply(step, lambda _: reply, times=1)
        assert summary(refusal(gateway)) == (
            "plugin_error", "protocol_failed", "unknown", replay)
    assert len(user.sent) == 1


@pytest.mark.parametrize("words, hangs_up, expected", [
    ("552 Too large", False, ("submission_rejected", "no")),
    ("552 Too large", True, ("submission_rejected", "no")),
    ("250 Thanks", False, ("protocol_failed", "unknown")),
])
def test_a_reply_before_the_end_of_the_message(
        serve, new_peer, words, hangs_up, expected):
    def script(talk):
        for answer in ("220 hi", "250 hi", "250 ok", "250 ok"):
            talk.say(answer)
            talk.hear()
        talk.say("354 go", words)
        if not hangs_up:
            talk.stay_silent()

    peer = new_peer(script)
    gateway = serve(smtp={**peer.account, "authenticate": False})
    error = refusal(gateway, text_body="Hello.\n" * 100000)
    assert summary(error)[1:] == (*expected, "safe")
    assert b".\r\n" not in peer.heard


def test_words_that_answer_nothing_end_a_kept_connection(
        serve, smtp_relay, user):
    gateway = serve(smtp=smtp_relay.account)
    smtp_relay.on_reply(r"^\.$", lambda reply: reply + b"451 Timeout\r\n")
    send(gateway)
    send(gateway)
    assert len(user.sent) == smtp_relay.accepted == 2


def test_a_connection_that_stops_taking_mail_is_not_kept(serve, smtp_relay):
    gateway = serve(smtp=smtp_relay.account)
    send(gateway)
    smtp_relay.on_command("^MAIL", lambda command: (
        "550 Enough" if command.connection == 1 else None))
    assert refusal(gateway).details == {"smtp_code": 550}
    assert send(gateway)["ok"]


@pytest.mark.parametrize("hidden", [[], ["PIPELINING"]],
                         ids=["pipelined", "in-turn"])
def test_a_lapsed_login_is_renewed_once(serve, smtp_relay, user, hidden):
    smtp_relay.hide(*hidden)
    gateway = serve(smtp=smtp_relay.account)
    send(gateway, subject="First")
    # The server behind takes the commands, and waits for a message.
    smtp_relay.on_reply("^MAIL", lambda _: b"530 Log in\r\n", times=1)
    send(gateway, subject="Second")
    assert smtp_relay.accepted == 2
    smtp_relay.answer("^MAIL", "530 Log in")
    error = refusal(gateway)
    assert (error.details, error.replay) == ({"smtp_code": 530}, "safe")
    assert "authenticate" in error.message and smtp_relay.accepted == 3
    # That connection has never taken a sender, and is replaced all the same.
    smtp_relay.release()
    smtp_relay.answer("^MAIL", "530 Log in", times=1)
    send(gateway, subject="Third")
    assert [sent.message["subject"] for sent in user.sent] == [
        "First", "Second", "Third"]


def test_the_servers_size_limit_is_obeyed(serve, smtp_relay):
    smtp_relay.hide("SIZE")
    smtp_relay.offer("SIZE 1000")
    gateway = serve(smtp=smtp_relay.account)
    error = refusal(gateway, text_body="x" * 990)
    assert (error.details, error.replay) == ({"smtp_code": 552}, "safe")
    assert "MAIL" not in smtp_relay.verbs


def test_a_silent_server_times_out(serve, smtp_relay):
    gateway = serve(smtp={**smtp_relay.account, "timeout_seconds": 0.3})
    smtp_relay.hang("^RCPT")
    assert summary(refusal(gateway)) == (
        "upstream_timeout", "timeout", "yes", "safe")


def test_discovery_shows_no_host_or_login(serve, user):
    gateway = serve(smtp_policy={"idempotency": {"cache_dir": "/old"}})
    account = gateway.get("/api/v1/plugins/smtp/accounts/bot")
    assert account["config"] == {
        "from_email": user.address, "from_name": "Arbiter",
        "sent_copy": {"folder": None}}
    assert account["policy"]["rules"]["idempotency"] == {"expiration_days": 7}
    assert "127.0.0.1" not in str(account)


def test_the_dry_run_sends_nothing(serve, smtp_relay):
    gateway = serve(smtp=smtp_relay.account,
                    smtp_policy={"limits": {"max_messages_per_minute": 1}})
    for _ in range(2):
        assert gateway.check(SEND, **letter(idempotency_key="k")) == {
            "operation": SEND, "allowed": True, "evidence": {
                "account": "bot", "recipient_count": 1,
                "max_recipients_per_message": None, "recipient": FRIEND,
                "domain": "example.org",
                "sent_copy": {"status": "disabled", "account": "bot"},
                "max_messages_per_minute": 1, "active_attempt_count": 0}}
    assert smtp_relay.accepted == 0
    send(gateway)
    verdict = gateway.check(SEND, **letter())
    assert verdict["failed_gate"] == "max_messages_per_minute"
    assert verdict["evidence"]["active_attempt_count"] == 1


def test_the_live_test(deployment, smtp_relay):
    def check(status, **changes):
        deployment.update(**changes)
        done = deployment.command("config", "check", "--live", status=status)
        return done.stdout + done.stderr

    check(0, smtp=smtp_relay.account)
    assert smtp_relay.verbs[:5] == ["EHLO", "STARTTLS", "EHLO", "AUTH", "NOOP"]
    assert "MAIL" not in smtp_relay.verbs
    assert "sent copy" in check(
        1, smtp_policy={"sent_copy": {"enabled": True, "on_failure": "fail"}},
        imap={"folders": {"Sent": {"kind": None}}})
    assert "credentials" in check(1, smtp={"password": "wrong"})
    connections = smtp_relay.accepted
    assert "empty" in check(1, smtp={"password": ""})
    assert smtp_relay.accepted == connections
    deployment.update(smtp={"username": ""})
    offline = deployment.command("config", "check")
    assert (offline.stdout + offline.stderr).count("is empty") == 2
