"""`config activate` and `config deactivate`, which edit the operator's YAML."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.starter import Starter

ACTIVATE = "config activate --plugin imap,smtp --account bot"
DEACTIVATE = "config deactivate --plugin imap,smtp --account bot"
BOTH = {"imap/bot", "smtp/bot"}


@pytest.fixture
def site(tmp_path):
    made = Starter(tmp_path)
    made.run("bootstrap --plugin imap,smtp --account bot")
    made.run("bootstrap --plugin imap --account old")
    return made


def active(site, kind="account"):
    return {f"{plugin}/{name}" for plugin, names
            in site.show(f"arbiter.{kind}").items() for name in names}


def test_activation_and_its_undoing(site):
    site.plugins_file.write_text("defaults:\n  - _self_\n")
    assert site.run(ACTIVATE).stdout == "updated conf/plugins.yaml\n"
    assert site.plugins_file.read_text() == (
        "defaults:\n"
        "  - arbiter/account:\n    - imap/bot\n    - smtp/bot\n"
        "  - arbiter/policy:\n    - imap/bot_policy\n    - smtp/bot_policy\n"
        "  - _self_\n")
    assert site.run(ACTIVATE).stdout == (
        "accounts already active: imap/bot, smtp/bot\n")
    assert site.run(DEACTIVATE).stdout == "updated conf/plugins.yaml\n"
    assert site.plugins_file.read_text() == "defaults:\n  - _self_\n"
    assert site.run("config deactivate --plugins smtp --accounts bot").stdout \
        == "account already inactive: smtp/bot\n"


OLD = "arbiter/account: [imap/old]"
LAYOUTS = {
    "comments": "# é ü 日本\ndefaults: # one\n  # two\n  - arbiter/account: # 3"
                "\n      # four\n      - imap/old # five\n\n  # six\n"
                "  - _self_ # seven\n# eight\n",
    "level dashes": "defaults:\n- arbiter/account:\n  - imap/old\n- _self_\n",
    "no final newline": "defaults:\n  - arbiter/account:\n    - imap/old",
    "inner flow": f"defaults:\n  - {OLD}\n  - _self_\n",
    "all flow": f"{{defaults: [{{{OLD}}}, _self_]}} # note\n",
    "bare pair": f"defaults: [{OLD}]\n",
    "long flow": "defaults:\n  - arbiter/account: [\n      imap/old, # a\n"
                 "    ]\n",
    "single": "defaults:\n  - arbiter/account: 'imap/old' # note\n",
    "plugin group": "defaults:\n  - arbiter/account/imap: old\n",
    "path": "---\ndefaults:\n  - /arbiter/account/imap/old\n...\n",
}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_edited_and_keeps_its_comments(site, layout, windows):
    text = LAYOUTS[layout]
    comments = ["#" + line.split("#")[1] for line in text.splitlines()
                if "#" in line]
    if windows:
        text = "\ufeff" + text.replace("\n", "\r\n")
    site.plugins_file.write_bytes(text.encode())

    site.run(ACTIVATE)
    assert active(site) == BOTH | {"imap/old"}
    site.run("config deactivate --plugin imap --account old")
    assert active(site) == BOTH
    site.run(DEACTIVATE)
    assert active(site) == active(site, "policy") == set()

    after = site.plugins_file.read_bytes().decode()
    assert all(comment in after for comment in comments)
    assert after.startswith("\ufeff") == windows
    assert after.count("\r\n") == (after.count("\n") if windows else 0)


@pytest.mark.parametrize("text", [
    "", "---\n", "# only a note", "defaults: []\n",
    "arbiter:\n  etc: {a: 1}\n",
    "defaults:\n  - arbiter/account: null\n",
    "defaults:\n  - arbiter/account: []\n"])
def test_an_empty_selection_is_filled(site, text):
    site.plugins_file.write_text(text)
    site.run(ACTIVATE)
    assert active(site) == BOTH


ACCOUNTS = "arbiter/account: [imap/bot]"
POLICIES = "arbiter/policy: [imap/bot_policy]"


def write_overlays(site):
    """Each sets max_batch, which the policy's own file makes 200."""
    for name in ("overlay", "arbiter/policy/imap/overlay",
                 "arbiter/account/imap/overlay"):
        site.write_file(f"conf/{name}.yaml", "# @package _global_\narbiter: "
                        "{policy: {imap: {bot_policy: {max_batch: 1}}}}\n")


