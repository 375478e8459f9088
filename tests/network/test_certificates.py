"""A company's authority, in a file and in a set-up, as people save and paste it."""

import ssl

import pytest

from mobile_shell.model.config import Config, parse_config, setup_link, to_toml
from mobile_shell.model.config_fetch import read_setup
from mobile_shell.model.errors import ShellError
from pagewire.network.certificates import BadCertificate, describe, read_pem
from pagewire.wording import text_of
from tests.network.authorities import Authority

COMPANY = Authority("Example 根 CA")
PEM = COMPANY.pem


def set_up(pem):
    return parse_config(f'relay = "https://relay.test"\nauthorities = """\n{pem}"""')


@pytest.mark.parametrize(
    "saved",
    [
        PEM.replace("\n", "\r\n").encode("utf-8-sig"),
        PEM.replace("\n", "\r\n").encode("utf-16"),
        ssl.PEM_cert_to_DER_cert(PEM),
        f"Bag Attributes\n  friendlyName: Société\n{PEM}{PEM.strip()}".encode("cp1252"),
        (Authority("a.test", issuer=COMPANY, hosts=["a.test"]).pem + PEM).encode(),
    ],
    ids=["Notepad", "PowerShell", "DER", "twice, with notes", "a site's chain"],
)
def test_a_file_gives_the_same_authority_however_it_was_saved(saved, tmp_path):
    (tmp_path / "ca").write_bytes(saved)
    assert read_pem(tmp_path / "ca") == PEM


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " ", "", "\n\u00a0   ", "\\n"])
def test_a_set_up_gives_the_same_authority_however_it_was_pasted(line_break):
    assert set_up(PEM.replace("\n", line_break)).authorities == PEM


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (COMPANY.with_key, "private key"),
        ("company.pem", "holds no certificate"),
        (PEM.replace(PEM.splitlines()[2], ""), "damaged or cut short"),
        (PEM + PEM[:200], "damaged or cut short"),
        (Authority("a.test", hosts=["a.test"]).pem, "a server's certificate, not an authority's"),
        ("".join(Authority(f"CA {number}").pem for number in range(11)), "over 10 certificates"),
    ],
    ids=["key", "name", "line lost", "second cut", "server", "bundle"],
)
def test_what_is_no_authority_is_refused_in_both_languages(text, cause):
    with pytest.raises(ShellError, match=f'"authorities": .*{cause}') as refusal:
        set_up(text)
    assert "其中" in text_of(refusal.value).chinese


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadCertificate, match=r"cannot read .*none\.pem: No such file"):
        read_pem(tmp_path / "none.pem")


async def test_an_authority_survives_saving_and_a_link_and_is_named():
    config = Config("https://relay.test", authorities=PEM)
    assert parse_config(to_toml(config)) == await read_setup(setup_link(config)) == config
    assert [one.name for one in describe(PEM + Authority("A\n00 11").pem)] == ["Example 根 CA", "A 00 11"]
