"""One action on several cases, each on its own. None of them can accept a passage."""

import uuid
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gate.errors import InvalidInput
from reviews import clock
from reviews.access import ADMINS, REVIEWERS, require_role, visible_cases
from reviews.errors import NotFound, Refused
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.guards import holder_id, read_note
from reviews.models import Case, Person
from reviews.queue import copies
from reviews.queue.claims import LONG_LEASE, claim_case
from reviews.queue.listing import selected_cases
from reviews.queue.scope import QueueScope
from reviews.queue.selection import Selection
from reviews.states import State, TerminalReason

MOST_AT_ONCE = 200


@dataclass(frozen=True)
class BulkAction:
    verb: str
    done: str
    effect: str
    roles: Collection[str]
    needs_note: bool
    apply: Callable[[Case, Person, str, str], object]  # the case, the person, the note and the reply


BULK_ACTIONS = {
    "claim": BulkAction(
        "Claim",
        "Claimed",
        "They are yours for 30 minutes.",
        REVIEWERS,
        False,
        lambda case, person, note, reply: claim_case(case=case, person=person, length=LONG_LEASE),
    ),
    "decline": BulkAction(
        "Decline",
        "Declined",
        "The askers get no answer: each case becomes a STOP, which is final.",
        REVIEWERS,
        True,
        lambda case, person, note, reply: decline_case(
            case=case, person=person, note=note, reply=reply or None
        ),
    ),
    "close": BulkAction(
        "Close",
        "Closed",
        "Each is closed for good, with no new judgment.",
        ADMINS,
        True,
        lambda case, person, note, reply: close_case(case=case, person=person, note=note),
    ),
}


@dataclass(frozen=True)
class BulkItem:
    trace_id: str
    case: Case | None  # None: the person has no such case
    ending: str = ""  # how it left the queue before this action, such as "Already closed"
    colleague: str = ""  # who else has it open
    refusal: str = ""


def _ending(case: Case) -> str:
    is_overdue = case.is_open and case.expires_at and case.expires_at <= clock.now()
    if is_overdue or case.terminal_reason == TerminalReason.TIMEOUT:
        return "Already expired"
    if case.state == State.STOPPED:
        return (
            "Already declined" if case.terminal_reason == TerminalReason.MANUAL_CLOSE else "Already stopped"
        )
    return {State.HELD: "", State.CLOSED: "Already closed"}.get(State(case.state), "Already allowed")


def _item(trace_id: str, case: Case | None, person: Person) -> BulkItem:
    if not case:
        return BulkItem(trace_id, None)
    is_with_another = holder_id(case, clock.now()) not in (None, person.pk)
    return BulkItem(trace_id, case, _ending(case), str(case.claimed_by) if is_with_another else "")


def chosen_cases(person: Person, trace_ids: Sequence[str]) -> list[BulkItem]:
    wanted = list(dict.fromkeys(trace_ids))
    if not 0 < len(wanted) <= MOST_AT_ONCE:
        raise InvalidInput("case", f"must name from 1 to {MOST_AT_ONCE} cases")
    parsed = []
    for trace_id in wanted:
        with suppress(ValueError):
            parsed.append(uuid.UUID(trace_id))
    cases = visible_cases(person).filter(trace_id__in=parsed)
    cases = cases.select_related("text", "application", "policy_version", "claimed_by")
    found = {str(case.trace_id): case for case in cases}
    return [_item(trace_id, found.get(trace_id), person) for trace_id in wanted]


def with_copies(
    items: Sequence[BulkItem], person: Person, selection: Selection
) -> tuple[list[BulkItem], int]:
    """Rows stand for their copies too. Returns as many as one action takes, and how many are left out."""
    groups = {copies.group_of(item.case) for item in items if item.case and item.case.question_key}
    listed = selected_cases(QueueScope.of(person), selection).filter(
        question_key__in={key for *_, key in groups}
    )
    found = (str(row[0]) for row in listed.values_list("trace_id", *copies.GROUP_FIELDS) if row[1:] in groups)
    trace_ids = list(dict.fromkeys([*(item.trace_id for item in items), *found]))
    return chosen_cases(person, trace_ids[:MOST_AT_ONCE]), max(len(trace_ids) - MOST_AT_ONCE, 0)


def apply_in_bulk(
    *, action: BulkAction, items: Sequence[BulkItem], person: Person, note: str, reply: str = ""
) -> list[BulkItem]:
    require_role(person, action.roles)
    if action.needs_note:
        read_note(note)
    results = []
    for item in items:
        try:
            if not item.case:
                raise NotFound
            action.apply(item.case, person, note, reply.strip())
        except Refused as refusal:
            ending = item.case and _ending(Case.objects.get(pk=item.case.pk))
            results.append(replace(item, refusal=f"{ending}." if ending else str(refusal)))
        else:
            results.append(item)
    return results
