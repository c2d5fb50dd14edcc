"""Stored precedents, in the form that the rules take as facts."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db import connection

from gate.decision.facts import PrecedentMatch
from gate.decision.observation import locate_quote
from gate.decision.readings import Span
from gate.request import Passage

# Through the ORM, this query takes several times as long as the rest of the look-up.
_BY_IDS = """
    SELECT p.id, p.verdict, p.settles, p.text_key, p.among, p.quote, p.kept, p.created_at, p.expires_at,
        c.trace_id, maker.username, confirmer.username
    FROM reviews_precedent p JOIN reviews_case c ON c.id = p.case_id
    JOIN reviews_person maker ON maker.id = p.made_by_id
    LEFT JOIN reviews_person confirmer ON confirmer.id = p.confirmed_by_id
    WHERE p.id IN ({}) ORDER BY p.id
"""


@dataclass(frozen=True, slots=True)
class StoredPrecedent:
    id: int
    verdict: str
    settles: str
    text_key: str
    among: str
    quote: str
    kept: str
    created_at: datetime  # both times are in UTC, and SQLite gives them without a zone
    expires_at: datetime
    trace_id: UUID | str
    made_by: str
    confirmed_by: str | None

    @property
    def people(self) -> tuple[str, ...]:
        return tuple(f"person:{name}" for name in (self.made_by, self.confirmed_by) if name)

    def match(self, **finding: Any) -> PrecedentMatch:
        return PrecedentMatch(
            id=self.id,
            expires_at=self.expires_at.replace(tzinfo=UTC),
            reviewers=len(self.people),
            made_by=self.people,
            made_in=str(UUID(str(self.trace_id))),
            made_at=self.created_at.replace(tzinfo=UTC),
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
    with connection.cursor() as cursor:
        cursor.execute(_BY_IDS.format(", ".join(["%s"] * len(ids))), list(ids))
        return [StoredPrecedent(*row) for row in cursor.fetchall()]
