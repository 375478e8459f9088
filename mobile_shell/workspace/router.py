"""One conversation with the workspace, in either era: it answers what it can, and hands the rest to tabs."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable

from mobile_shell.model.document import stamped
from mobile_shell.model.tab import Tab
from mobile_shell.workspace import names
from mobile_shell.workspace.lists import LISTS, gather
from mobile_shell.workspace.tab_channel import TabChannel
from mobile_shell.workspace.tab_index import TabIndex
from mobile_shell.workspace.tools import OwnTools
from pagewire.backend import Peer
from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, RequestId, is_modern, member
from pagewire.wire.tickets import ticket_of

logger = logging.getLogger("pagewire")

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_KINDS = ("tools", "prompts", "resources")
_SERVER = {"name": "pagewire", "title": "Pagewire workspace", "version": "1"}
_DISCOVERY = {
    "capabilities": {
        "tools": {"listChanged": True},
        "prompts": {"listChanged": True},
        "resources": {"listChanged": True, "subscribe": True},
        "logging": {},
        "completions": {},
    },
    "instructions": "These are the user's web apps, logged in as the user. Start with list_apps, then open_app. "
    "If an app's tools do not appear, use call_tool.",
}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


class Router:
    """A host's channel to the workspace. It keeps one channel to each tab that it uses, while that is covered."""

    def __init__(self, index: TabIndex, own: OwnTools, peer: Peer) -> None:
        self._index, self._own, self._peer = index, own, peer
        self._modern = False
        self._initialize: Message | None = None
        self._level: Message | None = None
        self._listen: Message | None = None
        self._uris: set[str] = set()
        self._channels: dict[Tab, TabChannel] = {}
        self._tasks: dict[RequestId, asyncio.Task[None]] = {}
        self._asked: dict[RequestId, tuple[TabChannel, RequestId]] = {}
        self._question_ids = itertools.count(1)
        self._announced: object = None
        self._subscriptions = [signal.subscribe(self._review) for signal in (index.tabs.changed, index.policy.changed)]

    def send(self, message: Message) -> None:
        method, params = message.get("method"), member(message, "params")
        if method is None:
            if asked := self._asked.pop(message.get("id", ""), None):
                asked[0].send(message | {"id": asked[1]})
        elif "id" not in message:
            self._notification(method, params)
        else:
            self._modern = self._initialize is None and is_modern(message)
            try:
                self._serve(stamped(message), method, params)
            except Failure as failure:
                self._refuse(message, failure)

    def close(self) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()
        for task in self._tasks.values():
            task.cancel()
        for channel in self._channels.values():
            channel.close()
        self._channels.clear()

    def _notification(self, method: str, params: Message) -> None:
        if method == "notifications/cancelled":
            if task := self._tasks.get(params.get("requestId", "")):
                task.cancel()
            for channel in list(self._channels.values()):
                channel.cancel(params.get("requestId"))
        elif method == "notifications/roots/list_changed":
            for channel in list(self._channels.values()):
                channel.send(jsonrpc.notification(method))
        elif method == "notifications/pagewire/abandoned":
            key, _, state = str(params.get("requestState")).partition(" ")
            if tab := self._index.tabs.with_key(key):
                self._channel_to(tab).send(jsonrpc.notification(method, {"requestState": state}))

    def _serve(self, request: Message, method: str, params: Message) -> None:
        if method == "tools/call":
            name, arguments = self._own.unwrap(str(params.get("name")), member(params, "arguments"))
            if name in self._own.definitions:
                self._spawn(request, lambda: self._run_own(request, name, arguments))
            else:
                self._forward_named(request, "tools", name, lambda inner: {"name": inner, "arguments": arguments})
        elif method in LISTS:
            self._spawn(request, lambda: self._list(request, method))
        elif method == "prompts/get":
            self._forward_named(request, "prompts", str(params.get("name")), lambda inner: {"name": inner})
        elif method == "resources/read":
            self._spawn(request, lambda: self._read(request, str(params.get("uri"))))
        elif method == "completion/complete":
            self._complete(request, member(params, "ref"))
        elif self._modern:
            self._serve_modern(request, method, params)
        else:
            self._serve_legacy(request, method, params)

    def _serve_modern(self, request: Message, method: str, params: Message) -> None:
        if method == "server/discover":
            meta = {"_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}}
            self._answer(request, _DISCOVERY | _UNCACHED | meta | {"supportedVersions": [jsonrpc.MODERN_VERSION]})
        elif method == "subscriptions/listen":
            wanted = member(params, "notifications")
            uris = wanted.get("resourceSubscriptions")
            self._listen, self._announced = request, self._revisions()
            self._uris = set(map(str, uris)) if isinstance(uris, list) else set()
            self._notify("notifications/subscriptions/acknowledged", {"notifications": wanted})
            self._review()
        else:
            self._unknown(request)

    def _serve_legacy(self, request: Message, method: str, params: Message) -> None:
        result: Message = {}
        if method == "initialize":
            agreed = params["protocolVersion"] if params.get("protocolVersion") in _VERSIONS else _VERSIONS[-1]
            self._initialize, self._announced = params | {"protocolVersion": agreed}, self._revisions()
            result = _DISCOVERY | {"protocolVersion": agreed, "serverInfo": _SERVER}
        elif method == "logging/setLevel":
            self._level = params
            for channel in list(self._channels.values()):
                channel.request(method, params, _ignore)
        elif method in ("resources/subscribe", "resources/unsubscribe"):
            # The app need not be open yet: a host subscribes once, and tabs come and go.
            uri = str(params.get("uri"))
            name, inner = names.split_uri(uri)
            if not name:
                raise Failure("invalid", f"There is no resource {uri[:200]}.", advice="List the resources again.")
            (self._uris.add if method == "resources/subscribe" else self._uris.discard)(uri)
            for channel in [channel for tab, channel in self._channels.items() if tab.id == name]:
                channel.request(method, {"uri": inner}, _ignore)
            self._review()
        elif method != "ping":
            return self._unknown(request)
        return self._answer(request, result)

    def _unknown(self, request: Message) -> None:
        reason = f"Method not found: {request['method'][:100]}."
        self._refuse(request, Failure("invalid", reason, rpc_code=jsonrpc.METHOD_NOT_FOUND))

    def _answer(self, request: Message, result: Message) -> None:
        self._peer.deliver(
            jsonrpc.result(request["id"], result | {"resultType": "complete"} if self._modern else result)
        )

    def _refuse(self, request: Message, failure: Failure) -> None:
        if request["method"] != "tools/call":
            # The request names a prompt or a resource that the workspace does not have.
            failure.rpc_code = failure.rpc_code or jsonrpc.INVALID_PARAMS
        self._peer.deliver(failure.response(request, modern=self._modern))

    def _spawn(self, request: Message, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except Failure as failure:
                self._refuse(request, failure)
            except Exception:
                logger.exception("The workspace could not serve %s", request["method"])
                fault = Failure("internal", "The shell could not serve this.", "unknown")
                self._peer.deliver(fault.response(request, modern=self._modern))

        def forget(task: asyncio.Task[None]) -> None:
            if self._tasks.get(request["id"]) is task:
                del self._tasks[request["id"]]

        self._tasks[request["id"]] = task = asyncio.create_task(run())
        task.add_done_callback(forget)

    async def _run_own(self, request: Message, name: str, arguments: Message) -> None:
        text = jsonrpc.dumps(await self._own.run(name, arguments)).decode()
        self._answer(request, {"content": [{"type": "text", "text": text}]})

    async def _gather(self, request: Message, method: str) -> list[tuple[Tab, Message]]:
        meta = member(member(request, "params"), "_meta")
        return await gather(self._index, self._channel_to, method, {"_meta": meta} if self._modern else {})

    async def _list(self, request: Message, method: str) -> None:
        kind = LISTS[method]
        items = list(self._own.definitions.values()) if kind == "tools" else []
        for tab, item in await self._gather(request, method):
            items.append(shown := names.outer_item(tab.id, item))
            if kind in ("tools", "prompts") and shown["name"] != f"{tab.id}__{item.get('name')}":
                self._index.renamed.setdefault((tab.id, kind), set()).add(str(item.get("name")))
        self._answer(request, {kind: items} | (_UNCACHED if self._modern else {}))

    async def _read(self, request: Message, uri: str) -> None:
        name, inner = names.split_uri(uri)
        if not name:
            # A page's own URI, as in a tool's text or `_meta`, will do where only one tab lists it.
            owners = [tab for tab, item in await self._gather(request, "resources/list") if item.get("uri") == uri]
            if len(owners) != 1:
                choice = " or ".join(names.outer_uri(tab.id, uri) for tab in owners) or "one that resources/list gives"
                raise Failure("invalid", f"{uri[:200]} does not name one app's resource.", advice=f"Read {choice}.")
            name = owners[0].id
        self._forward(request, self._index.tab(name), {"uri": inner})

    def _complete(self, request: Message, ref: Message) -> None:
        if "uri" in ref:
            name, uri = names.split_uri(str(ref["uri"]))
            self._forward(request, self._index.tab(name), {"ref": ref | {"uri": uri}})
        else:
            self._forward_named(request, "prompts", str(ref.get("name")), lambda inner: {"ref": ref | {"name": inner}})

    def _forward_named(self, request: Message, kind: str, name: str, changes: Callable[[str], Message]) -> None:
        def forward() -> None:
            tab, inner = self._index.locate(name, kind)
            self._forward(request, tab, changes(inner))

        async def when_loaded() -> None:
            await tab.settled()
            forward()

        tab, inner = self._index.locate(name, kind)
        if tab.status in ("loading", "asleep"):
            # Only the loaded page can say what a shortened name stands for.
            self._spawn(request, when_loaded)
        else:
            self._forward(request, tab, changes(inner))

    def _forward(self, request: Message, tab: Tab, changes: Message) -> None:
        params = member(request, "params") | changes
        if params.get("requestState") is not None:
            key, _, params["requestState"] = str(params["requestState"]).partition(" ")
            if key != tab.key:
                raise Failure("closed", "The tab that began this call was closed.", "unknown")

        def done(response: Message | Failure) -> None:
            if isinstance(response, Failure):
                response = response.response(request, modern=self._modern)
            elif isinstance(result := response.get("result"), dict):
                if result.get("requestState") is not None:
                    result = result | {"requestState": f"{tab.key} {result['requestState']}"}
                if ticket := ticket_of(response):
                    self._own.carry(ticket, member(request, "params"))
                response = response | {"result": names.outer_result(tab.id, result)}
            self._peer.deliver(response | {"id": request["id"]})

        self._channel_to(tab).request(request["method"], params, done, request)

    def _channel_to(self, tab: Tab) -> TabChannel:
        if channel := self._channels.get(tab):
            return channel
        channel = self._channels[tab] = TabChannel(self._index.backend(tab), self, self._initialize)
        if self._level:
            channel.request("logging/setLevel", self._level, _ignore)
        uris = [inner for name, inner in map(names.split_uri, self._uris) if name == tab.id]
        if self._listen:
            listen = member(self._listen, "params") | {"notifications": {"resourceSubscriptions": uris}}
            channel.request("subscriptions/listen", listen, _ignore)
        else:
            for uri in uris:
                channel.request("resources/subscribe", {"uri": uri}, _ignore)
        return channel

    def forget(self, channel: TabChannel) -> None:
        self._channels.pop(channel.tab, None)
        self._withdraw(channel, lambda inner: True)

    def _withdraw(self, channel: TabChannel, chosen: Callable[[RequestId], bool]) -> None:
        for outer in [outer for outer, (asker, inner) in self._asked.items() if asker is channel and chosen(inner)]:
            del self._asked[outer]
            self._peer.deliver(jsonrpc.notification("notifications/cancelled", {"requestId": outer}))

    def pass_on(self, channel: TabChannel, message: Message, related: RequestId | None) -> None:
        method, params = message["method"], member(message, "params")
        if "id" in message:
            outer = next(self._question_ids)
            self._asked[outer] = (channel, message["id"])
            self._peer.deliver(message | {"id": outer}, related)
        elif method == "notifications/cancelled":
            self._withdraw(channel, lambda inner: inner == params.get("requestId"))
        elif method == "notifications/resources/updated":
            self._notify(method, params | {"uri": names.outer_uri(channel.tab.id, str(params.get("uri")))})
        elif not self._listen and (related is not None or method != "notifications/progress"):
            self._peer.deliver(message, related)

    def _notify(self, method: str, params: Message) -> None:
        stamp = {"_meta": {jsonrpc.SUBSCRIPTION_KEY: self._listen["id"]}} if self._listen else {}
        self._peer.deliver(jsonrpc.notification(method, (params | stamp) or None))

    def _revisions(self) -> object:
        pages = [(tab.document.number, tab.document.revision) for tab in self._index.serving() if tab.document]
        return pages, self._index.catalogue.tools.policy

    def _review(self) -> None:
        for tab, channel in list(self._channels.items()):
            if not self._index.policy.grant.covers(tab):
                gone = tab.closed or tab not in self._index.tabs
                channel.fail(
                    "closed", "The tab was closed." if gone else f'"{tab.id}" left this share, or its login changed.'
                )
        if self._announced is None:
            return
        watched = {names.split_uri(uri)[0] for uri in self._uris}
        for tab in self._index.serving():
            if tab.id in watched:
                self._channel_to(tab)
        shown, self._announced = self._announced, self._revisions()
        wanted = member(member(self._listen or {}, "params"), "notifications")
        for kind in _KINDS:
            if shown != self._announced and (not self._listen or wanted.get(f"{kind}ListChanged")):
                self._notify(f"notifications/{kind}/list_changed", {})


def _ignore(response: Message | Failure) -> None:
    """Nobody waits for this answer."""
