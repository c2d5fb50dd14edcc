"""One action on several cases, each on its own. None of them can accept a passage."""

import uuid
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gate.errors import InvalidInput
from reviews.access import ADMINS, REVIEWERS, require_role, visible_cases
from reviews.errors import NotFound, Refused
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.guards import read_note
from reviews.models import Case, Person
from reviews.queue.claims import LONG_LEASE, claim_case

MOST_AT_ONCE = 200


@dataclass(frozen=True)
class BulkAction:
    verb: str
    done: str
    effect: str
    roles: Collection[str]
    needs_note: bool
    apply: Callable[..., object]


def _claim(*, case: Case, person: Person, note: str) -> None:
    claim_case(case=case, person=person, length=LONG_LEASE)


BULK_ACTIONS = {
    "claim": BulkAction("Claim", "Claimed", "They are yours for 30 minutes.", REVIEWERS, False, _claim),
    "decline": BulkAction(
        "Decline", "Declined", "Each becomes a STOP, which is final.", REVIEWERS, True, decline_case
    ),
    "close": BulkAction(
        "Close", "Closed", "Each is closed for good, with no new judgment.", ADMINS, True, close_case
    ),
}


@dataclass(frozen=True)
class BulkItem:
    trace_id: str
    case: Case | None  # None: the person has no such case
    refusal: str = ""


def chosen_cases(person: Person, trace_ids: Sequence[str]) -> list[BulkItem]:
    wanted = list(dict.fromkeys(trace_ids))
    if not 0 < len(wanted) <= MOST_AT_ONCE:
        raise InvalidInput("case", f"must name from 1 to {MOST_AT_ONCE} cases")
    parsed = []
    for trace_id in wanted:
        with suppress(ValueError):
            parsed.append(uuid.UUID(trace_id))
    cases = visible_cases(person).filter(trace_id__in=parsed)
    found = {
        str(case.trace_id): case for case in cases.select_related("text", "application", "policy_version")
    }
    return [BulkItem(trace_id, found.get(trace_id)) for trace_id in wanted]


def apply_in_bulk(
    *, action: BulkAction, items: Sequence[BulkItem], person: Person, note: str
) -> list[BulkItem]:
    require_role(person, action.roles)
    if action.needs_note:
        read_note(note)
    results = []
    for item in items:
        try:
            if not item.case:
                raise NotFound
            action.apply(case=item.case, person=person, note=note)
        except Refused as refusal:
            results.append(replace(item, refusal=str(refusal)))
        else:
            results.append(item)
    return results
