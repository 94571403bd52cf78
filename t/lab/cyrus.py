"""Cyrus as a second IMAP server, and the one on which SETQUOTA works."""

import contextlib
import secrets
import sysconfig
from dataclasses import dataclass
from typing import Any

from . import packages, supplies
from .mailbox import Mailbox
from .process import HOST, Daemon, free_port
from .site import FOLDER_KINDS, PASSWORD_MARK, Lab, User
from .submission import DOMAIN

IMAPD_CONF = """\
servername: {domain}
configdirectory: {directory}/config
defaultpartition: default
partition-default: {directory}/mail
sievedir: {directory}/sieve
temp_path: {directory}
admins: admin
allowplaintext: yes
allowstarttls: yes
munge8bit: no
failedloginpause: 0
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {directory}/sasldb
sasl_mech_list: PLAIN LOGIN
tls_server_cert: {directory}/identity.pem
tls_server_key: {directory}/identity.pem
tls_session_timeout: 0
altnamespace: {modern}
unixhierarchysep: {modern}
"""

CYRUS_CONF = """\
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {config} -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {config}" listen="{host}:{port}"
  imaps cmd="{programs}/imapd -C {config} -s" listen="{host}:{tls_port}"
}}
"""


@dataclass
class CyrusUser(User):
    """`address` is the login name; `root` is its quota root, to the admin."""

    cyrus: "Cyrus"
    root: str

    def _open_mailbox(self) -> Mailbox:
        return Mailbox(self.cyrus.port, self.address, self.password)

    def imap_account(self, **changes: Any) -> dict[str, Any]:
        return super().imap_account(**{"port": self.cyrus.tls_port, **changes})


class Cyrus(Daemon):
    """`port` is plain and offers STARTTLS; `tls_port` is implicit TLS.

    `admin` may SETQUOTA. With `old_names`, folders are named INBOX.Sent.
    """

    def __init__(self, lab: Lab, old_names: bool = False) -> None:
        self._tree = supplies.cyrus()
        super().__init__("cyrus")
        self._lab = lab
        self._old_names = old_names
        self.port = free_port()
        self.tls_port = free_port()
        self.mkdir("mail", "sieve", "config", "config/db", "config/socket",
                   "config/proc", "config/lock", "config/log", "config/msg")
        self.write("identity.pem", lab.identity.pem())
        config = self.write("imapd.conf", IMAPD_CONF.format(
            directory=self.directory, domain=DOMAIN,
            modern="no" if old_names else "yes"))
        programs = self._tree / "usr/lib/cyrus/bin"
        services = self.write("cyrus.conf", CYRUS_CONF.format(
            programs=programs, config=config, host=HOST, port=self.port,
            tls_port=self.tls_port))
        triplet = sysconfig.get_config_var("MULTIARCH")
        self._environment = {
            "CYRUS_USER": self.owner.pw_name,
            "LD_LIBRARY_PATH": packages.library_path(self._tree),
            "SASL_PATH": f"{self._tree}/usr/lib/{triplet}/sasl2"}
        self.admin = self._add_login("admin")
        self.launch([programs / "master", "-D", "-C", config, "-M", services,
                     "-p", self.directory / "pid"],
                    self._environment, self.tls_port)

    def _add_login(self, name: str) -> CyrusUser:
        user = CyrusUser(self._lab, name, PASSWORD_MARK + secrets.token_hex(8),
                         self, f"user{'.' if self._old_names else '/'}{name}")
        packages.run(
            *self.command(self._environment),
            self._tree / "usr/sbin/saslpasswd2", "-p", "-c", "-u", DOMAIN,
            "-f", self.directory / "sasldb", name, given=user.password)
        return user

    def user(self) -> CyrusUser:
        """Return a new user with the usual folders, and no quota."""
        user = self._add_login(f"u{secrets.token_hex(5)}")
        with contextlib.closing(self.admin):
            self.admin.mailbox.create(user.root)
        prefix = "INBOX." if self._old_names else ""
        user.mailbox.create(*(prefix + name for name in FOLDER_KINDS
                              if name != "INBOX"))
        return user
