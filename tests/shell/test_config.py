"""The set-up file as people save it, and addresses as they type them."""

import pytest

from mobile_shell.model.apps import App, web_address
from mobile_shell.model.config import Config, load_config, parse_config, setup_link, to_toml
from mobile_shell.model.config_fetch import read_setup
from mobile_shell.model.errors import ShellError

FILE = """\
name = "示例公司"
relay = "https://relay.example.com"
key = "join-key"

[[apps]]
name = "Business Trips"
url = "https://trips.example.com/"

[[apps]]
name = "请假"
url = "https://oa.example.com/leave/"
description = "Ask for leave"
origins = ["https://files.example.com"]
"""
CONFIG = Config(
    "https://relay.example.com",
    "join-key",
    (
        App("business-trips", "Business Trips", "https://trips.example.com/"),
        App("oa-leave", "请假", "https://oa.example.com/leave/", "Ask for leave", ("https://files.example.com",)),
    ),
    "示例公司",
)
SAVED = {
    "clean": FILE,
    "byte-order mark and Windows line ends": "\ufeff" + FILE.replace("\n", "\r\n"),
    "spaces in values": FILE.replace('= "', '= " \u3000').replace('"\n', '\xa0 "\n'),
    "no-break space in a name": FILE.replace("Business Trips", "Business\xa0Trips"),
    "spaces around lines": FILE.replace("\n", " \t\n  "),
    "addresses as typed": FILE.replace("https://trips.example.com/", "Trips.example.com").replace(
        'com"\nk', 'com/"\nk'
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_file_works_as_people_save_it(tmp_path, form):
    (tmp_path / "company.toml").write_bytes(SAVED[form].encode())
    assert load_config(tmp_path / "company.toml") == CONFIG


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("relay =", "realy =", 'Unknown key "realy". Did you mean "relay"'),
        ("description =", "key =", '"key" in app 2. It belongs above'),
        ('"join-key"', "12345", '"key" must be text'),
        ('"join-key"', "“join-key”", 'at "key"'),
        ("https://relay", "relay", '"relay": .*https://'),
        ('url = "https://trips.example.com/"', "", '"url" in app 1 is missing'),
        ("https://oa.example.com/leave/", "file:///leave", '"url" in app 2: Only http'),
        ("description =", "id =", '"id" in app 2 must be'),
        ("请假", "business trips", '"name" in app 2 is that of an earlier app'),
        ("https://files.", "https://*.", '"origins" in app 2'),
        (FILE, '[apps]\nname = "a"', r"\[\[apps\]\]"),
        (FILE, "apps = [1]", r"\[\[apps\]\]"),
        (FILE, "", "neither"),
        ('url = "https://oa', 'URL = "https://oa', 'Unknown key "URL" in app 2. Did you mean "url"'),
        ('"Business Trips"', '" "', '"name" in app 1 is missing'),
        ('["https://files.example.com"]', '"https://files.example.com"', '"origins" in app 2 must be a list'),
    ],
)
def test_a_mistake_names_its_key(right, wrong, said):
    with pytest.raises(ShellError, match=said) as raised:
        parse_config(FILE.replace(right, wrong))
    assert "join-key" not in str(raised.value)


def test_any_text_is_written_so_that_it_reads_back():
    awkward = 'a "b" \\ \x7f \x00 [[apps]] 👨\u200d🎨'
    config = Config("https://relay.example.com", awkward, (App("a", awkward, "https://a.test/", awkward),), awkward)
    assert parse_config(to_toml(config)) == config


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_another_encoding_is_named_as_the_cause(encoding):
    with pytest.raises(ShellError, match="UTF-8"):
        parse_config(FILE.encode(encoding))


async def test_a_link_carries_the_set_up_or_says_what_is_wrong_with_it(site):
    link = setup_link(CONFIG)
    wrapped = f" {link[:70]}\r\n{link[70:]}\n"
    for form in (link, wrapped, link.replace("pagewire://setup", "/"), site.add("/company.toml", FILE)):
        assert await read_setup(form) == CONFIG
    huge = setup_link(Config("https://relay.example.com", name="x" * 10**7))
    long = setup_link(Config("https://relay.example.com", name="x" * 10**6))
    mistakes = {
        long: "limit of 256 KiB",
        link[:-9]: "cut short",
        huge: "limit",
        site.add("/", "<html>"): "web page",
        f"{site.url}/no": "404",
    }
    for form, said in mistakes.items():
        with pytest.raises(ShellError, match=said):
            await read_setup(form)


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        (" OA.Example.com ", "https://oa.example.com/"),
        ("localhost:3000/a b", "http://localhost:3000/a%20b"),
        ("１９２.１６８.０.８：８０８０", "http://192.168.0.8:8080/"),
        ("HTTPS://例子.test:443", "https://xn--fsqu00a.test/"),
        ("https://evil.test\\@trips.test/", "https://evil.test/@trips.test/"),
    ],
)
def test_a_typed_address_becomes_what_a_browser_would_open(typed, address):
    assert web_address(typed) == address


@pytest.mark.parametrize("typed", ["", "https://", "two words", "https://trips.test@evil.test/", "java\tscript:1+1"])
def test_what_is_no_plain_web_address_is_refused(typed):
    with pytest.raises(ShellError):
        web_address(typed)


def test_a_question_about_a_file_ends_in_its_own_mark(tmp_path):
    (path := tmp_path / "company.toml").write_text(FILE.replace("url =", "URL ="), encoding="utf-8")
    with pytest.raises(ShellError, match=r'Did you mean "url"\?$') as raised:
        load_config(path)
    assert raised.value.args[0].chinese.endswith("“url”？")
