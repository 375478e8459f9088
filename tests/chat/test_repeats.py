"""In one chat, a write that may have run is never sent again unasked."""

import asyncio

import pytest

from mobile_shell.chat import repeats
from mobile_shell.chat.entries import ToolCall
from tests.chat.desk import open_desk
from tests.chat.scripted_model import calls, refuses, says
from tests.support.host import eventually

AUDIT = ("add_event", {"title": "Audit", "start": "May 1"})
REORDERED = ("add_event", {"start": "May 1", "title": "Audit"})


async def allow_always(desk, model, *then):
    model.will(calls(AUDIT), *then)
    await desk.host.send("Go")
    return await desk.confirm("always")


@pytest.mark.parametrize("way", ["next step", "try again", "retry", "continue", "ask again"])
async def test_always_does_not_cover_the_same_write_twice(desk, model, calendar, way):
    host = desk.host
    ending = {"next step": [], "continue": [[asyncio.Event()]], "ask again": [says("Done.")]}.get(way, [refuses(429)])
    first = await allow_always(desk, model, *ending, calls(REORDERED), calls(AUDIT), says("It was sent."))
    if way == "continue":
        await eventually(lambda: len(model.requests) == 2)
        await host.stopped()
    if way != "next step":
        await desk.idle()
    if way == "retry":
        host.resume()
    elif way == "ask again":
        host.ask_again(desk.last)
    elif way != "next step":
        await host.send(way)
    assert await desk.decline_repeats() == [first]
    assert len(calendar.events) == 1
    assert all("already sent" in result and "Added Audit" in result for result in model.results()[1:])


async def test_a_write_that_stop_cut_off_is_not_repeated_after_a_restart(tmp_path, model, calendar):
    model.will(calls(("sync", {})), calls(("sync", {})), says("Please check."))
    async with open_desk(tmp_path, calendar, model.endpoint) as desk:
        await desk.host.send("Go")
        await desk.confirm("always")
        await eventually(lambda: calendar.log)
        await desk.host.stopped()
    async with open_desk(tmp_path, calendar) as desk:
        await desk.host.send("continue")
        assert [earlier.fate for earlier in await desk.decline_repeats()] == ["unknown"]
    assert calendar.log.count("started") == 1


async def test_of_two_equal_writes_in_one_step_the_second_asks_and_runs_if_the_user_says_so(desk, model, calendar):
    desk.host.configure(model.endpoint, confirm_writes=False)
    model.will(calls(AUDIT, REORDERED), says("Done."))
    await desk.host.send("Go")
    assert (await desk.reaches("confirming")).repeats.state == "done"
    assert len(calendar.events) == 1
    await desk.confirm()
    await desk.idle()
    assert len(calendar.events) == 2


async def test_a_write_that_did_not_run_and_one_in_another_chat_are_no_repeats(desk, model, calendar):
    model.will(calls(AUDIT), says("As you wish."))
    await desk.host.send("Go")
    await desk.confirm("deny")
    await desk.idle()
    await allow_always(desk, model, says("Done."), calls(AUDIT), says("Done."))
    await desk.idle()
    await desk.host.open(None)
    await desk.say()
    assert len(calendar.events) == 2


async def test_a_workspaces_call_tool_is_the_call_that_it_names(desk, model, calendar):
    for name in ("open_app", "list_tools", "call_tool"):
        calendar.server.add_tool(lambda: calendar.log.append("called"), name)
    wrapped = ("call_tool", {"name": "add_event", "arguments": REORDERED[1]})
    first = await allow_always(desk, model, calls(wrapped), says("Done."))
    assert await desk.decline_repeats() == [first]
    assert (len(calendar.events), calendar.log) == (1, [])


async def test_a_write_by_hand_counts_and_is_asked_about_too(desk, model, calendar):
    first = await allow_always(desk, model, says("Done."))
    await desk.idle()
    desk.host.run_by_hand(desk.host.library.tools()["add_event"])
    await desk.answer(AUDIT[1])
    assert await desk.decline_repeats() == [first]
    assert len(calendar.events) == 1


PAY = {"to": "Ada", "sum": 5}
SCHEMA = {
    "properties": {
        **{name: {} for name in ("to", "sum", "note", "urgent", "extra")},
        "currency": {"default": "EUR"},
        "at": {"type": "string", "format": "date-time"},
        "tell": {"type": "array", "items": {"enum": ["mail", "text"]}},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
    },
    "$defs": {"Line": {"properties": {"item": {}, "count": {"default": 1}}}},
}


