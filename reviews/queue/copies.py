"""Copies are held cases that ask the same question, in one application and one queue.

While precedents are on, one review can settle them all, so they share a row and go to one person at a time.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import CharField, Count, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from gate.policy import Policy
from reviews.errors import Conflict
from reviews.models import Case, Person
from reviews.models.precedents import RejudgmentJob
from reviews.policies.versions import active_version
from reviews.states import State

GROUP_FIELDS = ("application_id", "queue", "question_key")
Group = tuple[int, str, str]

_SETTLING = timedelta(seconds=30)  # if the background work is stuck, people get the copies after this
_GROUP_NAME = Concat(
    "question_key", Cast("application_id", CharField()), Value(":"), "queue", output_field=CharField()
)


def groups_copies(policy: Policy) -> bool:
    return policy.precedents.reuse != "off"


def group_of(case: Case) -> Group:
    return case.application_id, case.queue, case.question_key


def copies_among(cases: QuerySet[Case], case: Case) -> QuerySet[Case]:
    """Those of `cases` that are `case` or a copy of it."""
    if not case.question_key:
        return cases.filter(pk=case.pk)
    return cases.filter(**dict(zip(GROUP_FIELDS, group_of(case), strict=True)))


def most_urgent_copies(cases: QuerySet[Case]) -> QuerySet[Case]:
    """One case for each question."""
    copies = cases.filter(**{name: OuterRef(name) for name in GROUP_FIELDS}).exclude(question_key="")
    is_earlier = Q(due_at__lt=OuterRef("due_at")) | Q(pk__lt=OuterRef("pk"))
    return cases.filter(~Exists(copies.filter(is_earlier, due_at__lte=OuterRef("due_at"))))


def count_copies(cases: QuerySet[Case], question_keys: Collection[str]) -> dict[Group, int]:
    found = cases.filter(question_key__in=set(question_keys) - {""}).order_by().values_list(*GROUP_FIELDS)
    return {(app, queue, key): count for app, queue, key, count in found.annotate(Count("pk"))}


def without_copies_of(cases: QuerySet[Case], others: QuerySet[Case]) -> QuerySet[Case]:
    groups = others.exclude(question_key="").annotate(name=_GROUP_NAME).values("name")
    return cases.alias(group_name=_GROUP_NAME).exclude(group_name__in=groups)


def without_those_being_settled(cases: QuerySet[Case], now: datetime) -> QuerySet[Case]:
    """A review's copies are judged again in the background. Nobody should be handed one meanwhile."""
    jobs = RejudgmentJob.objects.filter(created_at__gt=now - _SETTLING, is_repeat=False).exclude(
        precedent=None
    )
    questions = jobs.values_list("precedent__application", "precedent__wordings__question_key")
    for application, question_key in questions.distinct()[:50]:
        cases = cases.exclude(application=application, question_key=question_key)
    return cases


def claimed_by_others(person: Person, now: datetime) -> QuerySet[Case]:
    return Case.objects.filter(claim_expires_at__gt=now).exclude(claimed_by=person)


def copies_with_others(case: Case, person: Person, now: datetime) -> QuerySet[Case]:
    """The copies of a case that someone else has claimed."""
    if not groups_copies(active_version().policy):
        return Case.objects.none()
    claimed = claimed_by_others(person, now).filter(state=State.HELD, due_at__gt=now)
    return copies_among(claimed, case).exclude(pk=case.pk)


def require_copies_free(case: Case, person: Person, now: datetime) -> None:
    if holder := copies_with_others(case, person, now).values_list("claimed_by__username", flat=True).first():
        raise Conflict("claimed", f"{holder} is working on another case with the same question.")


def lock_copies(case: Case) -> None:
    """Make claims on copies of one question take turns. On SQLite the write transaction already does."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [repr(group_of(case))])
