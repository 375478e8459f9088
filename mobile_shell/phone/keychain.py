"""Secure storage in a built app, which reaches it through Flet."""

import flet as ft

from mobile_shell.model.errors import ShellError


class PhoneKeychain:
    """The iOS or macOS Keychain, or the Android Keystore, in a built app."""

    def __init__(self, page: ft.Page) -> None:
        from flet_secure_storage import AndroidOptions, MacOsOptions, SecureStorage  # Only built apps have it.

        self._storage = SecureStorage(
            # By default any error, even a passing one, erases the key, and with it the shares and the chats.
            android_options=AndroidOptions(reset_on_error=False),
            # The default needs an entitlement that only a provisioned build has.
            macos_options=MacOsOptions(uses_data_protection_keychain=False),
        )
        page.services.append(self._storage)
        page.update()

    async def get(self, name: str) -> str | None:
        try:
            value: str | None = await self._storage.get(name)
        except (RuntimeError, TimeoutError):
            # Not None, after which a new key would take the place of one that is only locked away.
            raise ShellError(
                "This device's secure storage is not available. Unlock the device, and open Pagewire again. "
                "If a restart of the device does not help, reinstall Pagewire, which erases its logins and chats.",
                "此设备的安全存储目前不可用。请解锁设备，然后重新打开 Pagewire。"
                "如果重启设备后仍不可用，请重新安装 Pagewire，其中的登录信息和对话将被清除。",
            ) from None
        return value

    async def put(self, name: str, value: str) -> bool:
        try:
            await self._storage.set(name, value)
        except (RuntimeError, TimeoutError):
            return False
        return True
