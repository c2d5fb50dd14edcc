"""What one case's events prove by themselves. It needs no database, so bundles are checked by it too."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from gate.decision.events import EventName
from gate.fields import format_time
from gate.policy import GENERAL_QUEUE
from reviews.ledger.chain import LEDGER_FORMAT, hash_event


class StoredEvent(NamedTuple):
    seq: int
    name: str
    at: datetime
    actor: str
    data: str
    words_digest: str
    format_version: int
    hash: str


def _hash_of(event: StoredEvent, previous: str, trace_id: str) -> str | None:
    try:
        return hash_event(
            previous=previous,
            trace_id=trace_id,
            seq=event.seq,
            name=event.name,
            at=event.at,
            actor=event.actor,
            data=event.data,
            words_digest=event.words_digest,
        )
    except (TypeError, ValueError, AttributeError):  # SQLite lets a column hold a value of any type
        return None


def chain_fault(trace_id: str, events: Sequence[StoredEvent]) -> str | None:
    """The first break in the chain. Nothing after it can be relied on."""
    previous = ""
    for seq, event in enumerate(events, 1):
        if event.seq != seq:
            return f"event {seq} was removed or moved"
        if event.format_version != LEDGER_FORMAT:
            return f"event {seq} is in format {event.format_version}, which this release can't check"
        if event.hash != _hash_of(event, previous, trace_id):
            return f"event {seq} ({event.name}) was edited or reordered"
        previous = event.hash
    return None if events else "all its events were removed"


def text_faults(events: Sequence[StoredEvent], digests: Mapping[int, str]) -> Iterator[str]:
    """`digests` are those of the texts that are there now, by `seq`."""
    erased_before = max((event.seq for event in events if event.name == EventName.ERASE), default=0)
    for event in events:
        found = digests.get(event.seq)
        if event.seq < erased_before:
            if found:
                yield f"event {event.seq} ({event.name}) has text, though the case was erased"
        elif found is None and event.words_digest:
            yield f"the text of event {event.seq} ({event.name}) was removed without an erasure"
        elif found is not None and found != event.words_digest:
            yield f"the text of event {event.seq} ({event.name}) was edited"
    if any(not 1 <= seq <= len(events) for seq in digests):
        yield "it has text that belongs to no event"


def stated_by(events: Sequence[StoredEvent]) -> dict[str, Any]:
    """What an unbroken chain says of its case. Times are as `format_time` gives them."""
    latest = {event.name: event for event in events}
    judged = [event for event in events if event.name == EventName.FINAL_DECISION]
    opening, first, last = (json.loads(event.data) for event in (events[0], judged[0], judged[-1]))
    consumed, erased, legal_hold = (
        latest.get(name) for name in (EventName.CONSUME, EventName.ERASE, EventName.LEGAL_HOLD)
    )
    moved = latest.get(EventName.MOVE)
    return {
        **{name: opening[name] for name in ("application", "request_id", "route_reason")},
        **json.loads(events[-1].data)["case"],
        **{name: last[name] for name in ("confidence_level", "fail_class", "fail_reason")},
        "queue": (json.loads(moved.data) if moved else opening).get("queue", GENERAL_QUEUE),
        "policy_version": first["policy_version"],
        "policy_digest": opening.get("policy_digest"),
        "first_judgment": first["judgment"],
        "first_reason_code": first["reason_code"],
        "created_at": format_time(events[0].at),
        "consumed_at": format_time(consumed.at) if consumed else None,
        "erased_at": format_time(erased.at) if erased else None,
        "legal_hold": json.loads(legal_hold.data)["held"] if legal_hold else False,
        "event_count": len(events),
        "head_hash": events[-1].hash,
    }
