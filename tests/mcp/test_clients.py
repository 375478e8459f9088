"""The official TypeScript clients and MCP Inspector."""

import asyncio
import json
import os

import pytest

from tests.support.bundle import ROOT
from tests.support.host import text_of
from tests.support.ts_client import KINDS, ts_client


@pytest.mark.parametrize("kind", KINDS)
async def test_a_typescript_client_lists_calls_and_answers_a_legacy_server(app_urls, kind):
    async with ts_client(await app_urls("1.x-object"), kind) as client:
        assert client.server_info["name"] == "fixture"
        assert "fare" in await client.tools()
        assert (await client.call("fare", city="Oslo"))["structuredContent"] == {"city": "Oslo", "price": 420}
        assert text_of(await client.call("converse", tag="hi")) == "hi the name"
        assert "Yes." in text_of(await client.call("test_sampling", prompt="Ready?"))
        [resource] = (await client.do("readResource", {"uri": "test://static-text"}))["contents"]
        assert resource["text"] == "A resource, 中文."


@pytest.mark.parametrize("era", ["legacy", "modern"])
async def test_the_inspector_lists_and_calls(app_urls, era, tmp_path):
    url = await app_urls("1.x-object")

    async def inspect(*arguments):
        process = await asyncio.create_subprocess_exec(
            ROOT / "node_modules/.bin/mcp-inspector",
            *["--cli", url, "--protocol-era", era, "--method", *arguments],
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"HOME": str(tmp_path)},
        )
        printed, _ = await process.communicate()
        assert process.returncode == 0
        return json.loads(printed)

    assert "fare" in [tool["name"] for tool in (await inspect("tools/list"))["tools"]]
    result = await inspect("tools/call", "--tool-name", "fare", "--tool-arg", "city=Oslo")
    assert result["structuredContent"] == {"city": "Oslo", "price": 420}
