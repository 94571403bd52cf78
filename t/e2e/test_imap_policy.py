"""The IMAP policy language, and the ways round it that must stay shut."""

import pytest
import yaml

from lab.folder_rules import CLOSED, OPEN, rules
from lab.manual import examples
from lab.messages import compose
from lab.starter import Starter

RAW = "Subject: Hi\n\nHello\n"


def gate(gateway, operation, **arguments):
    return gateway.gate(f"imap:{operation}", **arguments)


def access(gateway, folder):
    return gate(gateway, "get_quota_root", folder=folder) is None


def move_gate(gateway, source, destination):
    return gate(gateway, "move_message", message_id=1, folder=source,
                destination_folder=destination)


def folders(gateway, **arguments):
    result = gateway.call("imap:list_folders", recursive=True, **arguments)
    return {folder["name"]: folder for folder in result["folders"]}


@pytest.fixture
def serve_policy(serve, deployment):
    """Serves exactly this policy, with nothing of the open one."""
    def start(policy, **changes):
        deployment.set("policy.imap.bot", policy)
        return serve(**changes)

    return start


def test_the_last_matching_rule_decides(serve):
    gateway = serve(imap_policy=rules(
        CLOSED, {"allow_glob": "Work/*"}, {"deny_regex": "(?i)secret"},
        {"allow_exact": "Work/Secret santa"}, {"allow_kind": "SENT"}))
    expected = {"Work/a/b": True, "Work": False, "work/a": False,
                "Work/SECRETS": False, "Work/Secret santa": True,
                "Sent": True, "Sent/2026": False, "INBOX": False}
    assert {name: access(gateway, name) for name in expected} == expected


def test_a_refusal_names_its_rule_and_makes_no_connection(serve, imap_relay):
    gateway = serve(imap=imap_relay.account,
                    imap_policy=rules(OPEN, {"deny_exact": "Junk"}))
    error = gateway.fails("imap:mark_message_read", folder="Junk", message_id=1)
    assert (error.status, error.domain_code) == (403, "folder_access")
    assert "rule 2, deny_exact: Junk" in error.message
    assert imap_relay.accepted == 0
    verdict = gateway.check("imap:get_quota_root", folder="Junk")
    evidence = verdict["evidence"]["folder"]
    assert (evidence["access"], evidence["kind"]) == ("denied", "JUNK")
    assert verdict["access_rules"] == evidence["access_rules"] == [
        {"index": 1, "rule": OPEN, "decision": "allow"},
        {"index": 2, "rule": {"deny_exact": "Junk"}, "decision": "deny"}]


@pytest.mark.parametrize("spelling", ["INBOX", "inbox"])
def test_inbox_is_one_folder_in_any_case(serve, spelling):
    gateway = serve(imap_policy=rules(
        OPEN, {"deny_exact": spelling}, {"deny_glob": f"{spelling}/x*"}))
    for name in ("INBOX", "inbox", " InBox ", "iNBOX/x1"):
        assert not access(gateway, name)
    assert access(gateway, "inbox/Receipts")


@pytest.mark.parametrize("rule, denied", [
    ({"deny_regex": "^Inbox/Private"}, ["inbox/Private"]),
    ({"deny_regex": "^(inbox/Other|Inbox/Private)"}, ["inbox/Private"]),
    ({"deny_glob": "Inbox*Private"}, ["inbox/Private"]),
    ({"deny_regex": "Inbox/Private"}, ["inbox/Private", "Old/Inbox/Private"])])
def test_a_deny_pattern_may_spell_inbox_in_any_case(serve, rule, denied):
    gateway = serve(imap_policy=rules(OPEN, rule))
    names = ["INBOX", "INBOX/private", "INBOXES/Private", "inbox/Private",
             "Old/Inbox/Private"]
    assert [name for name in names if not access(gateway, name)] == denied


