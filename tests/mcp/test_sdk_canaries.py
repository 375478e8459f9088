"""Fails when an SDK upgrade changes a private name that Pagewire reads."""

import subprocess

import pytest
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import MCPServer

from pagewire.sdk_internals import lowlevel_server
from tests.support.bundle import ROOT

CANCELLED_HANDLER = """
import { setImmediate as settle } from "node:timers/promises";
import { runningHandlers } from "./page_script/src/servers/sdk.ts";
const { McpServer } = await import(process.argv[1]);
const server = new McpServer({ name: "canary", version: "1" });
const { promise, resolve } = Promise.withResolvers();
server.registerTool("slow", {}, () => promise);
const transport = { start() {}, async send() {} };
await server.connect(transport);
const seen = [];
for (const step of [
  () => transport.onmessage({ jsonrpc: "2.0", id: 7, method: "tools/call", params: { name: "slow" } }),
  () => transport.onmessage({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } }),
  () => resolve({ content: [] }),
]) {
  step();
  await settle();
  seen.push(runningHandlers(server).has(7));
}
console.log(seen.join());
"""


@pytest.mark.parametrize("module", ["@modelcontextprotocol/sdk/server/mcp.js", "@modelcontextprotocol/server"])
def test_a_typescript_server_lists_a_cancelled_handler_until_it_returns(module):
    command = ["node", "--input-type=module", "--eval", CANCELLED_HANDLER, module]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "true,true,false"


def test_a_high_level_python_server_has_a_low_level_one_inside():
    inner = lowlevel_server(MCPServer("canary"))
    assert (isinstance(inner, Server), inner.name) == (True, "canary")
