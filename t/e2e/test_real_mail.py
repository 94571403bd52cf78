"""Mail as it really is reads right: listed, fetched whole and by parts."""

import base64
import codecs
import email.header
import email.utils
import hashlib
import json
import os
import pathlib
import quopri
import random
import re

import pytest

from lab.messages import compose

CASES = pathlib.Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
LISTED = ("id", "subject", "from", "to", "cc", "date", "snippet", "size",
          "attachment_count", "rfc822_message_id", "received")


def enlarged(raw):
    """Pad the header until the message is too large to be fetched whole."""
    header, body = raw.split(b"\r\n\r\n", 1)
    padding = b"\r\nX-Padding: " + b"x" * 900
    return header + padding * 150 + b"\r\n\r\n" + body


def leaf(content_type, body, *fields):
    header = "".join(f"{field}\r\n" for field in
                     (f"Content-Type: {content_type}", *fields))
    body = body.encode() if isinstance(body, str) else body
    return header.encode() + b"\r\n" + body


def multipart(subtype, *parts):
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:12].encode()
    body = b"".join(b"--%s\r\n%s\r\n" % (boundary, part) for part in parts)
    return leaf(f"multipart/{subtype}; boundary={boundary.decode()}",
                body + b"--%s--\r\n" % boundary)


def plain(text, *fields):
    return leaf("text/plain; charset=utf-8", text, *fields)


def html(text):
    return leaf("text/html; charset=utf-8", text)


def binary(name, content):
    return leaf(f'application/octet-stream; name="{name}"',
                base64.encodebytes(content).replace(b"\n", b"\r\n"),
                "Content-Transfer-Encoding: base64")


class Reader:
    """Stores a message whole and enlarged, and reads it in every way."""

    def __init__(self, gateway, mailbox):
        self.gateway = gateway
        self.mailbox = mailbox

    def get(self, uid, **arguments):
        return self.gateway.call("imap:get_message", message_id=uid,
                                 **arguments)["message"]

    def content(self, uid, attachment):
        result = self.gateway.call("imap:get_attachment", message_id=uid,
                                   attachment_id=attachment["id"])
        content = self.gateway.download(result["artifact"]["url"]).body
        assert result["attachment"]["size"] == len(content)
        assert "size_exact" not in result["attachment"]
        return content

    def read_one(self, raw):
        uid = self.mailbox.add(raw)
        item, = self.gateway.call("imap:list_messages", limit=1)["messages"]
        message = self.get(uid)
        assert ([item.get(key) for key in LISTED]
                == [message.get(key) for key in LISTED])
        for attachment in message["attachments"]:
            attachment["bytes"] = self.content(uid, attachment)
            size = attachment.pop("size")
            if attachment.pop("size_exact", True):
                assert size == len(attachment["bytes"])
        for key in ("id", "uid", "size", "received", "flags"):
            del message[key]
        return message

    def read(self, raw):
        whole = self.read_one(raw)
        assert self.read_one(enlarged(raw)) == whole
        return whole


@pytest.fixture
def reader(gateway, mailbox):
    return Reader(gateway, mailbox)


def test_every_case_reads_as_expected(reader):
    assert sorted(EXPECTED) == sorted(p.name for p in CASES.glob("*.eml"))
    for name, expected in EXPECTED.items():
        print(name)
        message = reader.read((CASES / name).read_bytes())
        text = message["text_body"] or ""
        assert message["subject"] == expected["subject"]
        assert email.utils.parseaddr(message["from"]) == (
            expected["from_name"] or "", expected["from_address"])
        assert [email.utils.parseaddr(to)[1] for to in message["to"]] == (
            expected["to_addresses"])
        assert all(part in text for part in expected["text_contains"])
        assert not any(part in text for part in expected["text_excludes"])
        assert all(part in message["html_body"]
                   for part in expected.get("html_contains", []))
        assert message.get("snippet", "") == " ".join(text.split())[:240]
        assert [{"filename": found["filename"],
                 "content_type": found["content_type"],
                 "sha256": hashlib.sha256(found["bytes"]).hexdigest(),
                 "size": len(found["bytes"])}
                for found in message["attachments"]] == expected["attachments"]


