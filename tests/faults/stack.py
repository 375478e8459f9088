"""The relay as it runs on AWS: front and socket processes that share only the table and the secrets."""

import asyncio
import contextlib
import json
import os
import signal
import socket
import sys
from functools import partial
from pathlib import Path

from pagewire.web_server import listen, serving
from relay_lambda.server import configure
from tests.faults.cloud import Cloud, Faults, LambdaSocket

ROOT = Path(__file__).parents[2]

REORDERING = Faults(delay=0.5, longest_delay=0.02, duplicate=0.05)


class Stack:
    def __init__(self, cloud, cloud_port, ingress, timeouts, origins):
        self.cloud = cloud
        self.url = f"http://127.0.0.1:{ingress.getsockname()[1]}"
        self.socket_port = cloud_port
        self.key = cloud.secrets["join"]
        self.log = []
        """Every line that any of the processes wrote."""
        self.fronts = {}
        """The port of each front that takes requests."""
        self._processes = set()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{cloud_port}",
            "PAGEWIRE_GATEWAY_URL": f"http://127.0.0.1:{cloud_port}/live",
            "PAGEWIRE_SOCKET_URL": f"ws://127.0.0.1:{cloud_port}/live",
            "PAGEWIRE_TABLE": cloud.table.name,
            "PAGEWIRE_ORIGINS": origins,
            "PAGEWIRE_JOIN_SECRET": "join",
            "PAGEWIRE_SIGNING_SECRET": "signing",
            "PAGEWIRE_CLOCKS": timeouts,
            "PYTHONUNBUFFERED": "1",
        }

    async def _start(self, *arguments, variables=None, **options):
        process = await asyncio.create_subprocess_exec(
            *arguments,
            cwd=ROOT,
            env=self.environment | (variables or {}),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            **options,
        )
        self._processes.add(process)
        self.cloud.spawn(self._keep_log(process))
        return process

    async def _keep_log(self, process):
        async for line in process.stdout:
            self.log.append(line.decode())

    async def start_front(self):
        with listen("127.0.0.1", 0) as free:
            port = free.getsockname()[1]
        path = f"{os.path.dirname(sys.executable)}:{os.defpath}"
        variables = {"PORT": str(port), "PATH": path, "LAMBDA_RUNTIME_DIR": str(ROOT), "PYTHONUNBUFFERED": ""}
        process = await self._start("/bin/sh", "infra/run.sh", variables=variables)
        while process.returncode is None:
            with contextlib.suppress(OSError):
                (await asyncio.open_connection("127.0.0.1", port))[1].close()
                self.fronts[process] = port
                return
            await asyncio.sleep(0.05)
        raise AssertionError(f"a front did not start:\n{''.join(self.log[-30:])}")

    async def start_socket_lambda(self):
        ours, theirs = socket.socketpair()
        with theirs:
            await self._start(
                sys.executable, "-m", "tests.faults.socket_runtime", str(theirs.fileno()), pass_fds=[theirs.fileno()]
            )
        reader, writer = await asyncio.open_connection(sock=ours)
        assert await reader.readline(), f"a socket Lambda did not start:\n{''.join(self.log[-30:])}"
        self.cloud.spawn(self._invoke(reader, writer))

    async def _invoke(self, reader, writer):
        with contextlib.closing(writer):
            line = b"ready"
            while line:
                event, answer = await self.cloud.invocations.get()
                line = None
                with contextlib.suppress(OSError):
                    writer.write(json.dumps(event).encode() + b"\n")
                    line = await reader.readline()
                answer.set_result(json.loads(line or "{}"))

    async def start(self, fronts, sockets):
        jobs = [self.start_front] * fronts + [self.start_socket_lambda] * sockets
        await asyncio.gather(*(job() for job in jobs))

    async def kill(self, *processes):
        for process in processes:
            self.fronts.pop(process, None)
            self._processes.discard(process)
            if process.returncode is None:
                process.kill()
        await asyncio.gather(*(process.wait() for process in processes))

    async def stop(self):
        """Kill every process and drop every socket."""
        await self.kill(*self._processes)
        for connection in list(self.cloud.sockets.values()):
            connection.drop()

    async def close(self):
        await self.stop()
        self.cloud.close()

    async def replace_front(self):
        await self.kill(self.cloud.random.choice(list(self.fronts)))
        await self.start_front()

    async def lose_store(self):
        self.cloud.table.empty()
        # A warm front would not notice.
        await self.replace_front()

    @contextlib.contextmanager
    def frozen(self, front):
        front.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            if front.returncode is None:
                front.send_signal(signal.SIGCONT)

    async def function_url(self, from_host, to_host):
        """Hands each of a host's connections to any front."""
        with contextlib.closing(to_host), contextlib.suppress(OSError):
            while not self.fronts:
                await asyncio.sleep(0.05)
            port = self.cloud.random.choice(list(self.fronts.values()))
            from_front, to_front = await asyncio.open_connection("127.0.0.1", port)
            self.cloud.spawn(self._pass_requests(from_host, to_front))
            with contextlib.closing(to_front):
                while data := await from_front.read(2**16):
                    if not to_host.is_closing():
                        to_host.write(data)

    async def _pass_requests(self, from_host, to_front):
        with contextlib.suppress(OSError):
            while (data := await from_host.read(2**16)) and not to_front.is_closing():
                to_front.write(data)
        if not self.cloud.strikes("hidden_disconnect"):
            to_front.close()


@contextlib.asynccontextmanager
async def faulty_relay(faults=REORDERING, *, seed=1, fronts=2, sockets=2, timeouts="", origins="loopback", kind=Stack):
    """Yields a `Stack`. Apps need its `url` and its `key`."""
    cloud = await asyncio.to_thread(Cloud, seed, faults)
    config = configure(cloud, ws=partial(LambdaSocket, cloud), timeout_graceful_shutdown=1)
    with listen("127.0.0.1", 0) as listener, listen("127.0.0.1", 0) as ingress:
        stack = kind(cloud, listener.getsockname()[1], ingress, timeouts, origins)
        async with serving(config, listener):
            entrance = await asyncio.start_server(lambda *ends: cloud.spawn(stack.function_url(*ends)), sock=ingress)
            try:
                cloud.spawn(cloud.cut_sockets())
                await stack.start(fronts, sockets)
                yield stack
            finally:
                entrance.close()
                await stack.close()
