"""An agent's usual jobs, each in a few calls, by the client and by MCP."""

import datetime
import json
import os
import random
import re
import subprocess
import threading

import pytest

from lab.deployment import program
from lab.manual import examples
from lab.messages import compose
from lab.process import PATIENCE, wait_for

SENTENCE = "The committee met on Tuesday and went through the agenda. "
INVOICE_DAYS = [(2, 28), (3, 1), (3, 17), (3, 31), (4, 1)]
LINK = "https://example.org/confirm?user=7&code=a1b2"


def pdf(seed, size=30_000):
    return b"%PDF-1.4\n" + random.Random(seed).randbytes(size)


def numbered_from(template):
    return lambda number: template.replace(b"NNN", b"%03d" % number)


def letter(subject, **headers):
    """Return a message of about 12 KB, in text and HTML."""
    text = SENTENCE * 80 + "\n"
    return compose(subject, text, f"<html><p>{text}</p></html>", **headers)


class Agent:
    """Counts its calls, and the bytes that a model would be shown."""

    def __init__(self, route):
        self._route = route
        self.calls = self.bytes = 0

    def __call__(self, operation, **arguments):
        result, shown = self._route(operation, {"account": "bot", **arguments})
        self.calls += 1
        self.bytes += len(shown.encode())
        return result


@pytest.fixture
def office(mailbox):
    """Fills INBOX with 300 messages; returns their ids by kind."""
    ids = {"old": mailbox.fill(154, make=numbered_from(letter("Minutes NNN")),
                               flags=r"\Seen")}
    ids["invoices"] = [mailbox.add(
        compose(f"Invoice {month}-{day}", from_="billing@example.net",
                attachments=[("bill.pdf", "application/pdf",
                              pdf(month * 100 + day, 30_000 * month + day))]),
        flags=r"\Seen", received=datetime.datetime(
            2026, month, day, 12, tzinfo=datetime.timezone.utc))
        for month, day in INVOICE_DAYS]
    ids["newsletters"] = mailbox.fill(120, flags=r"\Seen", make=numbered_from(
        letter("Weekly NNN", list_id="<weekly.example.org>")))
    ids["unread"] = mailbox.fill(21, make=numbered_from(letter("Ask NNN")))
    return ids


@pytest.fixture
def gateway(serve):
    return serve(smtp_policy={"allow_forwarding": True})


@pytest.fixture(params=["client", "mcp"])
def agent(request, gateway, mcp_client, office):
    def by_client(operation, arguments):
        shown = gateway.client("op", "run", operation, "--args",
                               json.dumps(arguments)).stdout
        return json.loads(shown)["result"], shown

    def by_mcp(operation, arguments):
        reply = host.call(operation.replace(":", "_"), **arguments)
        assert not reply.get("isError"), reply
        return reply["structuredContent"], reply["content"][0]["text"]

    if request.param == "client":
        return Agent(by_client)
    host = mcp_client(gateway)
    return Agent(by_mcp)


def ids_of(listing):
    assert listing["next_cursor"] is None
    return [message["id"] for message in listing["messages"]]


def test_triage_the_unread(agent, office, mailbox):
    listing = agent("imap:list_messages", unread=True, limit=50)
    ids = ids_of(listing)
    assert sorted(map(int, ids)) == office["unread"]
    assert all(SENTENCE in item["snippet"] for item in listing["messages"])
    opened = agent("imap:get_message", message_id=ids[0], body="text")
    assert opened["message"]["text_body"].count("agenda") == 80
    agent("imap:mark_message_read", message_ids=ids)
    assert all(r"\Seen" in mailbox.flags(uid) for uid in office["unread"])
    assert agent.calls == 3 and agent.bytes < 40_000


def test_forward_the_invoices_of_march(agent, new_user):
    accountant = new_user()
    ids = ids_of(agent("imap:search_messages", subject="Invoice", fields=["id"],
                       since="2026-03-01", before="2026-04-01"))
    agent("smtp:send_email", to=[accountant.address], subject="March",
          forward=[{"folder": "INBOX", "message_id": uid} for uid in ids])
    uid, = accountant.mailbox.uids()
    parts = accountant.mailbox.message(uid).walk()
    assert {part.get_content() for part in parts
            if part.get_content_type() == "application/pdf"} == {
        pdf(300 + day, 90_000 + day) for day in (1, 17, 31)}
    assert agent.calls == 2


