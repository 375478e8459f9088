"""The official TypeScript clients as hosts, in a Node process."""

import asyncio
import json
from contextlib import asynccontextmanager
from pathlib import Path

# The 2.x client in each era, and the 1.x client on Streamable HTTP and on the 2024-11-05 transport.
KINDS = ["modern", "legacy", "1.x", "sse"]


class ClientError(Exception):
    """What the client threw."""


class TypeScriptClient:
    """It fills each field of an elicitation with "the <field>", and answers sampling with "Yes."."""

    def __init__(self, process):
        self.process = process

    async def receive(self):
        line = await self.process.stdout.readline()
        if not line:
            raise ClientError("The client ended. Its reason is on stderr.")
        reply = json.loads(line)
        if "error" in reply:
            raise ClientError(reply["error"])
        return reply["result"]

    async def do(self, method, *parameters):
        """Calls a method of `Client`, such as `do("readResource", {"uri": uri})`. One at a time."""
        self.process.stdin.write(json.dumps([method, *parameters]).encode() + b"\n")
        return await self.receive()

    async def tools(self):
        return [tool["name"] for tool in (await self.do("listTools"))["tools"]]

    async def call(self, name, /, **arguments):
        return await self.do("callTool", {"name": name, "arguments": arguments})


@asynccontextmanager
async def ts_client(url, kind):
    pipe = asyncio.subprocess.PIPE
    script = Path(__file__).with_suffix(".mjs")
    process = await asyncio.create_subprocess_exec("node", script, url, kind, stdin=pipe, stdout=pipe, limit=2**26)
    try:
        client = TypeScriptClient(process)
        client.server_info = await client.receive()
        yield client
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
