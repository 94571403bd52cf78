"""A throw-away certificate authority."""

import datetime
import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
SIGNS_CERTIFICATES = x509.KeyUsage(
    key_cert_sign=True, digital_signature=False, content_commitment=False,
    key_encipherment=False, data_encipherment=False, key_agreement=False,
    crl_sign=False, encipher_only=False, decipher_only=False)


@dataclass
class Identity:
    cert_file: Path
    key_file: Path

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert_file, self.key_file)
        return context

    def pem(self) -> str:
        return self.key_file.read_text() + self.cert_file.read_text()


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


class Authority:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._subject = _name(f"Lab {x509.random_serial_number():x}")
        self.ca_file = directory / "ca.pem"
        self.ca_file.write_bytes(self._sign(
            self._subject, self._key, 30, x509.BasicConstraints(True, 0),
            SIGNS_CERTIFICATES))

    def issue(self, *hosts: str, days: int = 30) -> Identity:
        """Certify `hosts`; `days=-1` makes an expired certificate."""
        key = ec.generate_private_key(ec.SECP256R1())
        stem = self._directory / f"{x509.random_serial_number():x}"
        identity = Identity(stem.with_suffix(".crt"), stem.with_suffix(".key"))
        names = x509.SubjectAlternativeName(map(_alternative_name, hosts))
        identity.cert_file.write_bytes(
            self._sign(_name(hosts[0]), key, days, names))
        identity.key_file.touch(0o600)
        identity.key_file.write_bytes(key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption()))
        return identity

    def client_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.ca_file)

    def _sign(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey,
              days: int, *extensions: x509.ExtensionType) -> bytes:
        now = datetime.datetime.now(datetime.timezone.utc)
        builder = x509.CertificateBuilder(
            issuer_name=self._subject, subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - datetime.timedelta(days=7),
            not_valid_after=now + datetime.timedelta(days=days))
        # Python 3.13 verifies strictly, and wants the key identifiers.
        for extension in (
                *extensions,
                x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
                x509.AuthorityKeyIdentifier.from_issuer_public_key(
                    self._key.public_key())):
            builder = builder.add_extension(extension, critical=isinstance(
                extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM)
