"""The errors that end an HTTP request, and the one place where they become responses."""

from pagewire.wire import jsonrpc
from pagewire.wire.failures import CODE_KEY, FATE_KEY, Failure
from pagewire.wire.jsonrpc import Message, RequestId
from relay_lambda.front.response import JSON, TEXT, Response

_NOT_FOUND = (
    "Not found. The share has ended or this address is wrong: ask the app's user to make a new share. "
    "If only the MCP session has ended, connect again."
)
_HEADERS = {405: [(b"allow", b"POST")], 408: [(b"connection", b"close")], 429: [(b"retry-after", b"1")]}


class HttpError(Exception):
    """An HTTP error with a plain text for its body."""

    content_type = TEXT

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    def body(self) -> bytes:
        return f"{self}\n".encode()


class ShareNotFound(HttpError):
    """The token opens no share. It reads like any other 404."""

    def __init__(self) -> None:
        super().__init__(404, _NOT_FOUND)


class RpcError(HttpError):
    """An HTTP error whose body is a JSON-RPC error, with the failure's fate and code in its `data`."""

    content_type = JSON

    def __init__(
        self, status: int, failure: Failure, request_id: RequestId | None = None, data: Message | None = None
    ) -> None:
        super().__init__(status, failure.reason)
        self.failure, self.request_id, self.data = failure, request_id, data

    def body(self) -> bytes:
        failure = self.failure
        data = (self.data or {}) | {FATE_KEY: failure.fate, CODE_KEY: failure.code}
        code = failure.rpc_code or jsonrpc.INTERNAL_ERROR
        return jsonrpc.dumps(jsonrpc.error(self.request_id, code, str(failure), data))


class PairingError(HttpError):
    """The last line of an answer to `POST /pair`. `why` is for programs."""

    content_type = JSON

    def __init__(self, status: int, why: str, reason: str) -> None:
        super().__init__(status, reason)
        self.why = why

    def body(self) -> bytes:
        return jsonrpc.dumps({"error": str(self), "why": self.why}) + b"\n"


def invalid(reason: str, rpc_code: int = jsonrpc.INVALID_REQUEST, request_id: RequestId | None = None) -> RpcError:
    """The host broke the protocol."""
    return RpcError(400, Failure("invalid", reason, rpc_code=rpc_code), request_id)


def not_found() -> HttpError:
    """The same for an unknown path, token or session. Anything but a plain 404 sends some hosts looking for OAuth."""
    return HttpError(404, _NOT_FOUND)


async def send_error(response: Response, error: HttpError) -> None:
    if response.started:
        # Too late for a status. Only pairing's stream has a place for an error that belongs to no request.
        await response.last(error.status, error.body() if isinstance(error, PairingError) else b"")
    else:
        response.session_id = None
        response.headers += _HEADERS.get(error.status, [])
        await response.whole(error.status, error.body(), error.content_type)