def test_other_spellings_of_a_folder_never_reach_the_server(
        serve, imap_relay, mailbox):
    mailbox.create("Private", "Parent/Child")
    gateway = serve(imap=imap_relay.account,
                    imap_policy=rules(OPEN, {"deny_regex": "^Private$"}))
    for name in ("private", "Private/", "Priv*", "%", "&AFA-rivate", "Parent"):
        error = gateway.fails("imap:append_message", folder=name, message=RAW)
        assert (error.status, error.domain_code) == (404, "folder_not_found")
    assert set(imap_relay.verbs) == {"LOGIN", "ID", "LIST"}


def test_denying_a_folder_denies_those_below_it(serve):
    gateway = serve(imap_policy=rules(
        OPEN, {"deny_exact": "Private"}, {"deny_kind": "JUNK"},
        {"deny_kind": "INBOX"}, {"allow_exact": "Private/Travel"}))
    expected = {"Private/Medical": False, "Private.Medical": False,
                "Junk/a/b": False, "Private/Travel": True,
                "Private/Travel/x": False, "Privateer": True, "INBOX.a": True}
    assert {name: access(gateway, name) for name in expected} == expected


def test_the_servers_own_separator_counts_too(serve, imap_relay):
    imap_relay.answer("^LIST", '* LIST () "|" Private|Medical\r\nOK Done')
    gateway = serve(imap=imap_relay.account,
                    imap_policy=rules(OPEN, {"deny_exact": "Private"}))
    assert folders(gateway) == {}
    error = gateway.fails("imap:get_quota_root", folder="Private|Medical")
    assert error.domain_code == "folder_access"


@pytest.mark.parametrize("policy, opens", [
    (rules(OPEN), True),
    (rules(OPEN, {"deny_exact": "Junk"}), False),
    (rules(CLOSED, {"allow_regex": "Arch"}), False),
    (rules(CLOSED, {"allow_kind": "ARCHIVE"}, {"allow_glob": "A*"}), True),
    (rules(OPEN, {"deny_exact": "Junk"}, {"allow_exact": "Archive"}), True),
    ({**rules(OPEN), "folders": {"Junk": {"read": "deny"}}}, False),
    ({**rules(OPEN), "folders": {"Sent": {"delete": "deny"}}}, False),
    ({**rules(OPEN), "folders": {"Sent": {"move": False}}}, False),
    ({**rules(OPEN), "folders": {"Sent": {"move": True}}}, True),
    ({**rules(OPEN), "folders": {"Sent": {
        "move": {"allowed": True, "to_kind": "TRASH"}}}}, False),
    ({**rules(OPEN), "folders": {"{**:any}": {
        "move": {"allowed": True, "to_kind": "TRASH"}}}}, True),
    ({**rules(OPEN), "folders": {"Sent": {
        "system_flags": {"FLAGGED": "hidden"}}}}, False),
    ({**rules(OPEN), "folders": {
        "{**:any}": {"user_flags": {"seen-by-bot": "read_write"}},
        "Sent": {"user_flags": {"seen-by-bot": "read_only"}}}}, False),
    ({**rules(OPEN), "folders": {"Sent": {"folder_append": "deny"}}}, True),
    ({**rules(OPEN), "folders": {"{**:any}": {"delete": "deny"}}}, True),
    ({**rules(OPEN, {"allow_exact": "Archive"}),
      "folders": {"Junk": {"read": "deny"}}}, True),
    ({**rules(OPEN), "operation_defaults": {"delete": "deny"}}, True),
    ({**rules(OPEN), "operation_defaults": {"read": "deny"},
      "folders": {"Arch*": {"read": "allow"}}}, False),
    ({**rules(OPEN), "operation_defaults": {
        "read": "deny", "search": "deny",
        "move": {"allowed": True, "to_exact": "Drafts"}},
      "folders": {"Drafts": {"read": "allow"}, "Junk": {"read": "deny"}}},
     False),
    ({**rules(OPEN), "operation_defaults": {
        "read": "deny", "search": "deny", "move": False},
      "folders": {"Junk": {"read": "deny"}}}, True),
    ({**rules(OPEN), "folders": {"Arch*": {
        "user_flags": {"private-note": "read_only"}}}}, False),
])
def test_a_folder_of_all_mail_must_be_allowed_by_name(
        serve, imap_relay, policy, opens):
    imap_relay.rewrite(rb"\\Archive", rb"\\All")
    gateway = serve(imap=imap_relay.account, imap_policy=policy)
    assert ("Archive" in folders(gateway)) == opens
    if not opens:
        error = gateway.fails("imap:mark_message_read", folder="Archive",
                              message_id=1)
        assert error.domain_code == "folder_access"
        assert "SELECT" not in imap_relay.verbs


