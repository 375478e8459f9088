"""The front on Lambda: a web server behind the Lambda Web Adapter, which is how Python can stream there."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from relay_lambda import aws
from relay_lambda.cdn import behind_cdn
from relay_lambda.front.app import Front
from relay_lambda.front.directory import Directory
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.link.connection import SocketDialer
from relay_lambda.front.reply_socket import ReplySocket
from relay_lambda.server import configure


def _assemble() -> ASGIApp:
    settings, log = aws.read_settings(), aws.CloudWatch()
    timeouts = settings.timeouts
    signing = aws.open_secret("PAGEWIRE_SIGNING_SECRET", timeouts.probe)
    signing.refresh()
    parts = aws.open_store(), ThreadPoolExecutor(8), timeouts, log
    if aws.has_issuer():
        from relay_lambda import aws_front

        directory, apps = aws_front.open_directory(*parts), aws_front.other_functions(log)
    else:
        directory, apps = Directory(*parts), None
    gateway = aws.ApiGateway(aws.variable("PAGEWIRE_GATEWAY_URL"))
    replies = ReplySocket(aws.variable("PAGEWIRE_SOCKET_URL"), timeouts, log)
    dialer = SocketDialer(aws.variable("PAGEWIRE_SOCKET_URL"), timeouts)
    front = Front(settings, Dispatcher(directory, gateway, replies, signing, timeouts, log), dialer, apps)
    if not os.environ.get("PAGEWIRE_CDN_SECRET"):
        return front
    proof = aws.open_secret("PAGEWIRE_CDN_SECRET", timeouts.probe)
    proof.refresh()
    return behind_cdn(front, aws.variable("PAGEWIRE_PUBLIC_URL").rstrip("/"), proof)


_front = _assemble()


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    # The adapter sets this header itself, over any that the caller sent.
    if context := dict(scope["headers"]).get(b"x-amzn-request-context"):
        scope.update(scheme="https", client=(json.loads(context)["http"]["sourceIp"], 0))
        # A 304 may have no body, so it cannot be padded, and the file is sent again.
        scope["headers"] = [pair for pair in scope["headers"] if pair[0] != b"if-none-match"]
        send = _never_empty(send)
    await _front(scope, receive, send)


def _never_empty(send: Send) -> Send:
    """A Function URL is reported to hang on a streamed response with no body, such as MCP's 202."""
    empty = (b"content-length", b"0")
    padding = b""

    async def padded(message: Message) -> None:
        nonlocal padding
        if message["type"] == "http.response.body":
            message = {**message, "body": message.get("body") or padding}
        elif empty in message["headers"]:
            message, padding = {**message, "headers": [pair for pair in message["headers"] if pair != empty]}, b"\n"
        await send(message)

    return padded


if __name__ == "__main__":
    uvicorn.Server(configure(app, ws="none", host="127.0.0.1", port=int(os.environ.get("PORT", "8080")))).run()
