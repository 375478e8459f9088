"""What a visitor's chat may spend and reach."""

import asyncio
import random

import pytest

import pagewire
from mobile_shell.chat.attachments import blanks, on_offer
from mobile_shell.chat.entries import QuestionEntry
from mobile_shell.chat.visitors.limits import Budget, Limits
from mobile_shell.ui.chat.sources import source_status
from tests.chat.desk import Calendar
from tests.chat.scripted_model import KEY, Refusal, calls, named, refuses, says, scripted_model
from tests.support.host import eventually
from tests.web_chat.rig import token_of
from tests.web_chat.visitor import enter, screen

NO_POLLING = {"recheck": 3600}


async def host_for(rig, share):
    return (await rig.visits.enter(token_of(share), "en")).host


async def turn(host, text=None):
    await (host.send(text) if text else asyncio.sleep(0))
    await eventually(lambda: not host.busy)
    return host.conversation.entries[-1] if host.conversation.entries else None


def looks(request):
    return calls((named(request, "list_events"), {}))


@pytest.mark.parametrize("rig", [{"messages": 3}], indirect=True)
async def test_a_shares_budget_holds_over_retries_new_chats_and_new_visits(rig, calendar, share, model):
    host = await host_for(rig, share)
    model.will(looks, looks, says("One"), says("Two"), says("Three"))
    reply = await turn(host, "First")
    assert (reply.text, host.messages_left) == ("One", 2)
    host.ask_again(reply)
    await turn(host)
    await host.open(None)
    reply = await turn(host, "Third")
    host.ask_again(reply)
    assert (host.busy, reply.state, host.messages_left) == (False, "done", 0)

    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        await shown.see("This share has used all its messages (3)")
    assert await turn(await host_for(rig, share), "Fourth") is None
    assert len(model.requests) == 5

    await host.add_source((await calendar.session.share()).pair_url)
    assert host.messages_left == 3 and not host.refusal("More")


@pytest.mark.parametrize("rig", [{"messages": 1}], indirect=True)
async def test_visitors_who_send_at_once_cannot_both_have_the_last_message(rig, share, model):
    hosts = [await host_for(rig, share) for _ in range(4)]
    model.will(*[says("Mine")] * 4)
    ends = await asyncio.gather(*(turn(host, "Hello") for host in hosts))
    assert len(model.requests) == 1
    assert sum("used all its messages" in end.text for end in ends) == 3


def test_no_order_of_messages_passes_a_shares_budget_or_the_hours():
    chance, now, spent = random.Random(16), [0.0], []
    budget = Budget(Limits(messages=7, messages_per_hour=10), lambda: now[0])
    for _ in range(600):
        now[0] += chance.expovariate(1 / 120)
        token = f"share {chance.randrange(20)}"
        room = sum(at > now[0] - 3600 for at, _ in spent) < 10 and sum(each == token for _, each in spent) < 7
        assert room == (not budget.refusal([token]))
        if room:
            budget.spend(token)
            spent.append((now[0], token))
    assert 100 < len(spent) <= 140


@pytest.mark.parametrize("rig", [{"request_length": 9000, "answer_tokens": 77}], indirect=True)
async def test_a_message_a_request_and_an_answer_each_have_a_length(rig, share, model):
    host = await host_for(rig, share)
    assert await turn(host, "x" * 4001) is None and "4,000 characters" in host.refusal("x" * 4001)
    model.will(says("Noted"))
    await turn(host, "x" * 4000)
    assert "too long" in (await turn(host, "y" * 4000)).text
    assert [request["max_tokens"] for request in model.requests] == [77] and host.messages_left == 29


async def test_a_model_that_never_stops_gets_twenty_requests_for_a_message(rig, share, model):
    host = await host_for(rig, share)
    model.will(*[looks] * 25)
    assert "Paused after 20 steps" in (await turn(host, "Go")).text
    assert (len(model.requests), host.messages_left) == (20, 29)


