"""Secure storage in a built app, which reaches it through Flet."""

import flet as ft


class PhoneKeychain:
    """The iOS or macOS Keychain, or the Android Keystore, in a built app."""

    def __init__(self, page: ft.Page) -> None:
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
