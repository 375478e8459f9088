"""Markup and readings that the form tests share."""

import json

import pytest

from pagewire.wire.failures import FATE_KEY
from tests.support.host import text_of

# Answers each call with the pairs that the form would send.
ECHO = """<script>
  window.sent = [];
  addEventListener("submit", (event) => {
    event.preventDefault();
    sent.push([...new FormData(event.target)].map(([name, value]) => [name, value.name ?? value]));
    event.respondWith?.(Promise.resolve(JSON.stringify(sent.at(-1))));
  });
</script>"""


def form(fields, attributes="", name="save", auto=True):
    submits = "toolautosubmit" if auto else ""
    return f'<form toolname="{name}" tooldescription="Do it." {submits} {attributes}>{fields}<button>Go</button></form>'


def accepted(result):
    assert not result.get("isError"), result
    return text_of(result)


def failed(result, fate):
    assert result.get("isError") and result["_meta"][FATE_KEY] == fate, result
    return text_of(result)


def echoed(result):
    return [tuple(pair) for pair in json.loads(accepted(result))]


async def fields_of(host, name="save"):
    return (await host.tools())[name]["inputSchema"]["properties"]


def once(test):
    """For the full suite, in one browser: Pagewire serves forms itself, so Chromium's WebMCP adds nothing here."""
    return pytest.mark.full(pytest.mark.parametrize("webmcp", ["supplied"])(test))