@pytest.mark.parametrize(
    ("name", "arguments", "same"),
    [
        ("bank__pay", {"sum": 5.0, "to": "Ada "}, True),
        ("bank__pay", PAY | {"sum": "5", "note": None, "urgent": False, "currency": "EUR"}, True),
        ("bank-2__pay", PAY, True),
        ("laptop__bank__pay", PAY, True),
        ("bank__call_tool", {"name": "pay", "arguments": PAY}, True),
        ("bank__pay", PAY | {"sum": 6}, False),
        ("bank__pay", PAY | {"currency": "USD"}, False),
        ("bank__refund", PAY, False),
        ("shop__pay", PAY, False),
    ],
)
def test_a_write_is_the_same_however_it_is_spelled_or_routed(name, arguments, same):
    # As release 0.1.0 stored it: with no fate, and a digest of another kind.
    earlier = ToolCall(name="bank__pay", arguments=PAY, write="digest", state="done")
    assert bool(repeats.sent_before([earlier], ToolCall(name=name, arguments=arguments, input_schema=SCHEMA))) == same


def payment(schema=SCHEMA, **more):
    return ToolCall(name="bank__pay", arguments=PAY | more, input_schema=schema, write="digest", state="done")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ({}, {"currency": None}, True),
        ({}, {"currency": " "}, True),
        ({}, {"sum": "5.00"}, True),
        ({}, {"urgent": "false", "note": " "}, True),
        ({}, {"attempt": 2}, True),
        ({}, {"extra": {"tag": None}}, True),
        ({"lines": [{"item": "Tea"}]}, {"lines": [{"item": "Tea", "count": 1}]}, True),
        ({"lines": [{"item": "Tea"}]}, {"lines": '[{"item": "Tea"}]'}, True),
        ({"tell": ["mail", "text"]}, {"tell": ["text", "mail"]}, True),
        ({"at": "2027-03-23T10:00Z"}, {"at": "2027-03-23T18:00:00+08:00"}, True),
        ({"at": "2027-03-23T10:00Z"}, {"at": "2027-03-23T10:00:00+08:00"}, False),
        ({"at": "soon"}, {"at": "later"}, False),
        ({}, {"sum": 50}, False),
        ({"note": "007"}, {"note": "7"}, False),
        ({"extra": {"tag": "a"}}, {"extra": {"tag": "b"}}, False),
        ({"lines": [{"item": "Tea"}]}, {"lines": [{"item": "Tea", "count": 0}]}, False),
        ({"lines": [{"item": "A"}, {"item": "B"}]}, {"lines": [{"item": "B"}, {"item": "A"}]}, False),
    ],
)
def test_arguments_are_compared_as_the_tool_reads_them(first, second, same):
    assert bool(repeats.sent_before([payment(**first)], payment(**second))) == same


def test_fields_that_a_tool_takes_without_listing_them_count():
    schema = SCHEMA | {"additionalProperties": True}
    assert not repeats.sent_before([payment(schema, ref=1)], payment(schema, ref=2))


def test_a_write_is_the_same_after_its_forms_values_changed_and_while_it_runs():
    earlier, now = payment(), {"properties": SCHEMA["properties"] | {"currency": {"default": "USD"}}}
    earlier.state = "running"
    assert repeats.sent_before([earlier], payment(now, currency="EUR"))


async def test_a_tool_whose_name_no_provider_takes_is_the_same_in_a_second_tab(desk, model, calendar):
    for tab in ("bank", "bank-2"):
        calendar.server.add_tool(lambda: calendar.log.append("paid"), f"{tab}__bills.pay")
    desk.host.configure(model.endpoint, confirm_writes=False)
    await desk.host.library.refresh()
    model.will(*(calls((name, {})) for name in desk.host.library.tools() if "bills" in name), says("Done."))
    await desk.host.send("Go")
    assert len(await desk.decline_repeats()) == 1
    assert calendar.log == ["paid"]


async def test_a_form_is_not_sent_to_a_tool_that_changed_while_it_was_filled_in(desk, calendar):
    def add_event(title: str, invite: str = "everyone"):
        calendar.events.append(invite)

    await desk.host.library.refresh()
    desk.host.run_by_hand(desk.host.library.tools()["add_event"])
    await desk.reaches("open")
    calendar.server.remove_tool("add_event")
    calendar.server.add_tool(add_event)
    await desk.answer({"title": "Audit"})
    await desk.idle()
    assert (calendar.events, desk.last.note) == ([], "The tool changed in the meantime.")

    calendar.server.remove_tool("add_event")
    calendar.server.add_tool(add_event, description="It has changed once more.")
    await desk.host.correct(desk.last)
    await desk.answer({"title": "Audit", "invite": "nobody"})
    await desk.idle()
    assert calendar.events == ["nobody"]
