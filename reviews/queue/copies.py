"""Copies are held cases that ask the same question, in one application and one queue.

While precedents are on, one review can settle them all, so they share a row and go to one person at a time.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import connection
from django.db.models import CharField, Count, Exists, Func, OuterRef, Q, QuerySet

from gate.policy import Policy
from reviews.errors import Conflict
from reviews.models import Case, Person
from reviews.models.precedents import RejudgmentJob
from reviews.policies.versions import active_version

GROUP_FIELDS = ("application_id", "queue", "question_key")
Group = tuple[int, str, str]

_SETTLING = timedelta(seconds=30)  # if the background work is stuck, people get the copies after this
# Every hand-out runs these, so they are composed once. Each use reads the rows afresh.
_CLAIM_COLUMNS = Case.objects.values_list("pk", "claimed_by_id", "claimed_by__username", *GROUP_FIELDS)
_QUESTIONS_WITH_JOBS = RejudgmentJob.objects.filter(is_repeat=False, precedent__isnull=False).values_list(
    "precedent__application", "precedent__wordings__question_key"
)
_GROUP_NAME = Func(
    *GROUP_FIELDS, template="(%(expressions)s)", arg_joiner=" || ':' || ", output_field=CharField()
)


class Claim(NamedTuple):
    case_id: int
    holder_id: int
    holder: str
    group: Group


def groups_copies(policy: Policy) -> bool:
    return policy.precedents.reuse != "off"


def group_of(case: Case) -> Group:
    return case.application_id, case.queue, case.question_key


def most_urgent_copies(cases: QuerySet[Case]) -> QuerySet[Case]:
    """One case for each question."""
    copies = cases.filter(**{name: OuterRef(name) for name in GROUP_FIELDS}).exclude(question_key="")
    is_earlier = Q(due_at__lt=OuterRef("due_at")) | Q(pk__lt=OuterRef("pk"))
    return cases.filter(~Exists(copies.filter(is_earlier, due_at__lte=OuterRef("due_at"))))


def count_copies(cases: QuerySet[Case], question_keys: Collection[str]) -> dict[Group, int]:
    found = cases.filter(question_key__in=set(question_keys) - {""}).order_by().values_list(*GROUP_FIELDS)
    return {(app, queue, key): count for app, queue, key, count in found.annotate(Count("pk"))}


def without_groups(cases: QuerySet[Case], groups: Collection[Group]) -> QuerySet[Case]:
    names = [f"{application}:{queue}:{key}" for application, queue, key in groups if key]
    return cases.alias(group_name=_GROUP_NAME).exclude(group_name__in=names) if names else cases


def without_those_being_settled(cases: QuerySet[Case], now: datetime) -> QuerySet[Case]:
    """A review's copies are judged again in the background. Nobody should be handed one meanwhile."""
    if not RejudgmentJob.objects.exists():
        return cases
    keys_by_application = defaultdict(set)
    for application, question_key in _QUESTIONS_WITH_JOBS.filter(created_at__gt=now - _SETTLING):
        keys_by_application[application].add(question_key)
    for application, keys in keys_by_application.items():
        cases = cases.exclude(application=application, question_key__in=keys - {None})
    return cases


def live_claims(now: datetime) -> list[Claim]:
    """Asked on its own, this reads the small index of claims. Among other conditions it scans the queue."""
    rows = _CLAIM_COLUMNS.filter(claim_expires_at__gt=now)
    return [
        Claim(pk, holder_id, holder, (app, queue, key)) for pk, holder_id, holder, app, queue, key in rows
    ]


def copies_with_others(case: Case, person: Person, now: datetime) -> list[Case]:
    """The copies of a case that someone else has claimed."""
    ids = [
        claim.case_id
        for claim in live_claims(now)
        if claim.group == group_of(case) and claim.case_id != case.pk and claim.holder_id != person.pk
    ]
    if not (ids and case.question_key and groups_copies(active_version().policy)):
        return []
    return list(Case.objects.filter(pk__in=ids, due_at__gt=now))


def require_copies_free(case: Case, person: Person, now: datetime) -> None:
    if claimed := copies_with_others(case, person, now):
        raise Conflict(
            "claimed", f"{claimed[0].claimed_by} is working on another case with the same question."
        )


def lock_copies(case: Case) -> None:
    """Make claims on copies of one question take turns. On SQLite the write transaction already does."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [repr(group_of(case))])
