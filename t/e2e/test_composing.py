"""Replies, forwards and attachments, as Python's email package reads them."""

import base64
import email.headerregistry
import hashlib
import random
import re
import resource

import pytest

from lab.gateway import memory_kib
from lab.messages import compose
from lab.sending import FRIEND, SEND, agent, letter, refusal, send
from lab.wire import put

FORWARDING = {"allow_forwarding": True}
PDF = bytes(range(256)) * 40
ALPHABETS = [
    "abcdefghijklmnopqrstuvwxyzABC0123456789", "\"'\\()<>[]@,;:.=?_%*/&",
    "äöüßéñçøÅ", "абвгдеёжзЖ", "αβγδΩ", "日本語のメール漢字", "한국어메일",
    "אבגדה", "العربية", "हिन्दी", "ไทย", "😀🎉👩‍💻", ["=?utf-8?q?a?=", "?=", "--"]]


def stored(uid, folder="INBOX", **more):
    return {"folder": folder, "message_id": str(uid), **more}


def reply(gateway, uid, **changes):
    return gateway.call(SEND, reply_to_message=stored(uid), text_body="Yes.",
                        **changes)


def upload(caller, content, filename="data.bin"):
    answer = put(caller, content, filename).json
    return {"artifact_id": answer["artifact_id"], "nonce": answer["nonce"]}


def files(message):
    return [(part.get_filename(), part.get_content_type(),
             part.get_payload(decode=True))
            for part in message.iter_attachments()]


def words(chance, most, longest, gaps=(" ",)):
    scripts = chance.sample(ALPHABETS, chance.choice([1, 1, 2, 4]))
    if chance.random() < 0.4:
        scripts = ALPHABETS[:chance.randint(1, 2)]
    text = "".join(
        chance.choice(gaps) + "".join(chance.choices(
            chance.choice(scripts), k=chance.randint(1, longest)))
        for _ in range(chance.randint(1, most)))
    return text.lstrip()


def test_what_is_composed_reads_back_identically(gateway, user):
    chance = random.Random(5322)
    for number in range(120):
        names = [words(chance, 4, 8) for _ in range(3)]
        subject = words(chance, 25, chance.choice([8, 90]), (" ", "  ", "\t"))
        text, html = (words(chance, 60, chance.choice([8, 400]),
                            (" ", "\n", " \n", "\n.", "\n\nFrom ")) + "\n"
                      for _ in range(2))
        # Python's reader takes a pair of quotes or brackets off a file name.
        name = words(chance, 5, 12) + ".bin"
        content = chance.randbytes(chance.randrange(300))
        send(gateway, subject=subject, text_body=text, html_body=html,
             to=['"{}" <{}>'.format(re.sub(r'["\\]', r"\\\g<0>", each), FRIEND)
                 for each in names],
             attachments=[{"filename": name, "content_base64":
                           base64.b64encode(content).decode()}])
        raw, message = user.sent[number].content, user.sent[number].message
        assert raw.isascii() and max(map(len, raw.split(b"\r\n"))) <= 998
        assert not any(part.defects for part in message.walk())
        assert message["subject"] == subject
        assert message["to"].addresses == tuple(
            email.headerregistry.Address(each, addr_spec=FRIEND)
            for each in names)
        for kind, body in (("plain", text), ("html", html)):
            assert message.get_body([kind]).get_content() == body.replace(
                "\n", "\r\n")
        assert files(message) == [(name, "application/octet-stream", content)]


def test_a_files_type_goes_by_its_name_unless_it_is_given(gateway, user):
    content = base64.b64encode("Grüße".encode()).decode()
    send(gateway, attachments=[
        {"filename": "a.PDF", "content_base64": content},
        {"filename": "a.txt", "content_base64": content},
        {"filename": "a.xyz", "content_base64": content},
        {"filename": "a.pdf", "content_base64": content,
         "content_type": "image/png"}])
    parts = list(user.sent[0].message.iter_attachments())
    assert [part.get_content_type() for part in parts] == [
        "application/pdf", "text/plain", "application/octet-stream",
        "image/png"]
    assert parts[1].get_content() == "Grüße"


