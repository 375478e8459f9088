"""What a taught tool does, for someone who does not read requests. `pagewire.adapters.describe` has every detail."""

import json
import re

from mobile_shell.model.naming import tool_title
from mobile_shell.teach.editing import tool_of
from pagewire.adapters import Adapter, step_writes
from pagewire.adapters.format import PLACEHOLDER, Part, names_in, parts_of
from pagewire.wording import Text

_SENT = ("fields", "extra", "query", "form", "multipart", "json", "file")
_MOST_NAMED = 5
_LONGEST = 40


def outline(adapter: Adapter) -> list[Text]:
    """A sentence for each step."""
    _, tool = tool_of(adapter)
    arguments = tool.get("arguments", {})
    sources = {name: [f"“{tool_title(name, argument)}”"] for name, argument in arguments.items()}

    def used(*parts: object) -> list[str]:
        """The titles of the arguments that these parts depend on."""
        names = (name for _, text in parts_of(list(parts)) if isinstance(text, str) for name in names_in(text))
        return list(dict.fromkeys(title for name in names for title in sources.get(name, ())))

    for name, reading in tool.get("values", {}).items():
        sources[name] = used(reading)
    sentences = []
    for step in tool["steps"]:
        path = step.get("get", step.get("path", ""))
        address = PLACEHOLDER.sub(lambda use: ("".join(used(use[0])[:1]) or "…") if use[1] else "{", path)
        place = Text(address, f" {address} ") if address.strip("/") else Text("the start page", "首页")
        given = used(step.get("follow"), *(step.get(key) for key in _SENT))
        parts = [_sentence(step, place, given), *_constants(step)]
        if "when" in step:
            parts.append(Text("This step is left out when it is not needed.", "不需要时会跳过这一步。"))
        chinese = "".join(part.chinese for part in parts).replace(" 。", "。")
        sentences.append(Text(" ".join(parts), chinese))
        for name, reading in step.get("take", {}).items():
            sources[name] = used(reading)
    return sentences


def _constants(step: Part) -> list[Text]:
    """What a write sends each time, whatever the agent gives."""
    sent = parts_of([step.get(key, {}) for key in _SENT] if step_writes(step) else [])
    fixed = [
        (_brief(names[-1]), _brief(value))
        for place, value in sent
        if isinstance(value, int | float) or (isinstance(value, str) and value and not names_in(value))
        if (names := [key for key in place if isinstance(key, str)])
    ]
    if not fixed:
        return []
    english = ", ".join(f"“{name}” as “{value}”" for name, value in fixed[:_MOST_NAMED])
    chinese = "，".join(f"“{name}”为“{value}”" for name, value in fixed[:_MOST_NAMED])
    if (more := len(fixed) - _MOST_NAMED) > 0:
        english, chinese = f"{english}, and {more} more", f"{chinese}，另有 {more} 项"
    return [Text(f"It always sends {english}.", f"每次都发送：{chinese}。")]


def _brief(value: object) -> str:
    text = value.replace("{{", "{") if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _sentence(step: Part, place: Text, given: list[str]) -> Text:
    english = f"{', '.join(given[:-1])} and {given[-1]}" if given[1:] else "".join(given)
    chinese = "".join(given)
    if "submit" in step:
        button = step.get("button", "")
        # A step most often has the button's name in the markup, such as `commit`, which no person sees.
        is_worded = button and not re.fullmatch(r"[a-z_@][!-~]*|.*[=_].*", button) and not names_in(button)
        press = Text(f"presses “{button}”", f"按“{button}”") if is_worded else Text("sends the form", "提交表单")
        if not given:
            return Text(f"{press[0].upper()}{press[1:]}.", f"{press.chinese}。")
        return Text(
            f"Fills in {english}, and {press}. Other fields stay as they are.",
            f"填写{chinese}，然后{press.chinese}。其他字段保持不变。",
        )
    if "follow" in step:
        if given:
            return Text(f"Opens the link for {english}.", f"打开与{chinese}对应的链接。")
        return Text("Follows a link on that page.", "打开该页面上的链接。")
    if step.get("send") == "DELETE":
        return Text(f"Deletes {place}.", f"删除{place.chinese}。")
    if step_writes(step):
        what = Text(english, chinese) if given else Text("a request", "请求")
        return Text(f"Sends {what} to {place}.", f"把{what.chinese}发送到{place.chinese}。")
    if given:
        return Text(f"Looks up {english} at {place}.", f"在{place.chinese}查询{chinese}。")
    return Text(f"Opens {place}.", f"打开{place.chinese}。")
