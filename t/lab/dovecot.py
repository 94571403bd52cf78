"""Dovecot, serving IMAP and LMTP."""

import base64
import grp
import smtplib
import string
from pathlib import Path
from typing import Iterable

from . import packages, supplies
from .authority import Identity
from .process import PATIENCE, Daemon, free_port

HERE = Path(__file__).parent

# By Dovecot's series.
QUOTA_FIELDS = {
    "2.3": "userdb_quota_rule=*:storage={kib}k:messages={messages}",
    "2.4": "userdb_quota_storage_size={kib}k "
           "userdb_quota_message_count={messages}",
}


class _Template(string.Template):
    delimiter = "@"


class Dovecot(Daemon):
    """`port` is plain and offers STARTTLS; `tls_port` is implicit TLS.

    With `token_url`, XOAUTH2 is offered too, and tokens are checked there.
    """

    def __init__(self, identity: Identity, token_url: str = "") -> None:
        tree = supplies.dovecot()
        program = tree / "usr/sbin/dovecot"
        libraries = packages.library_path(
            tree, "usr/lib/dovecot", "usr/lib/dovecot/modules/old-stats")
        self.series = packages.run(
            "env", f"LD_LIBRARY_PATH={libraries}", program, "--version")[:3]
        if self.series not in QUOTA_FIELDS:
            raise RuntimeError(f"the lab cannot set up Dovecot {self.series}")
        super().__init__("dovecot")
        self.port = free_port()
        self.tls_port = free_port()
        self.mkdir("users", "mail")
        self.write("identity.pem", identity.pem())
        template = "".join((HERE / name).read_text() for name in (
            f"dovecot-{self.series}.conf", "dovecot.conf"))
        config = _Template(template).substitute(
            directory=self.directory, tree=tree, owner=self.owner.pw_name,
            group=grp.getgrgid(self.owner.pw_gid).gr_name,
            port=self.port, tls_port=self.tls_port)
        if token_url:
            config += self._token_config(token_url)
        self.launch(
            [program, "-F", "-c", self.write("dovecot.conf", config)],
            {"LAB_TREE": str(tree),
             "LD_PRELOAD": str(packages.preloadable(HERE / "relocate.c")),
             "LD_LIBRARY_PATH": libraries, "TZ": "UTC"},
            self.tls_port)

    def _token_config(self, url: str) -> str:
        mechanisms = "auth_mechanisms = plain login xoauth2\n"
        settings = (f"tokeninfo_url = {url}\nintrospection_mode = get\n"
                    "username_attribute = email\n")
        if self.series != "2.3":
            return f"{mechanisms}oauth2 {{\n{settings}}}\n"
        return (f"{mechanisms}passdb {{\ndriver = oauth2\n"
                "mechanisms = xoauth2\n"
                f"args = {self.write('oauth2.conf', settings)}\n}}\n")

    @property
    def lmtp_socket(self) -> Path:
        return self.directory / "run/lmtp"

    def add_user(self, name: str, password: str, quota_kib: int = 0,
                 quota_messages: int = 0) -> None:
        """A quota of 0 is none."""
        secret = base64.b64encode(password.encode()).decode()
        quota = QUOTA_FIELDS[self.series].format(
            kib=quota_kib, messages=quota_messages
        ) if quota_kib or quota_messages else ""
        self.write(f"users/{name}",
                   f"{name}:{{PLAIN.BASE64}}{secret}::::::{quota}\n")

    def add_folders(self, user: str, folders: Iterable[str]) -> None:
        """Make plainly named folders on disk, before the user's first login.

        CREATE takes time that grows with the number of folders.
        """
        base = f"mail/{user}/mdbox/mailboxes"
        self.mkdir(f"mail/{user}", f"mail/{user}/mdbox", base)
        for folder in folders:
            self.mkdir(f"{base}/{folder}", f"{base}/{folder}/dbox-Mails")

    def deliver(self, recipient: str, message: bytes) -> None:
        with smtplib.LMTP(str(self.lmtp_socket), local_hostname="lab.test",
                          timeout=PATIENCE) as lmtp:
            lmtp.sendmail("", [recipient], message)
