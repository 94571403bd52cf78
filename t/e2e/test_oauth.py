"""OAuth2, against Dovecot's own token checking and an endpoint on loopback."""

import contextlib
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from lab.caller import CallError
from lab.deployment import program
from lab.manual import examples
from lab.namespaces import with_mounts
from lab.oauth import CLIENT_ID, OAuthLab
from lab.process import PATIENCE, wait_for
from lab.site import PASSWORD_MARK
from lab.starter import Starter

MICROSOFT = "https://login.microsoftonline.com/common/oauth2/v2.0/"


@pytest.fixture(scope="module")
def lab():
    with OAuthLab() as running:
        yield running


@pytest.fixture
def sign_in(lab, user, deployment):
    made = lab.provider.sign_in(user.address)
    deployment.update(imap=lab.settings(made), smtp=lab.settings(made))
    return made


def read(caller):
    assert caller.call("imap:list_folders")["folders"]


def send(caller, user):
    before = len(user.sent)
    caller.call("smtp:send_email", to=[user.address], subject="Hi",
                text_body="Hi")
    assert len(user.sent) == before + 1


def test_imap_and_smtp_share_one_token(sign_in, gateway, user):
    read(gateway)
    send(gateway, user)
    assert sign_in.requests == 1


@pytest.mark.parametrize("rotates", [True, False])
def test_an_expired_token_is_renewed_after_a_restart(sign_in, serve, user,
                                                     rotates):
    sign_in.rotates, sign_in.lifetime = rotates, 1
    gateway = serve()
    # On a slow machine even the first token may come too late.
    with contextlib.suppress(CallError):
        read(gateway)
    gateway.stop()
    wait_for(lambda: not any(map(sign_in.is_valid, sign_in.access_tokens)),
             "the token to expire")
    sign_in.lifetime, sign_in.requests, sign_in.stale_logins = 3600, 0, 0
    gateway = serve()
    send(gateway, user)
    read(gateway)
    assert (sign_in.requests, sign_in.stale_logins) == (1, 0)


@pytest.mark.parametrize("protocol", ["imap", "smtp"])
def test_a_token_revoked_early_is_replaced(sign_in, deployment, serve, user,
                                           protocol):
    deployment.command("config", "check", "--live")
    sign_in.access_tokens.clear()
    gateway = serve()
    if protocol == "imap":
        read(gateway)
    else:
        send(gateway, user)
    assert sign_in.requests == 2


def test_racing_workers_refresh_once(sign_in, serve, user):
    gateway = serve(server={"workers": 4})
    callers = [gateway.caller() for _ in range(6)]
    released = threading.Event()
    sign_in.intercept = lambda: released.wait(PATIENCE) and None
    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(send, callers[0], user),
                 *(pool.submit(read, caller) for caller in callers[1:])]
        # A send says that it has started before it connects.
        wait_for(lambda: sign_in.requests and gateway.audit(), "the race")
        released.set()
        for call in calls:
            call.result()
    assert sign_in.requests == 1


def test_a_rotated_token_is_stored_before_it_is_used(sign_in, serve, user,
                                                     imap_relay):
    gateway = serve(imap=imap_relay.account)
    imap_relay.hang("^AUTHENTICATE")
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(read, gateway.caller())
        imap_relay.wait_until_held(1)
        gateway.kill_workers()
        assert call.exception()
    sign_in.access_tokens.clear()
    send(gateway.caller(), user)
    assert sign_in.requests == 2


def test_a_full_disk_spends_no_token(sign_in, serve, deployment):
    deployment.plugin_data_dir.mkdir(parents=True)
    gateway = serve(prefix=with_mounts(
        ["-t", "tmpfs", "-o", "size=1m", "small", deployment.plugin_data_dir]))
    ballast = Path(f"/proc/{gateway.pid}/root{deployment.plugin_data_dir}/fill")
    with pytest.raises(OSError):
        ballast.write_bytes(bytes(2 << 20))
    assert gateway.fails("imap:list_folders").code == "resource_exhausted"
    ballast.unlink()
    read(gateway)
    assert sign_in.requests == 1


def test_a_void_sign_in_says_how_to_get_another(lab, sign_in, gateway, user):
    sign_in.refresh_token = None
    for _ in range(3):
        error = gateway.fails("imap:list_folders")
        assert (error.code, error.replay) == ("upstream_auth_failed", "safe")
        assert "arbiter-server oauth login" in str(error)
        assert PASSWORD_MARK not in str(error)
    assert sign_in.requests == 1

    fresh = lab.settings(lab.provider.sign_in(user.address))
    gateway.reload(imap=fresh, smtp=fresh)
    read(gateway)


def test_a_wrong_client_is_not_taken_for_a_void_sign_in(sign_in, serve):
    gateway = serve(imap={"oauth2": {"client_secret": "mistyped"}})
    message = gateway.fails("imap:list_folders").message
    assert "client_secret" in message and "oauth login" not in message
    message = gateway.fails("imap:list_folders").message
    assert "not tried again" in message and "client_secret" in message


@pytest.mark.parametrize("reply, code", [
    ((400, {"error": "temporarily_unavailable"}), "upstream_unavailable"),
    ((503, b"<html>"), "upstream_unavailable"),
    ((429, {"error": "slow_down"}), "upstream_unavailable"),
    ((200, b"<html>"), "upstream_protocol_error"),
    ((200, {"access_token": "a\x01user=b"}), "upstream_protocol_error"),
    ((200, {"access_token": "a" * 70_000}), "upstream_protocol_error"),
])
def test_a_fault_of_the_endpoint_passes(sign_in, gateway, reply, code):
    sign_in.intercept = lambda: reply
    error = gateway.fails("imap:list_folders")
    assert (error.code, error.replay) == (code, "safe")
    sign_in.intercept = lambda: None
    read(gateway)


