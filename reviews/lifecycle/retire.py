"""Retiring and renewing a precedent, and closing the open ALLOWs that rest on one."""

from typing import Literal

from django.db.models import QuerySet

from reviews import clock
from reviews.access import ADMINS, REVIEWERS, actor_of, require_role
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.ledger.admin_log import log_admin_action
from reviews.lifecycle.close import close_open_allows
from reviews.lifecycle.guards import read_note
from reviews.models import Case, Person
from reviews.models.precedents import Precedent
from reviews.policies.versions import active_version
from reviews.precedents.ending import end_precedents
from reviews.precedents.listing import cases_using, open_allows

_BATCH = 200


def _log(precedent: Precedent, person: Person, action: str) -> None:
    log_admin_action(actor=actor_of(person), action=action, subject=str(precedent.pk))


def close_allows_among(
    cases: QuerySet[Case],
    *,
    person: Person,
    note: object,
    why: Literal["passage_withdrawn", "precedent_retired"],
) -> list[str]:
    """Returns the request ids of the cases closed. It works in batches, so that intake never waits long."""
    found, closed = list(open_allows(cases).order_by("pk")), []
    for start in range(0, len(found), _BATCH):
        closed += close_open_allows(found[start : start + _BATCH], person=person, note=note, why=why)
    return [case.request_id for case in closed]


def close_allows_of(*, precedent: Precedent, person: Person, note: object) -> list[str]:
    require_role(person, ADMINS)
    cases = cases_using(precedent, person)
    return close_allows_among(cases, person=person, note=read_note(note), why="precedent_retired")


def retire_precedent(
    *, precedent: Precedent, person: Person, note: object, close_allows: bool = False
) -> list[str]:
    """Returns the request ids of the ALLOWs closed. Only an admin may close a case."""
    require_role(person, ADMINS if close_allows else REVIEWERS)
    why, row = read_note(note), Precedent.objects.filter(pk=precedent.pk)
    with write_transaction():
        if not end_precedents(row, Precedent.Ending.RETIRED, by=person, note=why):
            raise Conflict("already_ended", "This precedent has already ended.")
        _log(precedent, person, "precedent.retire")
    return close_allows_of(precedent=precedent, person=person, note=why) if close_allows else []


def renew_precedent(*, precedent: Precedent, person: Person) -> None:
    """Start the active policy's lifetime afresh. A precedent that has ended takes a new review."""
    require_role(person, REVIEWERS)
    until = clock.now() + active_version().policy.precedents.lifetime
    with write_transaction():
        if not Precedent.objects.live().filter(pk=precedent.pk).update(expires_at=until):
            raise Conflict("already_ended", "This precedent has ended, so it can't be renewed.")
        _log(precedent, person, "precedent.renew")
