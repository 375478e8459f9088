"""Prometheus metrics: what they count, and that only their own port serves them."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from pagewire.web_server import listen
from relay_lambda.local import local_relay
from relay_lambda.local.metrics import read_address
from relay_lambda.settings import BadSetting
from tests.apps.kinds import python_app
from tests.support.host import eventually, plain_host
from tests.support.processes import command, printed


@pytest.fixture(scope="module")
async def metered():
    async with local_relay(metrics="0", log=lambda lines: None) as relay:
        yield relay


async def scrape(http, url):
    families = text_string_to_metric_families((await http.get(url)).text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


async def test_shares_calls_and_apps_are_counted_under_no_name_of_theirs(metered, http):
    before = await scrape(http, metered.metrics_url)
    assert before["pagewire_calls_total",] == before["pagewire_connected_apps",] == 0
    async with python_app(metered.url) as app:
        url = await app.share()
        async with plain_host(url, "modern") as host:
            await host.call("a_name_from_a_host")
        after = await scrape(http, metered.metrics_url)
    assert after["pagewire_shares_total",] == after["pagewire_connected_apps",] == 1
    calls = after["pagewire_calls_total",]
    assert calls == after["pagewire_events_total", "call"] == after["pagewire_request_seconds_count",] >= 1
    assert sum(value for key, value in after.items() if key[0] == "pagewire_call_fates_total") == calls
    assert "a_name_from_a_host" not in str(after)
    assert url.split("/")[-2] not in str(after)

    async def idle():
        now = await scrape(http, metered.metrics_url)
        return now["pagewire_connected_apps",] == now["pagewire_open_requests",] == 0

    await eventually(idle)


async def test_the_port_that_a_proxy_publishes_has_none_even_for_loopback(metered, http):
    assert (await http.get(f"{metered.url}/metrics")).status_code == 404


@pytest.mark.parametrize(
    "headers", [{"x-forwarded-for": "203.0.113.9"}, {"forwarded": "for=203.0.113.9"}, {"host": "relay.example.com"}]
)
async def test_their_own_port_refuses_a_proxy_and_a_rebound_name(metered, http, headers):
    answer = await http.get(metered.metrics_url, headers=headers)
    assert answer.status_code == 403
    assert "pagewire_calls" not in answer.text


@pytest.mark.parametrize(
    ("text", "address"),
    [("9100", "127.0.0.1"), (" :9100 ", "127.0.0.1"), ("10.0.0.5:9100", "10.0.0.5"), ("[::1]:9100", "::1")],
)
def test_an_address_is_loopback_unless_it_names_a_host(text, address):
    assert read_address(text) == (address, 9100)


async def test_a_bad_or_taken_address_is_named():
    with listen("127.0.0.1", 0) as taken:
        for address in ("", "yes", "70000", str(taken.getsockname()[1])):
            with pytest.raises(BadSetting, match="metrics"):
                async with local_relay(metrics=address):
                    pass


@pytest.mark.full
async def test_the_command_serves_them_on_loopback_behind_a_public_url(http):
    public = ("--public-url", "https://relay.example.com", "--origin", "https://a.example.com")
    async with command("relay", "--port", "0", "--metrics", "0", *public) as process:
        listening, url = await printed(process, "Listening"), await printed(process, "Metrics")
        proxied = {"host": "relay.example.com", "x-forwarded-for": "127.0.0.1"}
        assert (await http.get(f"http://{listening}/health", headers=proxied)).is_success
        assert (await http.get(f"http://{listening}/metrics", headers=proxied)).status_code == 404
        assert url.startswith("http://127.0.0.1:")
        assert (await scrape(http, url))["process_resident_memory_bytes",] > 0
