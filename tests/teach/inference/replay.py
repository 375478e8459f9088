"""A small model of the engine, for tools that talk JSON. test_stock_apps.py runs the real one."""

import re
import uuid
from datetime import datetime

from tests.teach.inference.showings import tool_of

NOW = datetime.fromisoformat("2031-06-07T08:09:10")
ABSENT = object()


def _fill(template, known, present=None):
    if isinstance(template, str):
        if whole := re.fullmatch(r"\{(\w+)\}", template):
            return known.get(whole[1], ABSENT)
        return re.sub(r"\{\{|\{(\w+)\}", lambda found: f"{known[found[1]]}" if found[1] else "{", template)
    if isinstance(template, list):
        return [_fill(item, known) for item in template]
    if not isinstance(template, dict):
        return template
    start = _fill(template["..."], known) if "..." in template else present if isinstance(present, dict) else {}
    members = {key: _fill(value, known, start.get(key)) for key, value in template.items() if key != "..."}
    return start | {key: value for key, value in members.items() if value is not ABSENT}


def _at(data, pointer):
    for key in pointer.split("/")[1:]:
        data = data[int(key) if isinstance(data, list) else key]
    return data


def _read(reading, answer, known, page):
    if "value" in reading:
        answer = _fill(reading["value"], known)
    elif "nonce" in reading:
        answer = str(uuid.uuid4())
    elif "now" in reading:
        answer = NOW.isoformat()
    for kind in {"cookie", "localStorage", "sentHeader", "meta"} & reading.keys():
        answer = page[reading[kind]]
    if "items" in reading:
        items = _at(answer, reading["items"])
        items = [{"key": key, "value": value} for key, value in items.items()] if isinstance(items, dict) else items
        rest = {key: value for key, value in reading.items() if key not in ("items", "where")}
        if "where" not in reading:
            return [_read(rest, item, known, page) for item in items]
        [test] = reading["where"]
        if (wanted := _fill(test["equals"], known)) is ABSENT:
            return ABSENT

        def pick(label):
            [item] = [one for one in items if f"{_at(one, test['json'])}" == f"{label}"]
            return _read(rest, item, known, page)

        return list(map(pick, wanted)) if isinstance(wanted, list) else pick(wanted)
    if answer is ABSENT:
        return ABSENT
    try:
        answer = _at(answer, reading.get("json", ""))
    except (KeyError, TypeError):
        return reading["default"]
    if "map" in reading:
        answer = reading["map"][f"{answer}".lower() if isinstance(answer, bool) else answer]
    if "date" in reading:
        codes = {"YYYY": "%Y", "MM": "%m", "DD": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "000"}
        pattern = re.sub(r"\[(.*?)\]|YYYY|SSS|MM|DD|HH|mm|ss", lambda m: m[1] or codes[m[0]], reading["date"])
        answer = datetime.fromisoformat(answer).strftime(pattern)
    return {"string": str, "number": int}.get(reading.get("as"), lambda value: value)(answer)


def replay(draft, arguments, answers=None, page=None):
    """The steps that write, filled in. `answers` has what the app says to each path, and `page` its credentials."""
    tool, known, sent = tool_of(draft), dict(arguments), []
    assert {one.name for one in draft.arguments if one.required} <= known.keys() <= tool.get("arguments", {}).keys()

    def define(readings, answer):
        for name, reading in readings.items():
            if (value := _read(reading, answer, known, page)) is not ABSENT:
                known[name] = value

    define(tool.get("values", {}), None)
    for step in tool["steps"]:
        filled = _fill({key: value for key, value in step.items() if key != "take"}, known)
        if step["send"] != "GET" and step.get("writes", True):
            sent.append(filled)
        if "take" in step:
            define(step["take"], answers[filled["path"]])
    return sent
