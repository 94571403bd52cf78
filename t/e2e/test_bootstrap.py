"""Starter files."""

import os
import re
import stat

import pytest
import yaml

from lab.starter import Starter

BOTH = "bootstrap --plugin imap,smtp --account bot"
PATHS = [f"conf/arbiter/{kind}/{plugin}/{name}.yaml"
         for plugin in ("imap", "smtp")
         for kind, name in (("account", "bot"), ("policy", "bot_policy"))]


@pytest.fixture
def site(tmp_path):
    return Starter(tmp_path)


def report(done):
    return done.stdout.split("\n\n")[0].splitlines()


def test_the_server_files_are_the_usual_scaffold(site):
    assert yaml.safe_load(site.plugins_file.read_text()) == {
        "defaults": ["_self_"]}
    root = yaml.safe_load(site.root_file.read_text())
    assert root["defaults"] == ["arbiter_app_config_schema", "plugins",
                                "_self_"]
    assert root["arbiter"]["env_file"] == "../.arbiter.env"
    assert root["arbiter"]["server"]["bind"]["host"] == "127.0.0.1"
    assert site.run("bootstrap --server").stdout == (
        "unchanged conf/arbiter-server.yaml\nunchanged conf/plugins.yaml\n")


@pytest.mark.parametrize("umask", [0, 0o077])
def test_files_are_private_whatever_the_umask(site, umask):
    done = site.run(BOTH, umask=umask)
    assert report(done) == [f"wrote {path}" for path in PATHS]
    for path in (site.directory / path for path in PATHS):
        assert stat.S_IMODE(path.stat().st_mode) == 0o640
        assert path.parent.stat().st_mode & 0o027 == 0
    assert site.show("arbiter.account") == {}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root gives files away")
def test_what_root_creates_goes_to_the_owner_of_the_directory(site):
    os.chown(site.config_dir, 1, 2)
    site.run(BOTH)
    assert {(path.stat().st_uid, path.stat().st_gid) for path
            in site.config_dir.glob("arbiter/**/*")} == {(1, 2)}


def test_one_changed_file_stops_all_writing(site):
    site.run(BOTH)
    assert report(site.run(BOTH)) == [f"unchanged {path}" for path in PATHS]
    (site.directory / PATHS[0]).unlink()
    (site.directory / PATHS[3]).write_text("# mine\n")
    before = site.snapshot()

    done = site.run(BOTH, status=1)
    assert done.stderr.startswith("Arbiter bootstrap error: ")
    assert PATHS[3] in done.stderr and "--force" in done.stderr
    assert site.run(BOTH + " --dry-mode").stdout.splitlines() == [
        "dry mode; no files changed", f"would create {PATHS[0]}",
        f"would leave unchanged {PATHS[1]}",
        f"would leave unchanged {PATHS[2]}",
        f"would refuse to overwrite changed {PATHS[3]}"]
    assert f"would overwrite {PATHS[3]}" in site.run(
        BOTH + " --dry-mode --force").stdout
    assert site.snapshot() == before

    assert report(site.run(BOTH + " --force")) == [
        f"wrote {path}" for path in PATHS]
    assert "# mine" not in (site.directory / PATHS[3]).read_text()


@pytest.mark.parametrize("old, anonymous", [
    ("arbiter: {}", None),
    ("arbiter: {server: {allow_anonymous: true}}", None),
    ("arbiter: {server: {allow_anonymous: false}}", False),
    ("arbiter: {server: {allow_anonymous: '${oc.env:OPEN}'}}", False),
    ("arbiter: {agent: {helper: {}}}", False),
    ("arbiter: [", False)])
def test_forcing_the_server_files_admits_nobody_new(site, old, anonymous):
    site.root_file.write_text(old)
    done = site.run("bootstrap --server --force")
    assert site.show("arbiter.server.allow_anonymous") is anonymous
    assert ("agent add" in done.stderr) == (anonymous is False)


def test_a_file_saved_on_windows_is_not_a_changed_one(site):
    text = site.root_file.read_bytes().replace(b"\n", b"\r\n")
    site.root_file.write_bytes(b"\xef\xbb\xbf" + text)
    assert "wrote" not in site.run("bootstrap --server").stdout


@pytest.mark.parametrize("options, known", [
    ("--plugin imap,pop", "imap, smtp"),
    ("--plugin imap --variant open", "default-open"),
    ("--plugin imap --provider aol", "fastmail"),
])
def test_an_unknown_choice_lists_the_known(site, options, known):
    before = site.snapshot()
    assert known in site.run(f"bootstrap {options}", status=1).stderr
    assert site.snapshot() == before


