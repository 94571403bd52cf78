"""Flagging, moving, deleting and appending."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.messages import compose
from lab.sending import together

MARK = "imap:mark_message_read"
UPDATE = "imap:update_message_flags"
MOVE = "imap:move_message"
DELETE = "imap:delete_message"
APPEND = "imap:append_message"

WRITES = [
    (MARK, {}),
    (UPDATE, {"add_flags": ["FLAGGED"], "remove_flags": ["SEEN"]}),
    (MOVE, {"destination_folder": "Archive"}),
    (DELETE, {}),
    (DELETE, {"permanent": True}),
]
# Seconds for a round trip; only a distant server sees runs of writes.
DISTANT = 0.5
CHANGES = {"UID STORE", "UID MOVE", "UID COPY", "UID EXPUNGE"}


@pytest.fixture
def gateway(serve, imap_relay):
    return serve(imap=imap_relay.account, imap_policy={
        "operation_defaults": {"user_flags": {"done": "read_write"}}})


def test_flags_are_set_and_cleared(gateway, mailbox):
    uid = mailbox.add(compose(), flags="\\Answered")
    assert gateway.call(MARK, message_id=uid) == {
        "ok": True, "account": "bot", "folder": "INBOX", "message_id": str(uid),
        "read": True}
    assert mailbox.flags(uid) == {"\\Answered", "\\Seen"}
    gateway.call(MARK, message_id=uid, read=False)
    assert mailbox.flags(uid) == {"\\Answered"}
    result = gateway.call(UPDATE, message_id=uid, remove_flags=["ANSWERED"],
                          add_flags=["done", "FLAGGED", "\\Flagged"])
    assert result["add_flags"] == ["done", "\\Flagged"]
    assert result["remove_flags"] == ["\\Answered"]
    assert mailbox.flags(uid) == {"done", "\\Flagged"}


@pytest.mark.parametrize("hidden", ["NOTHING", "MOVE"])
def test_only_the_named_message_leaves(gateway, imap_relay, mailbox, hidden):
    imap_relay.hide(hidden)
    mailbox.fill(4)
    mailbox.set_flags(4, "\\Deleted")
    mailbox.fill(2, "Archive")
    assert gateway.call(MOVE, message_id=1, destination_folder="Archive") == {
        "ok": True, "account": "bot", "source_folder": "INBOX",
        "message_id": "1", "destination_folder": "Archive",
        "new_ids": {"1": "3"},
        "new_uidvalidity": mailbox.uidvalidity("Archive")}
    assert gateway.call(DELETE, message_id=2)["destination_folder"] == "Trash"
    result = gateway.call(DELETE, message_id=3, permanent=True)
    assert (result["permanent"], result["destination_folder"]) == (True, None)
    assert mailbox.uids() == [4]
    assert mailbox.subjects("Trash") == ["Message 2"]
    assert mailbox.flags(3, "Archive") == set()
    assert not {"EXPUNGE", "CLOSE"} & set(imap_relay.verbs)


def test_nothing_leaves_without_a_safe_way(gateway, imap_relay, mailbox):
    imap_relay.hide("MOVE", "UIDPLUS")
    mailbox.fill(1)
    for operation, arguments in WRITES[2:]:
        error = gateway.fails(operation, message_id=1, **arguments)
        assert (error.domain_code, error.replay) == (
            "unsupported_capability", "safe")
    assert not CHANGES & set(imap_relay.verbs)


@pytest.mark.parametrize("hidden, verb", [("NOTHING", "MOVE"),
                                          ("MOVE", "COPY")])
def test_a_refused_move_goes_no_further(
        gateway, imap_relay, mailbox, hidden, verb):
    imap_relay.hide(hidden)
    imap_relay.answer(f"^UID {verb}", "NO The server's own words")
    mailbox.fill(1)
    error = gateway.fails(MOVE, message_id=1, destination_folder="Archive")
    assert (error.status, error.domain_code) == (422, "command_rejected")
    assert error.details == {"imap_status": "NO"}
    assert "own words" not in error.message
    assert [sent for sent in imap_relay.verbs if sent in CHANGES] == [
        f"UID {verb}"]
    assert mailbox.flags(1) == set()


def test_an_absent_message_is_reported(gateway, imap_relay, mailbox):
    mailbox.fill(1)
    imap_relay.on_reply("^UID FETCH", lambda reply: (
        b"* 1 FETCH (UID 1 FLAGS (\\Seen))\r\n" + reply))
    for operation, arguments in WRITES:
        error = gateway.fails(operation, message_id=9, **arguments)
        assert (error.status, error.domain_code) == (404, "message_not_found")
    assert mailbox.flags(1) == set()


def test_a_soft_delete_needs_a_trash_folder(serve, mailbox):
    mailbox.fill(1)
    mailbox.create("Old/Bin")
    gateway = serve(imap={"folders": {"Trash": {"kind": None}}})
    assert gateway.fails(DELETE, message_id=1).domain_code == "trash_folder"
    gateway.reload(imap={"folders": {"Gone": {"kind": "TRASH"}}})
    assert gateway.fails(DELETE, message_id=1).domain_code == "trash_folder"
    gateway.reload(imap={"folders": {"*/Bin": {"kind": "TRASH"}}})
    assert gateway.call(DELETE, message_id=1)["destination_folder"] == "Old/Bin"
    assert gateway.fails(DELETE, message_id=1, folder="Old/Bin").status == 422
    assert mailbox.uids("Old/Bin") == [1]


@pytest.mark.parametrize("old, new", [
    (rb"READ-WRITE", b"READ-ONLY"),
    (rb"PERMANENTFLAGS \([^)]*\)", b"PERMANENTFLAGS ()"),
])
def test_a_change_that_would_be_ignored_is_refused(
        gateway, imap_relay, mailbox, old, new):
    mailbox.fill(1)
    imap_relay.rewrite(old, new)
    error = gateway.fails(MARK, message_id=1)
    assert (error.domain_code, error.replay) == ("command_rejected", "safe")
    assert "UID STORE" not in imap_relay.verbs


@pytest.mark.parametrize("news", ["", "* 3 EXPUNGE\r\n"])
def test_an_ignored_expunge_is_no_success(gateway, imap_relay, mailbox, news):
    imap_relay.answer("^UID EXPUNGE", f"{news}OK Expunge ignored")
    error = gateway.fails(DELETE, message_ids=mailbox.fill(2), permanent=True)
    assert error.domain_code == "delete_cleanup_failed"


@pytest.mark.parametrize("operation, arguments", WRITES)
def test_a_batch_costs_what_one_message_does(
        gateway, imap_relay, mailbox, operation, arguments):
    ids = mailbox.fill(200)
    mailbox.fill(1, "Junk")
    gateway.call("imap:list_folders")
    imap_relay.forget()
    gateway.call(operation, message_id=1, folder="Junk", **arguments)
    alone = imap_relay.round_trips
    imap_relay.forget()
    result = gateway.call(operation, message_ids=[999, *ids[1:], "2"],
                          **arguments)
    assert imap_relay.round_trips == alone
    assert (result["count"], result["not_found"]) == (199, ["999"])
    assert mailbox.flags(1) == set()
    if result.get("destination_folder"):
        assert result["new_ids"]["200"] == "200"
        assert len(result["new_ids"]) == 199
        assert mailbox.uids() == [1]


def test_a_bad_batch_does_nothing(gateway, imap_relay):
    for arguments in ({"message_ids": [1, "2:*"]}, {"message_ids": []}, {},
                      {"message_ids": [1], "message_id": 1}):
        assert gateway.fails(DELETE, **arguments).status == 422
    error = gateway.fails(DELETE, message_ids=[*range(1, 202)])
    assert (error.status, error.domain_code) == (403, "max_batch")
    assert imap_relay.accepted == 0


@pytest.mark.parametrize("hidden", ["NOTHING", "MOVE"])
def test_a_batch_is_split_at_the_servers_limit(
        gateway, imap_relay, mailbox, hidden):
    imap_relay.hide(hidden)
    imap_relay.offer("MESSAGELIMIT=2")
    for operation, arguments in WRITES:
        ids = mailbox.fill(4)
        imap_relay.forget()
        result = gateway.call(operation, message_ids=[*ids, 99], **arguments)
        assert (result["count"], result["not_found"]) == (4, ["99"])
        assert {command.line.split()[2] for command in imap_relay.commands
                if command.verb in CHANGES} - {"99"} == {
                    f"{ids[0]}:{ids[1]}", f"{ids[2]}:{ids[3]}"}
        if result.get("destination_folder"):
            assert list(result["new_ids"]) == [*map(str, ids)]
    assert mailbox.uids() == [*range(1, 9)]


def test_a_batch_that_fails_half_way_names_what_was_done(
        gateway, imap_relay, mailbox):
    imap_relay.offer("MESSAGELIMIT=2")
    imap_relay.answer("^UID MOVE", "NO [OVERQUOTA] Full", skip=1)
    error = gateway.fails(MOVE, message_ids=mailbox.fill(5),
                          destination_folder="Archive")
    assert (error.domain_code, error.replay) == ("over_quota", "unknown")
    assert error.details["done"] == ["1", "2"]
    assert mailbox.uids() == [3, 4, 5]


def test_a_soft_delete_takes_two_round_trips(gateway, imap_relay, mailbox):
    mailbox.fill(1)
    gateway.call("imap:list_folders")
    imap_relay.forget()
    gateway.call(DELETE, message_id=1)
    assert imap_relay.round_trips == 2
    assert "LIST" in imap_relay.verbs


def start_run(gateway, relay, operation, **arguments):
    """Make a write as if to a distant server, so that a run may follow."""
    relay.delay = DISTANT
    gateway.call(operation, **arguments)
    relay.forget()


@pytest.mark.parametrize("operation, arguments", [WRITES[0], WRITES[2]])
def test_a_run_of_writes_is_quick_and_never_stale(
        gateway, imap_relay, mailbox, operation, arguments):
    mailbox.fill(4)
    start_run(gateway, imap_relay, operation, message_id=1, **arguments)

    def meddle(command):
        mailbox.remove(3)
        mailbox.add(compose("New"))

    # A busy machine may make a caller pause too long now and then.
    for uid in mailbox.fill(3):
        imap_relay.forget()
        gateway.call(operation, message_id=uid, **arguments)
        if imap_relay.round_trips == 1:
            break
    assert imap_relay.round_trips == 1
    imap_relay.on_command("", meddle, times=1)
    result = gateway.call(operation, message_ids=[2, 3, 8], **arguments)
    assert (result["count"], result["not_found"]) == (2, ["3"])
    if operation == MARK:
        assert mailbox.flags(2) == mailbox.flags(8) == {"\\Seen"}
    else:
        assert mailbox.subjects("Archive")[-2:] == ["Message 2", "New"]


def test_a_move_that_the_server_will_not_report_is_tested_first(
        gateway, imap_relay, mailbox):
    mailbox.fill(2)
    imap_relay.rewrite(rb"\[COPYUID [^]]*\]", b"", '^UID MOVE .*"Junk"')
    start_run(gateway, imap_relay, MOVE, message_id=1,
              destination_folder="Archive")
    result = gateway.call(MOVE, message_id=2, destination_folder="Junk")
    assert (result["new_ids"], mailbox.uids("Junk")) == ({}, [1])


@pytest.mark.parametrize("hidden", [(), ("MOVE",)])
def test_callers_who_move_the_same_mail_do_not_double_it(
        serve, imap_relay, mailbox, hidden):
    imap_relay.hide(*hidden)
    imap_relay.delay = 0.04
    gateway = serve(imap=imap_relay.account, server={"workers": 2})
    for _ in range(3):
        uids = mailbox.fill(20)
        results = together(gateway, 4, lambda caller: caller.call(
            MOVE, message_ids=uids, destination_folder="Archive"))
        assert sorted(result["count"] for result in results) == [0, 0, 0, 20]
    assert (len(mailbox.uids("Archive")), mailbox.uids()) == (60, [])


def test_other_mail_is_moved_while_one_move_waits(gateway, imap_relay, mailbox):
    mailbox.fill(2)
    imap_relay.hang("^UID MOVE 1 ", times=1)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(gateway.caller().call, DELETE, message_id=1)
        imap_relay.wait_until_held()
        gateway.call(DELETE, message_id=2)
        imap_relay.release()
    assert slow.result()["ok"] and len(mailbox.uids("Trash")) == 2


@pytest.mark.parametrize("hidden", [(), ("MOVE",)])
def test_a_message_that_leaves_just_before_its_move(
        gateway, imap_relay, mailbox, hidden):
    imap_relay.hide(*hidden)
    mailbox.fill(3)
    imap_relay.on_command("^UID (MOVE|COPY)", lambda _: mailbox.remove(1),
                          times=1)
    result = gateway.call(DELETE, message_ids=[1, 2, 3])
    assert (result["count"], result["not_found"]) == (2, ["1"])
    assert mailbox.subjects("Trash") == ["Message 2", "Message 3"]


def test_a_move_that_left_mail_behind_is_no_success(
        gateway, imap_relay, mailbox):
    def halve(command):
        command.data = command.data.replace(b" 1:4 ", b" 3:4 ")

    mailbox.fill(4)
    imap_relay.on_command("^UID MOVE", halve, times=1)
    error = gateway.fails(DELETE, message_ids=[1, 2, 3, 4])
    assert (error.details["done"], error.replay) == (["3", "4"], "unknown")
    imap_relay.answer("^UID MOVE", "* OK [COPYUID 14  ]\r\nOK Completed")
    assert gateway.fails(DELETE, message_id=1).code == "upstream_rejected"


def test_a_report_of_a_move_with_no_tag(gateway, imap_relay, mailbox):
    mailbox.fill(1)
    imap_relay.rewrite(rb"\A\* OK (\[COPYUID [^]]*\])[^\r]*", rb"\1")
    assert gateway.call(DELETE, message_id=1)["new_ids"] == {"1": "1"}


def test_gmail_destroys_only_in_its_trash(gateway, imap_relay, mailbox):
    imap_relay.offer("X-GM-EXT-1")
    mailbox.fill(1)
    error = gateway.fails(DELETE, message_id=1, permanent=True)
    assert (error.domain_code, mailbox.uids()) == (
        "unsupported_capability", [1])
    gateway.call(DELETE, message_id=1)
    gateway.call(DELETE, folder="Trash", message_id=1, permanent=True)
    assert mailbox.uids() == mailbox.uids("Trash") == []


def renumber(mailbox, folder):
    mailbox.delete(folder)
    mailbox.create(folder)
    mailbox.fill(2, folder)


@pytest.mark.parametrize("operation, arguments", WRITES)
def test_an_old_id_touches_no_new_message(
        gateway, mailbox, operation, arguments):
    mailbox.create("Work")
    mailbox.fill(2, "Work")
    gateway.call(operation, folder="Work", message_id=2, **arguments)
    renumber(mailbox, "Work")
    error = gateway.fails(operation, folder="Work", message_id=1, **arguments)
    assert (error.status, error.domain_code, error.replay) == (
        409, "uidvalidity_changed", "unsafe")
    assert mailbox.flags(1, "Work") == set()


def test_a_run_ends_when_the_caller_pauses(gateway, imap_relay, mailbox):
    mailbox.create("Work")
    mailbox.fill(2, "Work")
    arguments = {"folder": "Work", "destination_folder": "Archive"}
    start_run(gateway, imap_relay, MOVE, message_id=2, **arguments)
    renumber(mailbox, "Work")
    time.sleep(DISTANT / 3)
    assert gateway.fails(MOVE, message_id=1, **arguments).status == 409
    assert mailbox.uids("Work") == [1, 2]


def test_a_renumbering_under_a_move_is_owned_up_to(
        gateway, imap_relay, mailbox):
    mailbox.fill(1)
    # After a real one, Dovecot sometimes ends the session instead.
    imap_relay.on_command("^UID MOVE", lambda command: imap_relay.rewrite(
        rb"UIDVALIDITY \d+", b"UIDVALIDITY 7"))
    error = gateway.fails(MOVE, message_id=1, destination_folder="Archive")
    assert (error.domain_code, error.replay) == (
        "uidvalidity_changed", "unsafe")
    assert "may have reached other messages" in error.message
    assert error.details == {"destination_folder": "Archive",
                             "new_ids": {"1": "1"}}


def test_a_folder_left_open_does_not_mislead(gateway, mailbox):
    mailbox.create("Work")
    mailbox.fill(1, "Work")
    gateway.call(MARK, folder="Work", message_id=1)
    renumber(mailbox, "Work")
    result = gateway.call(APPEND, folder="Work", message="Subject: New\n\n")
    assert result["uidvalidity"] == mailbox.uidvalidity("Work")
    assert mailbox.subjects("Work") == ["Message 1", "Message 2", "New"]


def test_after_a_renumbering_writes_must_name_the_numbering(gateway, mailbox):
    mailbox.create("Work")
    old = gateway.call(APPEND, folder="Work", message="A: b\n\n")["uidvalidity"]
    renumber(mailbox, "Work")
    new = gateway.call(APPEND, folder="Work", message="A: b\n\n")["uidvalidity"]
    gateway.kill_workers()
    error = gateway.fails(MARK, folder="Work", message_id=1)
    assert error.status == 409 and "argument uidvalidity" in error.message
    assert gateway.fails(MARK, folder="Work", message_id=1,
                         uidvalidity=old).status == 409
    gateway.call(MARK, folder="Work", message_id=1, uidvalidity=new)
    assert mailbox.flags(1, "Work") == {"\\Seen"}


def test_a_message_is_stored_with_crlf(gateway, mailbox):
    result = gateway.call(APPEND, message="Subject: é\n\na\rb\r\n{3}\n")
    assert (result["flags"], result["message_id"]) == (["\\Seen"], "1")
    assert mailbox.raw(1) == "Subject: é\r\n\r\na\r\nb\r\n{3}\r\n".encode()
    gateway.call(APPEND, message="A: b\n\n", flags=[])
    assert mailbox.flags(2) == set()
    for message in (None, " \n", "a\0b"):
        assert gateway.fails(APPEND, message=message).status == 422
    assert gateway.fails(APPEND, message="A: b", flags=["x"]).status == 403


def test_a_draft_goes_to_the_drafts_folder(serve, mailbox):
    gateway = serve(imap={"folders": {"Aside": {"kind": "DRAFTS"}}})
    result = gateway.call("imap:save_draft", message="Subject: Hi\n\n")
    assert (result["folder"], result["flags"]) == (
        "Drafts", ["\\Draft", "\\Seen"])
    assert mailbox.flags(result["message_id"], "Drafts") == {
        "\\Draft", "\\Seen"}
    gateway.reload(imap={"folders": dict.fromkeys(
        ("Aside", "Drafts"), {"kind": None})})
    assert gateway.fails("imap:save_draft", message="A: b").status == 422


def test_a_draft_is_composed_from_its_parts(gateway, mailbox, user):
    result = gateway.call("imap:save_draft", to=["Zoë <z@example.org>"],
                          subject="Grüße", text_body="Bis später")
    draft = mailbox.message(result["message_id"], "Drafts")
    assert (draft["to"], draft["subject"]) == ("Zoë <z@example.org>", "Grüße")
    assert draft.get_content().strip() == "Bis später"
    assert user.address in draft["from"]
    for arguments in ({}, {"message": "A: b", "subject": "Both"}):
        assert gateway.fails("imap:save_draft", **arguments).status == 422


@pytest.mark.parametrize("operation", [APPEND, "imap:save_draft"])
def test_a_byte_order_mark_is_not_stored(gateway, mailbox, operation):
    uid = gateway.call(operation, folder="Drafts",
                       message="\ufeffSubject: Hi\n\nHi\n")["message_id"]
    assert mailbox.raw(uid, "Drafts") == b"Subject: Hi\r\n\r\nHi\r\n"
