"""What the shell remembers: JSON files that only the user can read."""

import contextlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from cryptography.fernet import Fernet, InvalidToken

from mobile_shell.model.apps import unused
from mobile_shell.model.errors import ShellError, because
from mobile_shell.model.keychain import Keychain
from pagewire.files import NewerFormat, write_private
from pagewire.wire.jsonrpc import dumps
from pagewire.wire.tokens import random_id
from pagewire.wording import Text

FORMAT = 3
"""Format 1 lacks apps' local names and ids, and the app and title of a call. Format 2 lacks page tools and adapters.
Their readers fill those in."""

T = TypeVar("T")
Json = dict[str, Any]

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class FileStore:
    """Named JSON files with a format version. A damaged one is set aside, and a newer one is refused."""

    def __init__(self, folder: Path, report: Callable[[str], None]) -> None:
        """`report` hears of each file that was damaged."""
        self.folder, self._report = folder, report
        self._cipher: Fernet | None = None

    @property
    def secure(self) -> bool:
        """Whether the platform's secure storage protects the secrets."""
        return self._cipher is not None

    @property
    def cipher(self) -> Fernet | None:
        """For secrets that are kept in a file of another kind."""
        return self._cipher

    async def unlock(self, keychain: Keychain) -> None:
        # The entry's name is kept here, and not derived from the folder, which iOS moves on every update.
        name = self.read("keychain", lambda data: str(data["entry"]) if data else "")
        key = await keychain.get(name) if name else None
        if key is None:
            entry, key = name or f"shell-{random_id()}", Fernet.generate_key().decode()
            if not await keychain.put(entry, key):
                if name:
                    raise ShellError(
                        "The shell's secrets need the system's keychain, which is not available now.",
                        "读取机密数据需要系统钥匙串，但它目前不可用。",
                    )
                return
            try:
                self.save("keychain", {"entry": entry})
            except OSError as problem:
                raise because(f"Cannot save to {self.folder}", f"无法保存到 {self.folder}", problem) from None
        self._cipher = Fernet(key)

    def refuse_newer(self, name: str, check: Callable[[Json], object] = bool) -> None:
        """Raises `ShellError` if a newer release wrote the file, as its format or `check` of its content shows.

        Any other fault in it is left to `read`.
        """
        try:
            check(self._open(self._path(name)))
        except NewerFormat:
            raise _newer(self._path(name)) from None
        except (OSError, InvalidToken, *_DAMAGE):
            return

    def load(self, name: str) -> Json:
        """What `save` was last given, or an empty dict."""
        return self.read(name, dict)

    def read(self, name: str, build: Callable[[Json], T]) -> T:
        """`build` of what `save` was last given. If it cannot use that, the file is kept aside and it gets `{}`."""
        path = self._path(name)
        try:
            return build(self._open(path))
        except FileNotFoundError:
            pass
        except OSError as problem:
            raise because(f"Cannot read {path}", f"无法读取 {path}", problem) from None
        except NewerFormat:
            raise _newer(path) from None
        except InvalidToken:
            self._keep_aside(
                path,
                Text(
                    "cannot be decrypted with a key in this device's secure storage", "无法用本机安全存储中的密钥解密"
                ),
            )
        except _DAMAGE:
            self._keep_aside(path, Text("was damaged", "已损坏"))
        return build({})

    def save(self, name: str, data: Json, secret: bool = False) -> None:
        sealed = self._cipher.encrypt(dumps(data)).decode() if secret and self._cipher else None
        write_private(self._path(name), dumps({"format": FORMAT} | ({"sealed": sealed} if sealed else {"data": data})))

    def flags(self, name: str) -> set[str]:
        return {path.suffix[1:] for path in self.folder.glob(f"{name}.flag.*")}

    def set_flags(self, name: str, flags: set[str]) -> None:
        """Note some words about a file. Each is the name of an empty file, which even a full disk has room for."""
        before = self.flags(name)
        for flag in flags - before:
            (self.folder / f"{name}.flag.{flag}").touch(0o600)
        for flag in before - flags:
            (self.folder / f"{name}.flag.{flag}").unlink()

    def wipe(self, name: str) -> None:
        """Empty a file, which needs neither room nor the right to change the folder. It then reads as damaged."""
        os.truncate(self._path(name), 0)

    def remove_drafts(self) -> None:
        """A process that is killed while it saves leaves a draft, with the secrets that it held."""
        for draft in self.folder.glob(".*.json.*"):
            with contextlib.suppress(OSError):
                draft.unlink()

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _open(self, path: Path) -> Json:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise NewerFormat
        if "sealed" not in stored:
            return {**stored["data"]}
        if not self._cipher:
            raise InvalidToken
        return {**json.loads(self._cipher.decrypt(stored["sealed"]))}

    def _keep_aside(self, path: Path, why: Text) -> None:
        taken = {other.name for other in self.folder.iterdir()}
        aside = path.rename(path.with_name(unused(f"{path.name}.damaged", taken)))
        self._report(
            Text(
                f"{path.name} {why}, so the shell started without it. It is kept as {aside}.",
                f"{path.name} {why.chinese}，启动时未使用它。原文件保留为 {aside}。",
            )
        )


def _newer(path: Path) -> ShellError:
    return ShellError(
        f"{path} is from a newer Pagewire, and was left as it is. Update Pagewire to open it.",
        f"{path} 来自更新版本的 Pagewire，未作改动。请更新 Pagewire 后再打开。",
    )
