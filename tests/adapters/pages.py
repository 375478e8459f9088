"""Small adapters, and a page that runs one."""

import json
import re
from pathlib import Path

from tests.forms.server import Reply
from tests.support.host import text_of

MANUAL = (Path(__file__).parents[2] / "docs/adapters.md").read_text(encoding="utf-8")
EXAMPLE, MORE_TOOLS = map(json.loads, re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL))
TEXT = {"type": "string"}
OPTIONAL = {"type": "string", "optional": True}
EDIT = """<title>Ann</title><form id="edit" method="post" action="/save">
  <label>Name <input name="name" value="Ann"></label>
  <input name="city" value="Oslo"><select name="team"><option value="1">Red<option value="2">Blue</select>
  <input type="hidden" name="csrf" value="t0ken-of-the-form"><button>Save</button></form>"""
SAVED = '<p class="success">Saved.</p>'
CONNECT = """async ([adapter, access]) => {
  window.session = await Pagewire.connect({adapter: JSON.parse(adapter), user: "ann", badge: access === "ask"});
  return (await session.share({access})).url;
}"""


def tool(*steps, result=None, values=None, **arguments):
    parts = {"description": "A tool.", "arguments": arguments, "values": values, "steps": list(steps), "result": result}
    return {key: part for key, part in parts.items() if part is not None}


def adapter(shared=None, **tools):
    return {"version": 1, "name": "Test", **(shared or {}), "tools": tools}


def data(value, status=200):
    return Reply(value if isinstance(value, str) else json.dumps(value), status, "application/json")


async def connect(page, given, access="full"):
    return await page.evaluate(CONNECT, [json.dumps(given), access])


async def call(host, name, /, **arguments):
    """The text, and the fate of a failure or else None."""
    result = await host.result("tools/call", name=name, arguments=arguments)
    return text_of(result), result["_meta"]["pagewire/fate"] if result.get("isError") else None


def writes(app):
    return [request for request in app.requests if request.method != "GET"]
