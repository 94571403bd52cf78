"""A relay that records a conversation and makes a good server misbehave.

It ends the gateway's TLS and speaks plain text to the server behind it. A
`pattern` is a regular expression, searched without regard to case in a
command's line (see dialects.Command). Hooks run on a thread and may block.
`times` and `skip` choose which of the matches a rule applies to.
"""

import asyncio
import contextlib
import enum
import re
from dataclasses import dataclass
from typing import Any, Callable

from .authority import Identity
from .background import Background
from .dialects import Command, Imap, Smtp, Wire
from .process import HOST, wait_for


class When(enum.Enum):
    BEFORE = "the server never gets the command"
    UNANSWERED = "the server carries it out; the final reply is held back"
    AFTER = "the final reply has been passed on"


class _Fault(enum.Enum):
    CUT = enum.auto()
    HANG = enum.auto()


@dataclass
class _Rule:
    when: When | None  # None is each reply, final or not
    pattern: str
    hook: Callable[..., Any]
    times: int | None
    skip: int

    def claims(self, when: When | None, command: Command) -> bool:
        if (when is not self.when or self.times == 0
                or not re.search(self.pattern, command.line, re.IGNORECASE)):
            return False
        if self.skip > 0:
            self.skip -= 1
            return False
        if self.times is not None:
            self.times -= 1
        return True


def _bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


class Relay(Background):
    """`account` holds the settings that send an account through the relay.

    To set: `delay` (seconds added to a round trip) and `split` (bytes of a
    reply in each TLS record; a number, or a function that gives the next).
    To read: `commands`, `verbs`, `replies`, `received` (the gateway's bytes),
    `round_trips`, `accepted`, `connections` (open now) and `peak`.
    """

    def __init__(self, protocol: str, upstream_port: int, identity: Identity,
                 tls: str, port: int = 0) -> None:
        super().__init__()
        self.dialect = {"imap": Imap, "smtp": Smtp}[protocol]
        self.upstream_port = upstream_port
        self.tls = tls
        self.context = identity.server_context()
        self.delay = 0.0
        self.split: int | Callable[[], int] | None = None
        self.hidden: set[str] = set()
        self.added: list[str] = []
        self.rules: list[_Rule] = []
        self.links: set[_Link] = set()
        self.held: list[asyncio.Event] = []
        self.faults: list[BaseException] = []
        self.accepted = self.peak = 0
        self.forget()
        self.port = self.listen(
            self._accept, port, ssl=self.context if tls == "implicit" else None)
        self.account = {"port": self.port, "tls": tls}

    def forget(self) -> None:
        """Start the record of the conversation afresh."""
        self.commands: list[Command] = []
        self.replies: list[bytes] = []
        self.received = bytearray()
        self.round_trips = 0

    @property
    def verbs(self) -> list[str]:
        return [command.verb for command in self.commands]

    @property
    def connections(self) -> int:
        return len(self.links)

    def on_command(self, pattern: str, hook: Callable[[Command], Any],
                   when: When = When.BEFORE, times: int | None = None,
                   skip: int = 0) -> None:
        """BEFORE, `hook` may change `data`, or return text as for answer()."""
        self.rules.append(_Rule(when, pattern, hook, times, skip))

    def on_reply(self, pattern: str, hook: Callable[[bytes], bytes | None],
                 times: int | None = None, skip: int = 0) -> None:
        """`hook` gets each reply with its literals, and may return another."""
        self.rules.append(_Rule(None, pattern, hook, times, skip))

    def answer(self, pattern: str, text: str | bytes, **which: Any) -> None:
        """Reply in the server's place; IMAP's last line gets the tag."""
        self.on_command(pattern, lambda command: text, **which)

    def rewrite(self, old: bytes, new: bytes, pattern: str = "") -> None:
        """Apply re.sub() to every reply."""
        self.on_reply(pattern, lambda reply: re.sub(old, new, reply))

    def cut(self, pattern: str, when: When = When.BEFORE,
            times: int | None = 1, skip: int = 0) -> None:
        self.on_command(pattern, lambda command: _Fault.CUT, when, times, skip)

    def hang(self, pattern: str, when: When = When.BEFORE,
             times: int | None = None, skip: int = 0) -> None:
        """Hold the connection there until release()."""
        self.on_command(pattern, lambda command: _Fault.HANG, when, times, skip)

    def wait_until_held(self, count: int = 1) -> None:
        wait_for(lambda: len(self.held) >= count, f"{count} held connections")

    def release(self) -> None:
        """Drop every rule, and let held connections go on."""
        async def release() -> None:
            self.rules = []
            while self.held:
                self.held.pop().set()

        self.run(release())

    def hide(self, *capabilities: str) -> None:
        self.hidden.update(name.upper() for name in capabilities)

    def offer(self, *capabilities: str) -> None:
        self.added.extend(capabilities)

    def cap(self, limit: int, refusal: str | None = None) -> None:
        """Past `limit` connections, refuse IMAP's login or SMTP's greeting."""
        admitted: set[int] = set()

        async def admit(number: int) -> bool:
            admitted.intersection_update(link.number for link in self.links)
            if len(admitted) < limit:
                admitted.add(number)
            return number in admitted

        self.on_command(self.dialect.LOGIN, lambda command: (
            None if self.run(admit(command.connection))
            else refusal or self.dialect.BUSY))

    def demand_id(self) -> None:
        """Refuse to open a folder on a connection that has not sent ID."""
        known: set[int] = set()
        self.on_command(r'^ID \("', lambda sent: known.add(sent.connection))
        self.on_command(r"^(SELECT|EXAMINE) ", lambda sent: (
            None if sent.connection in known else "NO Unsafe Login"))

    def drop_connections(self, farewell: bytes = b"") -> None:
        """Close every connection, as a server does with idle ones."""
        async def drop() -> None:
            for link in self.links:
                link.client.write(farewell)
                link.task.cancel()
            # A socket closes a turn of the loop after its link is forgotten.
            await asyncio.gather(*(link.task for link in self.links),
                                 return_exceptions=True)

        self.run(drop())

    def stop(self) -> None:
        super().stop()
        if self.faults:
            raise self.faults[0]

    async def _accept(self, reader: asyncio.StreamReader,
                      writer: asyncio.StreamWriter) -> None:
        self.accepted += 1
        link = _Link(self, reader, writer)
        self.links.add(link)
        self.peak = max(self.peak, self.connections)
        try:
            with contextlib.suppress(EOFError, OSError):
                await link.run()
        except Exception as fault:
            self.faults.append(fault)
        finally:
            self.links.remove(link)
            writer.transport.abort()


