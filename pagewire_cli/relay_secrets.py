"""The secrets of a relay that serves a team, kept across restarts."""

import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from pagewire.files import write_private
from relay_lambda.settings import BadSetting

FORMAT = 1


@dataclass(frozen=True)
class RelaySecrets:
    """What `relay.json` holds."""

    keys: list[str]
    """Join keys, newest first."""
    signing: str


def load_secrets(path: Path, *, rotate: bool = False) -> RelaySecrets:
    """Read the secrets, or make them. Rotating keeps the last join key, which running apps need after the restart."""
    try:
        saved = _read(path) if path.exists() else None
        return saved if saved and not rotate else _write(path, rotate)
    except OSError as error:
        raise BadSetting(f"{path} cannot be used: {error.strerror}") from None


def _write(path: Path, rotate: bool) -> RelaySecrets:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Two relays that start together must end up with the key that the file holds.
    with FileLock(f"{path}.lock", mode=0o600):
        saved = _read(path) if path.exists() else None
        if rotate or not saved:
            saved = RelaySecrets([secrets.token_hex(16), *(saved.keys[:1] if saved else ())], secrets.token_hex(32))
            write_private(path, json.dumps({"format": FORMAT, **asdict(saved)}, indent=2).encode())
    return saved


def _read(path: Path) -> RelaySecrets:
    try:
        fields = json.loads(path.read_bytes())
        version = fields["format"]
        if version == FORMAT:
            keys, signing = fields["keys"], fields["signing"]
            if not (isinstance(keys, list) and keys and all(isinstance(s, str) and s for s in (*keys, signing))):
                raise ValueError
            return RelaySecrets(keys, signing)
    except (ValueError, LookupError, TypeError):
        raise BadSetting(f"{path} is damaged. Restore it, or delete it to get a new join key") from None
    raise BadSetting(f"{path} has format {version!r}, and this release reads {FORMAT}: update Pagewire")
