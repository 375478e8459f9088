"""Makes Python on Android trust the certificate authorities that an administrator added, as the pages do."""

import os
import ssl
from pathlib import Path

from pagewire.files import write_private

_IDS_PER_USER = 100_000
"""A work profile is an Android user of its own, with its own authorities."""


def added_on_android() -> Path:
    return Path(f"/data/misc/user/{os.getuid() // _IDS_PER_USER}/cacerts-added")


def trust(folder: Path, bundle: Path) -> None:
    """Point `SSL_CERT_FILE`, which Flet sets to certifi, at a `bundle` that also has the DER files in `folder`."""
    added = "".join(map(_pem, sorted(folder.glob("*"))))
    if added:
        write_private(bundle, Path(os.environ["SSL_CERT_FILE"]).read_bytes() + f"\n{added}".encode())
        os.environ["SSL_CERT_FILE"] = str(bundle)


def _pem(file: Path) -> str:
    """Empty for a file that OpenSSL cannot read, because one such would spoil the whole bundle."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=(der := file.read_bytes()))
    except (OSError, ValueError):
        return ""
    return ssl.DER_cert_to_PEM_cert(der)
