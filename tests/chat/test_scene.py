"""One sentence on a phone files a trip in its tab, a notice in a laptop's page and an event in a program."""

import io
import json

import pytest
from PIL import Image, ImageFilter, ImageOps

import pagewire
from mobile_shell.chat.entries import ToolCall
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from pagewire_cli.demo.apps import sample_apps
from tests.chat.desk import Calendar
from tests.chat.phone import open_phone
from tests.chat.scripted_model import KEY, calls, cut, named, refuses, says
from tests.support.browser import launch
from tests.support.host import eventually

DAYS = {"start": "2027-03-23", "end": "2027-03-25"}
FAREWELL = """All set for **23 to 25 March**:

- The trip is filed with flight PW340, and waits for your manager.
- Your out-of-office reply is on.
- The audit is in your calendar.

Have a good trip."""


def which_flight(request):
    flights = json.loads(request["messages"][-1]["content"])["flights"]
    choices = [
        {"label": f["flight"], "detail": f"Via {f['via']} · {f['departs']} to {f['arrives']} · {f['price']}"}
        for f in flights
    ]
    return calls(("ask_user", {"question": "There is no direct flight. Which of these?", "choices": choices}))


def three_writes(request):
    flight = json.loads(request["messages"][-3]["content"])["choice"]
    return calls(
        ("trips__request_trip", {"destination": "Shenzhen", **DAYS, "purpose": "Supplier audit", "flight": flight}),
        (named(request, "set_notice"), {**DAYS, "message": "In Shenzhen for the supplier audit."}),
        (named(request, "add_event"), {"title": "Supplier audit, Shenzhen", **DAYS}),
    )


def hold_up_to_camera(screenshot, camera):
    seen = ImageOps.contain(Image.open(io.BytesIO(screenshot)).convert("RGB"), (700, 700))
    seen = seen.rotate(9, Image.Resampling.BICUBIC, expand=True).filter(ImageFilter.GaussianBlur(0.6))
    ImageOps.pad(seen, (1280, 720)).save(camera, "jpeg")


async def nothing(*_):
    pass


async def play(playwright, context, relay, model, folder, look=nothing, **looks):
    camera, calendar, asked = folder / "camera.mjpeg", Calendar(), []
    hold_up_to_camera(await (laptop := await context.new_page()).screenshot(), camera)
    fake = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]

    async def desktop_user(question):
        asked.append(question)
        return "once"

    async with (
        await launch(playwright, *fake, f"--use-file-for-fake-video-capture={camera}") as handset,
        sample_apps(relay=relay) as apps,
        pagewire.connect(calendar.server, relay=relay, ask=desktop_user) as program,
        open_phone(
            await handset.new_context(**looks),
            folder / "shell",
            config=Config(relay, apps=(App("trips", "Trips", apps.trips.url),)),
        ) as phone,
    ):
        apps.shell = phone.shell.surface.origin
        traffic = []
        for page in (laptop, phone.page):
            page.on(
                "request", lambda request: traffic.append(f"{request.url} {request.headers} {request.post_data_buffer}")
            )
        await phone.see("Choose a model to start")
        await look("start", phone)

        await phone.click("Set a model")
        await phone.fill("Address", model.url)
        await phone.fill("API key", KEY)
        await phone.click("List the models")
        await eventually(lambda: model.headers)
        await phone.gone("Asking the provider")
        model.will(calls(("ask_user", {"question": "Ready?"})), says("OK"))
        await phone.click("Test")
        await phone.see("It works")
        await look("model", phone)
        await phone.click("Save")

        await laptop.goto(apps.away.url)
        badge = laptop.locator("pagewire-badge")
        await badge.locator(".badge").click()
        for name in ("Share", "QR code"):
            await badge.get_by_role("button", name=name, exact=True).click()
        await badge.get_by_role("img", name="QR code").scroll_into_view_if_needed()
        hold_up_to_camera(await badge.get_by_role("dialog").screenshot(), camera)
        await look("code", phone, laptop)
        await phone.click("Scan a code")
        await eventually(lambda: phone.desk.host.library.remotes)

        await phone.click("Add an app")
        await phone.fill("Code or address", await (await program.share()).code())
        await phone.click("Add")
        await phone.button("Calendar: Online").wait_for()
        await look("ready", phone)

        model.will(
            refuses(429, "Rate limit reached"),
            calls(("open_app", {"app": "trips"})),
            calls(("trips__find_flights", {"destination": "Shenzhen", "date": DAYS["start"]})),
            which_flight,
            calls(("trips__request_trip", '{"destination": "Shenzhen", "start": ')),
            three_writes,
            cut(says(FAREWELL)[:3]),
            says(FAREWELL),
        )
        await phone.say("I'm in Shenzhen from Tuesday to Thursday for the supplier audit")
        await phone.see("too many requests")
        await look("429", phone)
        await phone.click("Retry")
        await phone.see("Which of these?")
        await look("choice", phone)
        await phone.click("PW340", exact=False)

        await phone.desk.reaches("confirming")
        await look("confirm", phone)
        assert (apps.trips.records, apps.away.records, calendar.events) == ([], [], [])
        for call in reversed(phone.desk.all(ToolCall)[-3:]):
            await eventually(lambda call=call: call.state == "confirming")
            await phone.allow(call.title)
            await eventually(lambda call=call: call.state != "confirming")
        await phone.see("Waiting for approval in")
        await look("waiting", phone, laptop)
        await badge.get_by_role("button", name="Allow once").click()

        await phone.see("broke off")
        await phone.click("Retry")
        await phone.see("Have a good trip")
        await look("done", phone, laptop)

        [trip], [notice] = apps.trips.records, apps.away.records
        assert trip.items() >= {"destination": "Shenzhen", "flight": "PW340", "user": "employee", **DAYS}.items()
        assert notice.items() >= {"message": "In Shenzhen for the supplier audit.", **DAYS}.items()
        assert calendar.events == [{"title": "Supplier audit, Shenzhen", **DAYS}]
        assert [type(question).__name__ for question in asked] == ["Pairing", "Approval"]
        assert "not valid JSON" in model.results()[3]
        assert not {"call_tool", "list_tools"} & set(model.tools())
        assert model.steps == []
        assert not [request for request in traffic if KEY in request]


@pytest.mark.full
async def test_one_sentence_works_three_apps(playwright, context, relay, model, tmp_path):
    await play(playwright, context, relay, model, tmp_path)