@pytest.mark.parametrize("name, stem", [
    ("my-box", "IMAP_MY_BOX_ACCOUNT"), ("bot_account", "IMAP_BOT_ACCOUNT"),
    ("007", "IMAP_007_ACCOUNT"), ("no", "IMAP_NO_ACCOUNT")])
def test_variables_are_named_after_the_account(site, name, stem):
    site.add_account(name=name, plugins="imap")
    assert site.file("account", f"imap/{name}").read_text().startswith(
        f"# @package arbiter.account.imap.{name}\n"
        "defaults:\n  - schema@_here_\n  - _self_\n")
    assert f"\n{stem}_PASSWORD=\n" in site.env_file.read_text()
    assert f"{name}/{name}_policy" in site.run("config check").stdout


@pytest.mark.parametrize("first, second", [
    ("imap --account bot", "smtp,imap --account bot_account"),
    ("imap --account a-b", "imap --account A_b --force"),
    ("imap --account a-b --provider microsoft",
     "smtp --account a_b --provider microsoft")])
def test_no_account_gets_the_variables_of_another(site, first, second):
    site.run(f"bootstrap --plugin {first}")
    before = site.snapshot()
    assert "choose another name" in site.run(
        f"bootstrap --plugin {second}", status=1).stderr
    assert site.snapshot() == before
    site.run("bootstrap --plugin imap --account bot_account_2")


def test_a_second_view_leaves_an_account_its_variables(site):
    site.run("bootstrap --plugin imap --account bot --provider microsoft")
    site.write_file("conf/arbiter/account/imap/view.yaml",
                    site.file("account", "imap/bot").read_text())
    site.run("bootstrap --plugin smtp --account bot --provider microsoft")
    assert site.file("account", "smtp/bot").exists()


def test_a_policy_alone_and_its_variants(site):
    listed = site.run("bootstrap --plugin imap --policy --list-variants").stdout
    assert re.fullmatch(r"default-closed\t.+\ndefault-open\t.+\n", listed)
    for name, options, first in (("shut", "", "deny_glob"),
                                 ("wide", "--variant default-open",
                                  "allow_glob")):
        done = site.run(f"bootstrap --plugins imap --policies {name} {options}")
        assert report(done) == [f"wrote conf/arbiter/policy/imap/{name}.yaml"]
        policy = yaml.safe_load(site.file("policy", f"imap/{name}").read_text())
        assert policy["folder_access"]["rules"][0] == {first: "*"}
    assert "account/imap/default.yaml" in site.run(
        "bootstrap --plugin imap").stdout


@pytest.mark.parametrize("provider, imap_host, smtp_port, sent, files_copy", [
    ("fastmail", "imap.fastmail.com", 465, "Sent", False),
    ("gmail", "imap.gmail.com", 465, "[Gmail]/Sent Mail", True),
    ("icloud", "imap.mail.me.com", 587, "Sent Messages", False),
    ("microsoft", "outlook.office365.com", 587, "Sent Items", True),
    ("proton", "127.0.0.1", 1025, "Sent", True),
    ("yahoo", "imap.mail.yahoo.com", 465, "Sent", False),
])
def test_a_preset_passes_the_static_check(site, lab, provider, imap_host,
                                          smtp_port, sent, files_copy):
    site.add_account(f"--provider {provider}")
    site.env_file.write_text(re.sub(
        r"^(\w+)=$", lambda found: found[0] + (
            str(lab.ca_file) if "CA_FILE" in found[1] else "x"),
        site.env_file.read_text(), flags=re.MULTILINE))
    assert "from_email: is still the" in site.run("config check").stdout
    site.edit(site.file("account/smtp", "bot"), "agent@example.com", "me@x.org")
    assert "warn" not in site.run("config check").stdout

    imap, smtp = (site.show(f"arbiter.account.{plugin}.bot")
                  for plugin in ("imap", "smtp"))
    assert (imap["host"], smtp["port"]) == (imap_host, smtp_port)
    assert imap["folders"][sent]["kind"] == "SENT"
    assert bool(smtp["sent_copy"]["filed_by_provider"]) == files_copy
    assert imap["oauth2"] == smtp["oauth2"]
    assert (imap["oauth2"] is not None) == (provider == "microsoft")
    policy = site.show("arbiter.policy.imap.bot_policy")
    assert policy["folders"][sent]["folder_append"] == "allow"
