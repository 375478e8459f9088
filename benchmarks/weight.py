"""The page script's size, the Lambdas' cold starts, and the AWS operations of a warm call."""

import asyncio
import gzip
import statistics
import sys
from pathlib import Path

import pagewire
from benchmarks.calls import fill
from benchmarks.client import connections
from benchmarks.contenders import tab_on
from benchmarks.processes import MODULES, ROOT
from benchmarks.report import compare, compared, row
from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay

ROUNDS = 15
CALLS = 200

BOTO3 = """
import boto3, os
boto3.client("dynamodb"), boto3.client("apigatewaymanagementapi", endpoint_url=os.environ["PAGEWIRE_GATEWAY_URL"])
"""
SOCKET = """
from relay_lambda.socket_lambda import handler
about = {"eventType": "CONNECT", "connectionId": "cold", "identity": {"sourceIp": "127.0.0.1"}}
assert handler({"requestContext": about, "headers": {}}, None) == {"statusCode": 200}
"""
FRONT = """
import asyncio, socket, uvicorn
from relay_lambda.front_lambda import app, configure

async def first_request():
    listener = socket.create_server(("127.0.0.1", 0))
    serving = asyncio.create_task(uvicorn.Server(configure(app, ws="none")).serve([listener]))
    reader, writer = await asyncio.open_connection(*listener.getsockname())
    body = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":%s}' % (
        '{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"cold","version":"1"}}')
    head = f"POST {sys.argv[1]} HTTP/1.1\\r\\nHost: 127.0.0.1\\r\\nContent-Length: {len(body)}\\r\\n\\r\\n"
    writer.write((head + body).encode())
    await reader.readuntil(b"serverInfo")

asyncio.new_event_loop().run_until_complete(first_request())
"""


async def cold(code: str, environment: dict[str, str], path: str) -> float:
    """Milliseconds that `code` takes in a new interpreter."""
    timed = (
        f"import os, sys, time\nbegan = time.perf_counter()\n{code}\nos.write(2, b'%f' % (time.perf_counter() - began))"
    )
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", f"{timed}\nos._exit(0)", path),
        env=environment,
        cwd=ROOT,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    return float((await process.communicate())[1]) * 1000


async def run() -> None:
    compared("Weight")
    script = Path(pagewire.__file__).with_name("static") / "pagewire.js"
    ours, theirs = (
        len(gzip.compress(path.read_bytes())) / 1000
        for path in (script, MODULES / "mcp-b-global-latest/dist/index.iife.js")
    )
    compare("pagewire.js gzipped, against @mcp-b/global 5.1", ours, theirs, "kB", at_most=20 / theirs)

    async with faulty_relay(Faults(), fronts=1, sockets=1) as stack, tab_on(stack.url, stack.key) as tab:
        path = tab.url.removeprefix(stack.url)
        rounds = [[await cold(code, stack.environment, path) for code in (BOTO3, SOCKET, FRONT)] for _ in range(ROUNDS)]
        boto3, socket, front = map(statistics.median, zip(*rounds, strict=True))
        compare("socket Lambda's import and first request, against boto3", socket, boto3, "ms", at_most=1.4)
        compare("front's import and first request, against boto3", front, boto3, "ms", at_most=2.5)

        async with connections(tab.url) as [host]:
            before = stack.cloud.operations.copy()
            for _ in range(CALLS):
                await fill(host, 100)
            used = [(stack.cloud.operations - before)[name] / CALLS for name in ("post", "invocation", "dynamodb")]
        holds = "yes" if used == [2, 1, 0] else "no"
        row("a warm call's posts, invocations, DynamoDB", ", ".join(f"{n:g}" for n in used), "", "", "2, 1, 0", holds)
