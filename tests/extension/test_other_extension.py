"""A second extension in the same browser, with the same permissions."""

import json

import pytest

from mobile_shell.surfaces.extension.identity import HOST_NAME, extension_id, newest_address
from tests.extension.rig import connected, extension_browser, shell_for
from tests.support.host import eventually

pytestmark = pytest.mark.full

MANIFEST = {
    "manifest_version": 3,
    "name": "Other",
    "version": "1",
    "permissions": ["nativeMessaging"],
    "host_permissions": ["http://127.0.0.1/*"],
    "background": {"service_worker": "other.js"},
}
CONNECT = """([how, name]) => new Promise((resolve) => {
    const port = chrome.runtime[how](name);
    port.onMessage.addListener(() => resolve("answered"));
    port.onDisconnect.addListener(() => resolve(chrome.runtime.lastError?.message));
})"""
DIAL = """url => new Promise((resolve) => {
    Object.assign(new WebSocket(url), {onopen: () => resolve("open"), onerror: () => resolve("refused")});
})"""


async def test_it_reaches_neither_the_host_nor_the_worker_nor_the_shell(playwright, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "manifest.json").write_text(json.dumps(MANIFEST))
    (other / "other.js").touch()
    both = f"--load-extension={tmp_path / 'allowed'},{other}"
    async with shell_for(tmp_path) as shell, extension_browser(playwright, tmp_path, both) as chrome:
        await connected(shell)
        [worker] = await eventually(lambda: [each for each in chrome.context.service_workers if "other" in each.url])
        await eventually(lambda: worker.evaluate("!!globalThis.chrome?.runtime"))
        assert "forbidden" in await worker.evaluate(CONNECT, ["connectNative", HOST_NAME])
        assert "does not exist" in await worker.evaluate(CONNECT, ["connect", extension_id()])
        assert await worker.evaluate(DIAL, newest_address(tmp_path / "home")["socket"]) == "refused"
        assert shell.surface.connected
