"""The records of a large company, written as the relay writes them."""

import time

from pagewire.wire.standing import Person
from pagewire.wire.tokens import digest
from relay_lambda.company.roster import Roster
from relay_lambda.company.rules import Rules
from relay_lambda.company.signins import KIND, SignIn
from relay_lambda.store import Owner, SessionRow

APPS = 50


def token_of(number):
    return digest(f"session {number}") + digest(f"secret {number}")


def add_person(records, number, name, *, sharing=True):
    now, roster, token = time.time(), Roster(records), token_of(number)
    person = Person(digest(f"person {number}"), name, f"user{number:05}@example.com")
    roster.add_member(person, now)
    if sharing:
        key, share, origin = digest(f"signin {number}"), digest(token), f"https://app{number % APPS}.example.com"
        records.put(KIND, key, SignIn(person, "app", origin, [], now, now, "x" * 400).write())
        row = token[:22], 1, "load", None, "page", origin, None, {share: now + 3600}
        roster.note_session(SessionRow(*row, access={share: "ask"}, owner=Owner(person, key, {share: now})))
        roster.note_use(person.id, share, now, now + 3600)
    return person


def fill(records, people):
    """Everyone has one share that was used. One in a hundred is blocked."""
    for number in range(people):
        person = add_person(records, number, f"Employee {number:05}")
        if number % 100 == 99:
            Rules(records).block(person.id, "Administrator")
