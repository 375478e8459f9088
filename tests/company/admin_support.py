"""An administrator's requests, and people who share."""

import asyncio
import sys
from contextlib import asynccontextmanager

import httpx2

from pagewire_cli.main import main
from tests.company.relay import program
from tests.support.host import plain_host


def api_client(relay, credential):
    headers = {"authorization": f"Bearer {credential}"}
    return httpx2.AsyncClient(base_url=f"{relay}/admin/api/", headers=headers, trust_env=False, timeout=60)


async def listed(api, **query):
    return (await api.post("people", json=query)).raise_for_status().json()


@asynccontextmanager
async def sharing(relay, credential, **options):
    """The URL of a share that a signed-in program made."""
    async with program(relay, credential, **options) as session:
        yield (await session.share(access="ask", expires_in=3600)).url


async def status_of(url):
    async with plain_host(url) as host:
        return (await host.post("tools/call", name="look", arguments={})).status_code


async def has_ended(url):
    return await status_of(url) == 404


async def pagewire_admin(*arguments):
    """The exit code of the command, run in this process."""

    def run():
        earlier, sys.argv = sys.argv, ["pagewire", "admin", *arguments]
        try:
            main()
        except SystemExit as ending:
            return ending.code
        finally:
            sys.argv = earlier

    return await asyncio.to_thread(run)
