"""SIGHUP."""

import fcntl
import hashlib
import os
import signal
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from lab.load import load
from lab.messages import compose
from lab.namespaces import private_network
from lab.process import HOST, free_port, is_listening, wait_for

REFUSED = "reload refused"
ANSWER_SECONDS = 10


def accounts(caller):
    return [entry["account"] for entry in
            caller.get("/api/v1/plugins/imap/accounts")["accounts"]]


def list_messages(caller):
    return caller.call("imap:list_messages")


def certificate_settings(identity):
    return {"tls": {"source": "CERT_FILES",
                    "cert_file": str(identity.cert_file),
                    "key_file": str(identity.key_file)}}


def test_changes_apply_on_every_connection_under_load(
        serve, deployment, new_user, lab):
    other = new_user()
    deployment.write_file("conf/arbiter/account/imap/other.yaml", f"""\
# @package arbiter.account.imap.other
policy: other
host: {HOST}
port: {other.imap_account()["port"]}
ca_file: {lab.ca_file}
username: {other.address}
password: ${{oc.env:OTHER_PASSWORD}}
""")
    policy = """\
# @package arbiter.policy.imap.other
folder_access: {rules: [{allow_glob: "*"}]}
operation_defaults: {read: %s}
"""
    deployment.write_file("conf/arbiter/policy/imap/other.yaml",
                          policy % "allow")
    deployment.write_file(".env", "OTHER_PASSWORD=wrong\n")
    gateway = serve(env_file="../.env", server={"workers": 3})
    callers = [gateway.caller() for _ in range(6)]
    assert all(accounts(caller) == ["bot"] for caller in callers)
    sockets = [caller.connection.sock for caller in callers]

    def outcomes():
        return {caller.request(
            "POST", "/api/v1/operations/imap:list_messages",
            {"args": {"account": "other", "folder": "INBOX"}},
        ).json.get("error", {}).get("code") for caller in callers}

    with load(gateway, list_messages):
        deployment.command("config", "activate", "--plugin", "imap",
                           "--account", "other")
        gateway.reload()
        assert all(accounts(caller) == ["bot", "other"] for caller in callers)
        assert outcomes() == {"upstream_auth_failed"}

        deployment.write_file(".env", f"OTHER_PASSWORD={other.password}\n")
        gateway.reload()
        assert outcomes() == {None}

        deployment.write_file("conf/arbiter/policy/imap/other.yaml",
                              policy % "deny")
        gateway.reload()
        assert outcomes() == {"policy_denied"}
    assert [caller.connection.sock for caller in callers] == sockets


def test_a_new_certificate_serves_the_next_connection(serve, lab):
    gateway = serve(server={"workers": 2})
    with load(gateway, list_messages) as progress:
        for _ in range(3):
            identity = lab.authority.issue(HOST)
            gateway.reload(server=certificate_settings(identity))
            for _ in range(4):
                with gateway.connect() as connection:
                    assert connection.getpeercert(True) == (
                        ssl.PEM_cert_to_DER_cert(
                            identity.cert_file.read_text()))
            progress()


def test_a_burst_of_signals_ends_on_the_last_change(serve):
    gateway = serve(server={"workers": 2})
    with load(gateway, list_messages):
        for _ in range(100):
            gateway.process.send_signal(signal.SIGHUP)
        gateway.reload(deployment_scope="staged", expect="reload")
        wait_for(lambda: gateway.get("/api/v1/info")["deployment_scope"]
                 == "staged")


def test_pools_stay_warm(serve, imap_relay):
    gateway = serve(imap=imap_relay.account)
    list_messages(gateway)
    imap_relay.forget()
    gateway.reload(deployment_scope="staged")
    list_messages(gateway)
    assert "EXAMINE" in imap_relay.verbs
    assert not {"LOGIN", "AUTHENTICATE"} & set(imap_relay.verbs)


def test_a_running_call_finishes_as_it_began(serve, imap_relay):
    gateway = serve(imap=imap_relay.account)
    imap_relay.hang("^EXAMINE")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(list_messages, gateway.caller())
        imap_relay.wait_until_held(1)
        gateway.reload(imap_policy={"operation_defaults": {"read": "deny"}})
        assert gateway.fails("imap:list_messages").code == "policy_denied"
        imap_relay.release()
        assert running.result()["messages"] == []


def start_waiting(gateway, relay, pool):
    waiting = pool.submit(gateway.caller().call, "imap:search_messages",
                          subject="Confirm", wait_seconds=25)
    wait_for(lambda: any(b"SEARCH" in reply for reply in relay.replies),
             "a first look")
    return waiting


def test_a_wait_shows_no_mail_that_came_after_a_revocation(
        serve, imap_relay, mailbox):
    gateway = serve(imap=imap_relay.account)
    with ThreadPoolExecutor() as pool:
        waiting = start_waiting(gateway, imap_relay, pool)
        gateway.reload(imap_policy={"operation_defaults": {"search": "deny"}})
        mailbox.add(compose("Confirm"))
        result = waiting.result()
    assert (result["messages"], result["timed_out"]) == ([], True)


def test_a_wait_is_answered_when_the_server_stops(serve, imap_relay):
    gateway = serve(imap=imap_relay.account)
    with ThreadPoolExecutor() as pool:
        waiting = start_waiting(gateway, imap_relay, pool)
        gateway.process.terminate()
        assert waiting.result()["timed_out"]
    assert gateway.process.wait(ANSWER_SECONDS) == 0


