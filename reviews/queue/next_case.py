"""Hands out the most urgent case that a person can read, and never to two people."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet

from gate.fields import read_choice
from gate.policy import reasons
from reviews.access import REVIEWERS, require_role
from reviews.db import lock_available_rows, write_transaction
from reviews.errors import Refused
from reviews.lifecycle.second_review import require_may_read
from reviews.models import Case, Person
from reviews.models.queue import Skip
from reviews.queue import copies
from reviews.queue.claims import LONG_LEASE, PAGE_LEASE, take_claim
from reviews.queue.listing import claimed_ids, count_cases, selected_cases, unclaimed
from reviews.queue.scope import Scope
from reviews.queue.selection import ALL_QUEUES, Selection


def _free(scope: Scope, selection: Selection) -> QuerySet[Case]:
    """The unclaimed cases that this person has not skipped, and whose reading by them would count."""
    person, now = scope.person, scope.now
    skipped = Skip.objects.filter(person=person, cycle=F("case__cycle"), until__gt=now).values("case")
    cases = selected_cases(scope, selection).filter(unclaimed(now)).exclude(pk__in=skipped)
    if copies.groups_copies(scope.policy):
        cases = copies.without_copies_of(cases, copies.claimed_by_others(person, now))
        cases = copies.without_those_being_settled(cases, now)
        if not selection.copies:
            cases = copies.without_copies_of(cases, scope.held().filter(pk__in=skipped))
    cases = cases.exclude(first_reader=person).exclude(second_reader=person)
    return cases if person.is_admin else cases.filter(second_reader=None)


def _claim_first(cases: QuerySet[Case], scope: Scope, length: timedelta) -> Case | None:
    while True:
        try:
            # A refusal rolls back to this savepoint, which frees the locks before the next case is tried.
            with transaction.atomic():
                case = lock_available_rows(cases.select_related("application", "policy_version")).first()
                if case:
                    cases = cases.exclude(pk=case.pk)
                    require_may_read(case, scope.person)
                    take_claim(case, scope.person, scope.now, length)
                return case
        except Refused:
            continue


def claim_next(*, person: Person, queue: object = None) -> Case | None:
    """A case that nobody has, from the named queue or else the person's own. Each call claims another."""
    require_role(person, REVIEWERS)
    with write_transaction():
        scope = Scope.of(person)
        if queue is not None and queue not in scope.queues:
            read_choice(queue, "queue", count_cases(scope, Selection()).queues)
        return _claim_first(_free(scope, Selection(queue=str(queue or ""))), scope, LONG_LEASE)


def _own_claims(scope: Scope, selection: Selection, claimed: list[int]) -> QuerySet[Case]:
    """A case that was handed over from another queue comes first too."""
    view = "" if selection.view == "unclaimed" else selection.view
    wider = replace(selection, view=view, queue=selection.queue or ALL_QUEUES)
    return selected_cases(scope, wider).filter(pk__in=claimed, claimed_by=scope.person)


def open_next(*, person: Person, selection: Selection) -> Case | None:
    """The next case for a person's screen: first those that they already have, then a new claim."""
    require_role(person, REVIEWERS)
    with write_transaction():
        scope = Scope.of(person)
        claimed = claimed_ids(scope)
        case = _claim_first(_own_claims(scope, selection, claimed), scope, PAGE_LEASE) if claimed else None
        if case or selection.view == "mine":
            return case
        cases = _free(scope, selection)
        # A case that waits for its application is offered only to someone who chose its lane or reason.
        if not (selection.lane or selection.reason):
            cases = cases.exclude(reason_code=reasons.EVIDENCE_REQUESTED)
        return _claim_first(cases, scope, PAGE_LEASE)


def count_waiting(scope: Scope, selection: Selection, *, besides: Case, most: int) -> int:
    return selected_cases(scope, selection).exclude(pk=besides.pk).order_by()[:most].count()


def why_nothing_is_next(person: Person, selection: Selection) -> str:
    counts = count_cases(Scope.of(person), selection)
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
