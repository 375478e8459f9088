"""The demo's relay, and the chat that a phone reaches through it."""

import argparse
import contextlib
import io
import ipaddress
import secrets
import sys
from collections.abc import AsyncIterator
from typing import NamedTuple

import segno

from mobile_shell.chat.endpoints import Endpoint
from pagewire.web_server import listen
from relay_lambda.local.ingress import is_loopback
from relay_lambda.local.relay import local_relay


class ChatOptions(NamedTuple):
    """Where the relay and the chat listen, and the chat's model."""

    host: str
    endpoint: Endpoint | None


def own_address(text: str) -> str:
    """For argparse. It goes into QR codes, so it must be one address that a phone can dial."""
    advice = "Give this computer's address on the phone's network, such as 192.168.1.20."
    try:
        address = ipaddress.IPv4Address(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an IPv4 address. {advice}") from None
    if address.is_unspecified or address.is_multicast:
        raise argparse.ArgumentTypeError(f"a phone cannot dial {address}. {advice}")
    try:
        listen(str(address), 0).close()
    except OSError:
        raise argparse.ArgumentTypeError(f"{address} is not an address of this computer. {advice}") from None
    return str(address)


@contextlib.asynccontextmanager
async def demo_relay(chat: ChatOptions | None) -> AsyncIterator[tuple[str, str | None]]:
    """The relay's URL, and its join key if others can reach it."""
    if not chat:
        async with local_relay(log=lambda lines: None) as relay:
            yield relay.url, None
        return
    # Only chat needs `mcp`, which takes half a second to import.
    from mobile_shell.web_chat.server import serving_chat

    keys = [] if is_loopback(chat.host) else [secrets.token_urlsafe(16)]
    with listen(chat.host, 0) as listener:
        url = f"http://{chat.host}:{listener.getsockname()[1]}/"
        async with (
            local_relay(host=chat.host, chat_url=url, origins=["loopback"], keys=keys, log=lambda lines: None) as relay,
            serving_chat(listener, relay.url, chat.endpoint),
        ):
            yield relay.url, next(iter(keys), None)


def print_invitation(chat: ChatOptions, pair_url: str) -> None:
    print(f"\nChat: {pair_url}")
    if is_loopback(chat.host):
        print("Open it, and press Chat now. For a phone, start the demo with --host.")
    else:
        if sys.stdout.isatty():
            segno.make(pair_url, error="l").terminal(code := io.StringIO(), compact=True, border=2)
            print(code.getvalue(), end="")
        print("On a phone in the same network, scan this or any share's QR code, and press Chat now.")
        print("It is plain http, which others on the network can read. Use a network that you trust.")
    if not chat.endpoint:
        print("The chat has no model, so it only runs tools by hand. Give it one with --model-url and --model.")
