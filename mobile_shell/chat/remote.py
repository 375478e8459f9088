"""A source that is reached over HTTP."""

from collections.abc import Callable
from urllib.parse import urlsplit

from mcp import Client
from mcp.client import Transport

from mobile_shell.chat.results import clip
from mobile_shell.chat.saved import Choices
from mobile_shell.chat.sources import Prompter, Source, first_cause
from mobile_shell.chat.transports import BARE_HTTP_ERROR, OverHttp
from pagewire.network import Unreachable
from pagewire.wording import Text


class Remote(Source):
    """An app's share on a relay, or any MCP server."""

    def __init__(
        self,
        source_id: str,
        title: str,
        http: OverHttp,
        choices: Choices,
        prompter: Prompter,
        on_change: Callable[[], None],
    ) -> None:
        super().__init__(source_id, choices, prompter, on_change)
        self.title, self.http = title, http

    @property
    def name(self) -> str:
        return self.title or self.host

    @property
    def host(self) -> str:
        return urlsplit(self.http.url).netloc.rpartition("@")[2]

    @property
    def is_share(self) -> bool:
        return self.http.relay is not None

    @property
    def has_ended(self) -> bool:
        return self.is_share and self.http.status == 404

    def _transport(self) -> Transport:
        return self.http.connect()

    def _connected(self, client: Client) -> None:
        # Only once: an app must not be able to take another's name later.
        if not self.title and (info := client.server_info):
            self.title = clip(" ".join((info.title or info.name).split()), 40)

    async def stop(self) -> None:
        await self.http.stop()

    def explain(self, trouble: BaseException) -> str:
        if self.http.status in (401, 403):
            return Text("It needs an access token, or refuses this one.", "需要访问令牌，或令牌无效。")
        if self.has_ended:
            return Text("This share has ended. Scan a new code in the app.", "此共享已结束，请在应用中扫描新的二维码。")
        if self.http.status in (404, 405, 501):
            return Text("There is no MCP server at this address.", "该地址上没有 MCP 服务器。")
        if self.http.status >= 400 and str(first_cause(trouble)) == BARE_HTTP_ERROR:
            return Text(f"It answers with HTTP error {self.http.status}.", f"它返回了 HTTP 错误 {self.http.status}。")
        # The official client passes a network error on as the cause of one of its own.
        for cause in (first_cause(trouble), first_cause(trouble).__cause__):
            if isinstance(cause, Unreachable):
                return cause.problem
        return super().explain(trouble)
