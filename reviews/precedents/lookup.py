"""Finds what is on record for a request. It writes nothing, and runs outside any transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from gate.decision.facts import PrecedentMatch
from gate.policy import Policy
from gate.request import Passage, Request


@dataclass(frozen=True, slots=True)
class OnRecord:
    kept: tuple[Passage, ...] = ()  # passages to join the request, whose texts it does not have yet
    precedents: tuple[PrecedentMatch, ...] = ()  # on the request's passages and on `kept`
    withdrawn: frozenset[str] = frozenset()  # evidence ids


def find_on_record(*, application_id: int, request: Request, policy: Policy, now: datetime) -> OnRecord:
    """Withdrawn passages are reported even where the policy reuses no precedents."""
    return OnRecord()


def find_similar(
    *, application_id: int, request: Request, passages: Sequence[Passage], now: datetime
) -> tuple[PrecedentMatch, ...]:
    """Precedents on `passages`, which the judge found uncertain, for other wordings of the question."""
    return ()


def find_withdrawn(*, application_id: int, passages: Sequence[Passage]) -> frozenset[str]:
    """The evidence ids of those of `passages` that are withdrawn."""
    return frozenset()
