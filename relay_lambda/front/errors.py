"""The two ways in which a request goes wrong."""

from pagewire.wire import jsonrpc
from pagewire.wire.jsonrpc import Message, RequestId


class Rejected(Exception):
    """The request is at fault, and gets an HTTP error. With a `code` the body is a JSON-RPC error, else plain text."""

    def __init__(
        self,
        status: int,
        text: str,
        code: int | None = None,
        request_id: RequestId | None = None,
        data: Message | None = None,
    ) -> None:
        super().__init__(text)
        self.status, self.code, self.request_id, self.data = status, code, request_id, data

    def body(self) -> bytes:
        if self.code is None:
            return f"{self}\n".encode()
        answer = jsonrpc.error(self.request_id, self.code, str(self))
        if self.data:
            answer["error"]["data"] = self.data
        return jsonrpc.dumps(answer)


def not_found() -> Rejected:
    """The same for an unknown path, token or session. Anything richer sends some hosts looking for OAuth."""
    return Rejected(404, "Not found")


class Failed(Exception):
    """A sound request could not be carried out. The host gets the message as its answer, for the model to read."""

    def __init__(self, outcome: str, reason: str, *, may_have_run: bool = False, advice: str = "") -> None:
        fate = jsonrpc.fate(may_have_run=may_have_run)
        super().__init__(f"{reason} {fate} {advice}".strip())
        self.reason = reason
        self.outcome = f"{outcome}, may have run" if may_have_run else outcome
