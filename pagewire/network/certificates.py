"""Certificate authorities as people save and paste them."""

import base64
import hashlib
import re
import ssl
import time
from collections.abc import Iterable
from os import PathLike
from typing import NamedTuple

from pagewire.wording import Text

MAX_FILE = 1024 * 1024
_LONGEST_NAME = 130
_BLOCK = re.compile(r"-----BEGIN ?(?:X509)?CERTIFICATE-----([^-]*)-----END")


class BadCertificate(ValueError):
    """The message is a clause that says what is wrong and what to do."""

    def __init__(self, english: str, chinese: str = "") -> None:
        super().__init__(Text(english, chinese))


class Authority(NamedTuple):
    name: str
    """As the certificate states it. Anyone can make one of any name, so only the fingerprint identifies it."""
    fingerprint: str
    """SHA-256, in pairs of hex digits."""


def clean_pem(text: str) -> str:
    """The authorities in `text`, each once, whatever became of its line breaks. Raises `BadCertificate`.

    An exported chain starts with a server's certificate. That is left out, or its key could vouch for any site.
    """
    packed = "".join(text.split())
    if "PRIVATEKEY-----" in packed:
        raise BadCertificate(
            "it holds a private key, which must stay secret. Give only the certificate",
            "其中含有必须保密的私钥，请只提供证书。",
        )
    blocks = _BLOCK.findall(packed)
    if not blocks:
        raise BadCertificate(
            "it holds no certificate. Export one as Base-64 X.509 (PEM), which starts with -----BEGIN CERTIFICATE-----",
            "其中没有证书。请导出为 Base-64 X.509（PEM）格式，以 -----BEGIN CERTIFICATE----- 开头。",
        )
    try:
        given = dict.fromkeys(base64.b64decode(block, validate=True) for block in blocks)
        authorities = _store(_pem(given)).get_ca_certs(binary_form=True)
    except (ValueError, ssl.SSLError):
        given = {}
    if not given or len(blocks) != len(re.findall("BEGIN(?:X509)?CERTIFICATE", packed)):
        raise BadCertificate(
            "a certificate in it is damaged or cut short. Copy it again, whole",
            "其中有证书已损坏或被截断，请重新完整复制。",
        )
    if not authorities:
        raise BadCertificate(
            "it holds a server's certificate, not an authority's. Give that of the authority that signed it",
            "其中是服务器的证书，而不是证书颁发机构的。请提供签发它的机构的证书。",
        )
    return _pem(der for der in given if der in authorities)


def unexpired(pem: str) -> str:
    store = _store(pem)
    ends = (ssl.cert_time_to_seconds(str(fields["notAfter"])) for fields in store.get_ca_certs())
    return _pem(der for der, end in zip(store.get_ca_certs(binary_form=True), ends, strict=True) if end > time.time())


def read_pem(path: str | PathLike[str]) -> str:
    """The authorities in a PEM or DER file, as clean PEM. Raises `BadCertificate`, which names the file."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE + 1)
        if len(data) > MAX_FILE:
            raise BadCertificate(f"it is over the limit of {MAX_FILE // 1024} KiB")
        # DER is Windows' first choice for an export. Without its zero bytes, PowerShell's UTF-16 is ASCII.
        is_der = data.startswith(b"\x30\x82")
        return clean_pem(
            ssl.DER_cert_to_PEM_cert(data) if is_der else data.replace(b"\0", b"").decode("ascii", "ignore")
        )
    except OSError as problem:
        raise BadCertificate(f"cannot read {path}: {problem.strerror}") from None
    except BadCertificate as problem:
        raise BadCertificate(f"cannot use {path}: {problem}") from None


def describe(pem: str) -> list[Authority]:
    """What a person needs in order to decide whether to trust clean PEM. Raises `BadCertificate`."""

    def name(der: bytes) -> str:
        # It is slow to import, and most set-ups have no authority.
        from cryptography import x509

        try:
            subject = x509.load_der_x509_certificate(der).subject
        except (ValueError, x509.InvalidVersion):
            raise BadCertificate(
                "a certificate in it is malformed, so it cannot be shown", "其中有证书格式不正确，无法显示。"
            ) from None
        parts = [subject.get_attributes_for_oid(oid) for oid in (x509.OID_COMMON_NAME, x509.OID_ORGANIZATION_NAME)]
        return ", ".join(dict.fromkeys(str(part[0].value) for part in parts if part)) or subject.rfc4514_string()

    # A name with line breaks could draw a false fingerprint.
    return [
        Authority(" ".join(name(der).split())[:_LONGEST_NAME], hashlib.sha256(der).digest().hex(":").upper())
        for der in map(base64.b64decode, _BLOCK.findall(pem))
    ]


def _pem(certificates: Iterable[bytes]) -> str:
    return "".join(map(ssl.DER_cert_to_PEM_cert, certificates))


def _store(pem: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=pem)
    return context
