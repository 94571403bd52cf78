"""The client's settings, and its trust in the server."""

import json
import shutil

import pytest
import yaml

from lab.manual import examples
from lab.peer import Conversation
from lab.wire import new_agent

WRONG_PIN = "sha256//" + "A" * 43 + "="


def write_settings(shell, text):
    path = shell.home / ".arbiter/arbiter-client.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def test_the_url_comes_from_the_first_source_that_has_one(arbiter, shell):
    def shown(*words, **env):
        return arbiter("config", "url", *words, env=env).stdout.split()[1::2]

    assert shown() == ["https://127.0.0.1:8075", "default"]
    path = write_settings(
        shell, '\ufeff# Mine\r\narbiter:\r\n  url: "https://file/"')
    assert shown(ARBITER_URL="") == ["https://file", str(path)]
    assert shown(ARBITER_URL="https://env") == ["https://env", "ARBITER_URL"]
    assert shown("arbiter.url=https://one", "arbiter.url=https://two",
                 ARBITER_URL="https://env") == ["https://one", "override"]


@pytest.mark.parametrize("line", [
    "uri: https://a", "tls_pin: b", "url: 8075", "url:", "url: [a]",
    "url: true", "url: -.5", "url: 0x1f",
    "url: a: b"])
def test_a_wrong_setting_is_reported_with_its_line(arbiter, shell, line):
    path = write_settings(shell, f"arbiter:\n  tls_pin: a\n  {line}\n")
    assert arbiter("config", "url", status=1).stderr.startswith(
        f"Arbiter client config error: {path}:3: ")


def test_the_manuals_settings_are_read(arbiter, shell):
    path = write_settings(shell, *examples("arbiter.1", "FILES"))
    assert f"source: {path}" in arbiter("config", "url").stdout


def test_bootstrap_writes_settings_once(arbiter, shell):
    words = ("bootstrap", "client", "--config-dir=other", "--config-name=x")
    path = shell.home / "other/x.yaml"
    assert arbiter(*words, "arbiter.url=https://a").stdout == f"wrote {path}\n"
    arbiter(*words, "arbiter.url=https://b", status=1)
    assert "https://a" in arbiter("config", "url", *words[2:]).stdout
    arbiter(*words, "arbiter.url=https://b", "--force")
    assert yaml.safe_load(path.read_text()) == {"arbiter": {"url": "https://b"}}


def test_a_key_is_pinned_on_first_use(serve, deployment):
    first = serve()
    first.client("info", "server")
    pin_file, = (deployment.shell.home / ".arbiter/pins").iterdir()
    assert pin_file.read_text().strip() == (
        first.client_environment()["ARBITER_TLS_PIN"])
    first.client("info", "server")
    first.stop()

    shutil.rmtree(deployment.server_data_dir / "tls")
    second = serve()
    assert str(pin_file) in second.client("info", "server", status=1).stderr
    second.client("info", "server", env=second.client_environment())
    second.client("info", "server", env={
        name: value + "\r"
        for name, value in second.client_environment().items()})


def test_a_server_that_cannot_be_known_gets_no_request(
        arbiter, shell, new_peer):
    peer = new_peer(Conversation.hear_request)

    def refusal(*words, **env):
        env = {"ARBITER_URL": f"https://127.0.0.1:{peer.port}", **env}
        return arbiter("info", "server", *words, env=env, status=1).stderr

    assert "does not match" in refusal(ARBITER_TLS_PIN=WRONG_PIN)
    assert "sha256//" in refusal(ARBITER_TLS_PIN="/etc/passwd")
    assert "ARBITER_TLS_PIN" in refusal("--config-dir", "/dev/null/none")
    assert "ARBITER_TLS_PIN" in refusal(ARBITER_TOKEN="secret")
    assert "https://" in refusal(ARBITER_URL=f"http://127.0.0.1:{peer.port}")
    assert peer.heard == []


def test_the_ca_file_applies_whatever_gave_the_url(serve, deployment, lab):
    token, agent = new_agent("imap/bot")
    gateway = serve(agent={"ada": agent})
    (deployment.shell.home / "token").write_text(f"\ufeff{token}\r\n")
    settings = "arbiter:\n  token_file: ~/token\n  tls_ca_file: {}\n"
    write_settings(deployment.shell, settings.format(lab.ca_file))
    assert "tls_ca_file" in gateway.client("op", "list", status=1).stderr
    write_settings(deployment.shell, settings.format(gateway.cert_file))
    listed = gateway.client("op", "list",
                            env={"HTTPS_PROXY": "unusable://127.0.0.1"})
    assert json.loads(listed.stdout) == {"plugins": ["imap"]}


def test_a_relative_path_is_beside_the_settings(serve, deployment):
    token, settings = new_agent("imap/bot")
    gateway = serve(agent={"ada": settings})
    beside = write_settings(
        deployment.shell,
        "arbiter:\n  token_file: token\n  tls_ca_file: server.crt\n").parent
    shutil.copy(gateway.cert_file, beside / "server.crt")
    (beside / "token").write_text(token)
    gateway.client("op", "list")
    (beside / "token").write_text(f"Bearer {token}")
    assert "one token" in gateway.client("op", "list", status=1).stderr
