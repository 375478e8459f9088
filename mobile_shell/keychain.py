"""The platform's secure storage. It holds one key, with which `Store` encrypts its secrets."""

import asyncio
from typing import TYPE_CHECKING, Protocol

from mobile_shell.errors import ShellError

if TYPE_CHECKING:
    import flet as ft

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
            raise ShellError(f"Unlock the system's keychain, and start again: {problem}") from None

    async def put(self, name: str, value: str) -> bool:
        import keyring.errors

        try:
            await asyncio.to_thread(keyring.set_password, _SERVICE, name, value)
        except keyring.errors.KeyringError:
            return False
        return True


class PhoneKeychain:
    """The iOS or macOS Keychain, or the Android Keystore, in a built app."""

    def __init__(self, page: "ft.Page") -> None:
        from flet_secure_storage import MacOsOptions, SecureStorage  # Only built apps have it.

        # The default on macOS needs an entitlement that only a provisioned build has.
        self._storage = SecureStorage(macos_options=MacOsOptions(uses_data_protection_keychain=False))
        page.services.append(self._storage)
        page.update()

    async def get(self, name: str) -> str | None:
        value: str | None = await self._storage.get(name)
        return value

    async def put(self, name: str, value: str) -> bool:
        await self._storage.set(name, value)
        return True
