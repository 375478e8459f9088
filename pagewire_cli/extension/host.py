"""The native messaging host, which a browser runs for the extension alone, as the user.

It tells the extension where the shell is and starts the shell on request. No page's message passes through it.
"""

import json
import os
import struct
import subprocess
import sys
import threading
from pathlib import Path

from mobile_shell.surfaces.extension.identity import newest_address
from pagewire_cli.extension.install import refresh

_POLL = 0.5
_LENGTH = struct.Struct("=I")
_writing = threading.Lock()


def main(home: Path) -> None:
    # The browser must run the page script and the protocol of the release that is installed now.
    _send({"build": refresh(home)})
    ended = threading.Event()
    threading.Thread(target=_listen, args=(home, ended), daemon=True).start()
    _send({"address": (told := newest_address(home))})
    while not ended.wait(_POLL):
        if (address := newest_address(home)) != told:
            _send({"address": (told := address)})


def _send(message: object) -> None:
    data = json.dumps(message).encode()
    with _writing:
        sys.stdout.buffer.write(_LENGTH.pack(len(data)) + data)
        sys.stdout.buffer.flush()


def _listen(home: Path, ended: threading.Event) -> None:
    try:
        while head := sys.stdin.buffer.read(_LENGTH.size):
            if json.loads(sys.stdin.buffer.read(*_LENGTH.unpack(head))) != "start":
                continue
            if address := newest_address(home):
                _send({"address": address})
            else:
                threading.Thread(target=_run_shell, args=(home,), daemon=True).start()
    finally:
        ended.set()


def _run_shell(home: Path) -> None:
    """Apart from this process, which ends whenever the browser stops the extension's worker."""
    log = home / "extension-shell.log"
    command = [sys.executable, "-P", "-m", "pagewire_cli", "shell", "--extension", "--end-with-browser"]
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        with log.open("wb") as errors:
            code = subprocess.call(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd=home,
                env=os.environ | {"PAGEWIRE_HOME": str(home), "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
                creationflags=flags,
            )
        lines = log.read_text("utf-8", "replace").splitlines() if code == 1 else []
    except OSError as problem:
        lines = [str(problem)]
    _send({"failed": lines[-1].removeprefix("pagewire shell: ")[:500] if lines else ""})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
