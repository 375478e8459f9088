"""What the relay keeps of a full run."""

import asyncio
import json
import time

import pytest
from mcp import Client

from pagewire.pairing import PairingFailed, redeem
from relay_lambda.local.relay import local_relay
from relay_lambda.settings import RelayTimeouts
from tests.support.host import eventually, text_of

JOIN_KEY = "join-key-of-this-test"
PAYLOAD = "salary-of-the-manager"


async def test_logs_and_rows_hold_the_audit_trail_and_no_token_key_code_or_payload(
    open_tab, context, site, agent, official_server, capfd, caplog, tmp_path
):
    lines, frames = [], []
    context.on(
        "page", lambda page: page.on("websocket", lambda socket: socket.on("framesent", lambda f: frames.append(f)))
    )
    async with local_relay(keys=[JOIN_KEY], log=lines.extend, folder=tmp_path / "relays") as relay:
        attributes = f'data-key="{JOIN_KEY}" data-user="employee"'
        tab = await open_tab(relay=relay.url, attributes=attributes, server=official_server)
        url = await tab.share_by_hand()
        token, share = url.split("/")[-2], await tab.page.evaluate("session.shares[0].id")

        code = (await tab.code()).replace("-", "")
        pairing = asyncio.create_task(redeem(relay.url, code, lambda _: None))
        await tab.press("Confirm")
        assert await pairing == url
        with pytest.raises(PairingFailed):
            await redeem(relay.url, code, lambda _: None)

        for mode in ("legacy", "auto"):
            async with Client(url, mode=mode) as client:
                assert PAYLOAD in (await client.call_tool("look", {"echo": PAYLOAD * 5000})).content[0].text
                await client.read_resource("trips://policy")
        await agent.at(url).request("resources/read", uri=f"trips://{PAYLOAD}")
        for answer in ("Allow once", "Deny"):
            call = agent.call(url, "book", {"note": PAYLOAD})
            await tab.press(answer)
            await call
        await tab.page.reload()
        assert text_of(await agent.call(url, "look", {"echo": PAYLOAD})) == PAYLOAD

        await agent.http.post(url, content=f'{{"broken": "{PAYLOAD}')
        await agent.http.get(f"{relay.url}/.well-known/oauth-protected-resource/{token}/mcp")
        await agent.http.post(f"{relay.url}/mcp", headers={"Authorization": f"Bearer {token}"}, json=[PAYLOAD])
        await tab.page.evaluate("ready.then(() => session.shares[0].revoke())")
        assert await agent.status(url) == 404
        await eventually(lambda: '"revocation"' in "".join(lines))
        # The write-ahead log also holds the rows that were written and deleted again.
        rows = "".join(path.read_text("latin-1") for path in (tmp_path / "relays").iterdir())

    hello = next(frame for frame in frames if '"t":"hello"' in frame)
    resume_key = json.loads(hello.partition("\n")[2])["resume"]
    kept = "\n".join([*lines, rows, *capfd.readouterr(), caplog.text])
    assert "session#" in rows and "code#" in rows
    # The first half of a token is the session id, which is public.
    assert [secret for secret in (token[22:], JOIN_KEY, resume_key, code, PAYLOAD) if secret in kept] == []

    events = [event for event in map(json.loads, lines) if event.get("share") == share]
    who = {(event["session"], event["origin"], event["user"], event["source"]) for event in events}
    assert who == {(token[:22], site.url, "employee", "127.0.0.1")}
    assert all(event["time"] for event in events)
    assert [event["event"] for event in events if event["event"] != "call"] == ["share", "pairing", "revocation"]
    calls = [(event["tool"], event["outcome"]) for event in events if event["method"] == "tools/call"]
    assert calls == [("look", "ok"), ("look", "ok"), ("book", "ok"), ("book", "denied"), ("look", "ok")]


async def test_an_expired_code_counts_as_gone_while_its_row_is_still_there(open_tab):
    async with local_relay(timeouts=RelayTimeouts(grace=0, code=0.2)) as relay:
        tab = await open_tab(relay=relay.url)
        await tab.share()
        code = await tab.code()
        (row,) = [row for name, row in relay.store.rows().items() if name.startswith("code#")]
        await eventually(lambda: time.time() > row.expires)
        assert row in relay.store.rows().values()
        with pytest.raises(PairingFailed, match="expired"):
            await redeem(relay.url, code, lambda _: None)
        assert await tab.page.evaluate("session.questions.length") == 0
