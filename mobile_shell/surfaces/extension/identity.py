"""How the shell and the extension find and know each other. The native host imports this, so it needs little."""

import base64
import contextlib
import hashlib
import json
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

import pagewire
from pagewire.files import write_private

HOST_NAME = "app.pagewire.shell"
BUILT = Path(pagewire.__file__).with_name("static") / "extension"


@cache
def extension_id() -> str:
    """Browsers derive it from the manifest's key, so it is the same wherever the extension is loaded from."""
    key = json.loads((BUILT / "manifest.json").read_bytes())["key"]
    digits = hashlib.sha256(base64.b64decode(key)).hexdigest()[:32]
    return "".join(chr(ord("a") + int(digit, 16)) for digit in digits)


def extension_origin() -> str:
    return f"chrome-extension://{extension_id()}"


def addresses_folder(home: Path) -> Path:
    """Each running shell has a file there that only the user can read, and holds the lock beside it."""
    return home / "extension-shells"


@contextlib.contextmanager
def published(home: Path, address: dict[str, str]) -> Iterator[None]:
    """Tell the extension a shell's secrets, which are the `Address` of `extension/src/link.ts`."""
    file = addresses_folder(home) / f"{time.time_ns()}.json"
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with _lock(file):
            write_private(file, json.dumps(address).encode())
            yield
    finally:
        _remove(file)


def newest_address(home: Path) -> object:
    """That of the running shell that started last, or None. What a crashed one left is removed."""
    for file in sorted(addresses_folder(home).glob("[0-9]*.json"), reverse=True):
        with contextlib.suppress(OSError, ValueError):
            try:
                with _lock(file):
                    pass
            except Timeout:
                return json.loads(file.read_bytes())
            _remove(file)
    return None


def _lock(file: Path) -> FileLock:
    return FileLock(file.with_suffix(".lock"), timeout=0, mode=0o600)


def _remove(file: Path) -> None:
    for path in (file, file.with_suffix(".lock")):
        with contextlib.suppress(OSError):
            path.unlink()