@pytest.mark.parametrize("attribute", [rb"\\Flagged", rb"\\important"])
def test_starred_mail_opens_no_denied_folder(serve, imap_relay, attribute):
    imap_relay.rewrite(rb"\\Archive", attribute)
    gateway = serve(imap=imap_relay.account,
                    imap_policy=rules(OPEN, {"deny_exact": "Junk"}))
    assert "Archive" not in folders(gateway)


@pytest.mark.parametrize("kind", ["ALL", "FLAGGED"])
def test_the_operator_can_name_a_view_that_the_server_does_not(serve, kind):
    closed = OPEN, {"deny_exact": "Junk"}
    gateway = serve(imap={"folders": {"Archive": {"kind": kind}}},
                    imap_policy=rules(*closed))
    assert "Archive" not in folders(gateway)
    verdict = gateway.check("imap:list_messages", folder="Archive")
    assert verdict["failed_gate"] == "folder_access"
    gateway.reload(imap_policy=rules(*closed, {"allow_kind": kind}))
    assert "Archive" in folders(gateway)


def test_protons_labels_open_no_denied_folder(serve, tmp_path):
    site = Starter(tmp_path / "site")
    site.add_account("--provider proton", plugins="imap")
    preset = yaml.safe_load(site.file("account/imap", "bot").read_text())
    gateway = serve(imap={"folders": preset["folders"]}, imap_policy=rules(
        OPEN, {"deny_exact": "Folders/Private"}, {"allow_exact": "Labels/Ok"}))
    expected = {"Labels/Todo": False, "Labels/Dr. Who": False,
                "Labels/Ok": True, "Folders/Work": True}
    assert {name: access(gateway, name) for name in expected} == expected


def test_a_denial_lasts_only_as_long_as_its_reason(serve, imap_relay):
    imap_relay.rewrite(rb"\\Archive", rb"\\All")
    gateway = serve(imap=imap_relay.account,
                    imap_policy=rules(OPEN, {"deny_exact": "Junk"}))
    assert not {"Archive", "Junk"} & folders(gateway).keys()
    imap_relay.release()
    assert {"Archive", "Junk"} & folders(gateway).keys() == {"Archive"}
    gateway.reload(imap_policy=rules(OPEN))
    assert "Junk" in folders(gateway)


def test_rules_see_names_in_utf8(serve, mailbox):
    mailbox.create("Entwürfe", "Privé", "Geheim €", "R&D")
    gateway = serve(imap_policy=rules(
        OPEN, {"deny_exact": "Privé"}, {"deny_exact": "Geheim &IKw-"}))
    listed = folders(gateway).keys()
    assert {"Entwürfe", "R&D"} <= listed
    assert not {"Privé", "Geheim €"} & listed
    for name in ("Entwürfe", "R&D"):
        gateway.call("imap:append_message", folder=name, message=RAW)
        assert mailbox.subjects(name) == ["Hi"]
    error = gateway.fails("imap:get_quota_root", folder="Priv&AOk-")
    assert error.domain_code == "folder_not_found"


def test_a_runaway_pattern_denies(serve):
    gateway = serve(imap_policy=rules(OPEN, {"deny_regex": "^(a+)+$"}))
    assert not access(gateway, "a" * 40 + "!")
    assert access(gateway, "aa!")


