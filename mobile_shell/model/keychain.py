"""The platform's secure storage. It holds one key, with which `FileStore` encrypts its secrets."""

import asyncio
from typing import Protocol

from mobile_shell.model.errors import because

_SERVICE = "Pagewire"


class Keychain(Protocol):
    async def get(self, name: str) -> str | None: ...

    async def put(self, name: str, value: str) -> bool:
        """False if the platform has no secure storage."""


class SystemKeychain:
    """Windows Credential Locker, the macOS Keychain, or a Linux desktop's Secret Service."""

    async def get(self, name: str) -> str | None:
        import keyring.errors  # Phones do not have it.

        try:
            return await asyncio.to_thread(keyring.get_password, _SERVICE, name)
        except keyring.errors.NoKeyringError:
            return None
        except keyring.errors.KeyringError as problem:
            raise because(
                "Unlock the system's keychain, and start again", "请解锁系统钥匙串后重新启动", problem
            ) from None

    async def put(self, name: str, value: str) -> bool:
        import keyring.errors

        try:
            await asyncio.to_thread(keyring.set_password, _SERVICE, name, value)
        except keyring.errors.KeyringError:
            return False
        return True
