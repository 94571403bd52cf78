"""The server's certificate, and the TLS that it speaks."""

import base64
import datetime
import hashlib
import shutil
import socket
import ssl
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from lab.process import HOST

PEM = serialization.Encoding.PEM


def read(path):
    return x509.load_pem_x509_certificate(path.read_bytes())


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def pin(certificate):
    digest = hashlib.sha256(certificate.public_key().public_bytes(
        serialization.Encoding.DER,
        serialization.PublicFormat.SubjectPublicKeyInfo)).digest()
    return "sha256//" + base64.b64encode(digest).decode()


def names(certificate):
    return {str(name.value) for name in certificate.extensions
            .get_extension_for_class(x509.SubjectAlternativeName).value}


def cert_files(identity):
    return {"source": "CERT_FILES", "cert_file": str(identity.cert_file),
            "key_file": str(identity.key_file)}


def shake_hands(gateway, context, session=None):
    return context.wrap_socket(socket.create_connection((HOST, gateway.port)),
                               server_hostname=HOST, session=session)


def test_a_self_signed_pair_is_made_and_its_pin_logged(serve):
    gateway = serve(server={"public": {"host": "gateway.example"}})
    made = read(gateway.cert_file)
    assert names(made) == {"127.0.0.1", "gateway.example", "localhost"}
    assert made.subject.rfc4514_string() == "CN=127.0.0.1"
    assert made.public_key().curve.name == "secp256r1"
    assert (made.not_valid_after - made.not_valid_before).days == 3650
    key_file = gateway.cert_file.with_suffix(".key")
    assert key_file.read_text().startswith("-----BEGIN PRIVATE KEY-----")
    assert [mode(key_file), mode(gateway.cert_file), mode(key_file.parent),
            mode(gateway.deployment.server_data_dir),
            mode(gateway.deployment.plugin_data_dir)] == [
                0o600, 0o644, 0o700, 0o700, 0o700]
    assert pin(made) in gateway.log
    assert "arbiter.server.tls" not in gateway.log


def test_config_check_makes_nothing(deployment):
    deployment.command("config", "check")
    assert not deployment.server_data_dir.exists()


def test_commands_that_race_agree_on_one_key(deployment):
    deployment.write()
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda name: deployment.command(
            "agent", "add", name, "--grant", "imap/bot"), "abcd"))
    made = read(deployment.server_data_dir / "tls/arbiter-self-signed.crt")
    assert all(pin(made) in run.stderr for run in runs)


def test_the_key_may_be_made_in_the_config_directory(deployment):
    deployment.set("server.tls.key_file", "conf/server.key")
    assert "sha256//" in deployment.command(
        "agent", "add", "helper", "--grant", "imap/bot").stderr


def test_other_names_earn_a_warning_and_the_remedy_keeps_the_pin(gateway):
    first = read(gateway.cert_file)
    gateway.reload(server={"public": {"host": "new.example"}})
    assert read(gateway.cert_file) == first
    assert "is not for new.example" in gateway.log
    checked = gateway.deployment.command("config", "check")
    assert "new.example" in checked.stdout

    gateway.cert_file.unlink()
    gateway.reload()
    assert "new.example" in names(read(gateway.cert_file))
    assert pin(read(gateway.cert_file)) == pin(first)


def test_removing_the_key_gives_a_new_pair(gateway):
    first = read(gateway.cert_file)
    gateway.cert_file.with_suffix(".key").unlink()
    gateway.reload()
    assert pin(read(gateway.cert_file)) != pin(first)
    assert gateway.caller().get("/_health_") == {"status": "ok"}


def test_an_expired_certificate_is_renewed_with_its_key(serve, deployment):
    gateway = serve()
    gateway.stop()
    first = read(gateway.cert_file)
    key = serialization.load_pem_private_key(
        gateway.cert_file.with_suffix(".key").read_bytes(), None)
    gateway.cert_file.write_bytes(x509.CertificateBuilder(
        first.subject, first.subject, key.public_key(), 1,
        datetime.datetime(2001, 1, 1), datetime.datetime(2002, 1, 1),
        list(first.extensions)).sign(key, hashes.SHA256()).public_bytes(PEM))
    assert "expired" in deployment.command("config", "check").stdout
    assert read(gateway.cert_file).not_valid_after.year == 2002

    gateway = serve()
    assert "renewed" in gateway.log
    assert pin(read(gateway.cert_file)) == pin(first)
    assert gateway.get("/_health_") == {"status": "ok"}


