"""Where Pagewire stores things on a person's machine."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_data_dir


class NewerFormat(ValueError):
    """A later release wrote this data. It is not damaged, and must be left as it is."""


def data_folder() -> Path:
    """`$PAGEWIRE_HOME`, the folder that Flet gives a built app, or the user's data folder."""
    chosen = os.environ.get("PAGEWIRE_HOME") or os.environ.get("FLET_APP_STORAGE_DATA")
    return Path(chosen or user_data_dir("pagewire", appauthor=False))


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` with a file that only the user can read. A crash leaves the old content or the new."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        # It may hold secrets.
        Path(draft).unlink(missing_ok=True)
        raise