def test_overrides_apply_in_order(serve_policy, mailbox):
    mailbox.create("Work", "Word")
    gateway = serve_policy({**rules(OPEN), "operation_defaults": {
        "move": {"allowed": True, "to_exact": "Archive", "to_kind": "JUNK"},
        "user_flags": {"a": "read_write", "b": "read_only"},
    }, "folders": {
        "W*": {"read": "deny", "move": {"allowed": True, "to_exact": ["X"]},
               "system_flags": {"SEEN": "hidden"},
               "user_flags": {"A": "hidden"}},
        "Work": {"delete": "allow", "move": True},
    }})
    listed = folders(gateway)
    assert listed["Word"]["operations"] == {
        "read": "deny", "search": "deny", "mark_read": "deny",
        "delete": "deny", "folder_append": "deny",
        "move": {"allowed": True, "to_exact": ["X"], "to_kind": ["JUNK"]},
        "system_flags": {"SEEN": "hidden", **dict.fromkeys(
            ("FLAGGED", "ANSWERED", "DELETED", "DRAFT"), "read_only")},
        "user_flags": {"b": "read_only"}}
    work = listed["Work"]["operations"]
    assert (work["delete"], work["move"]) == ("allow", {"allowed": True})


@pytest.mark.parametrize("defaults, search", [
    ({}, "allow"), ({"read": "deny"}, "deny"),
    ({"read": "deny", "search": "allow"}, "allow")])
def test_the_default_for_search_follows_read(serve_policy, deployment, defaults,
                                             search):
    gateway = serve_policy({**rules(OPEN), "operation_defaults": defaults})
    refusal = gate(gateway, "search_messages", query="PIN 48")
    assert refusal == ("search_messages" if search == "deny" else None)
    account = gateway.get("/api/v1/plugins/imap/accounts/bot")
    assert account["policy"]["rules"]["operation_defaults"]["search"] == search
    shown = deployment.command("config", "show", "--resolve", "--package",
                               "arbiter.policy.imap.bot.operation_defaults")
    assert yaml.safe_load(shown.stdout)["search"] == search


def test_a_keys_denials_hold_in_the_folders_below(serve):
    gateway = serve(imap_policy={"folders": {
        "Private/Early": {"read": "allow"},
        "Private": {"read": "deny", "folder_append": "deny"},
        "Private/Travel": {"read": "allow"},
        "Doctors/*": {"search": "deny"}, "Kept": {"delete": "deny"},
        "INBOX": {"read": "deny"}}})
    calls = {"read": ("list_messages", {}),
             "search": ("search_messages", {"query": "x"}),
             "delete": ("delete_message", {"message_id": 1, "permanent": True}),
             "append": ("append_message", {"message": RAW})}

    def denied(folder):
        return " ".join(right for right, (name, arguments) in calls.items()
                        if gate(gateway, name, folder=folder, **arguments))

    expected = {
        "Private/Medical": "read search", "Private.a.b": "read search",
        "Private/Early": "read search", "Private/Travel": "search",
        "Private/Travel/x": "read search", "Privateer": "", "Doctors": "",
        "Doctors/Dr. Who": "search", "Kept/2026": "delete", "INBOX.Work": ""}
    assert {name: denied(name) for name in expected} == expected


def test_a_keys_denials_follow_the_servers_own_separator(serve, imap_relay):
    imap_relay.answer("^LIST", '* LIST () "|" Private|a\r\n'
                      '* LIST () "|" INBOX\r\nOK Done')
    gateway = serve(imap=imap_relay.account, imap_policy={
        "folders": {"Private": {"read": "deny", "delete": "deny"}}})
    assert folders(gateway)["Private|a"]["operations"]["read"] == "deny"
    for name, arguments, refusal in (
            ("get_message", {"message_id": 1}, "get_message"),
            ("search_messages", {"query": "x"}, "search_messages"),
            ("delete_message", {"message_id": 1}, "delete_message"),
            ("move_message", {"message_id": 1, "destination_folder": "INBOX"},
             "source_read")):
        error = gateway.fails(f"imap:{name}", folder="Private|a", **arguments)
        assert (error.status, error.domain_code) == (403, refusal)
    assert not {"SELECT", "EXAMINE"} & set(imap_relay.verbs)