# The label, the codec that senders mean by it, and text that needs that codec.
CHARSETS = [
    ("Shift_JIS", "cp932", "髙橋様 ①ｶﾅ C:\\x"), ("EUC-JP", "euc_jp", "会議ｶﾅ"),
    ("iso-2022-jp", "iso2022_jp_ext", "会議ｶﾅ"), ("x-gbk", "gb18030", "堃𠀀"),
    ("Big5", "big5hkscs", "會議嘅"), ("euc-kr", "cp949", "똠방각하"),
    ("iso-2022-kr", "iso2022_kr", "회의"), ("KOI8-R", "koi8_r", "Счёт"),
    ("koi8-u", "koi8_u", "Їжак"), ("windows-1251", "cp1251", "Счёт №1"),
    ("ibm866", "cp866", "Счёт"), ("x-mac-cyrillic", "mac_cyrillic", "Счёт"),
    ("ISO-8859-2", "iso8859_2", "Łódź"), ("cp1250", "cp1250", "„Łódź”"),
    ("latin3", "iso8859_3", "Ĉu ĝi"), ("l4", "iso8859_4", "Rīgā"),
    ("cyrillic", "iso8859_5", "Счёт"), ("iso-8859-6-i", "iso8859_6", "سلام"),
    ("ISO_8859-7:1987", "iso8859_7", "Καλή"), ("latin6", "iso8859_10", "Ŋŧ"),
    ("iso-8859-8-i", "iso8859_8", "שלום"), ("iso-8859-9", "cp1254", "“İş”"),
    ("tis-620", "cp874", "สวัสดี…"), ("iso-8859-13", "iso8859_13", "Rīgā"),
    ("iso-8859-14", "iso8859_14", "ŵŷ"), ("latin-9", "iso8859_15", "€œ"),
    ("iso-8859-16", "iso8859_16", "șț"), ("windows-1253", "cp1253", "Καλή"),
    ("windows-1255", "cp1255", "שלום"), ("windows-1256", "cp1256", "سلام"),
    ("windows-1257", "cp1257", "Rīgā"), ("windows-1258", "cp1258", "đươ"),
    ("macintosh", "mac_roman", "œ™"), ("UTF-16", "utf_16", "Grüße 𠀀"),
    ("utf-16be", "utf_16_be", "Grüße"), ("utf8", "utf_8_sig", "Grüße"),
    ("unicode-1-1-utf-7", "utf_7", "Grüße"), ("us-ascii", "utf_8", "Grüße"),
    ("no-such-charset", "utf_8", "Grüße"), ("big5", "cp950", "約翰‧€～／"),
    ("HZ-GB-2312", "hz", "会议 ~1"),
]


def test_charsets_read_as_python_wrote_them(reader, gateway, mailbox):
    for label, codec, text in CHARSETS:
        encoded = base64.b64encode(text.encode(codec)).decode()
        uid = mailbox.add(leaf(
            f'text/plain; charset="{label}"', encoded,
            "Content-Transfer-Encoding: base64",
            f"Subject: =?{label}?B?{encoded}?="))
        message = reader.get(uid)
        assert (message["subject"], message["text_body"]) == (text, text), label
    listed = gateway.call("imap:list_messages", limit=100)["messages"]
    assert [item["snippet"] for item in reversed(listed)] == [
        text for _, _, text in CHARSETS]


def test_random_messages_read_as_python_wrote_them(reader):
    rng = random.Random(5)

    def words():
        return " ".join("".join(rng.choices("abzéßЖ語😀,;.=?_%'", k=5))
                        for _ in range(rng.randint(1, 12)))

    for _ in range(6):
        subject, text, name = words(), words(), words()[:17].strip()
        files = [(words(), "application/pdf", rng.randbytes(rng.randrange(99)))
                 for _ in range(rng.randrange(3))]
        # EmailMessage loses spaces and quotes when it folds these two.
        folded = email.header.Header(subject, "utf-8").encode(linesep="\r\n")
        sender = email.utils.formataddr((name, "a@example.org"))
        message = reader.read(
            compose("SUBJECT", text, attachments=files, from_="FROM@x")
            .replace(b"SUBJECT", folded.encode())
            .replace(b"FROM@x", sender.encode()))
        assert message["subject"] == subject
        assert message["text_body"] == text + "\r\n"
        assert email.utils.parseaddr(message["from"])[0] == name
        assert [(found["filename"], found["content_type"], found["bytes"])
                for found in message["attachments"]] == files


