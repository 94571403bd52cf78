"""Logging in to an SMTP server."""

import base64
import hmac

from lab.sending import refusal, send, summary


def test_a_long_password_goes_on_a_line_of_its_own(serve, new_peer):
    def script(talk):
        for reply in (["220 hi"], ["250-hi", "250 AUTH PLAIN"], ["334 "],
                      ["235 ok"]):
            talk.say(*reply)
            talk.hear()

    peer = new_peer(script)
    refusal(serve(smtp={**peer.account, "password": "p" * 400}))
    assert peer.heard[1] == b"AUTH PLAIN\r\n"
    assert base64.b64decode(peer.heard[2]).endswith(b"\0" + b"p" * 400)
    assert peer.heard[3].startswith(b"MAIL")


def test_auth_login_is_the_second_choice(serve, smtp_relay, user):
    smtp_relay.hide("AUTH")
    smtp_relay.offer("AUTH CRAM-MD5 LOGIN")
    send(serve(smtp=smtp_relay.account))
    assert b"AUTH LOGIN\r\n" in smtp_relay.received
    assert user.sent[0].login == user.address


def test_cram_md5_is_the_last_choice(serve, new_peer, user):
    def script(talk):
        for reply in (["220 hi"], ["250-hi", "250 AUTH CRAM-MD5"],
                      ["334 " + base64.b64encode(b"<1@x>").decode()],
                      ["235 ok"]):
            talk.say(*reply)
            talk.hear()

    peer = new_peer(script)
    refusal(serve(smtp=peer.account))
    digest = hmac.new(user.password.encode(), b"<1@x>", "md5").hexdigest()
    assert base64.b64decode(peer.heard[2]).decode() == (
        f"{user.address} {digest}")
    assert peer.heard[3].startswith(b"MAIL")


def test_a_server_without_auth_is_not_used_anonymously(serve, smtp_relay, user):
    smtp_relay.hide("AUTH")
    gateway = serve(smtp=smtp_relay.account)
    assert summary(refusal(gateway)) == (
        "plugin_error", "unsupported_capability", "no", "safe")
    gateway.reload(smtp={"authenticate": False})
    send(gateway)
    assert [envelope.login for envelope in user.sent] == [None]
