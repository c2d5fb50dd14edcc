"""Hands out the most urgent case that a person can read, and never to two people."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from gate.policy import reasons
from reviews import clock
from reviews.access import REVIEWERS, require_role
from reviews.db import lock_available_rows, write_transaction
from reviews.errors import Refused
from reviews.lifecycle.second_review import require_may_read
from reviews.models import Case, Person
from reviews.models.queue import Skip
from reviews.queue.claims import LONG_LEASE, PAGE_LEASE, take_claim
from reviews.queue.listing import Selection, claimed_ids, count_cases, selected_cases, unclaimed


def _readable(person: Person, selection: Selection, now: datetime) -> QuerySet[Case]:
    skips = Skip.objects.filter(person=person, case=OuterRef("pk"), cycle=OuterRef("cycle"), until__gt=now)
    cases = selected_cases(person, selection, now).filter(~Exists(skips))
    cases = cases.exclude(first_reader=person).exclude(second_reader=person)
    return cases if person.is_admin else cases.filter(second_reader=None)


def _take_first(cases: QuerySet[Case], person: Person, now: datetime, length: timedelta) -> Case | None:
    while case := lock_available_rows(cases.select_related("application", "policy_version")).first():
        try:
            require_may_read(case, person)
        except Refused:
            cases = cases.exclude(pk=case.pk)
        else:
            take_claim(case, person, now, length)
            return case
    return None


def claim_next(*, person: Person) -> Case | None:
    """A case that nobody has, from either lane. Each call claims another."""
    require_role(person, REVIEWERS)
    with write_transaction():
        now = clock.now()
        return _take_first(
            _readable(person, Selection(), now).filter(unclaimed(now)), person, now, LONG_LEASE
        )


def _offered(person: Person, selection: Selection, now: datetime) -> QuerySet[Case]:
    """A case that waits for its application is offered only to someone who chose its lane or reason."""
    cases = _readable(person, selection, now).filter(unclaimed(now))
    return (
        cases if selection.lane or selection.reason else cases.exclude(reason_code=reasons.EVIDENCE_REQUESTED)
    )


def open_next(*, person: Person, selection: Selection) -> Case | None:
    """The next case for a person's screen: first those that they already have, then a new claim."""
    require_role(person, REVIEWERS)
    with write_transaction():
        now = clock.now()
        case = None
        if claimed := claimed_ids(person, now):
            view = selection.view if selection.view == "expiring" else ""
            own = selected_cases(person, replace(selection, view=view), now)
            case = _take_first(own.filter(pk__in=claimed, claimed_by=person), person, now, PAGE_LEASE)
        if case or selection.view == "mine":
            return case
        return _take_first(_offered(person, selection, now), person, now, PAGE_LEASE)


def count_waiting(person: Person, selection: Selection, *, besides: Case, most: int) -> int:
    return selected_cases(person, selection, clock.now()).exclude(pk=besides.pk).order_by()[:most].count()


def why_nothing_is_next(person: Person, selection: Selection) -> str:
    counts = count_cases(person, selection, clock.now())
    others, free = counts.with_others(selection.lane), counts.of(selection.lane, "unclaimed")
    if selection.view in ("mine", "expiring"):
        return "No more cases for you in this view."
    left = [f"colleagues have {others}"] if others else []
    if free:
        left.append(f"{free} that you skipped or read, or that wait for someone else")
    if left:
        return f"No more cases for you. Still held: {'; '.join(left)}."
    return "No more cases match." if selection != Selection() else "The queue is empty."
