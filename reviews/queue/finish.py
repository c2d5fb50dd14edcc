"""How a reviewer finishes with the case on screen. Sending the same form twice records it once."""

from collections.abc import Callable
from typing import Any

from gate.decision import events
from gate.decision.observation import parse_observation
from gate.errors import InvalidInput
from reviews.access import actor_of, case_for_person
from reviews.errors import Refused
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.observe import commit_review, draft_review
from reviews.models import Case, Person
from reviews.queue.claims import skip_case
from reviews.queue.draft_result import DraftResult
from reviews.states import State


class Unfinished(InvalidInput):
    """The review would leave open a doubt that this reviewer can settle."""


def _once(
    case: Case, person: Person, operation: Callable[[], Record], is_repeat: Callable[[Record], bool]
) -> Record:
    """A refused second copy of a submit counts as a success. One that lost a race stays refused."""
    try:
        return operation()
    except Refused:
        record = load_record(case_for_person(person, case.trace_id))
        if is_repeat(record):
            return record
        raise


def _repeats_ending(record: Record, person: Person, note: str) -> bool:
    notes = [(entry.actor, entry.payload.note) for entry in record.of(events.Decline)]
    notes += [(entry.actor, entry.payload.note) for entry in record.of(events.ManualClose)]
    return not record.case.erased_at and (actor_of(person), note.strip()) in notes


def _repeats_review(record: Record, person: Person, data: dict[str, Any]) -> bool:
    answers = (entry for entry in record.of(events.Observed) if entry.payload.cycle == data["cycle"])
    first = next(answers, None)
    if not first or first.actor != actor_of(person):
        return False
    # A reading that waits for a second one is stored in the event that follows.
    pending = (entry.payload for entry in record.of(events.FindingsPending) if entry.seq == first.seq + 1)
    reading = next(pending, first.payload)
    try:
        sent = parse_observation(
            data, record.request_until(first.seq - 1), record.policy, first.at, by_person=True
        )
    except InvalidInput:
        return False
    return (
        sent.findings.to_dict() == reading.findings
        and [passage.to_dict() for passage in sent.evidence] == list(first.payload.evidence)
        and sent.request_evidence == first.payload.request_evidence
        and sent.note == reading.note
    )


def _review(case: Case, person: Person, data: dict[str, Any], leave_held: bool) -> Record:
    draft = draft_review(case=case, person=person, data=data)
    result = DraftResult(draft)
    if result.changes_nothing:
        raise InvalidInput("review", "changes nothing yet. Accept or reject a passage, or tick a statement")
    if result.still_needed and not leave_held:
        raise Unfinished("review", f"would leave the case held. {' '.join(result.still_needed)}")
    record = commit_review(draft, person)
    if record.case.state == State.HELD:
        skip_case(case=record.case, person=person)
    return record


def submit_review(*, case: Case, person: Person, data: dict[str, Any], leave_held: bool = False) -> Record:
    """Record a review. If the case stays held, it is not offered to this person again at once."""
    return _once(
        case,
        person,
        lambda: _review(case, person, data, leave_held),
        lambda record: _repeats_review(record, person, data),
    )


def submit_decline(*, case: Case, person: Person, note: str, reply: str) -> Record:
    return _once(
        case,
        person,
        lambda: decline_case(case=case, person=person, note=note, reply=reply.strip() or None),
        lambda record: _repeats_ending(record, person, note),
    )


def submit_close(*, case: Case, person: Person, note: str) -> Record:
    return _once(
        case,
        person,
        lambda: close_case(case=case, person=person, note=note),
        lambda record: _repeats_ending(record, person, note),
    )