@pytest.mark.parametrize("fault, reason", [
    ({"imap": {"prot": 1}}, "arbiter-server.yaml:"),
    ({"imap": {"password": "${oc.env:UNSET_NAME}"}}, "UNSET_NAME"),
    ({"server": {"tls": {"source": "CERT_FILES", "cert_file": "absent.crt",
                         "key_file": "absent.key"}}}, "absent.key"),
])
def test_a_bad_configuration_changes_nothing(gateway, fault, reason):
    gateway.reload(REFUSED, deployment_scope="staged", **fault)
    assert reason in gateway.log and "reloaded" not in gateway.log
    for _ in ("this worker", "the next"):
        assert gateway.get("/api/v1/info")["deployment_scope"] == "unknown"
        assert list_messages(gateway)["messages"] == []
        gateway.kill_workers()


def test_settings_that_need_a_restart_are_named_and_the_rest_applies(gateway):
    port = free_port()
    elsewhere = gateway.deployment.directory / "elsewhere"
    gateway.reload(
        deployment_scope="staged", audit={"file": f"{elsewhere}/audit"},
        server={"bind": {"port": port}, "workers": 2, "user": "no-such-user"},
        storage={"plugin_data_dir": str(elsewhere)})
    for key in ("bind.port", "workers", "user", "plugin_data_dir",
                "audit.file"):
        assert key in gateway.log
    gateway.kill_workers()
    assert gateway.get("/api/v1/info")["deployment_scope"] == "staged"
    assert len(gateway.workers()) == 1
    assert not is_listening(port) and not elsewhere.exists()


@pytest.mark.parametrize("host, status", [
    ("127.0.0.1", 401), ("0.0.0.0", 200)])
@pytest.mark.parametrize("decoded", [False, True])
def test_anonymous_access_waits_for_the_address_it_was_meant_for(
        serve, host, status, decoded):
    with private_network():
        gateway = serve(
            server={"bind": {"host": "0.0.0.0"}, "allow_anonymous": False},
            agent={"a": {"token_sha256": "a" * 64}})
        bind = f"{{host: {host}, port: {gateway.port}, path: /}}"
        bind = f"${{oc.decode:'{bind}'}}" if decoded else yaml.safe_load(bind)
        for _ in range(2):
            gateway.reload(server={"bind": bind, "allow_anonymous": True})
            assert gateway.request("GET", "/api/v1/plugins").status == status
        assert ("its old address" in gateway.log) == (status == 401)


def test_overrides_still_apply(serve):
    gateway = serve("arbiter.deployment_scope=installed")
    gateway.reload(deployment_scope="staged")
    assert gateway.get("/api/v1/info")["deployment_scope"] == "installed"


def test_the_last_account_can_be_revoked(serve):
    gateway = serve(agent={"a": {
        "token_sha256": hashlib.sha256(b"token").hexdigest(),
        "accounts": ["imap/bot"]}})
    caller = gateway.caller("token")
    assert accounts(caller) == ["bot"]
    gateway.deployment.set("account", {})
    gateway.reload()
    assert caller.get("/api/v1/plugins") == {"plugins": []}


def lock_key_directory(gateway, cleanup):
    lock = os.open(gateway.cert_file.parent, os.O_RDONLY)
    cleanup.callback(os.close, lock)
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def test_a_lock_matters_only_to_make_a_file_and_not_for_ever(gateway, cleanup):
    lock_key_directory(gateway, cleanup)
    gateway.reload()
    gateway.cert_file.unlink()
    gateway.reload("took over 20 s(.|\n)*" + REFUSED)


def test_only_a_worker_that_does_not_answer_is_replaced(serve, cleanup):
    gateway = serve(server={"workers": 2})
    gateway.deaths_expected = True
    deaf, sound = gateway.workers()
    os.kill(deaf, signal.SIGSTOP)
    # The reload waits for this lock until the time for answers is up.
    lock = lock_key_directory(gateway, cleanup)
    hidden = gateway.cert_file.rename(gateway.cert_file.with_suffix(".old"))

    def release():
        hidden.rename(gateway.cert_file)
        fcntl.flock(lock, fcntl.LOCK_UN)

    threading.Timer(ANSWER_SECONDS + 1, release).start()
    gateway.reload("does not answer(.|\n)*reloaded", deployment_scope="staged")
    assert gateway.get("/api/v1/info")["deployment_scope"] == "staged"
    assert deaf not in gateway.workers() and sound in gateway.workers()


def test_the_audit_log_is_reopened_even_if_the_reload_is_refused(gateway):
    path = gateway.deployment.server_data_dir / "audit.jsonl"
    list_messages(gateway)
    wait_for(gateway.audit)
    path.rename(path.with_suffix(".1"))
    gateway.reload(REFUSED, imap={"prot": 1})
    wait_for(lambda: list_messages(gateway) and gateway.audit())
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_audit_log_that_cannot_be_reopened_stops_no_reload(gateway):
    path = gateway.deployment.server_data_dir / "audit.jsonl"
    old = path.rename(path.with_suffix(".1"))
    path.mkdir()
    gateway.reload(imap_policy={"operation_defaults": {"read": "deny"}})
    assert "cannot open the audit log" in gateway.log
    assert gateway.fails("imap:list_messages").code == "policy_denied"
    wait_for(lambda: "policy_denied" in old.read_text())
