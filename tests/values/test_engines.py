"""Values and schemas in Firefox and WebKit."""

import base64
import json

import pytest
from mcp import Client

from pagewire.wire.failures import CODE_KEY
from tests.mcp.pages import HELPERS, SHARE
from tests.support.engines import firefox, webkit
from tests.values.test_results import ERRORS, PICTURES, PNG, TEXTS, WORDS, serve, tools_for
from tests.values.test_schemas import MENDED


@pytest.mark.full
@pytest.mark.parametrize("engine", [firefox, webkit])
async def test_results_arguments_and_schemas_are_as_in_chromium(engine, relay, site, tmp_path):
    serve(site, "/logo", PNG, "image/png")
    serve(site, "/gbk", WORDS.encode("gbk"), "text/plain; charset=gbk")
    texts = TEXTS | {"fetch('/gbk')": WORDS}
    bodies = [*texts, *ERRORS, *PICTURES]
    schemas = "".join(
        f"await add('s{n}', () => 'ran', {{inputSchema: {json.dumps(row[0])}}});" for n, row in enumerate(MENDED)
    )
    html = f'<!doctype html><script src="{relay}/pagewire.js"></script><script>{HELPERS}</script>'
    async with engine(tmp_path) as browser:
        await browser.goto(site.add("/", html))
        await browser.evaluate(f"(async () => {{ {tools_for(bodies)}{schemas} }})()")
        async with Client(await browser.evaluate(f"({SHARE})()")) as client:
            for n, body in enumerate(bodies):
                result = await client.call_tool(f"t{n}")
                [block] = result.content
                assert result.is_error == (body in ERRORS)
                if body in PICTURES:
                    assert base64.b64decode(block.data) == PNG
                else:
                    assert (texts | ERRORS)[body] in block.text
            for n, (_, good, bad) in enumerate(MENDED):
                assert (await client.call_tool(f"s{n}", good)).content[0].text == "ran"
                assert (await client.call_tool(f"s{n}", bad)).meta[CODE_KEY] == "invalid"
            assert "too large to be exact" in (await client.call_tool("t0", {"id": 2**60 + 1})).content[0].text
