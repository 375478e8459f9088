"""Windows' registry often calls scripts plain text, and Python believes it."""

import subprocess
import sys

import pytest

PROGRAM = """
import asyncio, mimetypes
mimetypes.add_type("text/plain", ".js")
from pagewire.network import http_client
from pagewire_cli.demo.apps import sample_apps
from relay_lambda.local import local_relay

async def main():
    async with local_relay() as relay, sample_apps(relay=relay.url) as apps, http_client() as http:
        for url in (f"{relay.url}/pagewire.js", f"{relay.url}/pair.js", f"{apps.trips.url}/static/page.js"):
            print((await http.get(url)).headers["content-type"].partition(";")[0])

asyncio.run(main())
"""


@pytest.mark.full
def test_the_relay_and_the_demo_serve_scripts_as_scripts_whatever_the_system_says():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == ["text/javascript"] * 3
