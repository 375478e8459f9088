"""The way to the dialog that tries a tool. That draws with chat's parts, which take seconds to import."""

import asyncio
import importlib

from mobile_shell.model.apps import App
from mobile_shell.ui.window import Window
from mobile_shell.words import t
from pagewire.adapters import Adapter


async def offer_trial(window: Window, app: App, adapter: Adapter, values: dict[str, object]) -> None:
    """The form starts with `values`."""
    with window.progress(t("Getting ready…", "正在准备…")):
        module = await asyncio.to_thread(importlib.import_module, "mobile_shell.ui.teach.trial")
    module.trial(window, app, adapter, values)
