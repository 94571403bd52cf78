"""Reading and setting quota, and what happens when it runs out."""

import pytest

from lab.messages import compose
from lab.sending import summary

ROOTS = "imap:get_quota_root"
GET = "imap:get_quota"
SET = "imap:set_quota"
OWN = "User quota"


def resource(name, usage, limit, usage_bytes=None, limit_bytes=None):
    return {"name": name, "usage": usage, "limit": limit,
            "usage_bytes": usage_bytes, "limit_bytes": limit_bytes}


def quota(root, *resources):
    return {"root": root, "unlimited": not resources,
            "resources": list(resources)}


SMALL = quota("", resource("STORAGE", 10, 512, 10240, 524288))
# The server's lines for GETQUOTA, and their meaning.
ONE_ROOT = [
    ('* QUOTA "" (STORAGE 10 512)', SMALL),
    ('* QUOTA "!partition/sda4" (STORAGE 104 10923847)', quota(
        "!partition/sda4",
        resource("STORAGE", 104, 10923847, 106496, 11186019328))),
    ("* OK nothing", quota("r")),
    ("* QUOTA r ()", quota("r")),
    ("* quota {3}\r\na b (storage 1 2 x-foo 7 9)", quota(
        "a b", resource("STORAGE", 1, 2, 1024, 2048), resource("X-FOO", 7, 9))),
    (r'* QUOTA "a\"b\\" (MESSAGE 6 5)',
     quota('a"b\\', resource("MESSAGE", 6, 5))),
    (f"* QUOTA r (STORAGE 1 {2**63 - 1})",
     quota("r", resource("STORAGE", 1, 2**63 - 1, 1024))),
    (f"* QUOTA NIL (ANNOTATION-STORAGE 1 0 MAILBOX 0 {2**64 - 1})", quota(
        "NIL", resource("ANNOTATION-STORAGE", 1, 0, 1024, 0),
        resource("MAILBOX", 0, 2**64 - 1))),
    ("* QUOTA r (A 1 2)\r\n* QUOTA r (B 3 4)\r\n* QUOTA R (oops)",
     quota("r", resource("B", 3, 4))),
    ("* QUOTA {2}\r\né ()", quota("é")),
]
# The same for GETQUOTAROOT.
ALL_ROOTS = [
    ('* QUOTAROOT INBOX ""\r\n* QUOTA "" (STORAGE 10 512)', [SMALL]),
    ('* QUOTA "" (STORAGE 10 512)\r\n* QUOTAROOT inbox ""\r\n'
     "* QUOTAROOT Other theirs\r\n* QUOTA theirs (MESSAGE 1 2)", [SMALL]),
    ("* QUOTAROOT INBOX", []),
    ("* OK nothing", []),
    ('* QUOTAROOT INBOX "User quota" Second\r\n'
     '* QUOTA "User quota" (STORAGE 0 8589934592)\r\n'
     "* QUOTA Second (MESSAGE 0 100)",
     [quota(OWN, resource("STORAGE", 0, 2**33, 0, 2**43)),
      quota("Second", resource("MESSAGE", 0, 100))]),
    ('* QUOTAROOT INBOX "#user/alice" "!partition/sda4"\r\n'
     '* QUOTA "#user/alice" (MESSAGE 42 1000)\r\n'
     '* QUOTA "!partition/sda4" (STORAGE 1 2)',
     [quota("#user/alice", resource("MESSAGE", 42, 1000)),
      quota("!partition/sda4", resource("STORAGE", 1, 2, 1024, 2048))]),
    ("* QUOTAROOT INBOX unknown",
     [{"root": "unknown", "unlimited": None, "resources": None}]),
]


@pytest.fixture
def user(new_user):
    return new_user(quota_kib=10, quota_messages=2)


@pytest.fixture
def gateway(serve, imap_relay):
    return serve(imap=imap_relay.account, imap_policy={"quota": {
        "set": "allow",
        "extra_roots": [meaning["root"] for _, meaning in ONE_ROOT]}})


def own_quota(kib, messages):
    return quota(OWN, resource("STORAGE", kib, 10, kib * 1024, 10240),
                 resource("MESSAGE", messages, 2))


def test_usage_is_read_in_one_round_trip(gateway, imap_relay, mailbox):
    mailbox.fill(1)
    assert gateway.call(GET, root=OWN) == {"account": "bot", **own_quota(1, 1)}
    imap_relay.forget()
    assert gateway.call(ROOTS, folder="inbox") == {
        "account": "bot", "folder": "INBOX", "roots": [own_quota(1, 1)]}
    assert imap_relay.round_trips == 1
    assert gateway.fails(ROOTS, folder="Absent").status == 404