def test_the_endpoint_is_verified_even_if_the_mail_server_is_not(lab, sign_in,
                                                                 serve):
    impostor = lab.provider.listen(lab.authority.issue("elsewhere.test"))
    gateway = serve(imap={"verify_peer": False,
                          "oauth2": {"token_url": impostor}})
    assert "certificate" in str(gateway.fails("imap:list_folders"))
    assert sign_in.requests == 0


@pytest.mark.parametrize("url", [
    "http://example.org/token", "http://127.0.0.1@example.org/", "file:///x",
    "example.org/token", ""])
def test_a_token_url_in_clear_text_is_refused(sign_in, deployment, url):
    deployment.update(imap={"oauth2": {"token_url": url}})
    assert "oauth2.token_url: must be an https URL" in deployment.command(
        "config", "check", status=1).stdout


def test_show_hides_the_secrets(sign_in, deployment):
    shown = deployment.command("config", "show").stdout
    assert CLIENT_ID in shown and PASSWORD_MARK not in shown


@pytest.fixture
def site(tmp_path, lab, user):
    """The Microsoft preset, with the lab in place of Microsoft's servers."""
    made = Starter(tmp_path / "site")
    made.add_account("--provider microsoft")
    made.shell.environment["SSL_CERT_FILE"] = str(lab.ca_file)
    for plugin, server, port in (
            ("imap", "outlook.office365.com\nport: 993", lab.dovecot.tls_port),
            ("smtp", "smtp.office365.com\nport: 587", lab.submission.port)):
        path = made.file("account", f"{plugin}/bot")
        made.edit(path, server, f"127.0.0.1\nport: {port}")
        made.edit(path, MICROSOFT + "token", lab.token_url)
    made.edit(made.env_file, "USERNAME=", f"USERNAME={user.address}")
    made.edit(made.env_file, "CLIENT_ID=", f"CLIENT_ID={CLIENT_ID}")
    return made


def log_in(site, browser, provider="microsoft"):
    """Return the exit status and all that `oauth login` printed."""
    name, *words, _ = examples("arbiter-providers.7", "OAUTH2")[1].split()
    with subprocess.Popen(
            [program(name), *words, provider], cwd=site.directory, text=True,
            env=site.shell.environment, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        page = process.stdout.readline().strip()
        output = process.communicate(browser(page) + "\r\n", PATIENCE)
    return process.returncode, "".join(output)


def test_login_writes_a_token_that_works(lab, site, user):
    site.edit(site.env_file, "REFRESH_TOKEN=", "REFRESH_TOKEN= # from Sam")
    assert "oauth login" in site.run("config check").stdout
    for _ in range(2):
        sign_in = lab.provider.sign_in(user.address)
        status, output = log_in(
            site, lambda page: lab.provider.consent(page, sign_in))
        assert status == 0 and PASSWORD_MARK not in output, output
        text = site.env_file.read_text()
        assert text.count("REFRESH_TOKEN") == 1
        assert f"REFRESH_TOKEN={sign_in.refresh_token} # from Sam\n" in text
        site.run("config check --live")
        assert sign_in.requests == 1


@pytest.mark.parametrize("spoil, reason", [
    (lambda address: address[:-1], "another sign-in"),
    (lambda address: address.replace("code=", "code=x"), "invalid_grant"),
    (lambda address: address.replace("code=", "other="), "no code"),
    (lambda address: address + "&error=access_denied%1B", "access_denied\\x1b"),
    (lambda address: "", "not the address")])
def test_a_failed_login_changes_nothing(lab, site, user, spoil, reason):
    before = site.snapshot()
    sign_in = lab.provider.sign_in(user.address)
    status, output = log_in(
        site, lambda page: spoil(lab.provider.consent(page, sign_in)))
    assert status == 1 and reason in output and PASSWORD_MARK not in output
    assert site.snapshot() == before


@pytest.mark.parametrize("provider, token_url, page, scope", [
    ("google", "https://oauth2.googleapis.com/token",
     "https://accounts.google.com/o/oauth2/v2/auth",
     "https://mail.google.com/"),
    ("microsoft", MICROSOFT.replace("common", "contoso") + "token",
     MICROSOFT.replace("common", "contoso") + "authorize",
     "https://outlook.office.com/IMAP.AccessAsUser.All "
     "https://outlook.office.com/SMTP.Send offline_access")])
def test_the_page_is_the_providers(lab, site, provider, token_url, page, scope):
    for plugin in ("imap", "smtp"):
        site.edit(site.file("account", f"{plugin}/bot"), lab.token_url,
                  token_url)
    # With no address pasted, nobody is contacted.
    shown = site.run(f"oauth login --account bot --provider {provider}",
                     status=1).stdout.strip()
    assert shown.startswith(page + "?")
    assert dict(parse_qsl(urlsplit(shown).query))["scope"] == scope


@pytest.mark.parametrize("old, new, reason", [
    ("${oc.env:OAUTH_BOT_ACCOUNT_REFRESH_TOKEN}", "hunter2", "${oc.env:NAME}"),
    ("${oc.env:OAUTH_BOT_ACCOUNT_CLIENT_ID}", "''", "client_id is empty"),
    ("${oc.env:OAUTH_BOT_ACCOUNT_CLIENT_ID}", "other", "--plugin chooses")])
def test_login_finds_a_mistake_before_the_browser_is_opened(site, old, new,
                                                            reason):
    site.edit(site.file("account", "smtp/bot"), old, new)
    done = site.run("oauth login --account bot --provider microsoft", status=1)
    assert reason in done.stderr and done.stdout == ""
    assert "hunter2" not in done.stderr