async def test_an_apps_own_request_for_the_model_costs_a_message(rig, share, model):
    host = await host_for(rig, share)
    model.will(lambda request: calls((named(request, "name_trip"), {})), says("Spring"), says("Done"))
    await host.send("Name it")
    question = await eventually(lambda: host.conversation.first_waiting)
    host.conversation.decide(question, {})
    assert ((await turn(host)).text, host.messages_left) == ("Done", 28)


@pytest.mark.parametrize("rig", [{"chat_entries": 2}, {"chat_bytes": 30_000}], indirect=True)
async def test_a_full_chat_takes_nothing_more_and_a_new_one_forgets_it(rig, share, model):
    host = await host_for(rig, share)
    model.will([{"delta": {"content": "x" * 20_000}, "finish_reason": "stop"}])
    await turn(host, "Hello")
    host.run_by_hand(next(iter(host.library.tools().values())))
    assert "This chat is full" in host.refusal() and not host.busy
    assert not any(isinstance(entry, QuestionEntry) for entry in host.conversation.entries)
    await host.open(None)
    assert not host.refusal("Hello") and not host.history.chats()


async def test_a_providers_error_reaches_neither_the_browser_nor_the_log(rig, share, model, caplog):
    model.will(refuses(401, f"Incorrect key {KEY[:14]}***{KEY[-4:]} for org-acme"))
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        await shown.say("Hello")
        await shown.see("The model could not answer")
    assert model.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "status 401: Check $PAGEWIRE_MODEL_KEY" in caplog.text
    for secret in (KEY[:14], "org-acme", model.url):
        assert secret not in caplog.text and secret.encode() not in shown.received


async def test_a_models_redirect_to_another_server_is_not_followed(rig, share, model):
    async with scripted_model() as other:
        model.will(Refusal(307, {}, {"Location": f"{other.url}/chat/completions"}))
        assert "could not answer" in (await turn(await host_for(rig, share), "Hello")).text
    assert len(model.requests) == 1 and not other.paths


@pytest.mark.parametrize("rig", [NO_POLLING], indirect=True)
async def test_the_first_message_after_a_revocation_reaches_no_model(rig, share, model):
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        await shown.see("Online")
        await share.revoke()
        await shown.say("Hello")
        assert await shown.closed() == "ended"
    assert not model.requests


@pytest.mark.parametrize("rig", [NO_POLLING], indirect=True)
async def test_a_write_that_is_allowed_after_a_revocation_does_not_run(rig, calendar, share, model):
    visit = await rig.visits.enter(token_of(share), "en")
    model.will(lambda request: calls((named(request, "add_event"), {"title": "Late"})))
    await visit.host.send("Add it")
    call = await eventually(lambda: visit.host.conversation.first_waiting)
    await share.revoke()
    visit.host.conversation.decide(call, "once")
    await eventually(lambda: visit.over)
    assert (visit.over, calendar.events, len(model.requests)) == ("ended", [], 1)


@pytest.mark.parametrize("rig", [NO_POLLING], indirect=True)
async def test_a_revocation_in_the_middle_of_a_turn_ends_it_with_no_further_request(rig, calendar, share, model):
    visit = await rig.visits.enter(token_of(share), "en")
    model.will(lambda request: [held, *looks(request)], says("Never asked"))
    held = asyncio.Event()
    await visit.host.send("Look")
    await eventually(lambda: model.requests)
    await share.revoke()
    held.set()
    await eventually(lambda: visit.over)
    assert (visit.over, len(model.requests)) == ("ended", 1)


async def test_a_visit_goes_on_with_its_other_share_which_then_pays(rig, share, model):
    host = await host_for(rig, share)
    async with rig.app("Rooms") as rooms:
        code = await (await rooms.session.share()).code()
        await host.add_source(await host.redeem("", code, lambda check: None))
        await share.revoke()
        model.will(says("Still here"))
        assert ((await turn(host, "Hello")).text, host.messages_left) == ("Still here", 29)
        assert {name.partition("__")[0] for name in model.tools()} == {"rooms", "ask_user"}


