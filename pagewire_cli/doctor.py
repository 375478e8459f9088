"""`pagewire doctor`: plays an app and a host against a relay, and says which step fails and why it might."""

import argparse
import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, NamedTuple

import httpx2
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations

import pagewire
from pagewire.account import HELD
from pagewire.addresses import relay_url
from pagewire.network import Problem, explain, http_client, trust
from pagewire.network.certificates import read_pem
from pagewire.network.problems import not_a_relay
from pagewire.network.proxies import proxy_for
from pagewire.pairing import redeem
from pagewire.questions import Answer, Question
from pagewire.signin import WAIT
from pagewire.transport import TransportName
from pagewire.wire.jsonrpc import MODERN_VERSION
from pagewire.wire.limits import MIB, VERSION
from pagewire.wire.policy import Policy
from pagewire_cli.host import mcp_host
from pagewire_cli.network_advice import ADVICE
from pagewire_cli.outcomes import cause_of, text_of
from pagewire_cli.terminal import one_line

# More than the 6 MB of a Lambda's response that is not streamed.
LARGE = 7 * MIB

TRANSPORTS: dict[TransportName | None, str] = {
    "websocket": "The link is a WebSocket.",
    "https-stream": "The link is plain HTTPS, streamed: no WebSocket got through.",
    "https-polling": "The link is plain HTTPS, polled: no WebSocket got through, and something holds responses back.",
    None: "The link broke again at once.",
}


class WrongAnswer(Exception):
    """The relay answered, and not as it should."""


class Step(NamedTuple):
    name: str
    run: Callable[[], Awaitable[None]]
    likely_cause: str
    needed_by_the_rest: bool = False
    remark: Callable[[], str] | None = None
    """A line to print once it has passed."""
    excuse: Callable[[], str | None] = lambda: None
    """Why its failure is this network's doing, and no fault of the relay."""
    applies: Callable[[], bool] = lambda: True
    waits_for_a_person: bool = False


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the relay's address")
    parser.add_argument(
        "--key", default=os.environ.get("PAGEWIRE_JOIN_KEY"), help="its join key (or $PAGEWIRE_JOIN_KEY)"
    )
    parser.add_argument("--origin", help="also check that pages of this origin are admitted")
    parser.add_argument(
        "--ca-file", metavar="FILE", help="certificate authorities to trust beside the system's (or $PAGEWIRE_CA_FILE)"
    )
    parser.add_argument("--timeout", type=float, default=45, metavar="SECONDS", help="for each step (default: 45)")


def run(arguments: argparse.Namespace) -> int:
    try:
        relay = relay_url(arguments.url)
        trust(read_pem(arguments.ca_file) if arguments.ca_file else "")
    except ValueError as error:
        raise SystemExit(f"pagewire doctor: {error}") from None
    return asyncio.run(examine(relay, arguments.key, arguments.origin, arguments.timeout))


async def examine(relay: str, key: str | None, origin: str | None, timeout: float) -> int:
    failures = 0
    # The first step explains a bad setting.
    with suppress(ValueError):
        if proxy := proxy_for(relay):
            print(f"Through the proxy {proxy.scheme}://{proxy.address}{', with a password' if proxy.login else ''}.")
    async with AsyncExitStack() as stack:
        for step in Checks(relay, key, origin, timeout, stack).steps():
            if not step.applies():
                continue
            started = time.perf_counter()
            trouble = await _attempt(step, WAIT if step.waits_for_a_person else timeout, relay)
            took = (time.perf_counter() - started) * 1000
            excuse = trouble and step.excuse()
            print(f"{'note' if excuse else 'FAIL' if trouble else 'ok':4}  {step.name:32} {took:6.0f} ms", flush=True)
            if excuse:
                print(f"      {trouble}\n      {excuse}", flush=True)
            elif not trouble and step.remark:
                print(f"      {step.remark()}", flush=True)
            elif trouble:
                failures += 1
                advice = ADVICE.get(trouble.cause) if isinstance(trouble, Problem) else None
                print(f"      {trouble}\n      {advice or f'Likely cause: {step.likely_cause}'}", flush=True)
                if step.needed_by_the_rest:
                    print("The other steps need this one, and were not tried.")
                    break
    print(f"{failures} {'step' if failures == 1 else 'steps'} failed." if failures else "The relay works.")
    return 1 if failures else 0


async def _attempt(step: Step, timeout: float, relay: str) -> str | None:
    try:
        async with asyncio.timeout(timeout):
            await step.run()
    except TimeoutError as silence:
        return problem if (problem := explain(silence, relay)).cause == "pac" else f"No answer in {timeout:g} s."
    except Exception as trouble:
        if (problem := explain(trouble, relay)).cause in ADVICE:
            return problem
        cut = isinstance(trouble, httpx2.ReadError | httpx2.WriteError)
        return "The connection was cut before the answer came." if cut else cause_of(trouble)
    return None


