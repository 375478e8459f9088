"""AWS as the Lambdas see it, over real sockets, and as badly behaved as a seed and some odds make it.

One port serves the WebSocket API, its management API, DynamoDB and Secrets Manager.
"""

import asyncio
import json
import random
import time
from collections import Counter
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from relay_lambda.local.socket import GatewaySocket
from tests.faults.table import Table

DEAD_PEER = 1


@dataclass
class Faults:
    """Chances are for each message, on its way up and again on its way down. Times are in seconds."""

    delay: float = 0
    """The chance of being held for up to `longest_delay`, which lets later messages overtake."""
    longest_delay: float = 0.05
    stray: float = 0
    """The chance of being held a hundred times as long."""
    duplicate: float = 0
    drop: float = 0
    throttle: float = 0
    """The chance that a post gets 429."""
    unsure: float = 0
    """The chance that a post arrives, and its caller gets 500."""
    lost_disconnect: float = 0
    late_disconnect: float = 0
    dead_peer: float = 0
    """The chance that posts to a closed socket go on succeeding for `DEAD_PEER`."""
    hidden_disconnect: float = 0
    """The chance that a front is not told when its host leaves. On Lambda it is 1."""
    idle: float = 600
    lifetime: float = 7200


class LambdaSocket(GatewaySocket):
    """Holds a handshake back until the socket Lambda has answered `$connect`."""

    def __init__(self, cloud, **_):
        super().__init__(cloud)
        self.cloud = cloud

    def _shake_hands(self, request):
        async def ask():
            answer = await self.cloud.invoke(self.cloud.event(self, "CONNECT") | {"headers": dict(request.headers)})
            self.admitted = answer.get("statusCode") == 200 and not self._transport.is_closing()
            GatewaySocket._shake_hands(self, request)
            self._flush()

        self.cloud.spawn(ask())


class Cloud:
    def __init__(self, seed, faults):
        self.faults, self.random = faults, random.Random(seed)
        self.operations = Counter()
        self.done = Counter()
        """How often each fault has struck."""
        self.table = Table(self.operations)
        self.secrets = {"join": "join-key-for-tests", "signing": "signing-secret-for-tests"}
        self.sockets = {}
        self.invocations = asyncio.Queue()
        self._dead = {}
        self._tasks = set()

    def spawn(self, coroutine):
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def close(self):
        for task in self._tasks:
            task.cancel()
        self.table.drop()

    def strikes(self, fault):
        struck = self.random.random() < getattr(self.faults, fault)
        self.done[fault] += struck
        return struck

    def _carry(self, deliver, *arguments):
        if self.strikes("drop"):
            return
        for _ in range(1 + self.strikes("duplicate")):
            factor = 100 if self.strikes("stray") else self.strikes("delay")
            if factor:
                delay = self.random.uniform(0, self.faults.longest_delay * factor)
                asyncio.get_running_loop().call_later(delay, deliver, *arguments)
            else:
                deliver(*arguments)

    def event(self, socket, kind):
        about = {"eventType": kind, "connectionId": socket.id, "identity": {"sourceIp": socket.source}}
        return {"requestContext": about}

    def invoke(self, event):
        self.operations["invocation"] += 1
        answer = asyncio.get_running_loop().create_future()
        self.invocations.put_nowait((event, answer))
        return answer

    def admit(self, socket, request):
        if socket.admitted:
            self.sockets[socket.id] = socket
        return socket.admitted

    def received(self, socket, message):
        self._carry(self.invoke, self.event(socket, "MESSAGE") | {"body": message.decode()})

    def closed(self, socket):
        if not self.sockets.pop(socket.id, None):
            return
        if self.strikes("dead_peer"):
            self._dead[socket.id] = time.monotonic() + DEAD_PEER
        if not self.strikes("lost_disconnect"):
            delay = self.random.uniform(0.5, 2) if self.strikes("late_disconnect") else 0
            asyncio.get_running_loop().call_later(delay, self.invoke, self.event(socket, "DISCONNECT"))

    async def cut_sockets(self):
        while True:
            await asyncio.sleep(0.1)
            now = time.monotonic()
            for socket in list(self.sockets.values()):
                if now >= min(socket.active + self.faults.idle, socket.opened + self.faults.lifetime):
                    self.done["lifetime" if now >= socket.opened + self.faults.lifetime else "idle"] += 1
                    socket.close("Going away")

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        try:
            body = await request.body()
        except ClientDisconnect:
            return
        if "/@connections/" in scope["path"]:
            response = self._post(scope["path"].rpartition("/")[2], body)
        elif request.headers["x-amz-target"].startswith("secretsmanager"):
            self.operations["secret"] += 1
            response = JSONResponse({"SecretString": self.secrets[json.loads(body)["SecretId"]]})
        else:
            status, headers, content = self.table.answer(request.headers, body)
            response = Response(content, status, {name: str(value) for name, value in headers.items()})
        await response(scope, receive, send)

    def _post(self, connection, frame):
        self.operations["post"] += 1
        if self.strikes("throttle"):
            return _error(429, "LimitExceededException")
        if socket := self.sockets.get(connection):
            self._carry(socket.post, frame)
        elif time.monotonic() >= self._dead.get(connection, 0):
            return _error(410, "GoneException")
        return _error(500, "InternalFailure") if self.strikes("unsure") else Response()


def _error(status, kind):
    return JSONResponse({"message": kind}, status, {"x-amzn-errortype": kind})