def test_a_mailbox_without_limits_has_no_roots(serve, new_user):
    assert serve(imap=new_user().imap_account()).call(ROOTS)["roots"] == []


def test_every_form_of_reply_is_understood(gateway, imap_relay):
    for lines, meaning in ONE_ROOT:
        imap_relay.answer("^GETQUOTA ", f"{lines}\r\nOK Done", times=1)
        assert gateway.call(GET, root=meaning["root"]) == {
            "account": "bot", **meaning}
    for lines, meaning in ALL_ROOTS:
        imap_relay.answer("^GETQUOTAROOT", f"{lines}\r\nOK Done", times=1)
        assert gateway.call(ROOTS)["roots"] == meaning


def test_a_root_without_figures_is_asked_about(gateway, imap_relay):
    imap_relay.answer("^GETQUOTAROOT", f'* QUOTAROOT INBOX "{OWN}"\r\nOK Done')
    assert gateway.call(ROOTS)["roots"] == [own_quota(0, 0)]


def test_malformed_figures_are_an_error(gateway, imap_relay):
    for figures in ("(STORAGE 1)", "(STORAGE -1 5)", f"(STORAGE 1 {2**64})",
                    "(STORAGE 1 2.5)", "STORAGE 1 2", ""):
        imap_relay.answer("^GETQUOTA", f"* QUOTA r {figures}\r\nOK", times=1)
        assert summary(gateway.fails(GET, root="r")) == (
            "upstream_protocol_error", "invalid_response", "unknown", "safe")


def test_other_roots_stay_confidential(serve, imap_relay):
    imap_relay.answer('^GETQUOTAROOT "Junk"',
                      "* QUOTAROOT Junk theirs\r\nOK Done")
    gateway = serve(imap=imap_relay.account, imap_policy={
        "quota": {"set": "allow"}, "folder_access": {
            "rules": [{"allow_glob": "*"}, {"deny_exact": "Junk"}]}})
    errors = [gateway.fails(GET, root="theirs"),
              gateway.fails(GET, root="absent"),
              gateway.fails(SET, root="theirs", limits={})]
    assert errors[0].domain_code == "quota_root"
    assert all(error.error == errors[0].error for error in errors)
    for word in (b"theirs", b"absent", b"Junk"):
        assert word not in imap_relay.received


def test_the_search_for_a_root_stops_at_the_first_hit(gateway, imap_relay):
    gateway.call(GET, root=OWN)
    assert [command.line for command in imap_relay.commands[-2:]] == [
        'GETQUOTAROOT "INBOX"', f'GETQUOTA "{OWN}"']
    imap_relay.answer('^GETQUOTAROOT "Trash"', "* QUOTAROOT Trash bin\r\nOK")
    imap_relay.answer('^GETQUOTA "bin"', "OK")
    assert gateway.call(GET, root="bin")["unlimited"]


def test_the_search_for_a_root_is_bounded(gateway, imap_relay):
    imap_relay.answer("^LIST", "".join(
        f'* LIST () "/" {name}\r\n'
        for name in [*(f"A/{number}" for number in range(100)), "Shared"])
        + "OK")
    imap_relay.answer('^GETQUOTAROOT "Shared"', "* QUOTAROOT Shared ours\r\nOK")
    imap_relay.answer('^GETQUOTA "ours"', "OK")
    assert gateway.fails(GET, root="absent").domain_code == "quota_root"
    assert imap_relay.verbs.count("GETQUOTAROOT") == 32
    assert gateway.call(GET, root="ours")["unlimited"]


def test_setting_is_denied_by_default(serve):
    gateway = serve()
    verdict = gateway.check(SET, root=OWN, limits={})
    assert verdict["failed_gate"] == "quota_set"
    assert verdict["evidence"] == {"root_check": "deferred", "quota": {
        "read": "allow", "set": "deny", "extra_roots": []}}


def test_setting_replaces_all_limits(gateway, imap_relay):
    imap_relay.answer("^SETQUOTA", '* QUOTA "" (STORAGE 10 512)\r\nOK Done')
    assert gateway.call(SET, root="", limits={
        "storage": 510, "X-Foo": 2**63 - 1}) == {
            "ok": True, "account": "bot", "root": "", "quota": SMALL,
            "limits": {"STORAGE": 510, "X-FOO": 2**63 - 1}}
    assert imap_relay.commands[-1].line == (
        f'SETQUOTA "" (STORAGE 510 X-FOO {2**63 - 1})')
    assert gateway.call(SET, root=OWN, limits={})["quota"] == own_quota(0, 0)
    assert imap_relay.commands[-2].line == f'SETQUOTA "{OWN}" ()'
    gateway.reload(imap_policy={"quota": {"read": "deny"}})
    assert gateway.call(SET, root="", limits={})["quota"] is None


