"""What became of each source's passages in the selected cases."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Max, Q, QuerySet

from gate.decision.precedents import text_key
from reviews.analytics.selection import SOURCE_FILTERS, TrafficSelection
from reviews.ledger.record import load_records
from reviews.models import Case, CasePassage, Person
from reviews.precedents.listing import visible_precedents

_COUNTED = {
    "retrieved": Q(),
    "answered": SOURCE_FILTERS["answered_source"][1],
    "conflicts": SOURCE_FILTERS["conflict_source"][1],
    "reversals": SOURCE_FILTERS["reversed_source"][1],
    "bad_ratings": SOURCE_FILTERS["accepted_source"][1] & Q(case__rating="bad"),
}


@dataclass(frozen=True)
class CaseCounts:
    """Numbers of cases. A passage that was merely not used counts only as retrieved."""

    retrieved: int
    answered: int
    conflicts: int
    reversals: int
    bad_ratings: int

    @property
    def problems(self) -> int:
        return self.conflicts + self.reversals + self.bad_ratings


@dataclass(frozen=True)
class Source:
    application_id: int
    name: str
    cases: CaseCounts
    precedents: int
    conflicts_with: list[tuple[str, int]]  # the other source and the number of cases, most first


@dataclass(frozen=True)
class SourcePassage:
    key: str
    text: str
    case: Case  # the latest that had it
    evidence_id: str
    cases: CaseCounts


def _count_by(passages: QuerySet[CasePassage], *fields: str) -> list[tuple[Any, int, CaseCounts]]:
    counts = {name: Count("case", filter=q or None, distinct=True) for name, q in _COUNTED.items()}
    rows = passages.values_list(*fields).annotate(latest=Max("case"), **counts)
    return [(row[: len(fields)], row[len(fields)], CaseCounts(*row[len(fields) + 1 :])) for row in rows]


def _conflicts(passages: QuerySet[CasePassage]) -> dict[tuple[int, str], Counter[str]]:
    sides = defaultdict(set)
    rows = passages.exclude(conflict_side=None).values_list(
        "case__application", "case", "source", "conflict_side"
    )
    for application_id, case_id, source, side in rows.iterator():
        sides[application_id, case_id].add((source, side))
    against = defaultdict[tuple[int, str], Counter[str]](Counter)
    for (application_id, _), stands in sides.items():
        pairs = {(ours, theirs) for ours, side in stands for theirs, other in stands if side != other}
        for ours, theirs in pairs:
            against[application_id, ours][theirs] += 1
    return against


def find_sources(selection: TrafficSelection, viewer: Person, name: str | None = None) -> list[Source]:
    """Every named source, or only those called `name`. Those with the most problems come first."""
    passages = CasePassage.objects.filter(case__in=selection.cases())
    against = _conflicts(passages)
    live = visible_precedents(viewer).live().values_list("application", "source").annotate(Count("pk"))
    precedents = {(application_id, source): count for application_id, source, count in live}
    named = passages.exclude(source="") if name is None else passages.filter(source=name)
    sources = [
        Source(key[0], key[1], counts, precedents.get(key, 0), against[key].most_common())
        for key, _, counts in _count_by(named, "case__application", "source")
    ]
    return sorted(sources, key=lambda source: (-source.cases.problems, -source.cases.answered, source.name))


def passage_counts(selection: TrafficSelection, source: str) -> list[tuple[Any, int, CaseCounts]]:
    """For `with_texts`: each distinct text of a source, those with the most problems first."""
    rows = _count_by(CasePassage.objects.filter(case__in=selection.cases(), source=source), "text_key")
    return sorted(rows, key=lambda row: (-row[2].problems, -row[2].answered, -row[2].retrieved, row[0]))


def with_texts(rows: Sequence[tuple[Any, int, CaseCounts]]) -> list[SourcePassage]:
    cases = Case.objects.filter(pk__in=[case_id for _, case_id, _ in rows], erased_at=None)
    texts = {
        (record.case.pk, text_key(passage.text)): (passage, record.case)
        for record in load_records(list(cases))
        for passage in record.request.evidence
    }
    return [
        SourcePassage(key, found[0].text, found[1], found[0].evidence_id, counts)
        for (key,), case_id, counts in rows
        if (found := texts.get((case_id, key)))
    ]