@pytest.mark.parametrize("entries, batch", [
    ([ACCOUNTS, POLICIES, "overlay", "_self_"], 1),
    (["overlay", ACCOUNTS, POLICIES, "_self_"], 200),
    (["overlay", ACCOUNTS, "arbiter/policy: imap/bot_policy"], 200),
    (["overlay", ACCOUNTS, "arbiter/policy:\n  - imap/bot_policy # a"], 200),
    ([ACCOUNTS, "arbiter/policy: [imap/bot_policy, imap/overlay]"], 1),
    ([POLICIES, "arbiter/account: [imap/bot, imap/overlay]"], 1),
    ([ACCOUNTS, "/arbiter/policy/imap/bot_policy", "overlay"], 1),
])
def test_an_overlay_keeps_its_place_in_the_order(site, entries, batch):
    write_overlays(site)
    site.plugins_file.write_text(
        "defaults:\n" + "".join(f"- {entry}\n" for entry in entries))
    for command in ("deactivate", "activate"):
        site.run(f"config {command} --plugin imap --account bot")
    assert site.show("arbiter.policy.imap.bot_policy.max_batch") == batch


def test_an_overlay_in_the_same_list_stays_last(site):
    write_overlays(site)
    site.plugins_file.write_text("defaults:\n- arbiter/policy: imap/overlay\n")
    assert "also sets arbiter.policy.imap" in site.run(ACTIVATE).stderr
    assert site.show("arbiter.policy.imap.bot_policy.max_batch") == 1


def test_the_older_layout_has_its_root_file_edited(site):
    site.edit(site.root_file, "  - plugins\n", "")
    before = site.snapshot()
    assert site.run(ACTIVATE).stdout == "updated conf/arbiter-server.yaml\n"
    assert active(site) == BOTH
    site.run(DEACTIVATE)
    assert site.snapshot() == before


def test_deactivation_reaches_the_root_file_of_either_layout(site):
    site.edit(site.root_file, "  - plugins\n", f"  - plugins\n  - {OLD}\n")
    site.run("config deactivate --plugin imap --account old")
    assert active(site) == set()


def test_an_account_that_stays_active_is_not_called_inactive(site):
    site.edit(site.root_file, "arbiter:\n",
              "arbiter:\n  account: {imap: {bot: {}}}\n")
    done = site.run(DEACTIVATE, status=1)
    assert "imap/bot is still active" in done.stderr and done.stdout == ""


def test_a_shared_policy_stays_until_its_last_account_goes(site):
    site.edit(site.file("account", "imap/old"), "old_policy", "bot_policy")
    for name in ("bot", "old"):
        site.run(f"config activate --plugin imap --account {name}")
    site.run("config deactivate --plugin imap --account bot")
    assert active(site, "policy") == {"imap/bot_policy"}
    site.run("config deactivate --plugin imap --account old")
    assert active(site, "policy") == set()


def test_a_policy_file_may_have_the_name_of_its_account(site):
    site.file("policy", "imap/bot_policy").rename(
        site.file("policy", "imap/bot"))
    site.run(ACTIVATE)
    assert active(site, "policy") == {"imap/bot_policy", "smtp/bot_policy"}
    assert "imap/bot_policy" not in site.plugins_file.read_text()


@pytest.mark.parametrize("path, text", [
    ("arbiter/account/smtp/bot.yaml", None),
    ("arbiter/account/smtp/bot.yaml", "host: x\n"),
    ("arbiter/account/smtp/bot.yaml", "policy: ../imap/bot_policy\n"),
    ("arbiter/policy/smtp/bot_policy.yaml", None),
    ("plugins.yaml", None),
    ("plugins.yaml", "defaults: [\n"),
    ("plugins.yaml", f"defaults:\n  {OLD}\n"),
    ("plugins.yaml", "defaults:\n  - arbiter/account: {imap: old}\n"),
])
def test_a_missing_or_broken_piece_changes_nothing(site, path, text):
    if text is None:
        (site.config_dir / path).unlink()
    else:
        (site.config_dir / path).write_text(text)
    before = site.snapshot()
    assert path in site.run(ACTIVATE, status=1).stderr
    assert site.snapshot() == before


def test_an_account_whose_file_is_lost_can_be_deactivated(site):
    site.run(ACTIVATE)
    site.file("account", "smtp/bot").unlink()
    site.run(DEACTIVATE)
    assert active(site) == set()


@pytest.mark.parametrize("kind, name", [("account", "new"),
                                        ("policy", "new_policy")])
def test_a_copy_does_not_take_its_originals_place(site, kind, name):
    site.run(ACTIVATE)
    site.run("bootstrap --plugin imap --account new")
    site.file(kind, f"imap/{name}").write_text(
        site.file(kind, f"imap/{name.replace('new', 'bot')}").read_text())
    before = site.snapshot()
    done = site.run("config activate --plugin imap --account new", status=1)
    words = f"imap/{name}.yaml: its '# @package' line"
    assert words in done.stderr
    assert site.snapshot() == before
    site.run("env bootstrap")
    assert words in site.run(
        "config check", f"+arbiter/{kind}=imap/{name}").stdout


