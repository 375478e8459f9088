"""A program's sign-in: made at a terminal, and kept in the system's keychain, or else in a private file."""

import asyncio
import json
import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from pagewire import signin
from pagewire.addresses import relay_url
from pagewire.files import NewerFormat, data_folder, write_private
from pagewire.signin import Attempt, SignIn, SignInFailed
from pagewire.wire import records
from pagewire.wire.jsonrpc import dumps
from pagewire.wire.standing import Person
from pagewire.wire.tokens import digest, random_id

T = TypeVar("T")

FORMAT = 1
_SERVICE = "Pagewire sign-in"


class Credentials:
    """The sign-in for one relay. An administrator's is kept apart, so that programs which share never hold it."""

    def __init__(self, relay: str, *, admin: bool = False, authorities: str = "") -> None:
        self.relay, self._admin, self._authorities = relay_url(relay), admin, authorities
        self._path: Path = data_folder() / "signins" / f"{digest(self.relay)}{'.admin' if admin else ''}.json"

    async def load(self) -> SignIn | None:
        """None if there is none, or it cannot be read. Raises `NewerFormat`."""
        kept = self._read()
        credential = await _keychain("get_password", kept["entry"]) if "entry" in kept else kept.get("credential")
        try:
            return SignIn(credential, records.read(Person, kept.get("person"))) if isinstance(credential, str) else None
        except records.BadRecord:
            return None

    async def sign_in(self, *, paste: bool | None = None) -> SignIn:
        """Talks to the person on the terminal. Unless told, it has a code pasted only where there is no browser.

        Raises `SignInFailed`.
        """
        self._read()  # Nobody signs in only to learn that it cannot be kept.
        if not await signin.is_required(self.relay, authorities=self._authorities):
            raise SignInFailed(f"The relay at {self.relay} has no sign-in.")
        if not _has_browser() if paste is None else paste:
            made = await self._by_code()
        else:
            made = await signin.through_browser(self.relay, _open, admin=self._admin, authorities=self._authorities)
        await self._save(made)
        return made

    async def sign_out(self) -> Person | None:
        """Who was signed in. Raises `SignInFailed` if the relay could not be told; this machine forgets either way."""
        kept = await self.load()
        await self.forget()
        if kept:
            await signin.end(self.relay, kept.credential, authorities=self._authorities)
        return kept.person if kept else None

    async def forget(self) -> None:
        if entry := self._read().get("entry"):
            await _keychain("delete_password", entry)
        self._path.unlink(missing_ok=True)

    async def _by_code(self) -> SignIn:
        attempt = Attempt(self.relay, admin=self._admin, authorities=self._authorities)
        _say(f"To sign in, open this address in any browser:\n\n  {attempt.url}\n\nThen paste the code here:")
        return await attempt.finish(await _in_background(sys.stdin.readline))

    async def _save(self, made: SignIn) -> None:
        entry = self._read().get("entry") or random_id()
        await _keychain("set_password", entry, made.credential)
        held = await _keychain("get_password", entry) == made.credential
        secret = {"entry": entry} if held else {"credential": made.credential}
        kept = {"format": FORMAT, "relay": self.relay, "person": made.person.write()} | secret
        try:
            write_private(self._path, dumps(kept))
        except OSError as problem:
            raise SignInFailed(f"Cannot keep the sign-in in {self._path.parent}: {problem.strerror}") from None

    def _read(self) -> dict[str, Any]:
        try:
            kept = dict(json.loads(self._path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
        if isinstance(kept.get("format"), int) and kept["format"] > FORMAT:
            raise NewerFormat(f"{self._path} has the newer format {kept['format']}; update Pagewire to open it")
        return kept


async def _keychain(action: str, *arguments: str) -> object:
    """None where the system has no keychain, or it is locked."""
    import keyring.errors  # Slow to import, and only a relay with an issuer needs it.

    try:
        return await asyncio.to_thread(getattr(keyring, action), _SERVICE, *arguments)
    except keyring.errors.KeyringError:
        return None


def _has_browser() -> bool:
    if os.environ.get("BROWSER"):
        return True
    has_screen = sys.platform in ("win32", "darwin") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_screen) and not os.environ.get("SSH_CONNECTION")


async def _open(url: str) -> None:
    _say(f"Sign in with the browser that opens. If none does, open this address on this machine:\n\n  {url}\n")
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _say(text: str) -> None:
    # A program's own output may be a pipe.
    print(text, file=sys.stderr, flush=True)


async def _in_background(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, it lets the program end while `work` still waits."""
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(done)
