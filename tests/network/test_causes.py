"""HTTP and WebSockets trust alike, and fail with the same cause."""

import asyncio
import logging
import socket
import ssl

import httpx2
import pytest

from pagewire.network import Unreachable, explain, http_client, trust
from pagewire.network.sockets import open_socket
from pagewire.network.tls import tls_context
from pagewire_cli.doctor import examine
from tests.network.authorities import Authority, tls_front
from tests.network.outcomes import outcome

COMPANY = Authority("Company")


async def test_authorities_add_up_and_can_be_withdrawn(server, tmp_path, monkeypatch):
    system = (await tls_context()).cert_store_stats()["x509_ca"]
    issuing, *in_files = Authority("Issuing", issuer=COMPANY), Authority("Flet"), Authority("Own")
    for name, authority in zip(("SSL_CERT_FILE", "PAGEWIRE_CA_FILE"), in_files, strict=True):
        (tmp_path / name).write_text(authority.pem)
        monkeypatch.setenv(name, str(tmp_path / name))
    trust(issuing.pem)
    assert await tls_context() is await tls_context()
    assert (await tls_context()).cert_store_stats()["x509_ca"] == system + 3
    for authority in (*in_files, issuing):
        async with tls_front(authority.server("direct.test"), server) as port:
            assert await outcome(f"https://direct.test:{port}") == "reached"
    trust("")
    async with tls_front(issuing.server("direct.test"), server) as port:
        assert await outcome(f"https://direct.test:{port}") == "untrusted"


@pytest.mark.parametrize(
    ("host", "variables", "expected"),
    [
        ("direct.test", {}, "refused"),
        ("unknown.test", {}, "not_found"),
        ("relay.test", {"HTTPS_PROXY": "http://ann:secret@127.0.0.1:{}"}, "proxy_unreachable"),
        ("relay.test", {"ALL_PROXY": "socks5://ann:secret@unknown.test"}, "proxy_unreachable"),
        ("direct.test", {"HTTPS_PROXY": "unknown.test:1", "NO_PROXY": "direct.test"}, "refused"),
        ("127.0.0.1", {"ALL_PROXY": "socks5://unknown.test", "auto_proxy": "x"}, "refused"),
        ("relay.test", {"HTTPS_PROXY": "http://unknown.test/proxy.pac"}, "pac"),
        ("unknown.test", {"auto_proxy": "http://unknown.test/proxy.pac"}, "pac"),
        ("relay.test", {"HTTPS_PROXY": "http://ann:secret"}, "bad_setting"),
        ("direct.test", {"PAGEWIRE_CA_FILE": "missing.pem"}, "bad_setting"),
    ],
)
async def test_each_fault_of_the_way_has_its_cause(host, variables, expected, closed_port, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(closed_port))
    assert await outcome(f"https://{host}:{closed_port}") == expected


async def test_a_server_that_says_nothing_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Unreachable) as failure:
        async with http_client(timeout=0.05) as http:
            await http.get(f"https://127.0.0.1:{silent.getsockname()[1]}")
    assert failure.value.problem.cause == "timeout"


@pytest.mark.parametrize(
    ("code", "cause"), [(0x800B0109, "untrusted"), (0x800B010F, "wrong_name"), (-67818, "expired")]
)
def test_the_verifiers_of_windows_and_macos_are_understood_however_wrapped(code, cause):
    error = ssl.SSLCertVerificationError()
    error.verify_code, error.verify_message = code, "In the system's language."
    assert explain(ExceptionGroup("", [httpx2.ConnectError(error)]), "https://relay.test").cause == cause


async def test_doctor_names_an_untrusted_authority_and_a_dead_proxy(server, closed_port, capsys, monkeypatch):
    async with tls_front(COMPANY.server("direct.test"), server) as port:
        assert await examine(f"https://direct.test:{port}", None, None, 30) == 1
    assert "Untrusted authority" in capsys.readouterr().out
    monkeypatch.setenv("HTTPS_PROXY", f"ann:secret@127.0.0.1:{closed_port}")
    assert await examine("https://relay.test", None, None, 30) == 1
    report = capsys.readouterr().out
    assert f"the proxy 127.0.0.1:{closed_port} does not answer" in report
    assert "secret" not in report


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n"], ids=["hangs up", "speaks HTTP"])
async def test_a_proxy_that_does_not_speak_socks_is_named(answer, monkeypatch):
    async def serve(reader, writer):
        await reader.read(100)
        writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://ann:secret@127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        assert await outcome("https://relay.test") == "proxy_failed"


async def test_a_debug_log_holds_no_frame(server, caplog):
    """The first frame has the join key, and later ones have tokens."""
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "websockets.server")
    caplog.handler.setLevel(logging.DEBUG)
    async with await open_socket(f"ws://127.0.0.1:{server}/socket") as link:
        await link.send("secret")
    assert "secret" not in caplog.text
