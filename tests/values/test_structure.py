"""The structured result that Gemini CLI needs changes no value, and costs other hosts nothing."""

import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer
from mcp_types import CallToolResult, Implementation, TextContent

import pagewire
from tests.mcp.talker import talker
from tests.support.host import ERAS

VALUES = ["7", "-2.5", "null", '[1,{"a":"中"}]']
TEXTS = ["3.10", "3.0", "1234e56", "-0", '"Hi"', "[1.50]", '[{"a":1,"a":2}]', str(2**53), "1e400"]
# The second has few characters, and many bytes.
LARGE = [json.dumps(["x" * 97] * 6000), f'["{"中" * 2000}"]']


@pytest.fixture(params=["page", "python"])
def echo(request, page_with, relay):
    @asynccontextmanager
    async def opened():
        if request.param == "page":
            page = await page_with(
                "await add('echo', ({text, isError}) => ({content: [{type: 'text', text}], isError}))"
            )
            yield page.url_for_hosts
            return
        server = MCPServer("echo")

        @server.tool(name="echo")
        def answer(text: str, isError: bool = False) -> CallToolResult:
            return CallToolResult(content=[TextContent(type="text", text=text)], is_error=isError)

        async with pagewire.connect(server, relay=relay) as session:
            yield (await session.share(access="full")).url

    return opened


async def structure(client, text, **more):
    result = await client.call_tool("echo", {"text": text, **more})
    assert [block.text for block in result.content] == [text]
    return result.structured_content


async def test_a_text_is_copied_as_a_value_only_if_that_is_the_same(echo):
    async with echo() as url, Client(url) as client:
        assert [await structure(client, text) for text in VALUES] == [{"result": json.loads(text)} for text in VALUES]
        assert [await structure(client, text) for text in TEXTS] == [{"result": text} for text in TEXTS]


@pytest.mark.parametrize("era", ERAS)
async def test_large_texts_and_errors_are_not_copied_and_only_gemini_gets_a_note(echo, era):
    async with echo() as url:
        for name, expected in [("other", None), ("gemini-cli-mcp-client", {"note": "The result is in content."})]:
            async with Client(url, mode=era, client_info=Implementation(name=name, version="1")) as client:
                assert [await structure(client, text) for text in LARGE] == [expected, expected]
                assert await structure(client, '["Out of stock"]', isError=True) == expected
                assert await structure(client, "404 Not found", isError=True) is None


async def test_gemini_is_known_on_the_old_sse_transport(echo):
    async with echo() as url, talker(url, "sse", name="gemini-cli-mcp-client") as host:
        assert "note" in (await host.call("echo", text=LARGE[1]))["structuredContent"]
