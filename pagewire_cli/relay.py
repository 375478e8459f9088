"""`pagewire relay`: the relay on this machine."""

import argparse
import asyncio
import contextlib
import gc
import os
import signal
import sys

from pagewire import web_server
from pagewire.files import data_folder
from pagewire.wire.limits import MIB
from pagewire_cli import relay_signin
from pagewire_cli.relay_secrets import load_secrets
from relay_lambda.front.pages import script_tag
from relay_lambda.local.relay import default_timeouts, is_exposed, local_relay
from relay_lambda.settings import BadSetting, split_list
from relay_lambda.store import StoreError

DEFAULT_PORT = 8765


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 picks a free one (default: %(default)s)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--public-url", metavar="URL", help="the relay's address behind a TLS proxy")
    parser.add_argument("--chat-url", metavar="URL", help="the address of `pagewire chat`, which /pair then offers")
    parser.add_argument(
        "--origin",
        action="append",
        default=[],
        help="allow pages at this origin, such as https://app.example.com, https://*.example.com, app://* or file:",
    )
    parser.add_argument(
        "--key",
        action="append",
        default=[],
        help="require this join key (or $PAGEWIRE_JOIN_KEY). A relay that others can reach makes one and keeps it",
    )
    parser.add_argument(
        "--rotate-keys",
        action="store_true",
        help="make a new join key and signing secret. The last key works until the next rotation",
    )
    parser.add_argument(
        "--trusted-proxy",
        action="append",
        default=[],
        metavar="NETWORK",
        help="believe X-Forwarded-For from here (default with --public-url: loopback)",
    )
    parser.add_argument(
        "--metrics", metavar="[HOST:]PORT", help="serve Prometheus metrics on another port (default host: 127.0.0.1)"
    )
    parser.add_argument(
        "--clock",
        action="append",
        default=[],
        metavar="NAME=SECONDS",
        help=f"change a time limit, such as call=1200. The clocks: {', '.join(vars(default_timeouts(1)))}",
    )
    relay_signin.configure(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        web_server.run(_serve(arguments))
    except ValueError as error:
        print(f"pagewire relay: {error}", file=sys.stderr)
        return 2
    except StoreError as error:
        print(f"pagewire relay: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        advice = "" if error.filename else ". Choose another with --host or --port"
        print(f"pagewire relay: {error}{advice}", file=sys.stderr)
        return 1
    return 0


async def _serve(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.port <= 65535:
        raise BadSetting("--port must be from 0 to 65535")
    origins = split_list(" ".join(arguments.origin))
    keys = split_list(" ".join(arguments.key) or os.environ.get("PAGEWIRE_JOIN_KEY", ""))
    timeouts = default_timeouts(arguments.port).changed(split_list(" ".join(arguments.clock)))
    company = relay_signin.read(arguments)
    signing = made_key = None
    if is_exposed(arguments.host, arguments.public_url):
        if not origins:
            raise BadSetting("others can reach this relay, so name the pages that may use it: --origin https://…")
        saved = load_secrets(data_folder() / "relay.json", rotate=arguments.rotate_keys)
        keys, signing, made_key = keys or saved.keys, saved.signing, None if keys else saved.keys[0]
    elif arguments.rotate_keys:
        raise BadSetting("only a relay with --host or --public-url keeps keys to rotate")

    stop = asyncio.Event()
    # Windows has no such signal, and only the main thread can take one.
    with contextlib.suppress(RuntimeError, ValueError):
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    _allow_many_sockets()
    async with local_relay(
        arguments.port,
        host=arguments.host,
        public_url=arguments.public_url,
        chat_url=arguments.chat_url,
        origins=origins,
        keys=keys,
        signing=signing,
        proxies=split_list(" ".join(arguments.trusted_proxy)),
        timeouts=timeouts,
        folder=data_folder() / "relays",
        metrics=arguments.metrics,
        company=company,
    ) as relay:
        # What is loaded by now lives for good, and would make each full collection a pause of many calls' length.
        gc.freeze()
        # Once it has freed a block this large, glibc keeps such memory, and a large result costs no page faults.
        bytes(4 * MIB)
        key = ' data-key="JOIN_KEY"' if keys else ""
        print(f"Relay: {relay.url}")
        print("Script:", script_tag(f"{relay.url}/pagewire.js", f"data-connect{key}"))
        if keys:
            print("In the tag: replace JOIN_KEY with this relay's join key.")
        if arguments.public_url:
            print(f"Listening: {arguments.host}:{relay.port}")
        if company:
            from relay_lambda.store.sqlite_records import FILE_NAME

            print(f"Sign-in: {company.issuer}, with the redirect URI {relay.url}/signin/callback")
            print(f"Records: {data_folder() / 'relays' / FILE_NAME}, which need a backup")
        if relay.metrics_url:
            print(f"Metrics: {relay.metrics_url}")
        if made_key:
            # Under a service manager this output is a log, and no log holds a key.
            where = f'the first of "keys" in {data_folder() / "relay.json"}'
            print(f"Join key: {made_key if sys.stdout.isatty() else where}")
        sys.stdout.flush()
        for warning in await relay.company.warnings() if relay.company else ():
            print(f"Warning: {warning}", flush=True)
        await stop.wait()


def _allow_many_sockets() -> None:
    """Each app holds a socket, and the usual limit on open files is about a thousand."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, hard if hard > 0 else 10240), hard))