def test_a_thread_heeds_the_servers_own_separator(serve, imap_relay, mailbox):
    mailbox.create("Private|Sent")
    for folder in "INBOX", "Private|Sent":
        mailbox.fill(1, folder)
    imap_relay.rewrite(rb'\) "/" ', rb') "|" ')
    gateway = serve(imap={**imap_relay.account,
                          "folders": {"Private|Sent": {"kind": "SENT"}}},
                    imap_policy={"folders": {"Private": {"read": "deny"}}})
    thread = gateway.call("imap:get_message", message_id=1,
                          thread=True)["thread"]
    assert [item["folder"] for item in thread] == ["INBOX"]


def test_the_source_decides_a_move(serve_policy):
    gateway = serve_policy({
        **rules(OPEN, {"deny_exact": "Junk"}), "folders": {
            "INBOX": {"move": {"allowed": True, "to_glob": "Work/*"}},
            "Sent": {"move": True},
            "Drafts": {"delete": "allow", "move": {"allowed": True}},
            "Archive": {"move": {"to_exact": "INBOX"}}}})
    expected = {
        ("INBOX", "Work/a"): None, ("INBOX", "Sent"): "destination_selector",
        ("Sent", "INBOX"): None, ("Sent", "Trash"): "delete",
        ("Sent", "Junk"): "destination_access",
        ("Junk", "Sent"): "source_access", ("Drafts", "Trash"): None,
        ("Drafts", "INBOX"): "destination_selector",
        ("Archive", "INBOX"): "destination_selector",
        ("INBOX", "inbox"): "invalid", ("Sent", " "): "invalid"}
    assert {pair: move_gate(gateway, *pair) for pair in expected} == expected


@pytest.mark.parametrize("kind", ["TRASH", None])
def test_moving_to_any_trash_needs_delete(serve, mailbox, kind):
    mailbox.create("Trash/Old", "Trash-talk")
    mailbox.fill(2)
    gateway = serve(imap={"folders": {"Trash": {"kind": kind}}},
                    imap_policy={"operation_defaults": {"delete": "deny"}})
    for name in ("Trash", "Trash/Old"):
        error = gateway.fails("imap:move_message", message_id=1,
                              destination_folder=name)
        assert (error.status, error.domain_code) == (403, "delete")
    assert mailbox.uids() == [1, 2]
    assert move_gate(gateway, "INBOX", "Trash/Old") == (kind and "delete")
    gateway.call("imap:move_message", message_id=1,
                 destination_folder="Trash-talk")
    gateway.reload(imap_policy={"operation_defaults": {"delete": "allow"}})
    gateway.call("imap:move_message", message_id=2,
                 destination_folder="Trash/Old")
    gateway.reload(imap_policy={"operation_defaults": {"move": False}})
    assert move_gate(gateway, "INBOX", "Trash/Old") == "destination_selector"


def test_unreadable_mail_cannot_be_moved_into_view(serve):
    gateway = serve(imap_policy={"folders": {
        "Sent": {"read": "deny"}, "Junk": {"read": "deny"},
        "Index": {"read": "deny", "search": "allow"},
        "Drafts": {"read": "deny",
                   "move": {"allowed": True, "to_kind": ["INBOX", "TRASH"]}}}})
    expected = {("Sent", "INBOX"): "source_read", ("Sent", "Junk"): None,
                ("Sent", "Index"): "source_read", ("Drafts", "INBOX"): None}
    assert {pair: move_gate(gateway, *pair) for pair in expected} == expected
    assert gate(gateway, "delete_message", message_id=1,
                folder="Sent") == "source_read"
    assert gate(gateway, "delete_message", message_id=1,
                folder="Drafts") is None


