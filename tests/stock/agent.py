"""The official client in the place of an agent, which knows of an app only what the results have shown it."""

import json
import re
import secrets

from pagewire_cli.outcomes import text_of


def unique(words):
    return f"{words} {secrets.token_hex(4)}"


class Agent:
    def __init__(self, client, prefix=""):
        self.client, self.prefix = client, prefix
        self.results = []

    @property
    def bytes(self):
        return sum(len(text.encode()) for text in self.results)

    async def _call(self, tool, arguments, refused):
        result = await self.client.call_tool(self.prefix + tool, arguments)
        self.results.append(text := text_of(result))
        print(f"\n>>> {tool} {arguments}\n{text}")
        assert result.is_error == refused, text
        return text

    async def call(self, tool, /, **arguments):
        return await self._call(tool, arguments, False)

    async def json(self, tool, /, **arguments):
        return json.loads(await self.call(tool, **arguments))

    async def refusal(self, tool, /, **arguments):
        return await self._call(tool, arguments, True)

    def link(self, label):
        """The address of the link with this text in the latest result that has one."""
        pattern = rf"\[{re.escape(label)}\]\(([^ )]+)"
        found = next(filter(None, (re.search(pattern, text) for text in reversed(self.results))), None)
        assert found, f"No result had a link {label!r}."
        return found[1]

    async def read(self, label=None, **more):
        """Follows a link, or reads the screen."""
        return await self.call("read_page", **({"url": self.link(label)} if label else {}), **more)

    async def submit(self, label, values, *, refused=False, **more):
        """Sends a form behind a link. The fields must have been shown."""
        for name in values:
            assert re.search(rf"\{{{re.escape(name)}[*:= }}]", "".join(self.results)), (
                f"No result had a field {name!r}."
            )
        return await self._call("submit_form", {"url": self.link(label), "values": values, **more}, refused)