FORWARDED = b"Subject: Inner\r\n" + multipart(
    "mixed", plain("inner text"), binary("inner.bin", b"inner"))
PICTURE = leaf("image/png", "png", "Content-ID: <p@x>")

# The message, its text and HTML bodies, and the ids of its attachments.
STRUCTURES = {
    "signed, mixed, related and alternative": (
        multipart("signed", multipart(
            "mixed",
            multipart("alternative", plain("one"),
                      multipart("related", html("<p>two"), PICTURE)),
            binary("a.bin", b"a")), leaf("application/pgp-signature", "sig")),
        "one", "<p>two", [3, 4, 5]),
    "a forwarded message is one leaf": (
        multipart("mixed", leaf("message/rfc822", FORWARDED), plain("outer"),
                  binary("b.bin", b"b")),
        "outer", None, [1, 3]),
    "nothing but a forwarded message": (
        leaf("message/rfc822", FORWARDED), None, None, [1]),
    "a digest holds messages": (
        multipart("digest", b"\r\n" + FORWARDED), None, None, [1]),
    "HTML split around a file": (
        multipart("alternative", plain("one two"), multipart(
            "mixed", html("one"), binary("c.bin", b"c"), html("two"))),
        "one two", "one\ntwo", [3]),
    "a blank plain part": (
        multipart("alternative", plain(" \r\n"), html("<p>real</p>")),
        "real", "<p>real</p>", []),
    "related with its main part last": (
        multipart('related; start="<m@x>"', PICTURE,
                  leaf("text/html", "main", "Content-ID: <m@x>")),
        "main", "main", [1]),
    "a named text file before the body": (
        multipart("mixed", leaf("text/plain; name=a.txt", "file"),
                  plain("body")),
        "body", None, [1]),
    "the only text has a name": (
        plain("body", "Content-Disposition: inline; filename=msg.txt"),
        "body", None, []),
    "encrypted": (
        multipart("encrypted", leaf("application/pgp-encrypted", "Version: 1"),
                  leaf("application/octet-stream", "xyz")),
        None, None, [1, 2]),
    "the body is behind a large file": (
        multipart("mixed", binary("big.bin", bytes(20000)), plain("late")),
        "late", None, [1]),
    "the text is behind much style": (
        html(style := f"<style>{'p { margin: 0 } ' * 600}</style>late"),
        "late", style, []),
    "an empty attachment": (
        multipart("mixed", plain("text"), binary("empty", b"")),
        "text", None, [2]),
    "related with its pictures first": (
        multipart("related", PICTURE, html("main")), "main", "main", [1]),
    "a boundary that needed quotes": (
        leaf("multipart/alternative; boundary=--=_1",
             "----=_1\r\n\r\none\r\n----=_1--\r\n"),
        "one", None, []),
    "no closing boundary": (
        leaf("multipart/mixed; boundary=b", "--b\r\n\r\ncut short"),
        "cut short", None, []),
}


def test_the_body_is_what_a_mail_program_would_show(reader):
    for name, (raw, text, markup, numbers) in STRUCTURES.items():
        message = reader.read(raw)
        assert (message["text_body"], message["html_body"],
                [found["id"] for found in message["attachments"]]) == (
            text, markup, [f"part-{number}" for number in numbers]), name
        for found in message["attachments"]:
            if found["content_type"] == "message/rfc822":
                assert found["bytes"] == FORWARDED


LONG = "Your invoice is overdue. " * 9 + "Pay."
STUB = multipart("alternative", plain("See HTML"), html(LONG))
BLANK = multipart("alternative", plain(" "), html(LONG))

