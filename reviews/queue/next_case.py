"""Hands out the most urgent case that a person can read, and never to two people."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from gate.fields import read_choice
from gate.policy import reasons
from reviews.access import REVIEWERS, require_role
from reviews.db import lock_available_rows, write_transaction
from reviews.db.rows import find_row
from reviews.errors import Refused
from reviews.lifecycle.second_review import require_may_read
from reviews.models import Case, Person
from reviews.models.queue import Skip
from reviews.queue import copies
from reviews.queue.claims import LONG_LEASE, PAGE_LEASE, take_claim
from reviews.queue.listing import count_cases, selected_cases, unclaimed
from reviews.queue.scope import QueueScope
from reviews.queue.selection import ALL_QUEUES, Selection

_SKIP_COLUMNS = Skip.objects.values_list("case_id", "cycle")


def _skipped(scope: QueueScope) -> dict[int, copies.Group]:
    """A skip ends when its case is judged again or leaves the queue."""
    skips = dict(_SKIP_COLUMNS.filter(person=scope.person.pk, until__gt=scope.now))
    if not skips:
        return {}
    cases = scope.held().filter(pk__in=skips).values_list("pk", "cycle", *copies.GROUP_FIELDS)
    return {pk: (app, queue, key) for pk, cycle, app, queue, key in cases if skips[pk] == cycle}


def _free(scope: QueueScope, selection: Selection) -> QuerySet[Case]:
    """The unclaimed cases that this person has not skipped, and whose reading by them would count."""
    person, skipped = scope.person, _skipped(scope)
    is_new_reader = ~Q(first_reader_id=person.pk) & (
        ~Q(second_reader_id=person.pk) if person.is_admin else Q(second_reader_id=None)
    )
    cases = selected_cases(scope, selection).filter(unclaimed(scope.now), is_new_reader)
    cases = cases.exclude(pk__in=skipped) if skipped else cases
    if not copies.groups_copies(scope.policy):
        return cases
    busy = {
        *(claim.group for claim in scope.claims if claim.holder_id != person.pk),
        *(() if selection.copies else skipped.values()),
    }
    return copies.without_those_being_settled(copies.without_groups(cases, busy), scope.now)


def _lock_first(cases: QuerySet[Case]) -> Case | None:
    pk = lock_available_rows(cases).values_list("pk", flat=True).first()
    return find_row(Case, "application", "policy_version", id=pk) if pk else None


def _claim_first(cases: QuerySet[Case], scope: QueueScope, length: timedelta) -> Case | None:
    while True:
        try:
            # A refusal rolls back to this savepoint, which frees the locks before the next case is tried.
            with transaction.atomic():
                if case := _lock_first(cases):
                    require_may_read(case, scope.person)
                    take_claim(case, scope.person, scope.now, length)
                return case
        except Refused:
            cases = cases.exclude(pk=case.pk if case else 0)


def claim_next(*, person: Person, queue: object = None) -> Case | None:
    """A case that nobody has, from the named queue or else the person's own. Each call claims another."""
    require_role(person, REVIEWERS)
    with write_transaction():
        scope = QueueScope.of(person)
        if queue is not None and queue not in scope.queues:
            read_choice(queue, "queue", count_cases(scope, Selection()).queues)
        return _claim_first(_free(scope, Selection(queue=str(queue or ""))), scope, LONG_LEASE)


def _own_claims(scope: QueueScope, selection: Selection, claimed: list[int]) -> QuerySet[Case]:
    """A case that was handed over from another queue comes first too."""
    view = "" if selection.view == "unclaimed" else selection.view
    wider = replace(selection, view=view, queue=selection.queue or ALL_QUEUES)
    return selected_cases(scope, wider).filter(pk__in=claimed, claimed_by=scope.person)


def open_next(*, person: Person, selection: Selection) -> Case | None:
    """The next case for a person's screen: first those that they already have, then a new claim."""
    require_role(person, REVIEWERS)
    with write_transaction():
        scope = QueueScope.of(person)
        claimed = scope.own_claim_ids
        case = _claim_first(_own_claims(scope, selection, claimed), scope, PAGE_LEASE) if claimed else None
        if case or selection.view == "mine":
            return case
        cases = _free(scope, selection)
        # A case that waits for its application is offered only to someone who chose its lane or reason.
        if not (selection.lane or selection.reason):
            cases = cases.exclude(reason_code=reasons.EVIDENCE_REQUESTED)
        return _claim_first(cases, scope, PAGE_LEASE)


def count_waiting(scope: QueueScope, selection: Selection, *, besides: Case, most: int) -> int:
    return selected_cases(scope, selection).exclude(pk=besides.pk).order_by()[:most].count()


def why_nothing_is_next(person: Person, selection: Selection) -> str:
    counts = count_cases(QueueScope.of(person), selection)
    others, free = counts.with_others(selection), counts.of(selection, view="unclaimed")
    if selection.view not in ("", "unclaimed"):
        return "No more cases for you in this view."
    left = [f"colleagues have {others}"] if others else []
    if free:
        left.append(f"{free} that you skipped or read, or that wait for someone else")
    if left:
        return f"No more cases for you. Still held: {'; '.join(left)}."
    if selection != Selection():
        return "No more cases match."
    return "Your queues are empty." if counts.scope.own else "The queue is empty."
