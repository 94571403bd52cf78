"""`agent add`, `agent list` and `agent remove`."""

import base64
import hashlib

import pytest

from lab.starter import Starter


@pytest.fixture
def agent(deployment):
    return lambda words, **options: deployment.command(
        "agent", *words.split(), **options)


def status_for(gateway, token):
    return gateway.caller(token).request("GET", "/api/v1/plugins").status


def test_a_token_is_printed_once_and_only_its_digest_kept(agent, deployment):
    done = agent("add helper --grant imap/bot,smtp/bot")
    token = done.stdout.removesuffix("\n")
    assert len(base64.urlsafe_b64decode(token + "=")) == 32
    assert token not in done.stderr
    kept = b"".join(path.read_bytes() for path
                    in deployment.directory.rglob("*") if path.is_file())
    assert token.encode() not in kept
    assert hashlib.sha256(token.encode()).hexdigest().encode() in kept


def test_each_change_applies_at_a_reload(agent, gateway):
    assert status_for(gateway, None) == 200
    added = agent("add helper --grant imap/bot")
    first = added.stdout.strip()
    assert gateway.client_environment()["ARBITER_TLS_PIN"] in added.stderr
    gateway.reload()
    assert [status_for(gateway, each) for each in (None, first)] == [401, 200]

    second = agent("add helper --force").stdout.strip()
    gateway.reload()
    assert [status_for(gateway, each) for each in (first, second)] == [401, 200]

    agent("remove helper")
    gateway.reload()
    assert [status_for(gateway, each) for each in (None, second)] == [401, 401]


def test_names_that_yaml_would_misread_are_listed_in_order(agent):
    for name in ("no", "010", "null"):
        agent(f"add {name} --grant smtp/bot,imap/bot")
    agent("remove no")
    assert agent("list").stdout == (
        "010: smtp/bot, imap/bot\nnull: smtp/bot, imap/bot\n")


def test_force_keeps_the_comments_and_may_change_the_grants(agent, deployment):
    agent("add helper --grant imap/bot")
    path = deployment.config_dir / "arbiter/agent/helper.yaml"
    path.write_text(path.read_text().replace(
        "accounts: [imap/bot]", "accounts:\n# Runs the shop.\n- imap/bot"))
    before = path.read_text()
    done = agent("add helper --grant smtp/bot", status=1)
    assert "--force" in done.stderr and done.stdout == ""
    assert path.read_text() == before
    agent("add helper --grant smtp/bot --force")
    assert agent("list").stdout == "helper: smtp/bot\n"
    assert "# Runs the shop." in path.read_text()


@pytest.mark.parametrize("words, reason", [
    ("add helper --grant imap/bto", "no account imap/bto"),
    ("add helper --grant pop/bot", "unknown plugin"),
    ("add helper --force", "needs --grant"),
    ("remove helper", "no agent 'helper'")])
def test_a_mistake_changes_nothing(agent, deployment, words, reason):
    deployment.write()
    before = {path: path.read_bytes()
              for path in deployment.config_dir.iterdir()}
    assert reason in agent(words, status=1).stderr
    assert before == {path: path.read_bytes()
                      for path in deployment.config_dir.iterdir()}


@pytest.mark.parametrize("command", [
    "agent remove helper", "agent add helper --force",
    "config deactivate --plugin imap --account bot"])
@pytest.mark.parametrize("fault", [
    "etc.broken=${absent}", "etc.broken=${oc.env:UNSET}", "mode",
    "server.tls.source=CERT_FILES", "server.transport=http"])
def test_a_revocation_that_no_server_would_take_says_so(tmp_path, command,
                                                        fault):
    site = Starter(tmp_path)
    site.add_account()
    assert "refuses" not in site.run("agent add helper --grant imap/bot").stderr
    if fault == "mode":
        site.root_file.chmod(0o644)
    else:
        package, setting = fault.rsplit("=")[0].rsplit(".", 1)
        site.write_file("conf/fault.yaml", f"# @package arbiter.{package}\n"
                        f"{setting}: {fault.split('=')[1]}\n")
        site.edit(site.root_file, "- _self_", "- _self_\n  - fault")
    said = site.run(command).stderr
    assert "refuses to reload" in said and "takes the change" not in said


def test_revoking_the_last_agent_and_account_needs_only_a_reload(tmp_path):
    site = Starter(tmp_path)
    site.add_account()
    site.edit(site.root_file, "host: 127.0.0.1", "host: 192.0.2.1")
    site.run("agent add helper --grant imap/bot")
    for command in ("agent remove helper",
                    "config deactivate --plugin imap,smtp --account bot"):
        assert site.run(command).stderr.startswith("A running server takes")


def test_a_keyword_of_packages_is_no_name(agent):
    assert "reserved" in agent("add _global_ --grant imap/bot", status=2).stderr


def test_an_agent_defined_elsewhere_is_not_called_removed(agent, deployment):
    deployment.set("agent.helper",
                   {"token_sha256": "a" * 64, "accounts": ["imap/bot"]})
    assert "still admitted" in agent("remove helper", status=1).stderr
    agent("add helper --grant imap/bot --force", status=1)


def test_a_token_that_another_file_overrides_is_not_given_out(agent,
                                                              deployment):
    agent("add helper --grant imap/bot")
    deployment.set("agent.helper.token_sha256", "a" * 64)
    done = agent("add helper --force", status=1)
    assert "has no effect" in done.stderr and done.stdout == ""


def test_nor_is_one_whose_grants_another_file_overrides(agent, deployment):
    agent("add helper --grant imap/bot")
    deployment.set("agent.helper.accounts", ["imap/bot", "smtp/bot"])
    done = agent("add helper --force --grant imap/bot", status=1)
    assert "arbiter.agent.helper.accounts" in done.stderr and done.stdout == ""
    agent("add helper --force --grant smtp/bot,imap/bot")


def test_a_copy_does_not_take_its_originals_token(agent, deployment):
    agent("add helper --grant imap/bot")
    original = deployment.config_dir / "arbiter/agent/helper.yaml"
    copy = deployment.write_file("conf/arbiter/agent/copy.yaml",
                                 original.read_text())
    done = agent("add copy --force --grant smtp/bot", status=1)
    assert "change arbiter.agent.helper" in done.stderr
    assert copy.read_text() == original.read_text()
    assert agent("list").stdout == "helper: imap/bot\n"


def test_settings_that_are_merged_in_are_not_hidden(agent, deployment):
    deployment.write()
    root = deployment.config_dir / "arbiter-server.yaml"
    text = root.read_text().replace(
        "\narbiter:\n  server:", "\narbiter:\n  <<:\n   server:")
    root.write_text(text)
    assert "by hand" in agent("add helper --grant imap/bot", status=1).stderr
    assert root.read_text() == text


def test_removing_a_handwritten_agent_opens_nothing(agent, deployment):
    deployment.write()
    deployment.write_file(
        "conf/arbiter/agent/helper.yaml", "# @package arbiter.agent.helper\n"
        f"token_sha256: {'a' * 64}\naccounts: [imap/bot]\n")
    deployment.write_file("conf/plugins.yaml",
                          "defaults:\n  - arbiter/agent: [helper]\n")
    agent("remove helper")
    assert deployment.command("config", "show", "--package",
                              "arbiter.server.allow_anonymous").stdout \
        == "false\n"


def test_the_first_agent_makes_a_public_address_servable(agent, deployment):
    deployment.set("server.bind.host", "192.0.2.1")
    deployment.command("config", "check", status=1)
    assert "sha256//" in agent("add helper --grant imap/bot").stderr
    deployment.command("config", "check")