# The parts of a mixed message, and its text with body: text and body: both.
TWINS = {
    "a note before a stub": (
        [plain("Warning"), STUB], f"Warning\n{LONG}", "Warning\nSee HTML"),
    "a postscript behind a file": (
        [STUB, binary("a.bin", b"a"), plain("PS")],
        f"{LONG}\nPS", "See HTML\nPS"),
    "a stub and an HTML disclaimer": (
        [STUB, html("Legal")], f"{LONG}\nLegal", "See HTML\nLegal"),
    "HTML and a list's footer": (
        [html("News"), plain("Footer")], *["News\nFooter"] * 2),
    "a blank twin and an HTML disclaimer": (
        [BLANK, html("Legal")], f"{LONG}\nLegal", f"{LONG}\nLegal"),
    "a blank twin and a long footer": (
        [BLANK, plain("f" * 300)], *[f"{LONG}\n{'f' * 300}"] * 2),
    "a blank twin with much style, and a long footer": (
        [multipart("alternative", plain(""),
                   html(f"<style>{'p { margin: 0 } ' * 600}</style>late")),
         plain("f" * 300)], *[f"late\n{'f' * 300}"] * 2),
    "each alternative is judged alone": (
        [multipart("alternative", plain("p" * 200), html("h" * 300)), STUB],
        f"{'p' * 200}\n{LONG}", f"{'p' * 200}\nSee HTML"),
    "a twin in pieces": (
        [multipart("alternative", plain("one"), multipart(
            "mixed", html("one"), binary("a.bin", b"a"), html("two"))),
         plain("PS")], "one\ntwo\nPS", "one\nPS"),
}


def test_html_replaces_only_its_own_plain_twin(reader, mailbox):
    for name, (parts, alone, beside_html) in TWINS.items():
        raw = multipart("mixed", *parts)
        assert reader.read(raw)["text_body"] == beside_html, name
        for uid in mailbox.add(raw), mailbox.add(enlarged(raw)):
            assert reader.get(uid, body="text")["text_body"] == alone, name


def test_the_limit_on_text_from_html_holds_for_all_parts(gateway, mailbox):
    swelling = html("<blockquote>" * 9 + "x<br>\r\n" * 60_000)
    uid = mailbox.add(multipart("mixed", plain("start"), *[swelling] * 4))
    result = gateway.call("imap:get_message", message_id=uid, body="text",
                          offset=2_200_000)
    assert result["message"]["text_body"] == ""
    assert result["body_incomplete"] is True


@pytest.mark.parametrize("lines", [1, 20_000])
def test_a_boundary_that_is_never_found_hides_no_text(reader, gateway, mailbox,
                                                      lines):
    text = "only text\r\n" * lines
    uid = mailbox.add(leaf("multipart/mixed; boundary=b", text))
    item, = gateway.call("imap:list_messages")["messages"]
    assert item["snippet"].startswith("only text")
    assert reader.get(uid)["text_body"] == text


def test_a_badly_written_type_or_encoding_is_understood(reader, mailbox):
    word = "Счёт".encode("koi8_r")
    encoded = base64.b64encode("Счёт".encode())
    for raw in (leaf("text/plain,charset=koi8-r", word),
                leaf("text/html, charset=koi8-r", b"<p>" + word),
                leaf('"text/html"; charset=koi8-r', b"<p>" + word),
                leaf("text", "Счёт"),
                leaf("multipart/mixed,boundary=b", "--b\r\n\r\nСчёт\r\n--b--"),
                *(plain(encoded, f"Content-Transfer-Encoding: {name}")
                  for name in ('"base64"', "'base64'", "base64;"))):
        message = reader.read(raw)
        assert (message["text_body"], message["attachments"]) == (
            "Счёт", []), raw
        nested = mailbox.add(multipart("mixed", raw))
        assert reader.get(nested)["text_body"] == "Счёт", raw


def test_a_part_without_a_header_keeps_its_text(reader, mailbox):
    uid = mailbox.add(multipart("mixed", b"Dear Jo,\r\n\r\nmore", b"last"))
    assert reader.get(uid)["text_body"] == "Dear Jo,\r\n\r\nmore\nlast"


