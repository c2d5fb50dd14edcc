"""What has happened to a case, in sentences for the person who has it open."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from gate.decision.events import EventName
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

_ENDINGS: dict[str, str] = {
    EventName.DECLINE: "declined",
    EventName.MANUAL_CLOSE: "closed",
    EventName.WITHDRAW: "withdrew",
    EventName.OBSERVATION: "settled",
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


def _describe(entry: Entry) -> str:
    match entry.name:
        case EventName.COMMENT:
            return "commented"
        case EventName.HAND_OVER:
            return f"handed it to {entry.data['staff']['to'].partition(':')[2]}"
        case EventName.MOVE:
            return f"moved it from {entry.data['was']} to {entry.data['queue']}"
        case EventName.ESCALATE:
            return "escalated it"
        case EventName.RELEASE if entry.words:
            return "put it back"
        case EventName.OBSERVATION if wanted := entry.words.get("request_evidence"):
            return f"asked for more: “{wanted}”"
        case EventName.OBSERVATION if added := entry.data["added"]:
            return f"added {join_names(added)}"
        case EventName.OBSERVATION if not entry.is_by_person:
            return "judged it again"
        case EventName.OBSERVATION:
            return "read it"
        case EventName.DECLINE | EventName.MANUAL_CLOSE | EventName.WITHDRAW:
            return f"{_ENDINGS[entry.name]} it"
    return ""


def recent_activity(record: Record, person: Person) -> list[Activity]:
    """Newest first. Claims are left to the trace."""
    return [
        Activity(_name(entry.actor, person), description, entry.at, entry.words.get("note", ""))
        for entry in reversed(entries_for_person(record, person))
        if (description := _describe(entry))
    ]


def _how_the_hold_ended(record: Record, person: Person) -> str:
    case = record.case
    if case.state in (State.HELD, State.HOLD_EXPIRED):
        deadline = timezone.localtime(case.expires_at)
        return f"This case expired: its deadline passed at {deadline:%H:%M:%S on %d %b}."
    ends = [entry for entry in record.named(*_ENDINGS) if entry.at == case.left_hold_at]
    if not ends:
        return "This case is no longer held."
    did = f"{_name(ends[-1].actor, person)} {_ENDINGS[ends[-1].name]} this case"
    if ends[-1].name != EventName.OBSERVATION:
        return f"{did}."
    code = record.judgments[-1].data["reason_code"]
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
    observations = record.named(EventName.OBSERVATION)
    if not observations:
        return "This case has changed."
    last = observations[-1]
    if last.actor.startswith("system:"):
        return "The gate judged this case again."
    did = f"added {join_names(last.data['added'])}" if last.data["added"] else "read this case"
    return f"{_name(last.actor, person)} {did}, and the gate judged it again."
