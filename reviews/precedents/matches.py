"""Stored precedents, in the form that the rules take as facts."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from gate.decision.facts import PrecedentMatch
from gate.decision.observation import locate_quote
from gate.decision.readings import Span
from gate.request import Passage
from reviews.models.precedents import Precedent

_COLUMNS = (
    *("id", "verdict", "settles", "text_key", "among", "quote", "kept", "created_at", "expires_at"),
    *("case__trace_id", "made_by__username", "confirmed_by__username"),
)


@dataclass(frozen=True, slots=True)
class StoredPrecedent:
    id: int
    verdict: str
    settles: str
    text_key: str
    among: str
    quote: str
    kept: str
    created_at: datetime
    expires_at: datetime
    trace_id: UUID
    made_by: str
    confirmed_by: str | None

    @property
    def people(self) -> tuple[str, ...]:
        return tuple(f"person:{name}" for name in (self.made_by, self.confirmed_by) if name)

    def match(self, **finding: Any) -> PrecedentMatch:
        return PrecedentMatch(
            id=self.id,
            expires_at=self.expires_at,
            reviewers=len(self.people),
            made_by=self.people,
            made_in=str(self.trace_id),
            made_at=self.created_at,
            **finding,
        )

    def on_passage(self, passage: Passage, *, similar: bool = False) -> PrecedentMatch:
        return self.match(
            evidence_id=passage.evidence_id,
            verdict=self.verdict or None,
            quote=self._quote_in(passage.text) if self.quote else None,
            similar=similar,
        )

    def _quote_in(self, text: str) -> Span | None:
        start = text.find(self.quote)
        return (start, start + len(self.quote)) if start >= 0 else locate_quote(self.quote, text)


def load_precedents(ids: Collection[int]) -> list[StoredPrecedent]:
    if not ids:
        return []
    rows = Precedent.objects.filter(pk__in=ids).order_by("pk").values_list(*_COLUMNS)
    return [StoredPrecedent(*row) for row in rows]
