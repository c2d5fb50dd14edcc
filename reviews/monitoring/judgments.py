"""Judgments by reason, counted from the ledger itself, so that none is missed whichever process made it.

Beat folds older events into stored totals, and a scrape counts only the events after those.
"""

import json
import time

from django.db.models import JSONField, Max, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from gate.decision.events import EventName
from reviews import clock
from reviews.db import write_transaction
from reviews.models import Event
from reviews.models.tallies import Tally
from reviews.monitoring.tallies import Totals, add_to_stored, stored_totals

# Ids commit out of order on PostgreSQL, so an id is folded only this long after it was first seen.
SETTLING_SECONDS = 30
_EVENTS_PER_STEP = 20_000
_SLICE_SECONDS = 3
_FOLDED, _SEEN, _SEEN_AT = (("cursor", name) for name in ("folded", "seen", "seen_at"))


def _count(events: QuerySet[Event]) -> Totals:
    data = Cast("data", JSONField())
    rows = events.filter(name=EventName.FINAL_DECISION).values_list(
        KeyTextTransform("reason_code", data), KeyTextTransform("duration_ms", data)
    )
    totals = Totals()
    for reason_code, duration_ms in rows.iterator():
        totals["judgments", reason_code] += 1
        if duration_ms not in (None, "null"):
            totals.observe(("judge",), float(duration_ms) / 1000)
    return totals


def _move(cursor: tuple[str, ...], old: float, new: float) -> bool:
    """False if another worker moved it first."""
    return bool(Tally.objects.filter(series=json.dumps(cursor), total=old).update(total=new))


def fold_judgments() -> None:
    stored, now, stop_at = stored_totals(), clock.now().timestamp(), time.monotonic() + _SLICE_SECONDS
    if _FOLDED not in stored:
        add_to_stored(dict.fromkeys((_FOLDED, _SEEN, _SEEN_AT), 0))
    if now - stored[_SEEN_AT] < SETTLING_SECONDS:
        return
    folded, seen = int(stored[_FOLDED]), int(stored[_SEEN])
    while folded < seen:
        end = min(folded + _EVENTS_PER_STEP, seen)
        totals = _count(Event.objects.filter(pk__gt=folded, pk__lte=end))
        with write_transaction():
            if not _move(_FOLDED, folded, end):
                return
            add_to_stored(totals)
        if time.monotonic() > stop_at:
            return
        folded = end
    latest = Event.objects.aggregate(latest=Max("pk"))["latest"] or 0
    if latest > seen:
        with write_transaction():
            if _move(_SEEN_AT, stored[_SEEN_AT], clock.now().timestamp()):
                _move(_SEEN, seen, latest)


def current_totals() -> Totals:
    totals = stored_totals()
    totals.add(_count(Event.objects.filter(pk__gt=int(totals[_FOLDED]))))
    return totals
