"""What the sample apps store, and who may store it."""

import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator
from starlette.exceptions import HTTPException

User = Literal["employee", "manager"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]

NEARBY = {"london", "madrid", "paris", "rome", "stockholm", "vienna", "warsaw"}
DIRECT = [
    {"flight": "PW110", "departs": "07:25", "arrives": "09:20", "price": 180},
    {"flight": "PW118", "departs": "17:45", "arrives": "19:40", "price": 140},
]
CONNECTING = [
    {"flight": "PW210", "via": "Doha", "departs": "09:40", "arrives": "06:15+1", "price": 780},
    {"flight": "PW340", "via": "Beijing", "departs": "13:05", "arrives": "11:30+1", "price": 690},
    {"flight": "PW455", "via": "Singapore", "departs": "21:50", "arrives": "22:10+1", "price": 910},
]


def flights_to(destination: str) -> list[dict[str, object]]:
    """The made-up timetable from the company's home airport."""
    return DIRECT if destination.strip().casefold() in NEARBY else CONNECTING


def require_manager(user: str, action: str) -> None:
    if user != "manager":
        raise HTTPException(403, f"Only a manager may {action}.")


class Entry(BaseModel):
    """What a form, or a tool, sends to its back end."""

    model_config = ConfigDict(extra="forbid")
    prefix: ClassVar[str]

    start: datetime.date
    end: datetime.date

    @model_validator(mode="after")
    def ends_after_start(self) -> Self:
        if self.end < self.start:
            raise HTTPException(422, "The last day is before the first.")
        return self

    def admit(self, user: str) -> dict[str, object]:
        """Refuse the entry if `user` may not make it, or return the fields that the back end adds."""
        raise NotImplementedError


class Trip(Entry):
    prefix = "T"

    destination: Text
    purpose: Text
    flight: Text | None = None
    cabin: Literal["economy", "business"] = "economy"

    def admit(self, user: str) -> dict[str, object]:
        if self.cabin == "business":
            require_manager(user, "book business class")
        if self.flight and all(offer["flight"] != self.flight for offer in flights_to(self.destination)):
            raise HTTPException(422, f"Flight {self.flight} does not go to {self.destination}.")
        return {"status": "pending"}


class Notice(Entry):
    prefix = "N"

    message: Text
    person: User | None = None

    def admit(self, user: str) -> dict[str, object]:
        if self.person not in (None, user):
            require_manager(user, "set another person's notice")
        return {"person": self.person or user}


class Event(Entry):
    prefix = "E"

    title: Text
    calendar: Literal["personal", "company"] = "personal"

    def admit(self, user: str) -> dict[str, object]:
        if self.calendar == "company":
            require_manager(user, "write to the company calendar")
        return {}