@pytest.mark.parametrize("own, refusal", [
    ({}, "source_read"), ({"move": {"allowed": False}}, "source_read"),
    ({"move": {"allowed": True}}, "source_read"),
    ({"move": {"allowed": True, "to_exact": "Junk"}}, "source_read"),
    ({"move": {"allowed": True, "to_kind": ["INBOX", "TRASH"]}}, None)])
def test_a_default_move_does_not_undo_a_denial_of_read(serve, own, refusal):
    gateway = serve(imap_policy={
        "operation_defaults": {"move": {"allowed": True, "to_glob": "*"}},
        "folders": {"Sent": {"read": "deny", **own}}})
    assert gate(gateway, "delete_message", message_id=1,
                folder="Sent") == refusal
    assert (move_gate(gateway, "Sent", "INBOX") is None) == (refusal is None)


def test_unreadable_mail_cannot_leave_by_another_folders_way_out(serve):
    way_out = {"read": "deny", "move": {"allowed": True, "to_exact": "INBOX"}}
    gateway = serve(imap_policy={"folders": {
        "Private": {"read": "deny"}, "Junk": way_out, "Trash": way_out,
        "Held": {"read": "deny",
                 "move": {"allowed": True, "to_exact": "Junk"}}}})
    expected = {("Private", "Junk"): "source_read", ("Junk", "INBOX"): None,
                ("Private", "Held"): "source_read", ("Held", "Junk"): None,
                ("Private", "Private/Old"): None,
                ("Junk/Old", "INBOX"): "source_read"}
    assert {pair: move_gate(gateway, *pair) for pair in expected} == expected
    assert gate(gateway, "delete_message", message_id=1,
                folder="Private") == "source_read"


def test_a_way_out_that_both_folders_have_exposes_nothing(serve_policy):
    gateway = serve_policy({**rules(OPEN), "operation_defaults": {
        "read": "deny", "delete": "allow",
        "move": {"allowed": True, "to_kind": "ARCHIVE"}}})
    assert gate(gateway, "delete_message", message_id=1) is None


def test_flags_are_no_way_round_decisions(serve):
    gateway = serve(imap_policy={"operation_defaults": {
        "mark_read": "deny", "delete": "deny",
        "system_flags": {"ANSWERED": "read_only"},
        "user_flags": {"Done": "read_write", "secret": "hidden"}}})
    expected = {"SEEN": "mark_message_read", "\\seen": "mark_message_read",
                "DELETED": "delete", "ANSWERED": "flags", "secret": "flags",
                "unlisted": "flags", "done": None, " FLAGGED ": None,
                "\\Recent": "invalid", "a) b": "invalid", "": "invalid"}
    assert {flag: gate(gateway, "update_message_flags", message_id=1,
                       add_flags=[flag]) for flag in expected} == expected
    assert gate(gateway, "update_message_flags", message_id=1,
                remove_flags=["SEEN"]) == "mark_message_read"
    assert gate(gateway, "update_message_flags", message_id=1) == "invalid"
    error = gateway.fails("imap:update_message_flags", message_id=1,
                          add_flags=["other"])
    assert "Done" in error.message and "secret" not in error.message


def test_hidden_flags_stay_hidden_in_any_spelling(serve, imap_relay, mailbox):
    mailbox.fill(1)
    imap_relay.rewrite(rb"FLAGS \([^)]*\)", (
        rb"FLAGS (\\SEEN Seen \\flagged SECRET DONE other \\Recent)"))
    gateway = serve(imap=imap_relay.account, imap_policy={
        "operation_defaults": {
            "system_flags": {"SEEN": "hidden"},
            "user_flags": {"done": "read_only", "secret": "hidden"}}})
    assert gateway.call("imap:get_message_flags", message_id=1)["flags"] == [
        "FLAGGED", "done", "\\Recent"]


