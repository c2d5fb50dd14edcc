"""Writes precedents and their uses. Each function runs in the transaction that changes the case."""

from collections.abc import Collection, Sequence
from datetime import datetime

from gate.decision.decide import Decision
from gate.decision.new_precedents import NewPrecedent
from gate.policy import Policy
from gate.request import Request
from reviews.models import Case


def store_precedents(
    *,
    case: Case,
    request: Request,
    policy: Policy,
    new: Sequence[NewPrecedent],
    same_as: Collection[int],
    now: datetime,
) -> list[int]:
    """Returns the ids of the precedents that now hold these findings."""
    return []


def record_uses(judged: Sequence[tuple[Case, Decision]]) -> None:
    """Raises `PrecedentEnded` if a decision used a precedent that has ended since it was looked up."""


def erase_precedents(cases: Sequence[Case]) -> None:
    """End the precedents of these cases, and take their words out of every precedent."""
