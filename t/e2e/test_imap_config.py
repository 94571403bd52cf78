"""What `config check` says of IMAP accounts and policies."""

import re

import pytest

from lab.folder_rules import OPEN, rules


def check(deployment, *options, status=0):
    done = deployment.command("config", "check", *options, status=status,
                              env={"COLUMNS": "400"})
    return done.stdout + done.stderr


def rows(output, severity):
    return "\n".join(row for row in output.splitlines()
                     if f"│ {severity} │" in row or f"- {severity}:" in row)


@pytest.mark.parametrize("policy, complaint", [
    (rules(), "first rule"),
    (rules({"allow_exact": "INBOX"}), "first rule"),
    (rules(OPEN, {"deny_exact": "a", "deny_glob": "b"}), "exactly one"),
    (rules(OPEN, {"deny_exact": ""}), "exactly one"),
    (rules(OPEN, {"deny_regex": "("}), "regular expression"),
    (rules(OPEN, {"deny_kind": "SPAM"}), "deny_kind"),
    ({"operation_defaults": {"move": {"allowed": True}}}, "needs to_exact"),
    ({"folders": {"INBOX": {"move": "deny"}}}, "move"),
    ({"folders": {"INBOX": {"move": {"allowed": True, "to_exakt": "a"}}}},
     "to_exakt"),
    ({"folders": {"{a": {}}}, "not closed"),
    ({"operation_defaults": {"user_flags": {"seen": "hidden"}}}, "keyword"),
])
def test_a_faulty_policy_is_an_error(deployment, policy, complaint):
    deployment.update(imap_policy=policy)
    assert complaint in check(deployment, status=1)


@pytest.mark.parametrize("changes, warning", [
    ({"imap_policy": rules(OPEN, {"deny_glob": "[Gmail]/*"})}, "[[]Gmail]/*"),
    ({"imap": {"password": ""}}, "password: is empty"),
    ({"imap": {"username": ""}}, "username: is empty"),
    ({"imap": {"username": "", "password": ""}}, "does not log in"),
    ({"imap_policy": rules({"deny_glob": "*"})}, "no configured folder"),
    ({"imap_policy": rules(OPEN, {"deny_kind": "TRASH"})}, "kind TRASH"),
    ({"imap": {"folders": {"Drafts": {"kind": None}}}}, "no folder has kind"),
    ({"imap": {"folders": {"A": {"kind": "DRAFTS"}}}}, 'uses "Drafts"'),
    ({"imap_policy": {"folders": {"Drafts": {"folder_append": "deny"}}}},
     "lacks folder_append"),
    ({"imap_policy": {"folders": {"Junk": {"read": "deny"},
                                  "*": {"read": "allow"}}}},
     'folders.Junk: the later key "*" allows'),
    ({"imap_policy": {"folders": {"Junk": {"move": False},
                                  "J*": {"move": True}}}},
     'folders.Junk: the later key "J*" allows'),
])
def test_a_doubtful_account_is_a_warning(deployment, changes, warning):
    assert warning not in check(deployment)
    deployment.update(**changes)
    assert warning in rows(check(deployment), "warn")


def test_the_live_test_shows_what_policy_does(deployment, imap_relay, mailbox):
    mailbox.create("Private")
    deployment.update(
        imap={**imap_relay.account, "folders": {"Junk": {"kind": None}}},
        imap_policy=rules(OPEN, {"deny_exact": "Privat"},
                          {"deny_exact": "Sent"}))
    output = check(deployment, "--live")
    assert "rule 2 (deny_exact: Privat) matches no" in rows(output, "warn")
    assert "rule 3 (" not in output
    assert 'folder "Private": read, search' in output
    assert 'folder "Sent": no access (rule 3)' in output
    assert 'kind: JUNK for the folder "Junk"' in output
    assert set(imap_relay.verbs) <= {
        "LOGIN", "ID", "LIST", "NOOP", "EXAMINE", "GETQUOTAROOT", "LOGOUT"}
    assert imap_relay.verbs.count("EXAMINE") == 5


def test_keys_that_agree_draw_no_warning(deployment):
    deployment.update(imap_policy={"folders": {
        "*": {"read": "allow"}, "Junk": {"read": "deny"},
        "J*": {"move": True}, "S*": {"read": "allow"}}})
    assert "later key" not in check(deployment)


def test_the_live_test_warns_of_keys_that_protect_nothing(deployment, mailbox):
    mailbox.create("Private/Medical", "[Gmail]/Spam", "Prive\u0301")
    deny = {"read": "deny"}
    idle = {"private": deny, "Private/": {"delete": "deny"},
            "[[]Gmail]/*": {"move": False}, "Priv\xe9": deny,
            "A": {"system_flags": {"SEEN": "hidden"}},
            "B": {"user_flags": {"note": "hidden"}}}
    deployment.update(imap_policy={"folders": {
        **idle, "Private": deny, "[Gmail]/*": deny,
        "Absent": {"delete": "allow"}}})
    warned = re.findall('key "(.*)" matches no folder',
                        rows(check(deployment, "--live"), "warn"))
    assert warned == list(idle)


def test_the_live_test_warns_of_a_key_that_stops_at_a_dot(
        deployment, imap_relay):
    imap_relay.answer("^LIST", "".join(
        f'* LIST () "." {name}\r\n'
        for name in ("INBOX", "INBOX.Work", "Old.2026")) + "OK Done")
    deployment.update(imap=imap_relay.account, imap_policy={"folders": {
        "*": {"read": "deny"}, "O*": {"delete": "deny"},
        "I*": {"search": "allow"}, "{**:all}": {"mark_read": "deny"}}})
    warned = re.findall('key "(.*)" misses "(.*)" only for its dot',
                        rows(check(deployment, "--live"), "warn"))
    assert warned == [("*", "INBOX.Work")]


def test_the_live_test_warns_of_absent_folders(deployment):
    deployment.update(imap={"default_folder": None})
    deployment.set("account.imap.bot.folders",
                   {"Bin": {"kind": "TRASH"}, "Later": {"kind": "DRAFTS"}})
    warnings = rows(check(deployment, "--live"), "warn")
    for warning in ("kind TRASH", '"Later" is not on', "none was opened"):
        assert warning in warnings


@pytest.mark.parametrize("changes, failure", [
    ({"imap": {"password": ""}}, "only one of"),
    ({"imap": {"password": "wrong"}}, "refused"),
    ({"imap": {"default_folder": "Absent"}}, "not on the server"),
    ({"imap_policy": rules(OPEN, {"deny_exact": "INBOX"})}, "denied by"),
])
def test_the_live_test_fails_an_unusable_account(deployment, changes, failure):
    deployment.update(**changes)
    assert failure in rows(check(deployment, "--live", status=1), "fail")
