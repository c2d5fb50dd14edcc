"""Precedents and kept passages, as the API and the downloads give them."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from gate.fields import format_time
from gate.files.csv_writer import csv_lines
from reviews.models import Person
from reviews.models.precedents import Precedent
from reviews.precedents.listing import with_uses

COLUMNS = (
    *(
        "id",
        "application",
        "user_query",
        "verdict",
        "settles",
        "kept",
        "source",
        "quote",
        "made_by",
        "trace_id",
    ),
    *("created_at", "expires_at", "uses", "last_used_at", "ended_at", "ending"),
)
_BATCH = 500


def _time(moment: datetime | None) -> str | None:
    return format_time(moment) if moment else None


def describe(row: Any) -> dict[str, Any]:
    """`row` comes from `with_uses`."""
    has_lapsed = not row.ended_at and not row.is_live
    return {
        "id": row.pk,
        "application": row.application.name,
        "user_query": row.user_query,
        "verdict": row.verdict or None,
        "settles": row.settles or None,
        "kept": row.is_kept,
        "source": row.source or None,
        "quote": row.quote or None,
        "made_by": [person.username for person in row.reviewers],
        "trace_id": str(row.case.trace_id),
        "created_at": _time(row.created_at),
        "expires_at": _time(row.expires_at),
        "uses": row.uses,
        "last_used_at": _time(row.last_used_at),
        "ended_at": _time(row.expires_at if has_lapsed else row.ended_at),
        "ending": "expired" if has_lapsed else row.ending or None,
    }


def _in_batches(precedents: QuerySet[Precedent], person: Person) -> Iterator[Any]:
    """By id, so that no cursor stays open while a slow client downloads."""
    last = 0
    while batch := list(with_uses(precedents.filter(pk__gt=last), person).order_by("pk")[:_BATCH]):
        yield from batch
        last = batch[-1].pk


def precedent_csv(precedents: QuerySet[Precedent], person: Person) -> Iterator[bytes]:
    rows = (
        describe(row) | {"made_by": ", ".join(map(str, row.reviewers))}
        for row in _in_batches(precedents, person)
    )
    return csv_lines(COLUMNS, ([row[name] for name in COLUMNS] for row in rows))


def kept_passage_lines(precedents: QuerySet[Precedent], person: Person) -> Iterator[bytes]:
    """JSON lines for a knowledge base: each passage's own fields, its question, and who may be given it."""
    for row in _in_batches(precedents.exclude(kept=""), person):
        kept, about = json.loads(row.kept), describe(row)
        line = {name: value for name, value in kept["passage"].items() if name != "evidence_id"}
        line |= {"precedent": row.pk, "requester_role": kept["role"], "context_stub": kept["context_stub"]}
        line |= {name: about[name] for name in ("application", "user_query", "made_by", "created_at", "uses")}
        yield json.dumps(line, ensure_ascii=False).encode() + b"\n"
