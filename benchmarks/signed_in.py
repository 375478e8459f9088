"""The app of `program`, with a credential that never reaches the machine's keychain: `RELAY CREDENTIAL`."""

import asyncio
import sys

from benchmarks.program import server
from pagewire import Session
from pagewire.sdk import SdkBackend


async def main(relay: str, credential: str) -> None:
    async with (
        SdkBackend.of(server) as backend,
        Session(lambda share: backend, relay=relay, signin=credential or None) as session,
    ):
        print("MCP:", (await session.share(access="full")).url, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
