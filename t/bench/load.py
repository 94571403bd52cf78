"""Load from wrk, which costs little beside the server that it drives."""

import json
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lab import packages, supplies

from .rig import INBOX_SIZE, require


@dataclass
class Load:
    """A GET, or POSTs of `bodies` in turn.

    Each reply must hold every text in `expected`, or be `reply_bytes` long.
    """

    path: str
    bodies: list[Any] = field(default_factory=list)
    expected: list[str] = field(default_factory=list)
    reply_bytes: int | None = None
    callers: int = 8
    headers: dict[str, str] = field(default_factory=dict)

    def but(self, **changes: Any) -> "Load":
        return replace(self, **changes)

    def rate(self, url: str, seconds: int) -> float:
        """Return the successes a second."""
        with tempfile.NamedTemporaryFile("w") as script:
            script.writelines(
                [*(f"request {json.dumps(body)}\n" for body in self.bodies),
                 *(f"expect {text}\n" for text in self.expected)])
            script.flush()
            totals = json.loads(packages.run(
                *supplies.wrk(), "--threads=1", f"--duration={seconds}",
                f"--connections={self.callers}", "--timeout=30",
                f"--script={Path(__file__).with_suffix('.lua')}",
                *(f"--header={name}: {value}"
                  for name, value in self.headers.items()),
                url + self.path, "--", script.name).splitlines()[-1])
        successes = totals["replies"] - totals["refused"]
        require(successes > 0 and totals["wrong"] == 0, totals)
        if self.reply_bytes is not None:
            require(round(totals["bytes"] / totals["replies"])
                    == self.reply_bytes, totals)
        if totals["refused"] or totals["broken"]:
            print(f"(of the calls to {self.path}, {totals['refused']} were "
                  f"refused and {totals['broken']} met a socket error)")
        return successes / totals["microseconds"] * 1e6


def operation(name: str, calls: list[dict[str, Any]],
              expected: list[str]) -> Load:
    return Load(f"/api/v1/operations/{name}",
                [{"args": {"account": "bot", **call}} for call in calls],
                expected)


def over_mcp(load: Load) -> Load:
    tool = load.path.rpartition("/")[2].replace(":", "_")
    return load.but(
        path="/mcp",
        bodies=[{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                 "params": {"name": tool, "arguments": body["args"]}}
                for body in load.bodies],
        headers={**load.headers, "Content-Type": "application/json",
                 "Accept": "application/json, text/event-stream",
                 "MCP-Protocol-Version": "2025-11-25"})


NEWEST = range(INBOX_SIZE, INBOX_SIZE - 20, -1)
LISTS = operation("imap:list_messages", [{"limit": 20}],
                  [f"Message {NEWEST[0]}", f"Message {NEWEST[-1]}"])
GETS = operation("imap:get_message",
                 [{"message_id": str(uid), "body": "both"}
                  for uid in range(1, INBOX_SIZE + 1)],
                 ["<p>End of message "])

# The same work for bare_rate(): the fetches, and the least bytes of a reply.
BARE_LISTS = [f"FETCH {NEWEST[-1]}:* (UID FLAGS)"], 600
BARE_GETS = [f"UID FETCH {uid} (FLAGS BODY.PEEK[])"
             for uid in range(1, INBOX_SIZE + 1)], 10000
