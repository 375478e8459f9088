"""Firefox over WebDriver BiDi, and WebKitGTK over WebDriver, as the system installs them.

Each has a fresh home and an empty environment. Whatever it asks of any host but loopback goes to a proxy that refuses.
"""

import asyncio
import itertools
import json
import os
import shutil
import socket
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import httpx2
from websockets.asyncio.client import connect

from tests.support.host import eventually
from tests.support.processes import process_group


class Engine:
    async def evaluate(self, expression):
        """The JSON value of an expression, which may await."""
        source = f"(async () => JSON.stringify([await ({expression})]))().catch((e) => JSON.stringify([0, `${{e}}`]))"
        value, *thrown = json.loads(await self._evaluate(source))
        assert not thrown
        return value

    async def click(self, element):
        """Presses the mouse on the middle of the element that an expression gives."""
        x, y = await self.evaluate(
            f"((b) => [b.x + b.width / 2, b.y + b.height / 2])({element}.getBoundingClientRect())"
        )
        move = {"type": "pointerMove", "x": int(x), "y": int(y)}
        steps = [move, *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))]
        await self._perform([{"type": "pointer", "id": "mouse", "actions": steps}])


class Firefox(Engine):
    def __init__(self, websocket):
        self._socket, self._ids, self.context = websocket, itertools.count(1), None

    async def command(self, method, **params):
        await self._socket.send(json.dumps({"id": (number := next(self._ids)), "method": method, "params": params}))
        while (reply := json.loads(await self._socket.recv())).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    async def goto(self, url):
        await self.command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def _evaluate(self, source):
        target = {"context": self.context}
        reply = await self.command("script.evaluate", expression=source, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return reply["result"]["value"]

    async def _perform(self, actions):
        await self.command("input.performActions", context=self.context, actions=actions)


class WebKit(Engine):
    def __init__(self, http):
        self._http, self.session = http, ""

    async def command(self, path, **body):
        response = await self._http.post(f"/session{self.session}{path}", json=body)
        assert response.is_success, response.text
        return response.json()["value"]

    async def goto(self, url):
        await self.command("/url", url=url)

    async def _evaluate(self, source):
        return await self.command("/execute/sync", script=f"return {source}", args=[])

    async def _perform(self, actions):
        await self.command("/actions", actions=actions)


@asynccontextmanager
async def _refusing_proxy():
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


@asynccontextmanager
async def _program(home, *command, stdout=None, **variables):
    environment = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **variables}
    with (home / "log").open("ab") as log:
        async with process_group(*command, env=environment, stdout=stdout or log, stderr=log) as process:
            yield process


def _installed(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"These tests need {' or '.join(names)} on the PATH."
    return found


@asynccontextmanager
async def firefox(home):
    async with _refusing_proxy() as proxy:
        preferences = {
            "network.proxy.type": 1,
            **{f"network.proxy.{kind}": "127.0.0.1" for kind in ("http", "ssl")},
            **{f"network.proxy.{kind}_port": proxy for kind in ("http", "ssl")},
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
            "network.dns.forceResolve": "127.0.0.1",
            "network.dns.native_https_query": False,
            "network.trr.mode": 5,
            "network.connectivity-service.enabled": False,
        }
        (profile := home / "profile").mkdir()
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
        (profile / "user.js").write_text("".join(lines))
        options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        async with _program(home, _installed("firefox-esr", "firefox"), *options):
            note = profile / "WebDriverBiDiServer.json"
            port = json.loads(await eventually(lambda: note.exists() and note.read_text(), 90))["ws_port"]
            async with connect(f"ws://127.0.0.1:{port}/session", proxy=None, ping_interval=None) as websocket:
                browser = Firefox(websocket)
                await browser.command("session.new", capabilities={})
                browser.context = (await browser.command("browsingContext.create", type="tab"))["context"]
                yield browser


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


def _listens(port):
    """Asks the kernel, because the browser takes the first connection for its driver's."""
    return f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


@asynccontextmanager
async def webkit(home):
    """The browser is started here: a driver that starts it sometimes waits for it for ever on a busy machine."""
    program = _installed(*map(str, Path("/usr/lib").glob("*/webkit*/MiniBrowser")), "MiniBrowser")
    screen = ["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1280x900x24"]
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        proxy = await enter(_refusing_proxy())
        display = await enter(_program(home, _installed("Xvfb"), *screen, stdout=asyncio.subprocess.PIPE))
        variables = {
            "DISPLAY": f":{int(await display.stdout.readline())}",
            "WEBKIT_INSPECTOR_SERVER": f"127.0.0.1:{(target := _free_port())}",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "NO_AT_BRIDGE": "1",
        }
        options = ["--automation", f"--proxy=http://127.0.0.1:{proxy}", "--ignore-host=127.0.0.1"]
        await enter(_program(home, program, *options, **variables))
        await eventually(lambda: _listens(target))
        options = ["--host=127.0.0.1", f"--port={(port := _free_port())}", f"--target=127.0.0.1:{target}"]
        await enter(_program(home, _installed("WebKitWebDriver"), *options))
        await eventually(lambda: _listens(port))
        http = await enter(httpx2.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False))
        servers = dict.fromkeys(["httpProxy", "sslProxy"], f"127.0.0.1:{proxy}")
        wanted = {"proxy": {"proxyType": "manual", **servers, "noProxy": ["127.0.0.1"]}}
        browser = WebKit(http)
        browser.session = "/" + (await browser.command("", capabilities={"alwaysMatch": wanted}))["sessionId"]
        yield browser
