"""Streams as servers really cut them."""

import asyncio
import json

import pytest

from mobile_shell.chat.model import Model
from mobile_shell.chat.providers.stream import PartialReply
from tests.chat.scripted_model import DONE, END, Refusal, calls, cut, event, pieces, says

HELLO = [{"role": "user", "content": "Hello"}]
X, Y = '{"x": 1}', '{"y": 2}'


def piece(name=None, arguments=None, **marks):
    return {"function": {"name": name, "arguments": arguments}, **marks}


def assembled(*deltas):
    draft, shown = PartialReply(), []
    for delta in deltas:
        draft.take({"choices": [{"delta": delta}]})
        shown.append(draft.text)
    draft.end()
    return draft, shown


CALLS = {
    "no index or id": ([piece("a", X), piece("b", Y)], [("a", X), ("b", Y)]),
    "no index or id, one tool": ([piece("a", X), piece("a", Y)], [("a", X), ("a", Y)]),
    "no index or id, in pieces": (
        [piece("a", ""), piece(None, X), piece("a", ""), piece(None, Y[:3]), piece(None, Y[3:])],
        [("a", X), ("a", Y)],
    ),
    "no index or id, no arguments": ([piece("a"), piece("b")], [("a", ""), ("b", "")]),
    "no index, interleaved": (
        [piece("a", X[:3], id="1"), piece("b", Y[:3], id="2"), piece("", X[3:], id="1"), piece("", Y[3:], id="2")],
        [("a", X), ("b", Y)],
    ),
    "one index, no id": ([piece("a", X, index=0), piece("a", Y, index=0)], [("a", X), ("a", Y)]),
    "one id": ([piece("a", X, index=0, id="1"), piece("a", Y, index=1, id="1")], [("a", X), ("a", Y)]),
    "a new id on each chunk": (
        [piece("a", "", index=0, id="1"), piece(None, X[:3], index=0, id="2"), piece(None, X[3:], index=0, id="3")],
        [("a", X)],
    ),
    "a new id and the name on each chunk": (
        [piece("a", part, index=0, id=str(n)) for n, part in enumerate(["", X[:3], X[3:]])],
        [("a", X)],
    ),
    "a new id and the name on a last, empty chunk": (
        [piece("a", X, index=0, id="1"), piece("a", "", index=0, id="2")],
        [("a", X)],
    ),
    "one index, in pieces": (
        [piece("a", "", index=0), piece(None, X, index=0), piece("a", "", index=0), piece(None, Y, index=0)],
        [("a", X), ("a", Y)],
    ),
    "one index, the same call twice": (
        [each for n in "12" for each in (piece("a", "", index=0, id=n), piece(None, X, index=0))],
        [("a", X), ("a", X)],
    ),
    "a new index on each chunk": ([piece("a", X[:3], index=0, id="1"), piece(None, X[3:], index=1)], [("a", X)]),
    "a name in pieces": ([piece("get_", index=0), piece("day", index=0), piece(None, X, index=0)], [("get_day", X)]),
    "null": ([piece("a", "null", index=0)], [("a", "{}")]),
    "null in pieces": ([piece("a", "nu", index=0), piece(None, "ll", index=0)], [("a", "{}")]),
    "null first": ([piece("a", "null", index=0), piece(None, X, index=0)], [("a", X)]),
    "{} first": ([piece("a", "{}", index=0), piece(None, X[:1], index=0), piece(None, X[1:], index=0)], [("a", X)]),
    "{} first, as an object": ([piece("a", {}, index=0, id="1"), piece("a", X, index=0, id="1")], [("a", X)]),
    "{} last": ([piece("a", X, index=0), piece(None, "{}", index=0)], [("a", X)]),
    "{} inside": (
        [piece("a", '{"x": ', index=0), piece(None, "{}", index=0), piece(None, "}", index=0)],
        [("a", '{"x": {}}')],
    ),
    "whole again": ([piece("a", X, index=0, id="1"), piece("a", '{"x":1}', index=0, id="1")], [("a", X)]),
    "an object": ([piece("a", {"x": 2**63 + 1}, index=0)], [("a", '{"x":9223372036854775809}')]),
    "encoded twice": ([piece("a", json.dumps(X), index=0)], [("a", X)]),
    "an empty piece": ([piece("a", X, index=0), {"index": 1, "id": "", "function": None}], [("a", X)]),
    "half an emoji": (
        [piece("a", '{"x": "\ud83d', index=0), piece(None, '\udc4d"}', index=0)],
        [("a", json.dumps({"x": "👍"}))],
    ),
}


