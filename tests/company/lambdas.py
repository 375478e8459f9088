"""A relay with an issuer as it runs on AWS: the four functions' code in processes of their own, on moto.

Each request to DynamoDB, and each invocation, is held to the role that the template gives its function.
"""

import asyncio
import json
import re
import socket
import sys
from contextlib import asynccontextmanager, closing

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from pagewire.web_server import listen, serving
from relay_lambda.company.roster import Roster
from relay_lambda.company.rules import Rules
from relay_lambda.server import configure
from relay_lambda.store.dynamodb_records import DynamoRecords
from tests.company.relay import CompanyRelay
from tests.deploy.roles import RESOURCES, allows
from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay
from tests.support.oidc import ADMIN_GROUP, CLIENT_ID, CLIENT_SECRET

_INVOKED = ("SignIn", "Admin")


class LambdaCompany(CompanyRelay):
    """A `CompanyRelay` on the Lambdas. Apps also need its `key`, and `stack` is its `tests.faults.stack.Stack`."""

    def __init__(self, provider, stack):
        self.provider, self.stack, self.url, self.key = provider, stack, stack.url, stack.key
        self.table = f"{stack.cloud.table.name}-records"
        self.records = DynamoRecords(stack.cloud.table.client, self.table)
        self.rules, self.roster = Rules(self.records), Roster(self.records)
        self.denied = []
        """What the functions asked for that their roles do not allow."""
        self._idle = {function: asyncio.Queue() for function in _INVOKED}

    @property
    def lines(self):
        return [line for line in self.stack.log if line.startswith("{") and '"event"' in line]

    async def start(self, fronts, sockets):
        """More processes, and one each of the invoked functions. Each signs its requests with its function's name."""
        stack = self.stack
        for function, counts in ("Front", (fronts, 0)), ("Socket", (0, sockets)):
            stack.environment["AWS_ACCESS_KEY_ID"] = function
            await stack.start(*counts)
        await asyncio.gather(*map(self._start_function, _INVOKED))

    async def restart(self, fronts=1, sockets=1):
        """Kills every process, drops every socket, and starts new ones."""
        await self.stack.stop()
        for idle in self._idle.values():
            while not idle.empty():
                idle.get_nowait()[1].close()
        await self.start(fronts, sockets)

    async def _start_function(self, function):
        module = RESOURCES[function]["Properties"]["Handler"].removesuffix(".handler")
        ours, theirs = socket.socketpair()
        with theirs:
            program = sys.executable, "-m", "tests.company.function_runtime", module, str(theirs.fileno())
            await self.stack._start(*program, variables={"AWS_ACCESS_KEY_ID": function}, pass_fds=[theirs.fileno()])
        reader, writer = await asyncio.open_connection(sock=ours, limit=6 * 2**20)
        assert await reader.readline(), f"{function} did not start:\n{''.join(self.stack.log[-30:])}"
        self._idle[function].put_nowait((reader, writer))
        self.stack.cloud.spawn(_close_at_the_end(writer))

    async def serve(self, scope, receive, send):
        """Lambda's and DynamoDB's endpoint."""
        request = Request(scope, receive)
        try:
            body = await request.body()
        except ClientDisconnect:
            return
        caller = re.search(r"Credential=(\w+)/", request.headers["authorization"])[1]
        invoked = re.search(r"/functions/(\w+)/invocations", scope["path"])
        asked = ("lambda:InvokeFunction", invoked[1]) if invoked else self._table_request(request, json.loads(body))
        if not allows(caller, *asked):
            self.denied.append((caller, *asked))
            response = JSONResponse({"__type": "AccessDeniedException"}, 400)
        elif invoked:
            response = await self._invoke(invoked[1], body)
        else:
            status, headers, content = self.stack.cloud.table.answer(request.headers, body)
            response = Response(content, status, {name: str(value) for name, value in headers.items()})
        await response(scope, receive, send)

    def _table_request(self, request, fields):
        """Its action, its table, and its partition key."""
        item = fields.get("Key") or fields.get("Item") or fields.get("ExpressionAttributeValues", {})
        key = next((item[name]["S"] for name in ("id", "pk", ":kind") if name in item), "")
        action = f"dynamodb:{request.headers['x-amz-target'].partition('.')[2]}"
        return action, "Records" if fields["TableName"] == self.table else "Table", key

    async def _invoke(self, function, event):
        self.stack.cloud.operations[function] += 1
        reader, writer = line = await self._idle[function].get()
        writer.write(event + b"\n")
        if result := await reader.readline():
            self._idle[function].put_nowait(line)
        result = json.loads(result or '{"errorType": "Runtime.ExitError"}')
        return JSONResponse(result, headers={"x-amz-function-error": "Unhandled"} if "errorType" in result else {})


async def _close_at_the_end(writer):
    with closing(writer):
        await asyncio.Event().wait()


@asynccontextmanager
async def lambda_company(provider, faults=None, *, fronts=1, sockets=1, timeouts="grace=0", secrets=None, **variables):
    """`variables` are for the functions' environment, as in `RECHECK=2`, and `secrets` for Secrets Manager."""
    async with faulty_relay(faults or Faults(), fronts=0, sockets=0, timeouts=timeouts) as stack:
        company = LambdaCompany(provider, stack)
        table = {name: RESOURCES["Records"]["Properties"][name] for name in ("AttributeDefinitions", "KeySchema")}
        stack.cloud.table.client.create_table(TableName=company.table, BillingMode="PAY_PER_REQUEST", **table)
        stack.cloud.secrets |= {"client": CLIENT_SECRET} | (secrets or {})
        usual = {"ISSUER": provider.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET_ARN": "client"}
        usual |= {"ADMIN_GROUP": ADMIN_GROUP, "RECORDS": company.table}
        usual |= {"SIGNIN_FUNCTION": "SignIn", "ADMIN_FUNCTION": "Admin"}
        stack.environment |= {f"PAGEWIRE_{name}": str(value) for name, value in (usual | variables).items()}
        await provider.allow_redirect(f"{stack.url}/signin/callback")
        with listen("127.0.0.1", 0) as listener:
            endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
            stack.environment |= {"AWS_ENDPOINT_URL_LAMBDA": endpoint, "AWS_ENDPOINT_URL_DYNAMODB": endpoint}
            config = configure(company.serve, ws="none", timeout_graceful_shutdown=1)
            async with serving(config, listener):
                try:
                    await company.start(fronts, sockets)
                    yield company
                finally:
                    await stack.stop()
                    stack.cloud.table.client.delete_table(TableName=company.table)
        assert not company.denied