def test_the_longest_arguments_keep_every_line_short(serve, user, mailbox):
    address = "a" * 64 + "@" + ".".join(["b" * 61] * 4) + ".org"
    names = ["é" * 256, "x" * 512, "\\" * 512, "x " * 255 + "x"]
    filenames = ["f" * 900, "é" * 450, '"' * 899 + "x"]
    ids = [f"<{character * 896}@x>" for character in "abc"]
    uid = mailbox.add(f"From: {FRIEND}\r\nMessage-ID: {ids[2]}\r\nReferences: "
                      f"{ids[0]}\r\n {ids[1]}\r\n\r\nx\r\n".encode())
    gateway = serve(smtp={"from_name": names[0]})
    subjects = ["x" * 16384, "x" + " " * 16382 + "x"]
    for subject in subjects:
        reply(gateway, uid, subject=subject,
              to=['"{}" <{}>'.format(name.replace("\\", "\\\\"), address)
                  for name in names],
              attachments=[{"filename": name, "content_base64": "",
                            "content_type": "a/" + "b" * 253}
                           for name in filenames])
    for subject, sent in zip(subjects, user.sent, strict=True):
        assert max(map(len, sent.content.split(b"\r\n"))) <= 998
        assert sent.message["subject"] == subject
        assert sent.message["references"].split() == ids
        assert names == [
            each.display_name for each in sent.message["to"].addresses]
        assert [file[0] for file in files(sent.message)] == filenames


def test_a_content_type_is_written_as_it_was_given(gateway, user):
    given = 'text/csv; name="=?utf-8?q?a=0D=0AX-Evil:_1?="'
    send(gateway, attachments=[
        {"filename": "a", "content_base64": "", "content_type": given}])
    assert f"Content-Type: {given}\r\n".encode() in user.sent[0].content


def test_a_forwarded_text_file_keeps_its_charset(serve, user, mailbox):
    uid = mailbox.add(
        b"Content-Type: text/csv; charset=iso-8859-1\r\n"
        b"Content-Disposition: attachment; filename=a.csv\r\n\r\n\xe9\r\n")
    send(serve(smtp_policy=FORWARDING),
         attachments=[stored(uid, attachment_id="part-1")])
    [part] = user.sent[0].message.iter_attachments()
    assert part.get_content() == "é\r\n"


def test_an_enclosed_message_has_only_crlf_or_is_encoded(gateway, user):
    bodies = [b"a\n.\nb", b"a\r.\rb", b"a\r", b"a\0b"]
    raws = [b"Subject: x\r\n\r\n" + body for body in bodies]
    send(gateway, attachments=[
        {"filename": "m", "content_type": "message/rfc822",
         "content_base64": base64.b64encode(raw).decode()} for raw in raws])
    [sent] = user.sent
    assert not re.search(rb"\r(?!\n)|(?<!\r)\n|\0", sent.content)
    assert b"Subject: x\r\n\r\na\r\n.\r\nb\r\n--" in sent.content
    assert files(sent.message)[1:] == [
        ("m", "application/octet-stream", raw) for raw in raws[1:]]


