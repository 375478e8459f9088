"""`pagewire chat`: the shell's Chat screens for visitors who scanned a share's QR code."""

import argparse
import asyncio
import contextlib
import logging
import signal
import sys

from mobile_shell.chat.endpoints import origin
from mobile_shell.chat.visitors.limits import Limits
from mobile_shell.web_chat.server import serving_chat
from pagewire import web_server
from pagewire_cli import chat_model

DEFAULT_PORT = 8766
_LIMITS = {
    "messages": "each share's budget of messages",
    "messages_per_hour": "the most messages in an hour, for all shares together",
    "visitors": "the most visitors at once",
    "visitors_per_share": "the most visitors at once who came with the same share",
    "answer_tokens": "the longest answer of the model",
}


class _OncePerMinute(logging.Filter):
    """Anyone can make the chat turn them away, and must not fill the log by that."""

    def __init__(self) -> None:
        super().__init__()
        self._since, self._logged = 0.0, set[str]()

    def filter(self, record: logging.LogRecord) -> bool:
        if not 0 <= record.created - self._since < 60:
            self._since, self._logged = record.created, set()
        is_new = (line := record.getMessage()) not in self._logged
        self._logged.add(line)
        return is_new


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--relay", required=True, metavar="URL", help="the relay whose shares let visitors in")
    chat_model.configure(parser, required=True)
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 picks a free one (default: %(default)s)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    for name, about in _LIMITS.items():
        flag, default = f"--{name.replace('_', '-')}", getattr(Limits, name)
        parser.add_argument(flag, type=_count, default=default, metavar="N", help=f"{about} (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    handler = logging.StreamHandler()
    handler.addFilter(_OncePerMinute())
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[handler])
    # Its one warning quotes a browser's malformed message, whole and as it came.
    logging.getLogger("flet_web.fastapi").setLevel(logging.ERROR)
    try:
        web_server.run(_serve(arguments))
    except ValueError as mistake:
        print(f"pagewire chat: {mistake}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"pagewire chat: {error}. Choose another with --host or --port", file=sys.stderr)
        return 1
    return 0


def _count(text: str) -> int:
    if not text.strip().isdecimal() or not 0 < int(text) <= 10**9:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to a billion, not {text!r}")
    return int(text)


async def _serve(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.port <= 65535:
        raise ValueError("--port must be from 0 to 65535")
    if arguments.host.count(":") == 1:
        raise ValueError("--host takes no port. Give that with --port")
    endpoint = chat_model.endpoint(arguments)
    limits = Limits(**{name: getattr(arguments, name) for name in _LIMITS})
    stop = asyncio.Event()
    with contextlib.suppress(NotImplementedError):  # Windows has no such signal.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    with web_server.listen(arguments.host, arguments.port) as listener:
        async with serving_chat(listener, arguments.relay, endpoint, limits) as visits:
            host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
            print(f"Chat: http://{host}:{listener.getsockname()[1]}/", flush=True)
            if endpoint:
                key = "with" if endpoint.key else "without"
                print(f"Model: {endpoint.model} at {origin(endpoint.url)}, {key} a key in ${chat_model.KEY_VARIABLE}")
            budgets = f"{limits.messages} messages for each share, {limits.messages_per_hour} an hour for all"
            print(f"Limits: {limits.visitors} visitors at once, {budgets}", flush=True)
            if advice := await visits.relay.advice():
                print(f"pagewire chat: {advice}", file=sys.stderr)
            await stop.wait()
