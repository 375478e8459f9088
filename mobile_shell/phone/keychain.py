"""Secure storage in a built app, which reaches it through Flet."""

import flet as ft

from mobile_shell.model.errors import ShellError


class PhoneKeychain:
    """The iOS or macOS Keychain, or the Android Keystore, in a built app."""

    def __init__(self, page: ft.Page) -> None:
        from flet_secure_storage import MacOsOptions, SecureStorage  # Only built apps have it.

        # The default on macOS needs an entitlement that only a provisioned build has.
        self._storage = SecureStorage(macos_options=MacOsOptions(uses_data_protection_keychain=False))
        page.services.append(self._storage)
        page.update()

    async def get(self, name: str) -> str | None:
        try:
            value: str | None = await self._storage.get(name)
        except (RuntimeError, TimeoutError):
            # Not None, after which a new key would take the place of one that is only locked away.
            raise ShellError(
                "This device's secure storage is not available. Unlock the device, and open Pagewire again.",
                "此设备的安全存储目前不可用。请解锁设备，然后重新打开 Pagewire。",
            ) from None
        return value

    async def put(self, name: str, value: str) -> bool:
        try:
            await self._storage.set(name, value)
        except (RuntimeError, TimeoutError):
            return False
        return True
