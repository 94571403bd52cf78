"""The machine's OpenSSL configuration binds the server, on both its sides."""

import re
import ssl
import subprocess

import pytest

from lab.peer import Peer
from lab.process import HOST, PATIENCE

OLD_AES_128 = "ECDHE-ECDSA-AES128-GCM-SHA256"
OLD_AES_256 = "ECDHE-ECDSA-AES256-GCM-SHA384"
LAX = "MinProtocol = TLSv1\nCipherString = ALL:@SECLEVEL=0"


@pytest.fixture
def under(serve, deployment):
    """Starts a gateway on a machine that has these TLS settings."""
    def start(settings, **changes):
        path = deployment.write_file(
            "openssl.cnf", "openssl_conf = init\n[init]\nssl_conf = ssl\n"
            f"[ssl]\nsystem_default = policy\n[policy]\n{settings}\n")
        return serve(env={"OPENSSL_CONF": str(path)}, **changes)

    return start


def cipher(gateway, *options):
    """Return what s_client agrees on with the server, or None."""
    done = subprocess.run(
        ["openssl", "s_client", "-brief", "-connect", f"{HOST}:{gateway.port}",
         *options], env={"OPENSSL_CONF": "/dev/null"}, input="", text=True,
        capture_output=True, timeout=PATIENCE)
    found = re.search(r"Ciphersuite: (\S+)", done.stderr)
    return found and found[1]


def test_the_machine_chooses_the_groups(under):
    gateway = under("Groups = P-521:P-256")
    assert cipher(gateway, "-groups", "P-521")
    assert not cipher(gateway, "-groups", "X25519")


def test_costly_finite_field_groups_are_passed_over(under):
    gateway = under("")
    assert not cipher(gateway, "-groups", "ffdhe2048:ffdhe8192")
    assert cipher(gateway, "-groups", "ffdhe8192:P-256")


@pytest.mark.skipif(ssl.OPENSSL_VERSION_INFO < (3, 5), reason="no ML-KEM")
def test_post_quantum_key_exchange_works(under):
    assert cipher(under(""), "-groups", "X25519MLKEM768")


def test_the_machine_can_forbid_ciphers(under):
    gateway = under("Ciphersuites = TLS_AES_256_GCM_SHA384\n"
                    "CipherString = DEFAULT:!AES128")
    assert cipher(gateway) == "TLS_AES_256_GCM_SHA384"
    assert cipher(gateway, "-tls1_2") == OLD_AES_256
    assert not cipher(gateway, "-tls1_2", "-cipher", OLD_AES_128)


@pytest.mark.parametrize("settings", [
    "MinProtocol = TLSv1.3", "CipherString = ECDHE-ECDSA-AES128-SHA"])
def test_the_machine_can_forbid_tls_1_2(under, settings):
    gateway = under(settings)
    assert cipher(gateway)
    assert not cipher(gateway, "-tls1_2")


def test_a_lax_machine_weakens_nothing(under):
    gateway = under(LAX)
    assert cipher(gateway) == "TLS_AES_128_GCM_SHA256"
    assert cipher(gateway, "-tls1_2") == OLD_AES_128
    assert not cipher(gateway, "-tls1_2", "-cipher", "ALL:!AESGCM:!CHACHA20")
    assert not cipher(gateway, "-tls1_1", "-cipher", "ALL:@SECLEVEL=0")


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("settings, version, accepted", [
    ("MinProtocol = TLSv1.3", ssl.TLSVersion.TLSv1_2, False),
    (LAX, ssl.TLSVersion.TLSv1_2, True),
    (LAX, ssl.TLSVersion.TLSv1_1, False),
], ids=["strict", "lax", "too-old"])
@pytest.mark.parametrize("peer_of", ["mail", "tokens"])
def test_servers_must_meet_the_higher_minimum(
        under, lab, imap_relay, cleanup, settings, version, accepted, peer_of):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = version
    context.load_cert_chain(lab.identity.cert_file, lab.identity.key_file)
    greeted = []

    def shake_hands(talk):
        with context.wrap_socket(talk.socket, server_side=True):
            greeted.append(True)

    peer = Peer(shake_hands, lab.identity, "none")
    cleanup.callback(peer.stop)
    imap_relay.offer("AUTH=XOAUTH2")
    gateway = under(settings, imap={
        "mail": {"port": peer.port},
        "tokens": {**imap_relay.account, "password": "", "oauth2": {
            "token_url": f"https://{HOST}:{peer.port}/", "client_id": "a",
            "refresh_token": "b"}}}[peer_of])
    gateway.fails("imap:list_messages")
    assert bool(greeted) == accepted