class _Link:
    """One connection through the relay."""

    def __init__(self, relay: Relay, reader: asyncio.StreamReader,
                 client: asyncio.StreamWriter) -> None:
        self.relay = relay
        self.client = client
        self.number = relay.accepted
        self.task = asyncio.current_task()
        self._wire = Wire(reader, self._arrived)
        self._dialect = relay.dialect(self._write)
        self._pending: list[Command] = []
        self._replied = True
        self._owed_delay = 0.0
        self._awaits_tls = relay.tls == "starttls"

    async def run(self) -> None:
        greeting = Command("GREETING", connection=self.number)
        await self._apply(When.BEFORE, greeting)
        self._pending.append(greeting)
        reader, server = await asyncio.open_connection(
            HOST, self.relay.upstream_port)
        pumps = [asyncio.create_task(self._pass_commands(server)),
                 asyncio.create_task(self._pass_replies(Wire(reader)))]
        try:
            await asyncio.gather(*pumps)
        finally:
            server.close()
            for pump in pumps:
                pump.cancel()

    def _arrived(self, data: bytes) -> None:
        self.relay.received += data
        if self._replied:
            self.relay.round_trips += 1
            self._owed_delay = self.relay.delay
        self._replied = False

    def _write(self, data: bytes) -> None:
        self._replied = True
        self.client.write(data)

    async def _apply(self, when: When, command: Command) -> None:
        for rule in self.relay.rules:
            if not rule.claims(when, command):
                continue
            outcome = await asyncio.to_thread(rule.hook, command)
            if outcome is _Fault.CUT:
                raise EOFError
            if outcome is _Fault.HANG and rule in self.relay.rules:
                self.relay.held.append(released := asyncio.Event())
                await released.wait()
            if isinstance(outcome, (str, bytes)):
                lines = _bytes(outcome).removesuffix(b"\r\n").split(b"\r\n")
                command.answer = b"\r\n".join(
                    [*self._dialect.completion(command, lines), b""])

    async def _pass_commands(self, server: asyncio.StreamWriter) -> None:
        while True:
            command = await self._dialect.read_command(self._wire)
            command.connection = self.number
            self.relay.commands.append(command)
            delay, self._owed_delay = self._owed_delay, 0.0
            await asyncio.sleep(delay)
            await self._apply(When.BEFORE, command)
            if (self._awaits_tls and command.verb == "STARTTLS"
                    and command.answer is None):
                await self._start_tls(command)
                continue
            if self._dialect.expects_reply(command):
                self._pending.append(command)
            server.write(self._dialect.forwarded(command))
            await server.drain()

    async def _start_tls(self, command: Command) -> None:
        reply = await self._edit(command, self._dialect.go_ahead(command))
        self._write(reply)
        await self.client.start_tls(self.relay.context)
        self._awaits_tls = False

    async def _pass_replies(self, server: Wire) -> None:
        while True:
            reply = await self._dialect.read_reply(server)
            done = next((command for command in self._pending
                         if self._dialect.completes(reply, command)), None)
            command = done or next(iter(self._pending), None)
            if done is not None:
                self._pending.remove(done)
                reply = reply if done.answer is None else done.answer
                await self._apply(When.UNANSWERED, done)
            await self._send(await self._edit(command, reply))
            if done is not None:
                await self._apply(When.AFTER, done)

    async def _edit(self, command: Command | None, reply: bytes) -> bytes:
        offers_tls = self._awaits_tls and "STARTTLS" not in self.relay.hidden
        reply = self._dialect.advertise(
            reply, command, self.relay.hidden | {"STARTTLS"},
            self.relay.added + ["STARTTLS"] * offers_tls)
        for rule in self.relay.rules:
            if rule.claims(None, command or Command("")):
                edited = await asyncio.to_thread(rule.hook, reply)
                reply = reply if edited is None else edited
        return reply

    async def _send(self, reply: bytes) -> None:
        self.relay.replies.append(reply)
        start = 0
        while start < len(reply):
            split = self.relay.split or len(reply)
            end = start + (split() if callable(split) else split)
            self._write(reply[start:end])
            await self.client.drain()
            start = end