@pytest.mark.parametrize("plugin", ["imap", "smtp"])
def test_nor_does_a_copy_that_is_named_after_its_account(site, plugin):
    for each in ("smtp", "imap"):
        original = site.file("policy", f"{each}/bot_policy").rename(
            site.file("policy", f"{each}/bot"))
    site.run(ACTIVATE)
    site.run(f"bootstrap --plugin {plugin} --account new")
    site.file("policy", f"{plugin}/new_policy").unlink()
    site.write_file(f"conf/arbiter/policy/{plugin}/new.yaml",
                    original.read_text())
    before = site.snapshot()
    words = "new.yaml: its '# @package' line"
    assert words in site.run(f"config activate --plugin {plugin} --account new",
                             status=1).stderr
    assert site.snapshot() == before
    site.run(ACTIVATE)
    if plugin == "imap":
        site.run("env bootstrap")
        assert words in site.run("config check +arbiter/policy=imap/new").stdout


def test_a_policy_stays_for_an_account_that_has_no_file(site):
    site.run(ACTIVATE)
    site.edit(site.root_file, "\narbiter:\n", "\narbiter:\n"
              "  account: {imap: {inline: {policy: bot_policy}}}\n")
    assert "SIGHUP" in site.run(DEACTIVATE).stderr
    assert active(site, "policy") == {"imap/bot_policy"}


def test_a_deactivation_that_no_server_would_take_says_so(site):
    site.run(ACTIVATE)
    site.run("env bootstrap")
    site.edit(site.file("account", "smtp/bot"),
              "${oc.env:SMTP_BOT_ACCOUNT_HOST}",
              "${arbiter.account.imap.bot.host}")
    said = site.run("config deactivate --plugin imap --account bot").stderr
    assert "smtp/bot.yaml:" in said and "refuses to reload" in said


def test_mode_owner_and_link_are_kept(site):
    real = site.directory / "selections"
    site.plugins_file.rename(real)
    site.plugins_file.symlink_to(real)
    real.chmod(0o600)
    owner = (1, 2) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(real, *owner)
    site.run(ACTIVATE)
    status = real.stat()
    assert site.plugins_file.is_symlink() and "smtp/bot" in real.read_text()
    assert (status.st_uid, status.st_gid) == owner
    assert stat.S_IMODE(status.st_mode) == 0o600


def test_commands_run_at_once_lose_nothing(site):
    names = [f"n{number}" for number in range(8)]

    def add(name):
        site.run(f"bootstrap --plugin smtp --account {name}")
        site.run(f"config activate --plugin smtp --account {name}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, names * 2))
    assert active(site) == {f"smtp/{name}" for name in names}
    assert site.plugins_file.read_text().count("smtp/") == 2 * len(names)


def test_a_policy_that_mails_anyone_earns_a_warning(site):
    assert site.run(ACTIVATE).stderr == ""
    site.run("bootstrap --plugin smtp --account wide --variant default-open")
    done = site.run("config activate --plugin smtp --account wide")
    assert done.stderr.startswith("warning: smtp/wide: ")


def test_another_file_for_the_same_policy_is_pointed_out(site):
    site.write_file("conf/site.yaml",
                    "arbiter: {policy: {imap: {bot_policy: {}}}}\n")
    site.plugins_file.write_text("defaults: [site, _self_]\n")
    said = site.run(ACTIVATE).stderr
    assert said.count("also sets") == 1 and "policy.imap.bot_policy" in said


def test_agents_that_hold_a_grant_already_are_named(site):
    for name, grant in (("a", "imap/bot"), ("b", "imap/old"),
                        ("c", "imap/old,imap/bot")):
        site.run(f"agent add {name} --grant {grant}")
    assert site.run(ACTIVATE).stderr == (
        "warning: imap/bot is already granted to: a, c\n")


def test_the_status_shows_how_to_activate_the_rest(site):
    site.run("config activate --plugin imap --account bot")
    hint = "    activate:\n      arbiter-server --config-dir conf config " \
           "activate --plugin {} --account {}\n"
    for command in ("activate", "deactivate"):
        assert site.run(f"config {command}").stdout == (
            "installed plugins:\n  imap\n  smtp\naccounts:\n"
            "  bot: ✓ imap  ✗ smtp\n" + hint.format("smtp", "bot")
            + "  old: ✗ imap\n" + hint.format("imap", "old"))


def test_the_status_of_a_new_deployment_shows_how_to_begin(tmp_path):
    site = Starter(tmp_path)
    examples = site.run("config activate").stdout.split(
        "create account configs:\n")[1].splitlines()
    site.run(examples[0].removeprefix("  arbiter-server "))
    assert "bot: ✗ imap\n" in site.run("config activate").stdout
