"""The part of the queue that a person has chosen to look at, as its URL states it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from gate.fields import clean_text, read_choice
from gate.request import ROUTE_REASONS
from reviews import wording

LANES = {"": "All", **wording.LANES}
VIEWS = {
    "": "Anyone's",
    "mine": "Mine",
    "unclaimed": "Unclaimed",
    "expiring": "Expiring soon",
    "escalated": "Escalated",
}
CONFIDENCE_LEVELS = ("low", "medium", "high")
ALL_QUEUES = "*"  # no queue can have this name

_CHOICES = {"lane": LANES, "view": VIEWS, "route": ROUTE_REASONS, "confidence": CONFIDENCE_LEVELS}


@dataclass(frozen=True)
class Selection:
    """An empty field selects everything, except that an empty `queue` selects a member's own queues."""

    lane: str = ""
    view: str = ""
    queue: str = ""
    reason: str = ""
    route: str = ""
    application: str = ""
    confidence: str = ""
    intent: str = ""
    q: str = ""
    copies: str = ""  # a question key: list that question's cases one by one

    @classmethod
    def parse(cls, parameters: Mapping[str, Any]) -> "Selection":
        given = {name: clean_text(parameters.get(name, "")[:400]).strip() for name in vars(cls())}
        for name, choices in _CHOICES.items():
            if given[name]:
                read_choice(given[name], name, [choice for choice in choices if choice])
        return cls(**given)

    @property
    def unfiltered(self) -> "Selection":
        """The same tabs, with no search or filter."""
        return Selection(self.lane, self.view, self.queue)

    @property
    def is_filtered(self) -> bool:
        return self != self.unfiltered

    def query(self, **changes: object) -> str:
        """With its question mark, or empty."""
        stated = {name: value for name, value in (vars(self) | changes).items() if value}
        return f"?{urlencode(stated)}" if stated else ""