def _expect(response: httpx2.Response, status: int) -> None:
    if response.status_code != status:
        raise WrongAnswer(f"Expected status {status}, got {response.status_code}: {response.text[:200]}")


async def _agree(question: Question) -> Answer:
    return "once"


class Checks:
    """The steps of one run, and the app and share that they have in common."""

    _share: pagewire.Share
    _policy: Policy

    def __init__(self, relay: str, key: str | None, origin: str | None, timeout: float, stack: AsyncExitStack) -> None:
        self._relay, self._key, self._origin, self._timeout, self._stack = relay, key, origin, timeout, stack
        self._http = http_client(timeout=None)
        stack.push_async_callback(self._http.aclose)
        self._socket = ""
        self._has_issuer = False
        self._signed_in = ""
        self._transport: TransportName | None = None
        self._progress_seen = asyncio.Event()

    def steps(self) -> list[Step]:
        origin = Step(
            "admit the origin",
            self._admit_origin,
            "It is missing from AllowedOrigins (or --origin of `pagewire relay`). Scheme and port must match too.",
        )
        return [
            Step(
                "reach the relay",
                self._reach,
                "A wrong address, a firewall, or a proxy's block page. On AWS, 403 means that a policy of the account "
                "forbids public function URLs, and 502 that the front did not start: see its log, and check the "
                "adapter layer.",
                needed_by_the_rest=True,
            ),
            Step("fetch pagewire.js", self._fetch_script, "A proxy does not pass this path, or the build lacks it."),
            *([origin] if self._origin else []),
            Step(
                "sign in",
                self._sign_in,
                "This machine's sign-in is missing or has ended, its person is blocked or disabled, or the provider "
                "is down or does not know the relay's client or redirect address. See the relay's log.",
                needed_by_the_rest=True,
                remark=lambda: self._signed_in,
                applies=lambda: self._has_issuer,
                waits_for_a_person=True,
            ),
            Step(
                "connect an app and share it",
                self._connect,
                "The join key is missing or wrong (--key), a proxy blocks both WebSockets and POST /link, or the "
                "socket function cannot use its table or secrets: see its log.",
                needed_by_the_rest=True,
                remark=lambda: TRANSPORTS[self._transport],
            ),
            Step(
                "check the policy",
                self._check_policy,
                "A rule of `pagewire admin policy` covers a tool that this command calls. The relay may well work.",
                needed_by_the_rest=True,
                applies=lambda: self._has_issuer,
            ),
            Step(
                f"call a tool, {MODERN_VERSION}",
                lambda: self._echo(MODERN_VERSION, "héllo 你好"),
                "The front cannot open its own WebSocket, read the table or post to the app: see its log.",
                needed_by_the_rest=True,
            ),
            Step(
                "get an empty 202",
                self._notify,
                "Something in front holds back an empty streamed body, on which older hosts wait as they connect. "
                "On AWS, try a later version of the adapter layer.",
            ),
            Step(
                "call a tool, with initialize",
                lambda: self._echo("legacy", "héllo 你好"),
                "A proxy drops the Mcp-Session-Id header, or the empty 202 does not arrive.",
            ),
            Step(
                "stream progress",
                self._stream_progress,
                "Something in front buffers responses. Turn that off in the proxy; on AWS the function URL needs "
                "the invoke mode RESPONSE_STREAM.",
                excuse=self._held_back,
            ),
            Step(
                "send a 2 MiB request",
                self._large_request,
                "A proxy limits request bodies (allow 5 MB), or the WebSocket API is throttled.",
            ),
            Step(
                f"get a {LARGE // MIB} MiB result",
                self._large_result,
                "The response is not streamed, the network is slow (raise --timeout), or the WebSocket API or the "
                "socket function is throttled.",
            ),
            Step(
                "trade a code",
                self._trade_code,
                "The relay's public URL is not this address, too many wrong codes came from here lately, or a "
                "function cannot write the table.",
            ),
            Step("revoke the share", self._revoke, "Something in front caches responses or rewrites a 404."),
        ]

    def _held_back(self) -> str | None:
        reason = (
            "Apps work on this network. A host on it gets progress and questions only when a call ends. If the "
            "proxy that buffers stands in front of the relay, that holds for every host: turn buffering off there."
        )
        return reason if self._transport == "https-polling" else None

    def _server(self) -> MCPServer:
        server = MCPServer("pagewire doctor", log_level="CRITICAL")

        # They only read, so they run at any level that a policy allows.
        tool = server.tool(structured_output=False, annotations=ToolAnnotations(read_only_hint=True))

        @tool
        async def echo(text: str, times: int = 1) -> str:
            return text * min(times, LARGE // len(text))

        @tool
        async def measure(text: str) -> str:
            return str(len(text))

        @tool
        async def work(context: Context) -> str:
            await context.report_progress(1, 2)
            # A buffer keeps the progress from the host until the call has ended.
            try:
                await asyncio.wait_for(self._progress_seen.wait(), self._timeout / 4)
            except TimeoutError:
                return "Progress did not reach the host while the call ran."
            return "done"

        return server

    async def _call(self, mode: str, tool: str, arguments: dict[str, Any], expected: str) -> None:
        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            self._progress_seen.set()

        async with mcp_host(self._share.url, mode=mode, validate_tool_results=False) as host:
            result = await host.call_tool(tool, arguments, progress_callback=on_progress)
        text = text_of(result)
        if text != expected:
            raise WrongAnswer(text if 0 < len(text) < 500 else "The result is not what the app sent.")

    async def _post(self, message: dict[str, Any], session: str | None = None) -> httpx2.Response:
        headers = {"Accept": "application/json, text/event-stream"} | ({"Mcp-Session-Id": session} if session else {})
        return await self._http.post(self._share.url, json={"jsonrpc": "2.0"} | message, headers=headers)

    async def _initialize(self) -> httpx2.Response:
        about = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}
        return await self._post({"id": 1, "method": "initialize", "params": about})

    async def _post_in_session(self, message: dict[str, Any]) -> httpx2.Response:
        opened = await self._initialize()
        _expect(opened, 200)
        return await self._post(message, opened.headers.get("Mcp-Session-Id"))

    async def _reach(self) -> None:
        response = await self._http.get(f"{self._relay}/health")
        try:
            self._socket, version = response.json()["socket"], response.json()["version"]
        except (ValueError, LookupError, TypeError):
            raise not_a_relay(response) from None
        self._has_issuer = "signIn" in response.json()
        if version != VERSION:
            raise WrongAnswer(f"The relay speaks version {version} of the protocol, and this release speaks {VERSION}.")

    async def _fetch_script(self) -> None:
        response = await self._http.get(f"{self._relay}/pagewire.js")
        _expect(response, 200)
        if "javascript" not in response.headers.get("Content-Type", ""):
            raise WrongAnswer("It is not served as JavaScript.")

    async def _admit_origin(self) -> None:
        response = await self._http.get(f"{self._relay}/health", headers={"Origin": str(self._origin).rstrip("/")})
        if not response.json()["originAllowed"]:
            raise WrongAnswer(f"The relay refuses pages of {self._origin}.")

    async def _sign_in(self) -> None:
        try:
            async with pagewire.connect(self._server(), relay=self._relay, key=self._key) as session:
                self._signed_in = f"Signed in as {one_line(session.person)}."
                held = session.held
            if held:
                raise WrongAnswer(HELD)
        except pagewire.SignInRefused:
            raise
        except pagewire.RelayError:
            self._signed_in = "It could not be checked, since no app can connect."

    async def _connect(self) -> None:
        connection = pagewire.connect(self._server(), relay=self._relay, key=self._key, ask=_agree, sign_in=False)
        try:
            session = await self._stack.enter_async_context(connection)
        except pagewire.RelayError as refusal:
            raise WrongAnswer(f"{refusal} (socket: {self._socket})") from None
        self._share = await session.share(
            name="Doctor", access=session.policy.access, expires_in=session.policy.shorten(900)
        )
        self._transport, self._policy = session.transport, session.policy

    async def _check_policy(self) -> None:
        if denied := [tool.name for tool in await self._server().list_tools() if self._policy.denies(tool.name)]:
            raise WrongAnswer(f"The policy denies {', '.join(denied)}.")

    async def _echo(self, mode: str, text: str) -> None:
        await self._call(mode, "echo", {"text": text}, text)

    async def _notify(self) -> None:
        _expect(await self._post_in_session({"method": "notifications/initialized"}), 202)

    async def _stream_progress(self) -> None:
        await self._call(MODERN_VERSION, "work", {}, "done")

    async def _large_request(self) -> None:
        await self._call(MODERN_VERSION, "measure", {"text": "x" * 2 * MIB}, str(2 * MIB))

    async def _large_result(self) -> None:
        # Not through the official client, which refuses over 1 MiB in an event stream. A slow reply becomes one.
        call = {"name": "echo", "arguments": {"text": "01234567", "times": LARGE // 8}}
        response = await self._post_in_session({"id": 2, "method": "tools/call", "params": call})
        _expect(response, 200)
        if f'"{"01234567" * (LARGE // 8)}"' not in response.text:
            raise WrongAnswer(f"The result is not what the app sent. It ends: {response.text[-200:]}")

    async def _trade_code(self) -> None:
        url = await redeem(self._relay, await self._share.code(), lambda check: None)
        if url != self._share.url:
            raise WrongAnswer(f"The code gives a URL that does not start with {self._relay}.")

    async def _revoke(self) -> None:
        await self._share.revoke()
        _expect(await self._initialize(), 404)