@pytest.mark.parametrize("kind", CALLS)
def test_calls_are_understood(kind):
    given, wanted = CALLS[kind]
    for deltas in ([{"tool_calls": [each]} for each in given], [{"tool_calls": given}]):
        draft, _ = assembled(*deltas)
        assert [(call.name, call.arguments) for call in draft.calls] == wanted
        assert len(set(draft.call_ids(["1"])) - {"", "1"}) == len(wanted)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<think>secret < `plan</think>\n\nIt is 3 < 4.", "It is 3 < 4."),
        ("\n<thinking>secret</thinking>One. <thought>secret</thought>Two.", "One. Two."),
        ("<think>Is </thought> a tag? A secret.</think>No.", "No."),
        ("<think>secret, and no end", ""),
        ("Write `<think>` and `</think>`.", "Write `<think>` and `</think>`."),
        ("```\n<think>kept</think>\n```", "```\n<think>kept</think>\n```"),
        ("The tag <think> opens it.", "The tag <think> opens it."),
        ("The tag </think> closes it. <thi", "The tag </think> closes it. <thi"),
        ("Good \ud83d\udc4d, bad \ud83d", "Good 👍, bad ?"),
    ],
)
def test_thoughts_never_show_wherever_the_chunks_are_cut(content, text):
    for size in range(1, len(content) + 1):
        draft, shown = assembled(*({"content": part} for part in pieces(content, size)))
        assert draft.text == text
        assert all(text.startswith(each) for each in shown)


def test_a_thought_that_the_template_opened_is_taken_back():
    assert assembled({"content": "Let me see.\n</th"}, {"content": "ink>\n\nYes."})[0].text == "Yes."


def test_content_may_be_a_list_with_thoughts_in_it():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "secret"}]}
    draft, _ = assembled({"content": [thought, {"type": "text", "text": "One"}]}, {"content": [", two"]})
    assert (draft.text, draft.reasoning) == ("One, two", "")


@pytest.mark.parametrize(
    "ending",
    [
        [DONE, END],
        [END],
        [DONE, asyncio.Event()],
        [{"delta": {}, "finish_reason": "eos"}],
        [{"delta": None, "finish_reason": "STOP"}, b": keep-alive\n\n", event({"choices": None, "usage": None})],
    ],
)
async def test_an_answer_ends_in_any_of_the_usual_ways(model, ending, monkeypatch):
    monkeypatch.setattr("mobile_shell.chat.model._GRACE", 0.01)
    model.will([*cut(calls(("a", X), text="Hello.")), *ending])
    draft = await Model(model.endpoint).answer(HELLO)
    assert (draft.text, draft.calls[0].arguments, draft.finish) == ("Hello.", X, "stop")


async def test_an_answer_may_come_whole_or_end_early(model):
    message = {"content": "Hello.", "tool_calls": [piece("a", X), piece("a", X)]}
    model.will(Refusal(200, {"choices": [{"message": message}]}), says("Hel", finish="MAX_TOKENS"))
    draft = await Model(model.endpoint).answer(HELLO)
    assert (draft.text, len(draft.calls)) == ("Hello.", 2)
    assert (await Model(model.endpoint).answer(HELLO)).finish == "length"
