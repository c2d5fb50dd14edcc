"""What has happened to a case, in sentences for the person who has it open."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from gate.policy.reasons import label_of
from gate.text.phrases import join_names
from reviews import clock
from reviews.access import actor_of
from reviews.errors import Refused
from reviews.ledger.record import Entry, Record
from reviews.ledger.views import entries_for_person
from reviews.lifecycle.guards import require_not_claimed_by_another
from reviews.lifecycle.second_review import require_new_reader
from reviews.models import Person
from reviews.states import State

_ENDINGS = {"DECLINE": "declined", "MANUAL_CLOSE": "closed", "WITHDRAW": "withdrew", "OBSERVATION": "settled"}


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
        case "COMMENT":
            return "commented"
        case "HAND_OVER":
            return f"handed it to {entry.data['staff']['to'].partition(':')[2]}"
        case "RELEASE" if entry.words:
            return "released it"
        case "OBSERVATION" if wanted := entry.words.get("request_evidence"):
            return f"asked for more: “{wanted}”"
        case "OBSERVATION" if added := entry.data["added"]:
            return f"added {join_names(added)}"
        case "OBSERVATION":
            return "read it"
        case "DECLINE" | "MANUAL_CLOSE" | "WITHDRAW":
            return f"{_ENDINGS[entry.name]} it"
    return ""


def recent_activity(record: Record, person: Person) -> list[Activity]:
    """Newest first. Claims are left to the trace."""
    return [
        Activity(_name(entry.actor, person), description, entry.at, entry.words.get("note", ""))
        for entry in reversed(entries_for_person(record, person))
        if (description := _describe(entry))
    ]


def _ending(record: Record, person: Person) -> str:
    case = record.case
    if case.state in (State.HELD, State.HOLD_EXPIRED) and case.expires_at:
        deadline = timezone.localtime(case.expires_at)
        return f"This case expired: its deadline passed at {deadline:%H:%M:%S on %d %b}."
    ends = [entry for entry in record.named(*_ENDINGS) if entry.at == case.left_hold_at]
    if not ends:
        return "This case is no longer held."
    did = f"{_name(ends[-1].actor, person)} {_ENDINGS[ends[-1].name]} this case"
    said = (
        f": {case.judgment}, {label_of(case.reason_code).lower()}" if ends[-1].name == "OBSERVATION" else ""
    )
    return f"{did}{said}."


def is_held(record: Record) -> bool:
    case = record.case
    return case.state == State.HELD and not (case.expires_at and case.expires_at <= clock.now())


def why_blocked(record: Record, person: Person) -> str:
    """Why this person can't review the case now. Empty when they can."""
    if not is_held(record):
        return _ending(record, person)
    try:
        require_not_claimed_by_another(record.case, person, clock.now())
        require_new_reader(record, person)
    except Refused as refusal:
        return str(refusal)
    return ""


def latest_change(record: Record, person: Person) -> str:
    """Why a held case is at a later cycle than the page that shows it."""
    observations = record.named("OBSERVATION")
    if not observations:
        return "This case has changed."
    last = observations[-1]
    did = f"added {join_names(last.data['added'])}" if last.data["added"] else "read this case"
    return f"{_name(last.actor, person)} {did}, and the gate judged it again."