def test_no_piece_of_a_boundary_gets_into_a_snippet(gateway, mailbox):
    # A list first reads 6144 bytes. They end at each place around the HTML's.
    mailbox.fill(40, make=lambda n: multipart("mixed", multipart(
        "related", html(f"<!--{'x' * (6045 + n)}-->word"), PICTURE)))
    listed = gateway.call("imap:list_messages", limit=40)["messages"]
    assert {item["snippet"] for item in listed} == {"word"}


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_converters_are_loaded_only_once(gateway, mailbox):
    # Loading one for each word made a list of such subjects take minutes.
    labels = "koi8-r", "gbk", "sjis", "euc-kr", "latin2"
    mailbox.add(plain("text", "Subject: " + " ".join(
        f"=?{label}?q?a?=" for label in labels * 2)))
    assert gateway.call("imap:list_messages")["messages"][0]["subject"] == (
        "a" * 10)
    maps = pathlib.Path(f"/proc/{gateway.workers()[0]}/maps").read_text()
    assert "KOI8-R.so" in maps


def test_crowded_fields_are_cut(reader, mailbox):
    ids = [f"<{n}@x>" for n in range(3000)]
    message = reader.get(mailbox.add(plain(
        "text", "To: " + "a@x,\r\n " * 3000,
        "References: " + "\r\n ".join(ids))))
    assert message["to"] == ["a@x"] * 500
    assert message["references"] == ids[:1] + ids[-99:]


def test_transfer_encodings_survive_streaming(reader):
    content = random.Random(1).randbytes(150_000)
    pieces = base64.encodebytes(content[:100]) + base64.encodebytes(
        content[100:]).rstrip(b"=\n")
    message = reader.read(multipart(
        "mixed",
        leaf("application/x-a", pieces.replace(b"\n", b"\r\n"),
             "Content-Transfer-Encoding: BASE64"),
        leaf("application/x-b",
             quopri.encodestring(content.replace(b"\n", b"").replace(
                 b"\r", b"")).replace(b"\n", b"\r\n"),
             "Content-Transfer-Encoding: quoted-printable"),
        leaf("application/x-c",
             codecs.encode(content, "uu").replace(b"\n", b"\r\n"),
             "Content-Transfer-Encoding: x-uuencode")))
    assert [found["bytes"] for found in message["attachments"]] == [
        content, re.sub(b"[\r\n]", b"", content), content]


def test_damaged_messages_are_listed_and_read(reader, gateway, mailbox):
    rng = random.Random(7)
    samples = [path.read_bytes() for path in sorted(CASES.glob("*.eml"))]

    def damaged(_):
        raw = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 20)):
            at = rng.randrange(len(raw))
            raw[at:at + rng.randrange(9)] = rng.choice(
                [b"", b"\r\n", b'"', b"=?", b"(", b"<", b"\xff", b"--", b";"])
        return bytes(raw)

    uids = mailbox.fill(100, make=damaged)
    listed = gateway.call("imap:list_messages", limit=100)["messages"]
    assert [int(item["id"]) for item in listed] == uids[::-1]
    for item in listed:
        assert "unreadable" not in item
        assert reader.get(item["id"])["id"] == item["id"]


@pytest.mark.parametrize("depth", [150, 3000])
def test_deep_nesting_ends_in_one_attachment(reader, gateway, mailbox, depth):
    nested = "".join(
        f"Content-Type: multipart/mixed; boundary=b{n}x\r\n\r\n--b{n}x\r\n"
        for n in range(depth)).encode() + plain("bottom")
    uid = mailbox.add(b"Subject: Deep\r\n"
                      + multipart("mixed", plain("top"), nested))
    item, = gateway.call("imap:list_messages")["messages"]
    message = reader.get(uid)
    assert (item["subject"], item["snippet"]) == ("Deep", "top")
    assert message["text_body"] == "top"
    rest, = message["attachments"]
    assert b"bottom" in reader.content(uid, rest)


