"""The shell's world in memory, with relays that have issuers."""

import json
from contextlib import asynccontextmanager
from dataclasses import replace

from pagewire.signin import SignIn
from pagewire.wire.frames import unpack
from pagewire.wire.headers import Welcome
from pagewire.wire.policy import Policy
from pagewire.wire.standing import Person, Standing, refusal
from tests.shell.world import COMPANY, Relay, running_world, settle, soon
from tests.support.host import eventually

ANN = SignIn("the credential of ann", Person("ann", "Ann", "ann@example.com"))


class Relays(Relay):
    """Each address in `policies` has an issuer, and any other has none."""

    def __init__(self, world):
        super().__init__()
        self.world, self.policies, self.ended, self.shown = world, {COMPANY.relay: Policy(rev=1)}, {}, set()

    def _hear(self, frame):
        header, payload = unpack(frame)
        address = self.world.shell.session.relay
        if header["t"] == "hello":
            self.shown.add((address, (row := json.loads(payload))["signin"]))
        if header["t"] != "hello" or address not in self.policies or not self.online:
            return super()._hear(frame)
        self._load = row["load"]
        standing = Standing(ANN.person, self.policies[address], self.ended)
        answer = Welcome(header["rev"]).pack(standing.pack()) if row["signin"] else refusal("none").pack()
        return soon(self._listener.received, answer)


async def sign_in(world):
    world.shell.company.keep(ANN)
    await world.shell.session.sign_in(ANN.credential)
    await eventually(lambda: world.shell.company.policy.rev)


async def decide(world, **rules):
    """The administrator of the relay in use sets its policy."""
    relay, policies = world.shell.session.relay, world.relay.policies
    policy = policies[relay] = replace(Policy(by="IT Security", **rules), rev=policies[relay].rev + 1)
    world.shell.session.wake()
    await settle()
    assert world.shell.company.policy.rev == policy.rev


@asynccontextmanager
async def company_world(folder, *, signed_in=True, **options):
    async with running_world(folder, **options) as world:
        world.relay = Relays(world)
        await world.restart()
        await eventually(lambda: world.shell.company.has_issuer)
        if signed_in:
            await sign_in(world)
        yield world
