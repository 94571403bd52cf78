"""A mail site: Dovecot, a submission server, and their users."""

import contextlib
import functools
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from .authority import Authority
from .dovecot import Dovecot
from .mailbox import Mailbox
from .process import HOST
from .submission import DOMAIN, Envelope, Submission

FOLDER_KINDS = {"INBOX": "INBOX", "Sent": "SENT", "Drafts": "DRAFTS",
                "Trash": "TRASH", "Archive": "ARCHIVE", "Junk": "JUNK"}

# Every lab password starts so, which lets a leak of any be spotted.
PASSWORD_MARK = "lab-secret-"


class Lab(contextlib.ExitStack):
    """`token_url` is where Dovecot is to check OAuth2 tokens."""

    def __init__(self, token_url: str = "") -> None:
        super().__init__()
        with contextlib.ExitStack() as stack:
            self.directory = Path(stack.enter_context(
                tempfile.TemporaryDirectory(prefix="lab-")))
            self.authority = Authority(self.directory)
            self.ca_file = self.authority.ca_file
            self.identity = self.authority.issue("localhost", HOST)
            self.dovecot = Dovecot(self.identity, token_url)
            stack.callback(self.dovecot.stop)
            self.submission = Submission(self.identity, self.dovecot)
            stack.callback(self.submission.stop)
            self.push(stack.pop_all())

    def user(self, name: str | None = None, password: str | None = None,
             quota_kib: int = 0, quota_messages: int = 0,
             more_folders: Sequence[str] = ()) -> "User":
        """Return a new user, whose folders are empty."""
        user = User(self, f"{name or 'u' + secrets.token_hex(5)}@{DOMAIN}",
                    password or PASSWORD_MARK + secrets.token_hex(8))
        self.dovecot.add_user(user.address, user.password, quota_kib,
                              quota_messages)
        self.dovecot.add_folders(user.address, more_folders)
        self.submission.passwords[user.address] = user.password
        # Dovecot makes a folder on first use, and can deadlock or refuse if
        # several sessions do that at once.
        with contextlib.closing(user):
            for folder in FOLDER_KINDS:
                user.mailbox.select(folder)
        return user


@dataclass
class User:
    lab: Lab
    address: str
    password: str

    @functools.cached_property
    def mailbox(self) -> Mailbox:
        return self._open_mailbox()

    def _open_mailbox(self) -> Mailbox:
        return Mailbox(self.lab.dovecot.port, self.address, self.password)

    @property
    def sent(self) -> list[Envelope]:
        """What the submission server accepted from this user."""
        return [envelope for envelope in self.lab.submission.envelopes
                if self.address in (envelope.login, envelope.sender)]

    def close(self) -> None:
        if "mailbox" in vars(self):
            vars(self).pop("mailbox").close()

    def _account(self) -> dict[str, Any]:
        return {"policy": "bot", "host": HOST, "username": self.address,
                "password": self.password, "ca_file": str(self.lab.ca_file)}

    def imap_account(self, **changes: Any) -> dict[str, Any]:
        return {**self._account(), "port": self.lab.dovecot.tls_port,
                "tls": "implicit", "default_folder": "INBOX",
                "folders": {name: {"kind": kind}
                            for name, kind in FOLDER_KINDS.items()},
                **changes}

    def smtp_account(self, **changes: Any) -> dict[str, Any]:
        return {**self._account(), "port": self.lab.submission.port,
                "tls": "starttls", "authenticate": True,
                "from_email": self.address, **changes}
