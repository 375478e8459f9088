"""Calls the page tools in a page, with no relay between. So it works under any Content Security Policy."""

from pathlib import Path

import pagewire
from tests.support.host import text_of

ENGINE = Path(pagewire.__file__).parent / "static/pagewire-engine.js"
START = """async (settings) => {
  const host = {signal: new AbortController().signal, declared: () => true, watch() {}, adopt: (failure) => failure};
  window.tools = await globalThis[Symbol.for("pagewire.chunk.engine")]({pageTools: true, ...settings}, host);
}"""
CALL = """async ([name, method, input, seal]) => {
  const tool = tools.find((one) => one.name === name);
  const {signal} = new AbortController();
  try {
    const result = await tool[method](input, method === "preview" ? signal : {signal, seal, permit: async () => {}});
    return typeof result === "string" ? {content: [{type: "text", text: result}]} : result;
  } catch ({code, fate, message, stack}) {
    return {isError: true, code, fate, content: [{type: "text", text: code ? message : stack}]};
  }
}"""


class Tools:
    def __init__(self, page):
        self.page = page

    async def start(self, **settings):
        await self.page.evaluate(ENGINE.read_text(encoding="utf-8"))
        await self.page.evaluate(START, settings)
        return self

    async def call(self, name, url=None, *, seal=None, method="execute", **arguments):
        return await self.page.evaluate(CALL, [name, method, arguments | ({"url": url} if url else {}), seal])

    async def _text(self, *parts, **arguments):
        result = await self.call(*parts, **arguments)
        assert not result.get("isError"), result
        return text_of(result)

    async def read(self, url=None, **arguments):
        return await self._text("read_page", url, **arguments)

    async def submit(self, url=None, **arguments):
        return await self._text("submit_form", url, **arguments)

    async def preview(self, url=None, **arguments):
        return await self.call("submit_form", url, method="preview", **arguments)

    async def fails(self, name, url=None, *, fate="not_run", **arguments):
        """The error's text. The app's own refusal has no fate until the script marks it."""
        result = await self.call(name, url, **arguments)
        assert result.get("isError") and result.get("fate", "ran") == fate, result
        return text_of(result)
