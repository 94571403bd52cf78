"""A deployment directory, written from Python values."""

import copy
import os
import subprocess
from pathlib import Path
from typing import Any

import yaml

from .process import HOST, PATIENCE, free_port
from .site import User

Tree = dict[str, Any]

SANITIZER_MARKS = ("Sanitizer", "runtime error:")
INHERITED = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS",
             "UBSAN_OPTIONS")

OPEN_IMAP_POLICY = {
    "folder_access": {"rules": [{"allow_glob": "*"}]},
    "operation_defaults": {
        "read": "allow", "search": "allow", "mark_read": "allow",
        "delete": "allow", "folder_append": "allow", "move": True,
        "system_flags": dict.fromkeys(
            ("SEEN", "FLAGGED", "ANSWERED", "DELETED", "DRAFT"), "read_write"),
    },
}
OPEN_SMTP_POLICY = {"sent_copy": {"enabled": False}}


def program(name: str) -> Path:
    """Return a built program: in $ARBITER_BUILD, else in build/dev."""
    default = Path(__file__).parents[2] / "build/dev"
    return Path(os.environ.get("ARBITER_BUILD", default)).resolve() / name


def merge(tree: Tree, changes: Tree) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict):
            merge(tree[key], value)
        else:
            tree[key] = copy.deepcopy(value)


def check_sanitizers(output: str) -> None:
    if any(mark in output for mark in SANITIZER_MARKS):
        raise AssertionError(f"a sanitizer reported:\n{output}")


class Shell:
    """Runs the two programs in `directory`, with a private home."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.home = directory / "home"
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        self.environment = {
            "HOME": str(self.home), "LANG": "C.UTF-8",
            "UBSAN_OPTIONS": "print_stacktrace=1",
            "G_DEBUG": "fatal-criticals", "G_SLICE": "always-malloc",
            **{name: os.environ[name] for name in INHERITED
               if name in os.environ}}

    def run(self, name: str, *arguments: str | Path, status: int | None = 0,
            env: dict[str, str] | None = None,
            **options: Any) -> subprocess.CompletedProcess[Any]:
        """Require exit `status`, unless None. Options are subprocess.run's."""
        options = {"cwd": self.directory, "text": True, "umask": 0o022,
                   "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "timeout": PATIENCE, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([program(name), *arguments], **options,
                              env={**self.environment, **(env or {})})
        check_sanitizers(os.fsdecode(done.stderr or ""))
        if status is not None and done.returncode != status:
            raise AssertionError(f"{name} exited {done.returncode}, not "
                                 f"{status}:\n{done.stdout}{done.stderr}")
        return done


class Deployment:
    """`config` is the tree under the key `arbiter`; write() saves it."""

    def __init__(self, directory: Path) -> None:
        self.shell = Shell(directory)
        self.directory = directory
        self.config_dir = directory / "conf"
        self.server_data_dir = directory / "state/server"
        self.plugin_data_dir = directory / "state/plugins"
        self.config: Tree = {
            "server": {"bind": {"host": HOST, "port": free_port()},
                       "workers": 1},
            "storage": {"server_data_dir": str(self.server_data_dir),
                        "plugin_data_dir": str(self.plugin_data_dir)},
        }
        self._written: str | None = None

    def set(self, path: str, value: Any) -> None:
        """Replace the value at a dotted path, such as "server.workers"."""
        *parents, key = path.split(".")
        tree = self.config
        for parent in parents:
            tree = tree.setdefault(parent, {})
        tree[key] = copy.deepcopy(value)

    def update(self, imap: Tree | None = None, smtp: Tree | None = None,
               imap_policy: Tree | None = None,
               smtp_policy: Tree | None = None, **settings: Any) -> None:
        """Merge changes into the accounts and policies "bot", and the rest."""
        for kind, plugin, changes in (
                ("account", "imap", imap), ("policy", "imap", imap_policy),
                ("account", "smtp", smtp), ("policy", "smtp", smtp_policy)):
            if changes is not None:
                merge(self.config, {kind: {plugin: {"bot": changes}}})
        merge(self.config, settings)

    def add_user(self, user: User, name: str = "bot") -> None:
        """Give `user` both accounts, under open policies of the same name."""
        self.set(f"account.imap.{name}", user.imap_account(policy=name))
        self.set(f"account.smtp.{name}", user.smtp_account(policy=name))
        self.set(f"policy.imap.{name}", OPEN_IMAP_POLICY)
        self.set(f"policy.smtp.{name}", OPEN_SMTP_POLICY)

    def write(self) -> None:
        """Save `config` if it changed, which leaves a command's edits alone."""
        text = yaml.safe_dump({
            "defaults": ["arbiter_app_config_schema", "plugins", "_self_"],
            "arbiter": self.config}, sort_keys=False, allow_unicode=True)
        if self._written is None:
            self.write_file("conf/plugins.yaml", "defaults:\n  - _self_\n")
        if text != self._written:
            # A reload that is under way must not find it empty.
            draft = self.write_file("conf/arbiter-server.new", text)
            draft.replace(draft.with_suffix(".yaml"))
            self._written = text

    def write_file(self, name: str, text: str, mode: int = 0o600) -> Path:
        path = self.directory / name
        for parent in reversed(path.parents):
            parent.mkdir(0o750, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def command(self, *arguments: str | Path,
                **options: Any) -> subprocess.CompletedProcess[Any]:
        """Run arbiter-server on this deployment; see Shell.run()."""
        self.write()
        return self.shell.run("arbiter-server", "--config-dir",
                              self.config_dir, *arguments, **options)
