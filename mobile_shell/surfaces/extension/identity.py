"""How the shell and the extension find and know each other. The native host imports this, so it needs little."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path

import pagewire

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


def address_file(home: Path) -> Path:
    """While a shell runs, its secret address and the proof that it will give. Only the user can read it."""
    return home / "extension-address.json"