def test_discovery_shows_no_login_and_no_hidden_keyword(serve, user):
    gateway = serve(imap_policy={
        "operation_defaults": {"user_flags": {"secret": "hidden"}},
        "folders": {"Sent": {"system_flags": {"SEEN": "hidden"},
                             "move": {"to_kind": "JUNK"}}}})
    account = gateway.get("/api/v1/plugins/imap/accounts/bot")
    assert account["config"].keys() == {"default_folder", "folders"}
    for hidden in ("secret", user.address, "127.0.0.1"):
        assert hidden not in str(account)
    shown = account["policy"]["rules"]
    assert len(shown["folder_access"]["rules"][0]) == 8
    assert shown["quota"] == {"read": "allow", "set": "deny", "extra_roots": []}
    assert shown["folders"]["Sent"] == {
        **dict.fromkeys(("read", "search", "mark_read", "delete",
                         "folder_append", "user_flags")),
        "system_flags": {"SEEN": "hidden"},
        "move": {"allowed": False, "to_exact": None, "to_glob": None,
                 "to_regex": None, "to_kind": "JUNK"}}


def test_arguments_are_inert(serve, mailbox):
    gateway = serve(env={"SECRET": "hunter2"})
    query = "${oc.env:SECRET} ???"
    assert gateway.call("imap:search_folders", query=query)["query"] == query
    for name in ("INBOX\r\nx DELETE Sent", "a\x7fb", "a" * 1025):
        assert gate(gateway, "get_quota_root", folder=name) == "invalid"
    odd = 'a" {3}\\'
    mailbox.create(odd)
    gateway.call("imap:append_message", folder=odd, message=RAW)
    assert mailbox.subjects(odd) == ["Hi"]


def test_an_id_is_a_number_of_32_bits(gateway, mailbox):
    uid = mailbox.add(compose())
    for wrong in ("4294967297", 2**32 + 1, "0", "1:*", "1,2", "+1", "-1", "",
                  "1 2", "١", "0x1"):
        error = gateway.fails("imap:delete_message", message_id=wrong,
                              permanent=True)
        assert (error.status, error.domain_code) == (422, "invalid_arguments")
    assert mailbox.uids() == [uid]


def manual_policy(number):
    return yaml.safe_load(examples("arbiter-imap.5")[number])


def test_the_manuals_policy_for_reading(serve_policy, mailbox):
    mailbox.create("Private/Travel", "Private/Medical")
    assert list(folders(serve_policy(manual_policy(0)))) == [
        "Archive", "Drafts", "INBOX", "Private/Travel", "Sent", "Trash"]


def test_the_manuals_policy_for_triage(serve_policy, mailbox):
    uid = mailbox.add(compose())
    gateway = serve_policy(manual_policy(1))
    assert gate(gateway, "delete_message", message_id=uid) == "delete_message"
    gateway.call("imap:update_message_flags", message_id=uid,
                 add_flags=["SEEN", "triaged"])
    gateway.call("imap:move_message", message_id=uid,
                 destination_folder="Archive")
    assert mailbox.flags(1, "Archive") == {"\\Seen", "triaged"}


def test_the_manuals_policy_for_drafting(serve_policy, mailbox):
    gateway = serve_policy(manual_policy(2))
    gateway.call("imap:save_draft", message=RAW)
    assert mailbox.subjects("Drafts") == ["Hi"]
    assert folders(gateway, stats=True)["Drafts"]["messages"] is None
    assert gate(gateway, "get_quota", root="") == "quota_read"


def test_a_refusal_offers_no_flag_that_would_be_refused_next(serve):
    gateway = serve(imap_policy={"operation_defaults": {
        "mark_read": "deny", "system_flags": {"FLAGGED": "read_only"}}})
    error = gateway.fails("imap:update_message_flags", message_id=1,
                          add_flags=["FLAGGED"])
    assert error.message.endswith(
        ": SEEN (only on a new message), ANSWERED, DELETED, DRAFT.")
