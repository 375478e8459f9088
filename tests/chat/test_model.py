import re

import pytest

from mobile_shell.chat.endpoints import PRESETS, Endpoint
from mobile_shell.chat.entries import Attachment, Notice, Picture
from mobile_shell.chat.model import Model, ModelFailed
from mobile_shell.chat.model_check import check
from mobile_shell.words import local
from tests.chat.scripted_model import END, KEY, Refusal, calls, cut, event, refuses, says

HELLO = [{"role": "user", "content": "Hello"}]


async def test_text_and_interleaved_calls_are_put_together_as_they_stream(model):
    model.will(calls(("a", {"city": "深圳, Shenzhen"}), ("b", {"nights": 2}), text="One moment, please."))
    seen = []
    draft = await Model(model.endpoint).answer(HELLO, on_change=lambda draft: seen.append(draft.text))
    assert seen[:2] == ["One mom", "One moment, pl"]
    assert [call.name for call in draft.calls] == ["a", "b"]
    assert draft.calls[1].arguments == '{"nights": 2}'
    assert model.requests[0]["messages"] == HELLO
    assert model.headers[0]["authorization"] == f"Bearer {KEY}"


async def test_calls_that_share_an_index_are_told_apart_by_id(model):
    whole = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    model.will([{"delta": {"tool_calls": whole}, "finish_reason": "stop"}])
    assert [call.name for call in (await Model(model.endpoint).answer(HELLO)).calls] == ["a", "b"]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (refuses(401, f"Incorrect key {KEY}"), "refused the key"),
        (refuses(404), "does not know this model"),
        (refuses(429, "Hourly token limit reached"), "too many requests"),
        (refuses(429, code="insufficient_quota"), "no credit"),
        (refuses(400, code="context_length_exceeded"), "too long"),
        (refuses(503), "problem of its own"),
        (Refusal(502, "<html>Bad gateway</html>"), "problem of its own"),
        (Refusal(400, [{"error": {"code": 400, "message": "API key not valid."}}]), "refused the key"),
        (refuses(400, "User location is not supported for the API use."), "country or region"),
        (refuses(400, "Model Not Exist"), "does not know this model"),
        (refuses(400, code="Arrearage"), "no credit"),
        (refuses(400, code="data_inspection_failed"), "content filter"),
        (refuses(400, "Range of input length should be [1, 6000]"), "too long"),
        (refuses(400, "Invalid 'tools': array too long. Expected an array with maximum length 128"), "switch some off"),
        (Refusal(400, {"error": "gemma does not support tools"}), "cannot call tools"),
        (Refusal(500, {"error": "model requires more system memory"}), "too little memory"),
        ([*cut(says("Half")), event({"error": {"code": 429, "message": "Slow down"}}), END], "too many requests"),
        (says("Half", finish="error"), "broke off"),
        ([*cut(calls(("a", '{"b": '))), END], "broke off"),
        ([*cut(calls(("a", "{}"))), {"delta": {}, "finish_reason": "length"}], "none of its calls ran"),
        (Refusal(200, {"hello": "world"}), "OpenAI-compatible"),
        ([{"delta": "text", "finish_reason": "stop"}], "OpenAI-compatible"),
        (cut(says("Half a sen")), "broke off"),
        ([{"delta": {"content": "x" * 300_000}}] * 2, "would not end"),
    ],
)
async def test_a_failure_is_told_in_plain_words_without_the_key(model, step, words):
    model.will(step)
    with pytest.raises(ModelFailed, match=words) as caught:
        await Model(model.endpoint).answer(HELLO)
    assert KEY not in caught.value.detail
    assert len(model.requests) == 1


async def test_an_endpoint_that_is_down_is_named(closed_port):
    with pytest.raises(ModelFailed, match=f"Cannot reach the model at http://127.0.0.1:{closed_port}"):
        await Model(Endpoint(f"http://127.0.0.1:{closed_port}/v1", "m")).answer(HELLO)


async def test_an_account_in_the_environment_goes_to_no_endpoint(model, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "from-the-environment")
    assert await Model(Endpoint(model.url, "m")).names() == ["scripted-model"]
    assert "from-the-environment" not in str(model.headers)


async def test_the_check_takes_two_steps_with_the_real_tools_and_runs_none(desk, model, calendar):
    desk.host.configure(model.endpoint, confirm_writes=False)
    model.will(calls(("ask_user", {"question": "Ready?"}), ("add_event", {"title": "Test"})), says(""))
    progress = []
    assert await check(model.endpoint, desk.host.library, progress.append) == []
    assert [text[:11] for text in progress] == ["Step 1 of 2", "Step 2 of 2"]
    assert model.tools(0) == model.tools(1) == [*desk.host.library.tools(), "ask_user"]
    assert "add_event" in model.tools()
    assert model.results() == ["The user said yes.", "This is a test, so the call did not run."]
    assert (calendar.events, desk.host.conversation.entries) == ([], [])


async def test_the_check_doubts_a_model_that_calls_nothing_and_fails_one_that_refuses_a_result(desk, model):
    model.will(says("Ready?"), calls(("ask_user", {})), refuses(400))
    [doubt] = await check(model.endpoint, desk.host.library, len)
    assert "called no tool" in doubt
    with pytest.raises(ModelFailed, match="refused the request"):
        await check(model.endpoint, desk.host.library, len)


