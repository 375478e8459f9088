"""Some modules may import a network library for its types. None may connect with it."""

import re

from scripts.environment import ROOT

CONNECTS = re.compile(
    r"httpx2\.(AsyncClient|Client|get|post|request|stream)\(|from httpx2 import"
    r"|from websockets\S* import .*\bconnect\b|urlopen|http\.client|open_connection|create_connection\("
    r"|\bClient\([\w.]*url\b"
)


def test_only_the_network_module_connects():
    files = [file for name in ("pagewire", "mobile_shell", "pagewire_cli") for file in (ROOT / name).rglob("*.py")]
    assert {file.parent for file in files if CONNECTS.search(file.read_text("utf-8"))} == {ROOT / "pagewire/network"}
