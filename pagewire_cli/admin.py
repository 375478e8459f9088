"""`pagewire admin`: people, their shares and the policy of a relay with an issuer."""

import argparse
import asyncio
import re
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

from pagewire.addresses import relay_url
from pagewire.credentials import Credentials
from pagewire.signin import SignInFailed
from pagewire_cli import admin_policy
from pagewire_cli.admin_client import AdminClient, AdminFailed, choose_relay, chosen_credentials
from pagewire_cli.pair import typed_relay
from pagewire_cli.terminal import one_line, show, show_json

_PAGE = 200
_DASHED_ID = re.compile(r"-(?:[\w-]{7}|[\w-]{21}|[\w-]{43})")

Json = dict[str, Any]
Action = Callable[[argparse.Namespace], Awaitable[None]]


class _Parser(argparse.ArgumentParser):
    """One id in 64 starts with a dash, and must not be taken for an option. The relay trims the space."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.get_default("action") in (_people, _revoke, _block, _unblock):
            args = [f" {word}" if _DASHED_ID.fullmatch(word) else word for word in args]
        return super().parse_known_args(args, namespace)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION", parser_class=_Parser)

    def add(name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=summary, description=summary)
        command.set_defaults(action=action)
        if action not in (_login, _logout):
            command.add_argument("--json", action="store_true", help="print the relay's answer")
        return command

    login = add("login", _login, "sign in to a relay as an administrator")
    login.add_argument("relay", metavar="RELAY", help="its address")
    login.add_argument("--paste", action="store_const", const=True, help="sign in on another machine, and paste a code")
    add("logout", _logout, "end that sign-in")
    people = add("people", _people, "list or search people, with their live shares")
    people.add_argument("search", nargs="*", help="words of a name, an email or an app, or a share's id or link")
    only = people.add_mutually_exclusive_group()
    only.add_argument("--sharing", dest="only", action="store_const", const="sharing", help="only those with shares")
    only.add_argument("--blocked", dest="only", action="store_const", const="blocked", help="only the blocked")
    people.add_argument("--limit", type=int, default=50, help="how many to list, or 0 for all (default: %(default)s)")
    add("revoke", _revoke, "end one share").add_argument("share", metavar="SHARE", help="its id, or its link")
    for name, action, summary in (
        ("block", _block, "end a person's shares and sign-ins, and refuse new ones"),
        ("unblock", _unblock, "let a person sign in and share again"),
    ):
        add(name, action, summary).add_argument("person", metavar="PERSON", help="their email, or their id")
    admin_policy.configure(add("policy", _policy, "show or change the policy"))


def run(arguments: argparse.Namespace) -> int:
    try:
        asyncio.run(arguments.action(arguments))
    except (AdminFailed, SignInFailed, OSError, ValueError) as failure:
        show(f"pagewire admin: {one_line(failure)}", sys.stderr)
        return 1
    return 0


async def _login(arguments: argparse.Namespace) -> None:
    credentials = Credentials(relay_url(typed_relay(arguments.relay)).removesuffix("/admin"), admin=True)
    given = await credentials.sign_in(paste=arguments.paste)
    try:
        me = await AdminClient(credentials.relay, given.credential).ask("me")
    except AdminFailed:
        await credentials.sign_out()
        raise
    choose_relay(credentials.relay)
    show(f"Signed in to {credentials.relay} as {_name(me)}.")


async def _logout(arguments: argparse.Namespace) -> None:
    await chosen_credentials().sign_out()
    show("Signed out.")


async def _people(arguments: argparse.Namespace) -> None:
    if arguments.limit < 0:
        raise AdminFailed("--limit must be 0 or more.")
    client, wanted = await AdminClient.load(), arguments.limit or sys.maxsize
    people: list[Json] = []
    while True:
        query = {"search": " ".join(arguments.search), "only": arguments.only, "offset": len(people)}
        page = await client.ask("people", query | {"limit": min(_PAGE, wanted - len(people))})
        people += page["people"]
        if not page["people"] or len(people) >= min(wanted, page["total"]):
            break
    if arguments.json:
        return show_json({"total": page["total"], "people": people})
    for person in people:
        _show_person(person)
    if len(people) < page["total"]:
        show(f"{len(people)} of {page['total']} people. Search, or list all with --limit 0.")
    elif not people and arguments.only and not arguments.search:
        show(f"Nobody is {arguments.only}.")
    elif not people:
        show("Nobody found. People appear once they have signed in.")
    return None


def _show_person(person: Json) -> None:
    """Each line starts with what Pagewire chose, so that no name can pose as another line."""
    show(f"{one_line(person['id'])}  {_name(person)}")
    if block := person["blocked"]:
        show(f"    BLOCKED {_time(block['at'])} by {one_line(block['by'])}")
    for share in person["shares"]:
        times = f"ends {_time(share['expires']):<21}  used {_time(share['used']):<21}"
        app = f"{share['app']}, for {share['host']}" if share["host"] else share["app"]
        show(f"    {share['id']}  {share['access'] or '?':<4}  {times}  {one_line(app)}")


async def _revoke(arguments: argparse.Namespace) -> None:
    await _act(arguments, "revoke", "share", "Revoked a share of {}. Its link stops working within 30 seconds.")


async def _block(arguments: argparse.Namespace) -> None:
    await _act(arguments, "block", "person", "Blocked {}. Their shares end within 30 seconds.")


async def _unblock(arguments: argparse.Namespace) -> None:
    await _act(arguments, "unblock", "person", "Unblocked {}. They can sign in and make new shares.")


async def _act(arguments: argparse.Namespace, name: str, target: str, done: str) -> None:
    answer = await (await AdminClient.load()).ask(name, {target: getattr(arguments, target)})
    if arguments.json:
        show_json(answer)
    else:
        show(done.format(_name(answer["person"])))


async def _policy(arguments: argparse.Namespace) -> None:
    await admin_policy.run(await AdminClient.load(), arguments)


def _name(person: Json) -> str:
    email = person["email"] and f"<{person['email']}>"
    return one_line(f"{person['name']} {email}") or one_line(person["id"])


def _time(moment: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M%z", time.localtime(min(moment, 2**34))) if moment else "never"