@pytest.mark.parametrize("source", ["CERT_FILES", "SELF_SIGNED"])
def test_an_authoritys_certificate_is_never_overwritten(serve, lab, source):
    identity = lab.authority.issue(HOST, "localhost", days=-1)
    before = identity.pem()
    gateway = serve(server={"tls": {**cert_files(identity), "source": source}})
    assert "has expired" in gateway.log
    assert identity.pem() == before


def test_a_mistyped_key_file_costs_no_certificate(deployment, lab):
    identity = lab.authority.issue(HOST)
    before = identity.pem()
    deployment.set("server.tls", {"cert_file": str(identity.cert_file),
                                  "key_file": "mistyped.key"})
    for command in (["config", "check"], ["serve"]):
        refused = deployment.command(*command, status=1)
        assert "mistyped.key is missing" in " ".join(
            (refused.stdout + refused.stderr).split())
    assert identity.pem() == before


def test_a_chain_saved_on_windows_is_served(serve, lab):
    identity = lab.authority.issue(HOST)
    chain = identity.cert_file.read_bytes() + lab.ca_file.read_bytes()
    identity.cert_file.write_bytes(
        b"\xef\xbb\xbf" + chain.replace(b"\n", b"\r\n"))
    gateway = serve(server={"tls": cert_files(identity)})
    shake_hands(gateway, lab.authority.client_context()).close()
    assert "arbiter.server.tls" not in gateway.log


def encrypt_key(identity, other):
    key = serialization.load_pem_private_key(
        identity.key_file.read_bytes(), None)
    identity.key_file.write_bytes(key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"phrase")))


def cut_chain(identity, other):
    identity.cert_file.write_text(
        identity.cert_file.read_text() + other.cert_file.read_text()[:200])


@pytest.mark.parametrize("spoil, reason", [
    (lambda own, _: own.key_file.chmod(0o640), "chmod 600"),
    (lambda own, _: own.key_file.unlink(), "No such file"),
    (lambda own, _: own.cert_file.write_text("text"), "no certificate"),
    (lambda own, _: own.cert_file.write_text("\n" * 1048577), "1048576"),
    (lambda own, other: shutil.copy(other.key_file, own.key_file),
     "does not match"),
    (encrypt_key, "unencrypted"),
    (cut_chain, "intermediate"),
])
def test_bad_files_stop_the_server(deployment, lab, spoil, reason):
    identity = lab.authority.issue(HOST)
    spoil(identity, lab.authority.issue(HOST))
    deployment.set("server.tls", cert_files(identity))
    refused = deployment.command(
        "serve", "--unsafe-skip-runtime-permission-checks", status=1).stderr
    assert refused.startswith("Arbiter config error: ") and reason in refused
    checked = deployment.command("config", "check", status=1)
    assert reason in checked.stdout + checked.stderr


def test_http2_is_never_selected(gateway):
    for offered, selected in ((["h2", "http/1.1"], "http/1.1"), (["h2"], None)):
        context = gateway.tls_context()
        context.set_alpn_protocols(offered)
        with shake_hands(gateway, context) as connection:
            assert connection.selected_alpn_protocol() == selected


def session_of(gateway, context):
    with shake_hands(gateway, context) as connection:
        connection.sendall(b"GET /_health_ HTTP/1.1\r\nHost: a\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 200"
        return connection.session


def test_sessions_resume_on_any_worker_until_a_reload(serve):
    gateway = serve(server={"workers": 2})
    context = gateway.tls_context()
    stale = session_of(gateway, context)
    gateway.reload()
    with shake_hands(gateway, context, stale) as connection:
        assert not connection.session_reused

    session = session_of(gateway, context)
    gateway.kill_workers()
    with shake_hands(gateway, context, session) as connection:
        assert connection.session_reused


def test_tls_1_2_works_without_tickets(gateway):
    context = gateway.tls_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    assert not session_of(gateway, context).has_ticket