async def test_no_address_that_a_visitor_gives_is_contacted(rig, share, relay):
    host, contacts = await host_for(rig, share), []
    async with await asyncio.start_server(lambda _, writer: contacts.append(writer.close()), "127.0.0.1", 0) as server:
        other = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        for address in (f"{other}/mcp", f"{other}/pair#{'a' * 44}", f"pagewire://chat?url={other}/{'a' * 44}/mcp"):
            with pytest.raises(ValueError, match="works only with apps that are shared through"):
                await host.add_source(address)
        with pytest.raises(ValueError, match="no six-character code, and no whole link"):
            await host.add_source("hello there")
        assert (await host.add_source(f"{other}/{token_of(share)}/mcp")).http.url == share.url
        for words in ("wrong, used or expired",) * 3 + ("Too many codes",):
            with pytest.raises(ValueError, match=words):
                await host.redeem(other, "222222", print)
    async with pagewire.connect(Calendar().server, relay) as elsewhere:
        with pytest.raises(ValueError, match="works only with apps"):
            await host.add_source((await elsewhere.share()).url)
    assert not contacts and len(host.library.sources) == 1


@pytest.mark.parametrize("rig", [{"apps": 1}], indirect=True)
async def test_a_chat_has_a_limit_on_apps(rig, calendar, share):
    with pytest.raises(ValueError, match="Remove one first"):
        await (await host_for(rig, share)).add_source((await calendar.session.share()).url)


@pytest.mark.parametrize("rig", [{"chat_entries": 4}], indirect=True)
async def test_one_message_cannot_grow_a_chat_far_past_its_limit(rig, share, model):
    host = await host_for(rig, share)
    model.will(*[looks] * 25)
    assert "This chat is full" in (await turn(host, "Go")).text
    host.resume()
    assert "This chat is full" in (await turn(host)).text
    assert (len(model.requests), host.messages_left) == (4, 29)


async def test_attachments_that_are_fetched_at_once_cannot_pass_the_limit(rig, share):
    host = await host_for(rig, share)
    [(source, offers, _)] = await on_offer(host.library.sources)
    offer = next(each for each in offers if not blanks(each))
    results = await asyncio.gather(*(host.attach(source, offer, {}) for _ in range(6)), return_exceptions=True)
    assert len(host.attached) == 4 and "4 attachments" in str(results[-1])


@pytest.mark.full
async def test_an_app_that_is_asleep_keeps_nobody_out_and_holds_up_no_message(rig, model):
    """Its socket looks open, and it answers nothing."""
    async with pagewire.connect(Calendar().server, rig.relay) as session:
        share, asked = await session.share(), []
        session.receive = lambda header, payload: asked.append(header)
        host = await host_for(rig, share)
        await eventually(lambda: len({header.x for header in asked}) == 2)
        host.library.switch(host.library.sources[0], False)
        before = {header.x for header in asked}
        model.will(says("Heard"))
        assert (await turn(host, "Hello")).text == "Heard"
        assert {header.x for header in asked} == before


@pytest.mark.parametrize("rig", [{"messages": 2, "messages_per_hour": 2}], indirect=True)
async def test_a_message_is_free_only_if_the_model_wrote_nothing_for_it(rig, share, model):
    host = await host_for(rig, share)
    model.will(refuses(401, "No"), refuses(404, "No"), refuses(401, "No"), looks, refuses(401, "No"))
    for left in (2, 2, 2, 1):
        assert "could not answer" in (await turn(host, "Hello")).text
        assert host.messages_left == left


async def test_an_answer_that_reaches_its_limit_says_so(rig, share, model):
    model.will([{"delta": {"content": "Long"}, "finish_reason": "length"}])
    assert "length limit" in (await turn(await host_for(rig, share), "Hello")).text


async def test_a_share_that_ended_says_so_and_gives_way_to_a_new_one(rig, calendar, share):
    host = await host_for(rig, share)
    async with rig.app("Rooms") as rooms:
        await host.add_source((await rooms.session.share()).url)
        await share.revoke()
        await host.recheck()
        await eventually(lambda: source_status(host.library.sources[0])[0] == "Ended")
        await host.add_source((await calendar.session.share()).url)
        assert [source.name for source in host.library.sources] == ["Rooms", "Calendar"]
