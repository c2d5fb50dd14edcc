"""Handing out spot checks and taking their labels. Nothing here writes to a case."""

import uuid
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Q, QuerySet

from gate.decision.admission import admitted
from gate.fields import read_choice
from gate.request import Passage, Request
from reviews import clock
from reviews.access import REVIEWERS, require_role
from reviews.database import write_transaction
from reviews.errors import Conflict, NotFound
from reviews.models import Person
from reviews.models.policies import SpotCheck
from reviews.policies.history import load_past

LEASE = timedelta(minutes=10)


@dataclass(frozen=True)
class BlindReading:
    """All that a checker may see: no verdict, signal or quote, and no id that leads to the trace."""

    request: Request
    passages: list[Passage]


def visible_checks(person: Person) -> QuerySet[SpotCheck]:
    checks = SpotCheck.objects.all()
    return checks.filter(application__in=person.applications.all()) if person.is_limited else checks


def with_words(checks: QuerySet[SpotCheck]) -> QuerySet[SpotCheck]:
    return checks.filter(case__erased_at=None, preview__erased_at=None)


def waiting_checks(person: Person) -> QuerySet[SpotCheck]:
    return with_words(visible_checks(person).filter(label="")).order_by("pk")


def check_for_person(person: Person, check_id: uuid.UUID) -> SpotCheck:
    check = visible_checks(person).select_related("application").filter(pk=check_id).first()
    if not check:
        raise NotFound("spot check")
    return check


def read_blind(check: SpotCheck) -> BlindReading:
    then = next(load_past([check.subject])).at(check.cycle)
    if not then:
        raise Conflict("erased", "The text of this spot check was erased.")
    return BlindReading(then.request, admitted(then.request, then.facts.now))


def take_next_check(person: Person) -> SpotCheck | None:
    """The person's own unfinished check, or else one that nobody holds."""
    require_role(person, REVIEWERS)
    now, waiting = clock.now(), waiting_checks(person)
    free = Q(claimed_by=None) | Q(claimed_by=person) | Q(claim_expires_at__lte=now)
    while check := waiting.filter(claimed_by=person).first() or waiting.filter(free).first():
        with write_transaction():
            unchanged = SpotCheck.objects.filter(free, pk=check.pk, label="")
            if unchanged.update(claimed_by=person, claim_expires_at=now + LEASE):
                return check
    return None


def label_check(*, check: SpotCheck, person: Person, label: object) -> None:
    """The first person's label stands. They alone can correct it."""
    require_role(person, REVIEWERS)
    chosen = read_choice(label, "label", SpotCheck.Label.values)
    with write_transaction():
        if not SpotCheck.objects.filter(Q(label="") | Q(checked_by=person), pk=check.pk).update(
            label=chosen, checked_by=person, checked_at=clock.now(), claimed_by=None, claim_expires_at=None
        ):
            raise Conflict("already_checked", "Someone else has done this spot check.")
