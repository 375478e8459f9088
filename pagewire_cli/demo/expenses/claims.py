"""An expense claim, and what makes one valid."""

import datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints, field_validator

CATEGORIES = {"travel": "Travel", "hotel": "Hotel", "meals": "Meals", "supplies": "Supplies"}
MISTAKES = {
    "purpose": "Say what it was for, in at most 120 letters.",
    "category": "Choose a category.",
    "day": "Enter the day on the receipt. It cannot be in the future.",
    "amount": "Enter an amount from 0.01 to 2000.00.",
    "note": "A note has at most 500 letters.",
}


class Details(BaseModel):
    """What the form sends."""

    purpose: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]
    category: Literal["travel", "hotel", "meals", "supplies"]
    day: datetime.date
    amount: Annotated[Decimal, Field(gt=0, le=2000, decimal_places=2)]
    note: Annotated[str, StringConstraints(max_length=500)] = ""

    @field_validator("day")
    @classmethod
    def not_in_the_future(cls, day: datetime.date) -> datetime.date:
        if day > datetime.date.today():
            raise ValueError
        return day


class Claim(BaseModel):
    number: int
    user: str
    details: Details
    paid: bool = False
