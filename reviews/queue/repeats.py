"""Tells a second copy of a submit, which should look like a success, from one that lost a race."""

from typing import Any

from gate.errors import InvalidInput
from gate.request.observation import parse_observation
from reviews.access import actor_of
from reviews.ledger.record import Record
from reviews.models import Person


def repeats_ending(record: Record, person: Person, note: str) -> bool:
    endings = record.named("DECLINE", "MANUAL_CLOSE")
    return any(e.actor == actor_of(person) and e.words.get("note") == note.strip() for e in endings)


def repeats_review(record: Record, person: Person, data: dict[str, Any]) -> bool:
    answers = (entry for entry in record.named("OBSERVATION") if entry.data["cycle"] == data["cycle"])
    first = next(answers, None)
    if not first or first.actor != actor_of(person):
        return False
    # A reading that waits for another is kept in the event that follows.
    reading = first if "findings" in first.data else record.entries[first.seq]
    try:
        sent = parse_observation(
            data, record.request_until(first.seq - 1), record.policy, first.at, by_person=True
        )
    except InvalidInput:
        return False
    return (
        sent.findings.to_dict() == reading.data.get("findings")
        and [passage.to_dict() for passage in sent.evidence] == first.words.get("evidence", [])
        and sent.request_evidence == first.words.get("request_evidence")
        and sent.note == reading.words.get("note", "")
    )
