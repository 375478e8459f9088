import pytest

from mobile_shell.chat.endpoints import PRESETS, Endpoint
from mobile_shell.chat.model import Model, ModelFailed
from tests.chat.scripted_model import KEY, Refusal, calls, cut, refuses, says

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
        (refuses(429), "too many requests"),
        (refuses(429, code="insufficient_quota"), "no credit"),
        (refuses(400, code="context_length_exceeded"), "too long"),
        (refuses(503), "problem of its own"),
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


async def test_the_check_says_whether_the_model_calls_tools(model):
    model.will(calls(("ping", {})), says("Pong"))
    assert [await Model(model.endpoint).check() for _ in range(2)] == [True, False]


def test_settings_are_taken_as_people_paste_them():
    typed = Endpoint.typed(" https://api.example.com/v1/chat/completions/\n", " small ", '"Bearer sk-1"\n')
    assert typed == Endpoint("https://api.example.com/v1", "small", "sk-1")
    assert "sk-1" not in repr(typed)
    assert [Endpoint.typed(url, "", "").url for url in PRESETS.values()] == list(PRESETS.values())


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
