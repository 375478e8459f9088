"""What an issuer adds to the front on Lambda: the records to hold requests to, and the paths of other functions."""

from concurrent.futures import Executor
from functools import partial

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from relay_lambda import aws_company
from relay_lambda.audit import Log
from relay_lambda.front.directory import Directory
from relay_lambda.front.enforcement import EnforcingDirectory
from relay_lambda.invocation import forwarded
from relay_lambda.oauth.addresses import RESOURCE, SEGMENTS
from relay_lambda.settings import RelayTimeouts
from relay_lambda.store import Store


def open_directory(store: Store, threads: Executor, timeouts: RelayTimeouts, log: Log) -> Directory:
    return EnforcingDirectory(aws_company.read_settings(), aws_company.open_records(), store, threads, timeouts, log)


def other_functions(log: Log) -> dict[str, ASGIApp]:
    """By the first segment of their paths."""
    signin = forwarded(partial(aws_company.invoke, aws_company.SIGNIN), log)
    admin = forwarded(partial(aws_company.invoke, aws_company.ADMIN), log)

    async def well_known(scope: Scope, receive: Receive, send: Send) -> None:
        # Hosts with a share's URL look here too, and are not worth an invocation.
        ours = scope["path"].rstrip("/").endswith(RESOURCE)
        await (signin if ours else PlainTextResponse("Not found\n", 404))(scope, receive, send)

    return dict.fromkeys(("signin", *SEGMENTS), signin) | {"admin": admin, ".well-known": well_known}
