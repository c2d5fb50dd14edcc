"""What has happened to a case, in sentences for the person who has it open."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from gate.decision import events
from gate.policy.reasons import judgment_of, label_of
from gate.text.phrases import join_names
from reviews import clock
from reviews.access import actor_of
from reviews.errors import Refused
from reviews.ledger.record import Entry, Record
from reviews.ledger.views import entries_for_person
from reviews.lifecycle.guards import holder_id, require_not_claimed_by_another
from reviews.lifecycle.second_review import require_new_reader
from reviews.models import Person
from reviews.queue.copies import require_copies_free
from reviews.states import State

_ENDINGS: dict[type[events.Payload], str] = {
    events.Decline: "declined",
    events.ManualClose: "closed",
    events.Withdraw: "withdrew",
    events.Observed: "settled",
}


@dataclass(frozen=True, slots=True)
class Activity:
    who: str
    what: str
    at: datetime
    note: str


def _name(actor: str, viewer: Person) -> str:
    if actor.startswith("system:"):
        return "The gate"
    return "You" if actor == actor_of(viewer) else actor.partition(":")[2]


def _describe_observation(entry: Entry[events.Payload], observed: events.Observed) -> str:
    if observed.request_evidence:
        return f"asked for more: “{observed.request_evidence}”"
    if observed.added:
        return f"added {join_names(observed.added)}"
    return "read it" if entry.is_by_person else "judged it again"


def _describe(entry: Entry[events.Payload]) -> tuple[str, str] | None:
    """What was done, and the note that came with it."""
    match event := entry.payload:
        case events.Comment():
            return "commented", event.note
        case events.HandOver():
            return f"handed it to {event.staff['to'].partition(':')[2]}", event.note
        case events.Move():
            return f"moved it from {event.was} to {event.queue}", event.note
        case events.Escalate():
            return "escalated it", ""
        case events.Release() if event.note:
            return "put it back", event.note
        case events.Observed():
            return _describe_observation(entry, event), event.note
        case events.Decline() | events.ManualClose():
            return f"{_ENDINGS[type(event)]} it", event.note
        case events.Withdraw():
            return "withdrew it", ""
    return None


def recent_activity(record: Record, person: Person) -> list[Activity]:
    """Newest first. Claims are left to the trace."""
    return [
        Activity(_name(entry.actor, person), described[0], entry.at, described[1])
        for entry in reversed(entries_for_person(record, person))
        if (described := _describe(entry))
    ]


def _how_the_hold_ended(record: Record, person: Person) -> str:
    case = record.case
    if case.state in (State.HELD, State.HOLD_EXPIRED):
        deadline = timezone.localtime(case.expires_at)
        return f"This case expired: its deadline passed at {deadline:%H:%M:%S on %d %b}."
    ends = [entry for entry in record.of(*_ENDINGS) if entry.at == case.left_hold_at]
    if not ends:
        return "This case is no longer held."
    did = f"{_name(ends[-1].actor, person)} {_ENDINGS[type(ends[-1].payload)]} this case"
    if not isinstance(ends[-1].payload, events.Observed):
        return f"{did}."
    code = record.judgments[-1].payload.reason_code
    return f"{did}: {judgment_of(code)}, {label_of(code).lower()}."


def is_held(record: Record) -> bool:
    case = record.case
    return case.state == State.HELD and not (case.expires_at and case.expires_at <= clock.now())


def why_blocked(record: Record, person: Person) -> str:
    """Why this person can't review the case now. Empty when they can."""
    if not is_held(record):
        return _how_the_hold_ended(record, person)
    try:
        require_not_claimed_by_another(record.case, person, clock.now())
        require_new_reader(record, person)
        if holder_id(record.case, clock.now()) != person.pk:
            require_copies_free(record.case, person, clock.now())
    except Refused as refusal:
        return str(refusal)
    return ""


def latest_change(record: Record, person: Person) -> str:
    """Why a held case is at a later cycle than the page that shows it."""
    observations = record.of(events.Observed)
    if not observations:
        return "This case has changed."
    last = observations[-1]
    if last.actor.startswith("system:"):
        return "The gate judged this case again."
    did = f"added {join_names(last.payload.added)}" if last.payload.added else "read this case"
    return f"{_name(last.actor, person)} {did}, and the gate judged it again."