async def test_a_failure_is_told_in_the_users_language(model, closed_port, monkeypatch):
    monkeypatch.setattr("mobile_shell.words._language", "zh")
    model.will(refuses(400, "Your credit balance is too low"))
    with pytest.raises(ModelFailed) as caught:
        await Model(model.endpoint).answer(HELLO)
    assert "请充值" in local(caught.value)
    assert caught.value.detail == "Your credit balance is too low"
    with pytest.raises(ModelFailed) as caught:
        await Model(Endpoint(f"http://127.0.0.1:{closed_port}/v1", "m")).answer(HELLO)
    assert re.search("无法连接.*请启动", local(caught.value))


async def test_a_refused_key_names_the_providers_other_site(model, monkeypatch):
    monkeypatch.setitem(PRESETS, "Kimi", model.url)
    model.will(refuses(401), refuses(401))
    with pytest.raises(ModelFailed, match="international site needs the address"):
        await Model(model.endpoint).answer(HELLO)
    with pytest.raises(ModelFailed, match="wants a key"):
        await Model(Endpoint(model.url, "m")).answer(HELLO)


async def test_a_query_in_the_address_stays_at_its_end(model):
    model.will(says("Hello."))
    await Model(Endpoint(f"{model.url}?api-version=1", "m")).answer(HELLO)
    assert model.paths == ["/v1/chat/completions?api-version=1"]


async def test_a_chat_that_is_refused_as_too_long_loses_its_oldest_turns_and_says_so_once(desk, model):
    def limited(request):
        fits = len(str(request["messages"])) < 25_000
        return says("OK") if fits else refuses(400, "prompt is too long: 9 tokens > 8 maximum")

    model.will(*[limited] * 9)
    for letter in "abcd":
        await desk.say(letter * 10_000)
    assert [message["content"][0] for message in model.requests[-1]["messages"][1:]] == ["c", "O", "d"]
    assert len(model.requests) == 5
    [notice] = desk.all(Notice)
    assert "oldest messages" in notice.text
    await desk.say("e" * 30_000)
    assert "too long" in desk.last.text


async def test_what_one_chat_could_not_send_is_still_sent_for_another(desk, model):
    async def chat():
        await desk.host.open(None)
        await desk.say("a" * 20_000)
        picture = Picture(mime="image/png", data="AAAA")
        desk.host.attached = [Attachment(kind="resource", name="Map", text="", pictures=[picture])]
        await desk.say("b" * 20_000)
        return [kept in str(model.requests[-1]) for kept in ("aaa", "Thought", "AAAA")]

    thinks = [{"delta": {"reasoning_content": "Thought"}}, *says("OK")]
    damaged = [refuses(400, "Corrupted signature"), refuses(400, "Invalid image_url"), refuses(413)]
    model.will(thinks, *damaged, says("OK"), thinks, says("OK"))
    assert await chat() == [False] * 3
    assert await chat() == [True] * 3


async def test_the_check_forgets_a_limit_that_may_have_been_raised(desk, model):
    model.will(says("OK"), refuses(400, "prompt is too long"), *[says("OK")] * 3)
    for letter in "ab":
        await desk.say(letter * 10_000)
    await check(model.endpoint, desk.host.library, len)
    await desk.say()
    assert "aaa" in str(model.requests[-1])


async def test_a_quota_is_not_taken_for_a_chat_that_is_too_long(desk, model):
    model.will(says("OK"), refuses(403, "This key is over its token limit"))
    for _ in range(2):
        await desk.say()
    assert (len(model.requests), desk.last.detail) == (2, "This key is over its token limit")


async def test_chats_own_limit_is_not_met_in_silence(desk, model):
    model.will(*[says("OK")] * 2)
    for letter in "ab":
        await desk.say(letter * 150_000)
    assert ["oldest messages" in notice.text for notice in desk.all(Notice)] == [True]


@pytest.mark.parametrize(("read", "warned"), [(4096, True), (6500, False)])
async def test_a_server_that_cuts_in_silence_is_found_out_by_its_count(desk, model, read, warned):
    model.will([event({"choices": [], "usage": {"prompt_tokens": read}}), *says("OK")])
    await desk.say("word " * 6000)
    assert model.requests[0]["stream_options"] == {"include_usage": True}
    assert ["read only a part" in notice.text for notice in desk.all(Notice)] == [True] * warned


def test_settings_are_taken_as_people_paste_them():
    typed = Endpoint.typed(" https://api.example.com/v1/chat/completions/\n", " small ", '"Bearer sk-1"\n')
    assert typed == Endpoint("https://api.example.com/v1", "small", "sk-1")
    assert "sk-1" not in repr(typed)
    assert Endpoint.typed("http://127.0.0.1:1234/", "", "").url == PRESETS["LM Studio"]
    assert [Endpoint.typed(url, "", "").url for url in PRESETS.values()] == list(PRESETS.values())


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("http://localhost:1234", "http://localhost:1234/v1"),
        ("http://laptop.test:11434/", "http://laptop.test:11434/v1"),
        ("https://api.moonshot.ai", "https://api.moonshot.ai/v1"),
        ("http://gateway.test:8080", "http://gateway.test:8080"),
        ("https://a.test/small/chat/completions?api-version=1", "https://a.test/small?api-version=1"),
    ],
)
def test_an_address_is_taken_as_its_provider_shows_it(typed, url):
    assert Endpoint.typed(typed, "", "").url == url


@pytest.mark.parametrize(
    ("url", "key", "words"),
    [
        ("api.example.com", "", "must look like"),
        ("http://a:port", "", "must look like"),
        ("http://a", "sk-…", "Copy it"),
    ],
)
def test_a_mistake_in_the_settings_is_named(url, key, words):
    with pytest.raises(ValueError, match=words):
        Endpoint.typed(url, "m", key)
