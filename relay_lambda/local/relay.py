"""Puts a whole relay together in one process, on one port."""

import asyncio
import contextlib
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pagewire.web_server import BoundedHttp, listen, serving
from relay_lambda.audit import Log
from relay_lambda.front.app import Front
from relay_lambda.front.directory import Directory
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.keys import Secret
from relay_lambda.local.gateway import LocalGateway
from relay_lambda.local.ingress import Ingress, is_loopback
from relay_lambda.local.json_log import JsonLog, to_stderr
from relay_lambda.local.socket import GatewaySocket
from relay_lambda.origins import Origins
from relay_lambda.server import configure
from relay_lambda.settings import BadSetting, RelayTimeouts, Settings
from relay_lambda.sockets import SocketHandlers
from relay_lambda.store.sqlite import SqliteStore, delete_abandoned, file_for

if TYPE_CHECKING:
    from relay_lambda.company.settings import CompanySettings
    from relay_lambda.local.company import LocalCompany

_EXPIRY_SWEEP = 600


@dataclass(frozen=True)
class LocalRelay:
    """A relay that is running in this process."""

    url: str
    port: int
    store: SqliteStore
    operations: Counter[str]
    """What AWS would bill: `store` (statements), `post` and `invocation` (of the socket Lambda)."""
    metrics_url: str | None = None
    company: "LocalCompany | None" = None


def is_exposed(host: str, public_url: str | None) -> bool:
    return public_url is not None or not is_loopback(host)


def default_timeouts(port: int) -> RelayTimeouts:
    """With port 0 the port is new, so there are no apps to wait for after the start."""
    return RelayTimeouts() if port else RelayTimeouts(grace=0)


@contextlib.asynccontextmanager
async def local_relay(
    port: int = 0,
    *,
    host: str = "127.0.0.1",
    public_url: str | None = None,
    chat_url: str | None = None,
    origins: Sequence[str] = (),
    keys: Sequence[str] = (),
    signing: str | None = None,
    proxies: Sequence[str] = (),
    timeouts: RelayTimeouts | None = None,
    log: Callable[[list[str]], object] = to_stderr,
    folder: Path | None = None,
    metrics: str | None = None,
    company: "CompanySettings | None" = None,
) -> AsyncIterator[LocalRelay]:
    """Run a relay on the current event loop. It keeps its rows in `folder`, or else in memory.

    Raises ValueError for a bad setting, OSError if the port is taken, and `StoreError` if its file cannot be used.
    """
    exposed = is_exposed(host, public_url)
    if exposed and not (origins and keys):
        raise BadSetting("a relay that others can reach needs a join key and a list of allowed page origins")
    allowed = Origins(origins if exposed else ["loopback", *origins])
    settings = Settings(
        allowed, timeouts or default_timeouts(port), public_url, key_required=bool(keys), chat_url=chat_url
    )
    ingress, operations = Ingress(host, settings.public_url, proxies), Counter[str]()
    json_log: Log = JsonLog(log)
    meter = None
    if metrics is not None:
        from relay_lambda.local.metrics import Metrics

        json_log = meter = Metrics(json_log, metrics)
    signer = Secret.fixed([signing or secrets.token_urlsafe(32)])

    async with contextlib.AsyncExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        address, port = listener.getsockname()[:2]
        if folder:
            delete_abandoned(folder)
        store = SqliteStore(folder and file_for(folder, address, port), operations)
        stack.callback(store.close)
        worker = ThreadPoolExecutor(1, "pagewire-store")
        stack.callback(worker.shutdown, cancel_futures=True)

        parts = None
        if company:
            from relay_lambda.local.company import LocalCompany

            parts = LocalCompany(company, settings, store, signer, worker, json_log, folder, operations)
            stack.push_async_callback(parts.close)
            sweep = partial(worker.submit, parts.records.delete_expired)
            stack.callback(asyncio.create_task(_every(_EXPIRY_SWEEP, sweep)).cancel)

        gateway = LocalGateway(ingress, store, worker, operations)
        admission = parts.admission if parts else None
        gateway.handlers = SocketHandlers(settings, store, gateway, signer, Secret.fixed(keys), json_log, admission)
        directory = parts.directory if parts else Directory(store, worker, settings.timeouts, json_log)
        dispatcher = Dispatcher(directory, gateway, gateway, signer, settings.timeouts, json_log)
        front = ingress.wrap(Front(settings, dispatcher, gateway, parts.apps if parts else None))
        metrics_url = None
        if meter:
            front, metrics_url = meter.timed(front), await stack.enter_async_context(meter.served(gateway.connected))
        config = configure(front, http=BoundedHttp, ws=partial(GatewaySocket, gateway), timeout_graceful_shutdown=3)
        stack.callback(gateway.close)
        server = await stack.enter_async_context(serving(config, listener))
        stack.callback(dispatcher.close)

        def drop_stalled() -> None:
            gateway.sweep()
            server.drop_stalled(settings.timeouts.body)

        for seconds, job in (
            (settings.timeouts.body, drop_stalled),
            (settings.timeouts.away / 10, partial(server.drop_unread, settings.timeouts.away)),
            (_EXPIRY_SWEEP, partial(worker.submit, store.delete_expired)),
        ):
            stack.callback(asyncio.create_task(_every(seconds, job)).cancel)

        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        yield LocalRelay(settings.public_url or f"http://{name}:{port}", port, store, operations, metrics_url, parts)


async def _every(seconds: float, job: Callable[[], object]) -> None:
    while True:
        await asyncio.sleep(seconds)
        job()
