"""Who gets in, and what the relay says of the chat."""

import re

import httpx2
import pytest
from websockets.exceptions import InvalidStatus

from mobile_shell.web_chat.server import serving_chat
from mobile_shell.web_chat.sockets import PROTOCOL
from pagewire.web_server import listen
from relay_lambda.aws import read_settings
from relay_lambda.origins import Origins
from relay_lambda.settings import BadSetting, Settings
from scripts.environment import ROOT
from tests.support.host import eventually
from tests.web_chat.rig import token_of
from tests.web_chat.visitor import enter, post, screen, socket_to


async def get(url, **headers):
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        return await http.get(url, headers=headers)


async def refusal(rig, token):
    response = await post(rig.url, "enter", token=token)
    return response.status_code, response.json().get("why")


async def test_only_a_relay_that_knows_the_chat_names_it_and_lets_its_page_post_there(rig, relay):
    assert (await get(f"{rig.relay}/health")).json()["chat"] == rig.url
    assert f"form-action {rig.url[:-1]};" in (await get(f"{rig.relay}/pair")).headers["content-security-policy"]
    assert "chat" not in (await get(f"{relay}/health")).json()
    assert "form-action 'none';" in (await get(f"{relay}/pair")).headers["content-security-policy"]


def test_the_chats_address_is_checked_and_completed():
    assert Settings(Origins([]), chat_url=" https://example.com/chat ").chat_url == "https://example.com/chat/"
    for bad in ("chat.example.com", "javascript:go()", "https://a.example; script-src *", "https://a.example/#x"):
        with pytest.raises(BadSetting, match="the chat's URL must look like"):
            Settings(Origins([]), chat_url=bad)


def test_the_stacks_setting_is_the_fronts_chat_address(monkeypatch):
    template = (ROOT / "infra/template.yaml").read_text()
    front = re.search(r"^  Front:\n(?:    .*\n)+", template, re.MULTILINE)[0]
    [variable] = re.findall(r"(\w+): !FindInMap \[Settings, Chat, Url\]", front)
    monkeypatch.setenv("PAGEWIRE_ORIGINS", "loopback")
    for value, read in (("", None), ("https://chat.example.com", "https://chat.example.com/")):
        monkeypatch.setenv(variable, value)
        assert read_settings().chat_url == read


async def test_only_a_live_share_gets_in(rig, share):
    token = token_of(share)
    for wrong in ("", "short", "é" * 44, "a" * 44, token[:22] + "a" * 22):
        assert await refusal(rig, wrong) == (403, "ended")
    assert (await post(rig.url, "enter", token="a" * 2000)).status_code == 413
    assert len(rig.visits) == 0
    assert await refusal(rig, token) == (200, None)
    await share.revoke()
    assert await refusal(rig, token) == (403, "ended")


async def test_nobody_gets_in_while_the_relay_cannot_be_asked():
    with listen("127.0.0.1", 0) as gone:
        relay = f"http://127.0.0.1:{gone.getsockname()[1]}"
    with listen("127.0.0.1", 0) as listener:
        async with serving_chat(listener, relay, None) as visits:
            response = await post(f"http://127.0.0.1:{listener.getsockname()[1]}/", "enter", token="a" * 44)
            assert (response.status_code, response.json(), len(visits)) == (502, {"why": "relay"}, 0)
            assert relay in await visits.relay.advice()


async def test_a_socket_with_no_visit_is_refused_before_it_opens(rig, share):
    for protocols in ([], [PROTOCOL], [PROTOCOL, "guess"], [PROTOCOL, token_of(share)]):
        with pytest.raises(InvalidStatus, match="403"):
            await socket_to(rig.url, *protocols)


async def test_the_page_takes_only_a_token_and_is_never_stored(rig):
    page = await post(rig.url, "", token="a" * 44)
    assert f'data-token="{"a" * 44}"' in page.text
    assert (page.headers["cache-control"], page.headers["referrer-policy"]) == ("no-store", "no-referrer")
    assert 'data-token=""' in (await post(rig.url, "", token='"><b>')).text
    for path in ("upload", "oauth_callback", "docs", "static/1/pyodide/pyodide.mjs", "static/1/%2e%2e/server.py"):
        assert (await get(rig.url + path)).status_code == 404


@pytest.mark.parametrize("rig", [{"visitors": 3, "visitors_per_share": 2}], indirect=True)
async def test_past_a_limit_on_visitors_the_next_is_refused_until_one_leaves(rig, calendar, share):
    other = token_of(await calendar.session.share())
    first, _ = [await enter(rig.url, token_of(share)) for _ in range(2)]
    assert await refusal(rig, token_of(share)) == (429, "crowded")
    await enter(rig.url, other)
    assert await refusal(rig, other) == (503, "full")
    assert (await post(rig.url, "enter", key=first)).json() == {"key": first}
    rig.visits.find(first).end("left")
    assert await refusal(rig, other) == (200, None)


@pytest.mark.parametrize("rig", [{"visitors": 2, "closed": 0}], indirect=True)
async def test_an_absent_visitor_gives_way_to_a_newcomer_and_a_present_one_does_not(rig, share):
    present, absent = [await enter(rig.url, token_of(share)) for _ in range(2)]
    async with screen(rig.url, present):
        assert await refusal(rig, "a" * 44) == (403, "ended")
        assert rig.visits.find(absent)
        await enter(rig.url, token_of(share))
        assert rig.visits.find(present) and not rig.visits.find(absent)
    assert (await post(rig.url, "enter", key=absent)).json() == {"why": "expired"}


@pytest.mark.parametrize("rig", [{"recheck": 0.02}], indirect=True)
async def test_a_revocation_closes_the_chat_of_a_visitor_who_does_nothing(rig, share):
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        await shown.see("Calendar")
        await share.revoke()
        assert await shown.closed() == "ended"
    await eventually(lambda: len(rig.visits) == 0)
