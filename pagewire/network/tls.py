"""Whom TLS trusts: the system's authorities, and those that the environment, the set-up or a caller adds."""

import asyncio
import contextlib
import os
import ssl
from functools import lru_cache

import httpx2

from pagewire.network.certificates import BadCertificate, read_pem, unexpired
from pagewire.signals import Signal

CA_FILE = "PAGEWIRE_CA_FILE"
# Of Debian and Arch, of Fedora, and of SUSE.
_LINUX_STORES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
)

# One person uses a shell, so the process has one set-up.
_trusted = ""
trust_changed = Signal()


def trust(pem: str) -> None:
    """From now on, new connections of this process trust these authorities too, in place of the last call's."""
    global _trusted
    if pem != _trusted:
        _trusted = pem
        trust_changed()


def authorities_for_pages() -> str:
    """The PEM that makes Chromium trust what this process does.

    It reads the system's store on Windows and macOS, and not on Linux. It takes whatever it is given for a valid
    authority, even a server's certificate or an expired one.
    """
    pem = _trusted
    for path in filter(None, (os.environ.get(CA_FILE), os.environ.get("SSL_CERT_FILE"), *_LINUX_STORES)):
        with contextlib.suppress(BadCertificate):
            pem += read_pem(path)
    return pem and unexpired(pem)


async def tls_context(authorities: str = "") -> ssl.SSLContext:
    """Raises `BadCertificate`. Reading the system's authorities is slow, so it is done once, and off the loop."""
    return await asyncio.to_thread(blocking_tls_context, authorities)


def blocking_tls_context(authorities: str = "") -> ssl.SSLContext:
    """`tls_context`, for code that runs in a thread of its own."""
    variables = (os.environ.get(name, "") for name in (CA_FILE, "SSL_CERT_FILE", "SSL_CERT_DIR"))
    return _build(_trusted + authorities, *variables)


@lru_cache(maxsize=8)
def _build(authorities: str, ca_file: str, *openssl_paths: str) -> ssl.SSLContext:
    # OpenSSL's variables add to the system's and do not replace them: a built app always has Flet's SSL_CERT_FILE.
    context = httpx2.create_ssl_context(trust_env=False)
    if any(openssl_paths):
        context.set_default_verify_paths()
    if pem := authorities + (read_pem(ca_file) if ca_file else ""):
        context.load_verify_locations(cadata=pem)
    # As browsers do: an issuing authority is enough, and so is one that lacks extensions which Python 3.13 demands.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