def test_answer_within_a_thread(agent, mailbox, new_user):
    friend = new_user()
    mailbox.add(compose("Lunch", "Shall we?\n", message_id="<1@example.org>"))
    mailbox.add(compose("Re: Lunch", "Friday?\n", from_=friend.address,
                        message_id="<2@example.org>",
                        references="<1@example.org>"))
    newest = ids_of(agent("imap:search_messages", subject="Lunch"))[0]
    thread = agent("imap:get_message", message_id=newest, thread=True)["thread"]
    assert [item["snippet"] for item in thread] == ["Shall we?", "Friday?"]
    agent("smtp:send_email", text_body="Yes.",
          reply_to_message={"folder": "INBOX", "message_id": newest})
    reply = friend.mailbox.message(*friend.mailbox.uids())
    assert (reply["Subject"], reply["In-Reply-To"], reply["References"]) == (
        "Re: Lunch", "<2@example.org>", "<1@example.org> <2@example.org>")
    assert agent.calls == 3


def test_prepare_a_draft_in_any_script(agent, mailbox):
    saved = agent("imap:save_draft", to=["Zoë 李 <zoe@example.org>"],
                  subject="Grüße – こんにちは", text_body="Привет, Zoë ✓")
    draft = mailbox.message(int(saved["message_id"]), "Drafts")
    assert (draft["To"], draft["Subject"], draft.get_content().strip()) == (
        "Zoë 李 <zoe@example.org>", "Grüße – こんにちは", "Привет, Zoë ✓")
    assert agent.calls == 1


def test_archive_the_newsletters(agent, office, mailbox):
    ids = ids_of(agent("imap:list_messages", bulk=True, fields=["id"],
                       limit=1000))
    agent("imap:move_message", message_ids=ids, destination_folder="Archive")
    assert mailbox.uids() == (office["old"] + office["invoices"]
                              + office["unread"])
    assert len(mailbox.uids("Archive")) == 120 and agent.calls == 2


def test_wait_for_a_sign_up_mail_and_take_its_link(agent, gateway, mailbox):
    def deliver_during_the_wait():
        wait_for(lambda: re.search(rb"^arbiter_slots_held 1", gateway.request(
            "GET", "/_metrics_").body, re.M), "the call")
        mailbox.add(compose("Confirm your address", None, (
            f'<td><a href="{LINK.replace("&", "&amp;")}">Confirm</a></td>')))

    delivery = threading.Thread(target=deliver_during_the_wait)
    delivery.start()
    found = agent("imap:search_messages", subject="Confirm", wait_seconds=25)
    delivery.join()
    opened = agent("imap:get_message", message_id=ids_of(found)[0],
                   body="none", links=True)
    assert opened["links"] == [{"text": "Confirm", "url": LINK}]
    assert agent.calls == 2


def test_find_what_fills_the_mailbox(agent, mailbox):
    mailbox.add(compose("Holiday film", attachments=[
        ("film.mp4", "video/mp4", bytes(3_000_000))]), "Archive")
    assert "roots" in agent("imap:get_quota_root")
    folders = agent("imap:list_folders", stats=True)["folders"]
    assert max(folders, key=lambda each: each["bytes"])["name"] == "Archive"
    largest = agent("imap:search_messages", folders=["*"], sort="size", limit=3,
                    fields=["folder", "subject"])["messages"]
    assert [(item["folder"], item["subject"]) for item in largest] == [
        ("Archive", "Holiday film"), ("INBOX", "Invoice 4-1"),
        ("INBOX", "Invoice 3-31")]
    assert agent.calls == 3


def test_the_page_for_agents_can_be_followed(gateway, mailbox, new_user):
    friend = new_user()
    mailbox.add(compose("Lunch", from_=friend.address, attachments=[
        ("menu.txt", "text/plain", b"Soup of the day\n")]))
    mailbox.add(compose("Confirm, the old one"))
    mailbox.add(compose("Confirm, the new one"))
    env = {**gateway.deployment.shell.environment, "ARBITER_URL": gateway.url,
           "PATH": f"{program('arbiter').parent}:{os.environ['PATH']}"}
    shown = ""
    for command in re.split(r"^(?=arbiter )",
                            "".join(examples("arbiter-agent.7")), flags=re.M):
        env["URL"] = "".join(re.findall(r'"url":"(.*?)"', shown))
        shown += subprocess.run(["sh", "-c", command], env=env, check=True,
                                stdout=subprocess.PIPE, text=True,
                                timeout=PATIENCE).stdout
    assert "\nSoup of the day\n" in shown
    assert "the new one" in shown.splitlines()[-1]
    assert friend.mailbox.subjects() == ["Re: Lunch"]
    assert mailbox.subjects("Drafts") == ["Lunch"]
    assert len(mailbox.uids("Archive")) == 2
