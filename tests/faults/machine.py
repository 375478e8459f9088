"""`pagewire relay` in the place of the Lambdas, so that the same upsets can strike it."""

import asyncio
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.deploy.stack import free_port
from tests.faults.stack import Stack
from tests.support.host import eventually


class OneMachine(Stack):
    """Its one process is its one front. It has a gateway and a store of its own, so the cloud's faults miss it."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.socket_port = urlsplit(self.url).port
        self._port, self._home = free_port(), tempfile.TemporaryDirectory()

    async def start_front(self):
        options = ("--port", str(self._port), "--key", self.key, "--clock", self.environment["PAGEWIRE_CLOCKS"])
        begun, variables = len(self.log), {"PAGEWIRE_HOME": self._home.name}
        process = await self._start(sys.executable, "-m", "pagewire_cli", "relay", *options, variables=variables)
        await eventually(lambda: any(line.startswith("Relay: ") for line in self.log[begun:]), 60)
        self.fronts[process] = self._port

    async def start(self, fronts, sockets):
        await self.start_front()

    async def lose_store(self):
        await self.stop()
        await asyncio.to_thread(shutil.rmtree, Path(self._home.name, "relays"))
        await self.start_front()

    async def close(self):
        await super().close()
        self._home.cleanup()