@pytest.mark.parametrize("label, meta, codec", [
    ("", '<meta charset="koi8-r">', "koi8_r"),
    ("", "<meta http-equiv=Content-Type\r\n"
     ' content="text/html; charset=windows-1251">', "cp1251"),
    ("; charset=us-ascii", "<meta charset=ibm866>", "cp866"),
    ("; charset=utf-8", "<meta charset=koi8-r>", "utf-8"),
    ("", "<meta charset=utf-16>", "utf-8"),
    ("", "<meta charset=koi8-r>", "utf-8-sig"),
])
def test_html_with_no_label_names_its_own_charset(reader, label, meta, codec):
    source = f"<head>{meta}</head>Счёт"
    message = reader.read(leaf(f"text/html{label}", source.encode(codec)))
    assert (message["text_body"], message["html_body"]) == ("Счёт", source)


@pytest.mark.parametrize("markup", [
    "<div>\r\n" * 200_000,
    "<p>word\r\n" * 300_000,
    ("&" * 900 + "\r\n") * 1000,
], ids=["depth", "size", "escapes"])
def test_html_past_a_limit_is_read_in_part(gateway, mailbox, markup):
    uid = mailbox.add(html(f"<p>start</p>{markup}finish"))
    result = gateway.call("imap:get_message", message_id=uid, body="text")
    assert result["message"]["text_body"].startswith("start")
    assert result["body_incomplete"] is True


@pytest.mark.parametrize("make, key", [(plain, "text_body"),
                                       (html, "html_body")])
def test_a_body_ends_at_too_many_controls(gateway, mailbox, make, key):
    uid = mailbox.add(make("start" + "\x01" * 100_001 + "finish"))
    result = gateway.call("imap:get_message", message_id=uid)
    assert result["message"][key] == "start" + "\x01" * 100_000
    assert result["body_incomplete"] is True


@pytest.mark.parametrize("markup", [
    "<p " + " ".join(f"a{n}=1\r\n" for n in range(100_000)) + ">",
    "".join(f"</a{n}>\r\n" for n in range(100_000)),
    "<title>\r\n" * 100_000 + "</title>",
    "<wbr>\r\n" * 1000,
], ids=["attributes", "names", "titles", "breaks"])
def test_crowded_html_is_read_to_its_end(reader, mailbox, markup):
    uid = mailbox.add(html(f"<p>start</p>{markup}finish"))
    assert reader.get(uid, body="text")["text_body"] == "start\n\nfinish"


def test_a_body_past_the_limit_can_be_had_as_a_file(reader, gateway, mailbox):
    text = ("é" * 500 + "\r\n") * 2200
    uid = mailbox.add(plain(text))
    result = gateway.call("imap:get_message", message_id=uid)
    assert result["body_incomplete"] is True
    assert text.startswith(result["message"]["text_body"])
    whole, = result["message"]["attachments"]
    assert reader.content(uid, whole) == text.encode()


def test_five_hundred_parts(reader, mailbox):
    raw = multipart("mixed", *(
        binary(f"{n}.bin", b"%d" % n) if n % 2 else plain(f"text {n}")
        for n in range(500)))
    for uid in mailbox.add(raw), mailbox.add(enlarged(raw)):
        message = reader.get(uid)
        assert message["text_body"].split("\n") == [
            f"text {n}" for n in range(0, 500, 2)]
        assert len(message["attachments"]) == 250
        assert reader.content(uid, message["attachments"][-1]) == b"499"


@pytest.mark.parametrize("given, shown", [
    ("M%C3%A4rz%202026.pdf", "März 2026.pdf"),
    ("a%20b.pdf", "a%20b.pdf"), ("5%EF.pdf", "5%EF.pdf")])
def test_a_name_that_the_server_left_half_decoded(reader, given, shown):
    """Dovecot 2.4 reports the first where a character is split in two."""
    raw = (b"Content-Type: application/pdf\r\nContent-Disposition: attachment;"
           b' filename="%b"\r\n\r\nx\r\n' % given.encode())
    attachment, = reader.read_one(enlarged(raw))["attachments"]
    assert attachment["filename"] == shown