def test_bad_limits_are_refused(gateway, imap_relay):
    for limits in (None, [], {"a b": 1}, {"": 1}, {"A": -1}, {"A": 1.5},
                   {"A": 2**63}, {"A": None}, {"a": 1, "A": 2},
                   {f"R{number}": 1 for number in range(33)}):
        assert gateway.fails(SET, root="", limits=limits).status == 422, limits
    assert gateway.fails(GET, root="a\r\nb").status == 422
    assert imap_relay.accepted == 0


def test_a_refused_setting_is_safe_to_repeat(gateway):
    assert summary(gateway.fails(SET, root=OWN, limits={"STORAGE": 1})) == (
        "upstream_rejected", "command_rejected", "unknown", "safe")


def test_figures_beside_a_refusal_are_no_success(gateway, imap_relay):
    imap_relay.offer("QUOTA=RES-STORAGE", "QUOTASET")
    imap_relay.answer("^SETQUOTA", "* QUOTA r (STORAGE 104 1092)\r\nNO Fixed")
    error = gateway.fails(SET, root="r", limits={"STORAGE": 9999})
    assert error.domain_code == "command_rejected"


def test_a_missing_capability_is_named(gateway, imap_relay):
    imap_relay.hide("QUOTA")
    error = gateway.fails(ROOTS)
    assert (error.domain_code, error.details) == (
        "unsupported_capability", {"capability": "QUOTA"})
    imap_relay.offer("QUOTA=RES-STORAGE")
    imap_relay.drop_connections()
    error = gateway.fails(SET, root="", limits={})
    assert error.details == {"capability": "QUOTASET"}
    assert not any("QUOTA" in verb for verb in imap_relay.verbs)
    assert gateway.call(ROOTS)["roots"]


def test_a_full_mailbox_says_how_full(gateway, imap_relay, mailbox):
    imap_relay.hide("MOVE")
    mailbox.fill(2)
    for operation, arguments, folder in (
            ("append_message", {"message": "A: b\n\n"}, "INBOX"),
            ("save_draft", {"message": "A: b\n\n"}, "Drafts"),
            ("move_message", {"message_id": 1, "destination_folder": "Junk"},
             "Junk"),
            ("delete_message", {"message_id": 1}, "Trash")):
        error = gateway.fails(f"imap:{operation}", **arguments)
        assert summary(error) == (
            "upstream_rejected", "over_quota", "no", "safe")
        assert error.details == {"imap_status": "NO", "folder": folder,
                                 "quota": [own_quota(1, 2)]}
    assert mailbox.flags(1) == set()
    gateway.reload(imap_policy={"quota": {"read": "deny"}})
    error = gateway.fails("imap:delete_message", message_id=1)
    assert error.domain_code == "over_quota" and "quota" not in error.details


def test_a_refusal_without_a_code_shows_a_quota_that_explains_it(
        gateway, imap_relay, mailbox):
    def details(lines=1):
        error = gateway.fails("imap:append_message", message="A: b\n" * lines)
        assert error.domain_code == "command_rejected"
        assert ("quota" in error.message) == ("quota" in error.details)
        return error.details

    imap_relay.answer("^APPEND", "NO Over quota")
    assert details() == {"imap_status": "NO"}
    assert details(lines=2000)["quota"] == [own_quota(0, 0)]
    mailbox.fill(2)
    assert details()["quota"] == [own_quota(1, 2)]
    gateway.reload(imap_policy={"quota": {"read": "deny"}})
    assert details() == {"imap_status": "NO"}


def test_a_message_refused_unsent_leaves_the_connection_sound(serve):
    gateway = serve()
    error = gateway.fails("imap:append_message", message="A: b\n\n" * 5000)
    assert error.details["quota"] == [own_quota(0, 0)]


def test_a_soft_limit_is_no_failure(gateway, imap_relay, mailbox):
    imap_relay.on_reply("^APPEND", lambda reply: (
        b"* NO [OVERQUOTA] Soft quota exceeded\r\n" + reply))
    assert gateway.call("imap:append_message", message="A: b\n\n")["ok"]


def test_the_live_test_warns_of_a_nearly_full_mailbox(deployment, mailbox):
    mailbox.add(compose(text="a line\n" * 1050))
    rows = deployment.command("config", "check", "--live",
                              env={"COLUMNS": "300"}).stdout.splitlines()
    assert any("warn" in row and "STORAGE 9 of 10 KiB (90%)" in row
               for row in rows)
    assert any("pass" in row and "MESSAGE 1 of 2" in row for row in rows)
