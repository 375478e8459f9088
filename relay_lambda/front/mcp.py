"""Serves a share's URL: authenticates the request, and hands it to the handler of its MCP transport."""

from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.limits import MIB
from relay_lambda.front import messages, modern_checks
from relay_lambda.front.authentication import authenticate, token_of
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError, RpcError
from relay_lambda.front.forwarder import Forwarder
from relay_lambda.front.request import Request
from relay_lambda.front.response import Response
from relay_lambda.front.transports import legacy, modern, sse

_SMALL_BODY = MIB // 16


class McpHandler:
    """`prefix` is the path under which hosts reach the relay."""

    def __init__(self, dispatcher: Dispatcher, prefix: str) -> None:
        self._dispatcher, self._prefix = dispatcher, prefix
        self._sse = sse.SseTransport()

    async def serve(
        self,
        request: Request,
        response: Response,
        path_token: str | None,
        endpoint: str,
        host: str | None = None,
        session_key: str | None = None,
    ) -> None:
        """`endpoint` is `mcp`, `sse` or `messages`. The last two are the `Forwarder`'s. Raises `HttpError`."""
        token = token_of(request, path_token)
        try:
            forwarder = Forwarder(
                self._dispatcher, await authenticate(self._dispatcher.directory, token, host), request, response
            )
        except Failure as failure:
            answer = await self._answer_unserved(request, failure)
            if endpoint != "messages":
                await response.whole(200, answer)
            elif await self._sse.send_failure(token, request, response, answer):
                await response.whole(202)
            return
        forwarder.host, forwarder.session_key = host, session_key or token
        try:
            await self._route(forwarder, path_token, endpoint)
        finally:
            forwarder.close()

    async def _route(self, forwarder: Forwarder, path_token: str | None, endpoint: str) -> None:
        request = forwarder.request
        if request.method == "POST":
            value, body = await forwarder.read_body()
            if endpoint == "messages":
                return await self._sse.post(forwarder, value, body)
            return await (modern.post if _is_modern(request, value) else legacy.post)(forwarder, value, body)
        session_id = request.header(b"mcp-session-id")
        if request.method == "GET" and session_id:
            return await legacy.get(forwarder, session_id)
        if request.method == "GET" and endpoint == "sse":
            return await self._sse.get(forwarder, f"{self._prefix}/{path_token}" if path_token else self._prefix)
        if request.method == "DELETE" and session_id:
            return await legacy.delete(forwarder, session_id)
        if request.method == "DELETE" and modern.host_of(request):
            return await modern.delete(forwarder)
        raise HttpError(405, "This is an MCP server's address. Add it to an MCP host, which will POST to it.")

    async def _answer_unserved(self, request: Request, failure: Failure) -> bytes:
        """The answer to a request that cannot be taken on. A small one is read, so that the answer can carry its id."""

        def admit(size: int) -> None:
            if size > _SMALL_BODY or request.method != "POST":
                raise RpcError(429, failure)

        value = messages.parse(await request.body(self._dispatcher.timeouts.body, admit))
        if isinstance(value, list) or not messages.is_request(messages.check(value)):
            raise RpcError(429, failure)
        self._dispatcher.log.count("CallsFailed")
        return jsonrpc.dumps(failure.response(value, modern=_is_modern(request, value)))


def _is_modern(request: Request, value: object) -> bool:
    return modern_checks.is_modern(request.header(b"mcp-protocol-version"), value)