def test_a_full_disk_sends_no_part_of_a_message(gateway, user):
    [worker] = gateway.workers()
    text = "é" * 50000
    send(gateway, text_body=text)
    size = len(user.sent[0].content)
    for room in (size // 2, size - 1):
        resource.prlimit(
            worker, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        assert refusal(gateway, text_body=text).replay == "safe"
    assert len(user.sent) == 1


def test_a_reply_joins_the_thread(gateway, user, mailbox):
    uid = mailbox.add(compose(
        "RE: re: Größe", from_='"Ada, Ü" <ada@example.org>',
        to=f"{user.address}, bo@example.org", cc="ADA@example.org, c@x.org",
        message_id="<2@example.org>", references="<1@example.org>"))
    assert reply(gateway, uid)["recipients"] == ["ada@example.org"]
    message = user.sent[0].message
    assert message["subject"] == "Re: Größe"
    assert message["to"].addresses[0].display_name == "Ada, Ü"
    assert message["in-reply-to"] == "<2@example.org>"
    assert message["references"] == "<1@example.org> <2@example.org>"
    reply(gateway, uid, reply_all=True)
    assert user.sent[1].message["cc"] == "bo@example.org, c@x.org"
    reply(gateway, uid, to=[FRIEND], subject="Mine")
    assert user.sent[2].recipients == [FRIEND]
    assert user.sent[2].message["subject"] == "Mine"


def test_a_reply_to_our_own_message_goes_to_its_recipients(
        gateway, user, mailbox):
    uid = mailbox.add(compose(from_=user.address, to=FRIEND))
    assert reply(gateway, uid)["recipients"] == [FRIEND]


def test_a_reply_to_that_names_us_leaves_the_author_to_answer(
        gateway, user, mailbox):
    ada, customer = "ada@example.org", "customer@example.org"
    uid = mailbox.add(compose(
        from_=ada, reply_to=user.address.upper(), to=customer))
    assert reply(gateway, uid)["recipients"] == [ada]
    assert reply(gateway, uid, reply_all=True)["recipients"] == [ada, customer]
    assert reply(gateway, uid, reply_all=True, to=[FRIEND])["recipients"] == [
        FRIEND, ada, customer]


def test_a_message_with_no_author_is_not_taken_for_our_own(gateway, mailbox):
    uid = mailbox.add(f"To: {FRIEND}\r\n\r\nx\r\n".encode())
    error = refusal(gateway, to=None, reply_to_message=stored(uid))
    assert "nobody else" in error.message


@pytest.mark.parametrize("count, name", [(700, "P"), (400, "P" * 200)],
                         ids=["many-addresses", "long-header"])
def test_no_recipient_is_taken_from_a_header_that_was_cut(
        gateway, user, mailbox, count, name):
    people = ",\r\n ".join(f"{name} <p{n}@example.com>" for n in range(count))
    uid = mailbox.add(
        f"From: {user.address}\r\nTo: {people}\r\n\r\nx\r\n".encode())
    for way in ({"to": None}, {"reply_all": True}):
        error = refusal(gateway, reply_to_message=stored(uid), **way)
        assert error.status == 422 and "to and cc yourself" in error.message
    reply(gateway, uid, reply_all=True, to=[FRIEND], cc=[])
    assert [sent.recipients for sent in user.sent] == [[FRIEND]]


def test_derived_recipients_pass_the_same_policy(serve, user, mailbox):
    gateway = serve(smtp_policy={
        "recipient_policy": {"allowed_domain_patterns": ["example.org"]},
        "limits": {"max_recipients_per_message": 2}})
    for expected, headers in [
            ("allowed_recipients", {"reply_to": "evil@bad.org"}),
            ("allowed_recipients",
             {"reply_to": '"<ada@example.org>" <evil@bad.org>'}),
            ("allowed_recipients", {"cc": "evil@bad.org"}),
            ("invalid_arguments", {"reply_to": "evil%bad.org@example.org"}),
            ("max_recipients_per_message",
             {"cc": "b@example.org, c@example.org"})]:
        uid = mailbox.add(compose(to=user.address, **headers))
        error = gateway.fails(SEND, reply_to_message=stored(uid),
                              reply_all=True, text_body="Yes.")
        assert error.domain_code == expected
    assert user.sent == []


def test_a_strangers_headers_cannot_add_to_ours(serve, user, mailbox):
    uid = mailbox.add(
        b"From: =?utf-8?q?A=0D=0ABcc=3A_e=40bad.org?= <ada@example.org>\r\n"
        b"Subject: =?utf-8?q?Hi=0D=0AX-Evil:_1?=\r\n"
        b"Message-ID: <\xff@x>\r\nContent-Type: application/pdf;\r\n"
        b" name*=utf-8''a%0D%0AX-Evil%3A%201\r\n\r\nx\r\n")
    reply(serve(smtp_policy=FORWARDING), uid,
          attachments=[stored(uid, attachment_id="part-1")])
    [envelope] = user.sent
    assert envelope.recipients == ["ada@example.org"]
    assert envelope.content.isascii()
    assert not re.search(rb"\n(X-Evil|Bcc)", envelope.content)


@pytest.mark.parametrize("size", [10, 100_000])
def test_attachments_of_one_message_are_looked_up_once(
        serve, user, mailbox, imap_relay, size):
    def file(folder, part):
        return (f"{part}.bin", "application/x-bin",
                f"{folder} {part}".encode().ljust(size))

    for folder in ("INBOX", "Junk"):
        mailbox.add(compose(attachments=[file(folder, 2), file(folder, 3)]),
                    folder)
    wanted = [("INBOX", 3), ("INBOX", 2), ("Junk", 2), ("Junk", 3)]
    send(serve(imap=imap_relay.account, smtp_policy=FORWARDING),
         attachments=[stored(1, folder, attachment_id=f"part-{part}")
                      for folder, part in wanted])
    assert files(user.sent[0].message) == [file(*each) for each in wanted]
    assert sum(b"BODYSTRUCTURE" in reply for reply in imap_relay.replies) == 2


def test_forwarding_attaches_each_message_whole(serve, user, mailbox):
    plain = compose("Invoice", attachments=[("é.pdf", "application/pdf", PDF)])
    eight_bit = compose("Größe", text="Grüße\n.\n")
    uids = [mailbox.add(plain), mailbox.add(eight_bit)]
    gateway = serve(smtp_policy=FORWARDING)
    send(gateway, text_body=None, forward=[stored(uids[0])],
         attachments=[stored(uids[0], attachment_id="part-2")])
    send(gateway, forward=[*map(stored, uids)])
    first, second = user.sent
    assert files(first.message) == [
        (None, "message/rfc822", None), ("é.pdf", "application/pdf", PDF)]
    assert "BODY=8BITMIME" not in first.options
    assert "BODY=8BITMIME" in second.options
    assert plain in second.content and eight_bit in second.content
    assert [part["content-transfer-encoding"] for part in (
        second.message, *second.message.iter_attachments())] == [
            "8bit", "7bit", "8bit"]
    assert mailbox.flags(uids[0]) == set()


@pytest.mark.parametrize("rest, expected", [
    (b"\r\nBcc: body\r\n", b"\r\nBcc: body\r\n"),
    (b"Bcc: secret", b""),
    (b"Z: end", b"Z: end"),
], ids=["body", "ends-in-bcc", "ends-in-another"])
def test_a_forward_reveals_no_bcc(serve, user, mailbox, rest, expected):
    blind = [b"Bcc: secret@example.org,\r\n secret\r\n\tsecret\r\n",
             b"RESENT-bcc:secret\r\n", b"bCC \t: secret\r\n", b"Bcc:\r\n"]
    plain = [b"Bcc-Count: 1\r\n", b"X-Bcc: 1\r\n Bcc: folded\r\n", b"A:\r\n",
             b"Resent-To: a@example.org\r\n"]
    # So many that the pieces in which they stream end at all sorts of places.
    fields = blind + random.Random(1).choices(blind + plain, k=60_000)
    uid = mailbox.add(b"".join(fields) + rest)
    send(serve(smtp_policy=FORWARDING), forward=[stored(uid)])
    enclosed = re.search(rb"message/rfc822.*?\r\n\r\n(.*)\r\n--",
                         user.sent[0].content, re.DOTALL)[1]
    kept = b"".join(field for field in fields if field in plain) + expected
    assert enclosed.split(b"\n") == kept.split(b"\n")


def test_a_message_that_smtp_cannot_carry_goes_as_a_file(serve, user, mailbox):
    raw = b"Subject: Long\r\n\r\n" + b"x" * 70000 + b"\r\n"
    send(serve(smtp_policy=FORWARDING), forward=[stored(mailbox.add(raw))])
    assert files(user.sent[0].message) == [
        ("message.eml", "application/octet-stream", raw)]


def test_eight_bits_are_not_sent_unannounced(serve, smtp_relay, mailbox):
    smtp_relay.hide("8BITMIME")
    gateway = serve(smtp=smtp_relay.account, smtp_policy=FORWARDING)
    error = refusal(gateway, forward=[stored(mailbox.add(compose(text="é")))])
    assert error.domain_code == "unsupported_capability"


def test_stored_mail_leaves_only_as_policy_allows(serve, user, mailbox):
    raw = compose(attachments=[("a.pdf", "application/pdf", PDF)])
    uid, private = mailbox.add(raw), mailbox.add(raw, "Archive")
    gateway = serve(
        imap_policy={"folders": {"Archive": {"read": "deny"}}},
        agent={"both": agent("both", ["smtp/bot", "imap/bot"]),
               "sender": agent("sender", ["smtp/bot"])})
    both, sender = gateway.caller("both"), gateway.caller("sender")

    def ways(uid, folder):
        return [{"forward": [stored(uid, folder)]},
                {"attachments": [stored(uid, folder, attachment_id="part-2")]},
                {"reply_to_message": stored(uid, folder)}]

    for way in ways(uid, "INBOX")[:2]:
        assert refusal(both, **way).domain_code == "allow_forwarding"
    artifact = both.call("imap:get_attachment", message_id=uid,
                         attachment_id="part-2")["artifact"]
    assert refusal(both, attachments=[{
        "artifact_id": artifact["id"],
        "nonce": artifact["url"].split("nonce=")[1]}]).status == 404
    gateway.reload(smtp_policy=FORWARDING)
    for way in ways(private, "Archive"):
        assert refusal(both, **way).status == 403
    for way in ways(uid, "INBOX"):
        assert refusal(sender, **way).status in (403, 422)
    assert refusal(both, forward=[stored(uid + 99)]).status == 404
    assert refusal(both, forward=[stored(uid, uidvalidity=1)]).status == 409
    assert user.sent == []


def test_an_upload_serves_only_its_uploader(serve, user):
    gateway = serve(agent={name: agent(name, ["smtp/bot"]) for name in "ab"})
    owner = gateway.caller("a")
    item = upload(owner, PDF)
    assert refusal(gateway.caller("b"), attachments=[item]).status == 404
    send(owner, attachments=[
        item, {**item, "filename": "b.pdf", "content_type": "application/pdf"}])
    assert files(user.sent[0].message) == [
        ("data.bin", "application/octet-stream", PDF),
        ("b.pdf", "application/pdf", PDF)]


def test_malformed_attachments_are_refused(gateway):
    for item in ({}, {"filename": "a"}, {"content_base64": "YQ=="},
                 {"filename": " ", "content_base64": "YQ=="},
                 {"filename": "a", "content_base64": "Y!Q=="},
                 {"filename": "a", "content_base64": "YQ==YQ=="},
                 {"filename": "a", "content_base64": "YQ==", "nonce": "n"},
                 {"filename": "a", "content_base64": "", "content_type": "pdf"},
                 {"message_id": "1"}):
        error = refusal(gateway, attachments=[item])
        assert error.status == 422 and "attachments[0]" in error.message


def test_the_size_limit_counts_the_encoded_message(serve, user):
    gateway = serve(smtp_policy={"limits": {"max_message_bytes": 12000}})
    item = upload(gateway, PDF)
    assert refusal(gateway, attachments=[item]).domain_code == (
        "max_message_bytes")
    assert gateway.check(SEND, **letter(attachments=[item]))[
        "failed_gate"] == "max_message_bytes"
    assert user.sent == []


def test_a_large_attachment_is_never_whole_in_memory(serve, new_peer):
    digest = hashlib.sha256()

    def script(talk):
        for answer in ("220 hi", "250 hi", "250 ok", "250 ok"):
            talk.say(answer)
            talk.hear()
        talk.say("354 go")
        lines = list(iter(talk.hear, "."))
        start = lines.index("Content-Transfer-Encoding: base64") + 1
        digest.update(base64.b64decode("".join(lines[start:-1])))
        talk.say("250 ok")

    gateway = serve(smtp={**new_peer(script).account, "authenticate": False},
                    smtp_policy={"limits": {"max_message_bytes": None}},
                    env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
    content = random.Random(1).randbytes(20 << 20)
    item = upload(gateway, content)
    [worker] = gateway.workers()
    before = memory_kib(worker)
    send(gateway, attachments=[item])
    assert memory_kib(worker) - before < 12 << 10
    assert digest.digest() == hashlib.sha256(content).digest()
