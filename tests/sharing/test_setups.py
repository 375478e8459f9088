"""Ready-made set-up for hosts."""

import json
import subprocess

import pytest

from pagewire.hosts import setups

TOKEN = "-k3n0aQx8LmPz1RtYvBc4wHs7dJu2eNg5iKo9_XfAq6E"
HOSTS = ["Claude Code", "Claude Desktop", "Cursor", "VS Code", "n8n", "Dify"]
ODD_RELAY = "http://[::1]:8000/a b/$(echo x)`echo y`\"'\\!*&;{token}/中"


def texts(relay, **options):
    return {setup.host: setup.text for setup in setups(f"{relay}/{TOKEN}/mcp", **options)}


def words_of(command):
    """The arguments that a real shell would pass to `claude`."""
    return subprocess.check_output(["sh", "-c", f'claude() {{ printf "%s\\n" "$@"; }}; {command}'], text=True).split(
        "\n"
    )


@pytest.mark.parametrize("relay", ["https://relay.example.com/prod", "http://127.0.0.1:8000"])
def test_six_hosts_are_covered_and_the_token_stays_out_of_the_url_where_a_header_can_carry_it(relay):
    made = texts(relay)
    assert list(made) == HOSTS
    in_url = [host for host, text in made.items() if f"/{TOKEN}/" in text]
    assert in_url == (["Claude Desktop"] if relay.startswith("https") else [])
    expected = {"url": f"{relay}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
    assert json.loads(made["Cursor"]) == {"mcpServers": {"pagewire": expected}}
    assert json.loads(made["VS Code"]) == {"servers": {"pagewire": {"type": "http", **expected}}}


def test_an_odd_address_or_name_stays_text_in_a_command_and_in_json():
    made = texts(ODD_RELAY, name='-- $(Trips) "2"')
    endpoint = json.loads(made["Cursor"])["mcpServers"]["trips"]["url"]
    assert endpoint.startswith("http://[::1]:8000/a%20b/%24%28echo%20x%29%60")
    header = f"Authorization: Bearer {TOKEN}"
    assert words_of(made["Claude Code"]) == [
        "mcp",
        "add",
        "--transport",
        "http",
        "trips",
        endpoint,
        "--header",
        header,
        "",
    ]


@pytest.mark.parametrize("url", ["", "https://relay.example.com/mcp", f"https://relay.example.com/pair#{TOKEN}"])
def test_another_kind_of_address_is_refused(url):
    with pytest.raises(ValueError, match="RELAY/TOKEN/mcp"):
        setups(url)


def test_the_page_script_and_python_print_the_same(badge_function):
    relays = ["https://relay.example.com", "http://localhost:1/mcp/x", ODD_RELAY]
    names = ["pagewire", "127.0.0.1", "Trips.Example.com", "出差", "a-very-long-name.that.goes.on.example"]
    cases = [[f"{relay}/{TOKEN}/mcp", name] for relay in relays for name in names]
    for (url, name), theirs in zip(cases, badge_function("hosts", "setups", cases), strict=True):
        for language in ("en", "zh"):
            ours = [(setup.host, setup.where, setup.text) for setup in setups(url, name=name, language=language)]
            assert ours == [(setup["host"], setup[language], setup["text"]) for setup in theirs]
