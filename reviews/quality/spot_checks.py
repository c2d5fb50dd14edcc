"""Handing out spot checks and taking their labels. Nothing here writes to a case."""

import uuid
from dataclasses import dataclass
from datetime import timedelta

from django.db import models
from django.db.models import Q, QuerySet

from gate.decision.admission import admitted
from gate.fields import read_choice
from gate.policy import reasons
from gate.request import Passage, Request
from reviews import clock
from reviews.access import REVIEWERS, hidden_queues, require_role
from reviews.db import write_transaction
from reviews.errors import Conflict, NotFound
from reviews.models import Case, Person
from reviews.models.policies import SpotCheck
from reviews.models.precedents import Precedent
from reviews.policies.history import Past, PastJudgment, load_past
from reviews.precedents.ending import end_precedents, opposing
from reviews.quality.disputes import is_dispute
from reviews.states import State

LEASE = timedelta(minutes=10)

Label = SpotCheck.Label
# The labels that show each judgment to have been wrong.
WRONG_ALLOW = (Label.UNANSWERABLE, Label.CONFLICTING, Label.DECISION_REQUEST)
WRONG_STOP = (Label.ANSWERABLE,)
REUSED = (SpotCheck.Kind.REUSED_ALLOW, SpotCheck.Kind.REUSED_STOP)

_DISPUTED = Q(kind=SpotCheck.Kind.DISPUTED)


@dataclass(frozen=True)
class BlindReading:
    """All that a checker may see: no verdict, signal or quote, and no id that leads to the trace."""

    request: Request
    passages: list[Passage]


def visible_checks(person: Person) -> QuerySet[SpotCheck]:
    checks = SpotCheck.objects.all()
    if hidden := sorted(hidden_queues(person)):
        checks = checks.exclude(case__queue__in=hidden).exclude(preview__queue__in=hidden)
    return checks.filter(application__in=person.applications.all()) if person.is_limited else checks


def with_words(checks: QuerySet[SpotCheck]) -> QuerySet[SpotCheck]:
    return checks.filter(case__erased_at=None, preview__erased_at=None)


def waiting_checks(person: Person) -> QuerySet[SpotCheck]:
    """Disputes come first, oldest first. The rest follow in the random order of their ids.

    A dispute whose findings wait for a second person is left out for the first.
    """
    waiting = with_words(visible_checks(person).filter(label="")).exclude(checked_by=person)
    disputed_at = models.Case(models.When(_DISPUTED, then="created_at"))
    return waiting.order_by(disputed_at.asc(nulls_last=True), "pk")


def check_for_person(person: Person, check_id: uuid.UUID) -> SpotCheck:
    check = visible_checks(person).select_related("application").filter(pk=check_id).first()
    if not check:
        raise NotFound("spot check")
    return check


def checked_judgment(check: SpotCheck, past: Past) -> PastJudgment | None:
    """A dispute is about how the case ended up. There is no judgment once the text is erased."""
    return past.judgments[-1] if is_dispute(check) and past.judgments else past.at(check.cycle)


def read_blind(check: SpotCheck) -> BlindReading:
    then = checked_judgment(check, next(load_past([check.subject])))
    if not then:
        raise Conflict("erased", "The text of this spot check was erased.")
    return BlindReading(then.request, admitted(then.request, then.facts.now, then.facts.withdrawn))


def take_next_check(person: Person) -> SpotCheck | None:
    """The person's own unfinished check, or else one that nobody holds. Held cases are left to the queue."""
    require_role(person, REVIEWERS)
    now, waiting = clock.now(), waiting_checks(person).exclude(case__state=State.HELD)
    free = Q(claimed_by=None) | Q(claimed_by=person) | Q(claim_expires_at__lte=now)
    preferred = (_DISPUTED & Q(claimed_by=person), _DISPUTED & free, Q(claimed_by=person), free)
    while check := next(filter(None, (waiting.filter(choice).first() for choice in preferred)), None):
        with write_transaction():
            unchanged = SpotCheck.objects.filter(free, pk=check.pk, label="")
            if unchanged.update(claimed_by=person, claim_expires_at=now + LEASE):
                return check
    return None


def _retire_if_failed(case: Case, label: str, person: Person) -> None:
    """Retire the precedents behind a judgment that the check found wrong."""
    behind_case = Precedent.objects.filter(Q(used_in__case=case) | Q(case=case))
    was_allowed = case.judgment == "ALLOW" or case.reason_code == reasons.ANSWER_REJECTED
    if was_allowed and label in WRONG_ALLOW:
        # If no passage answers, a precedent that rejected one was right, so it stays.
        wrong = behind_case.exclude(opposing("ACCEPT")) if label == Label.UNANSWERABLE else behind_case
        end_precedents(wrong, Precedent.Ending.FAILED_CHECK, by=person)
    elif not was_allowed and label in WRONG_STOP:
        is_conflict = case.reason_code == reasons.CONFLICTING_EVIDENCE
        wrong = behind_case if is_conflict else behind_case.filter(opposing("ACCEPT"))
        end_precedents(wrong, Precedent.Ending.FAILED_CHECK, by=person)


def label_check(*, check: SpotCheck, person: Person, label: object) -> None:
    """The first person's label stands. They alone can correct it."""
    require_role(person, REVIEWERS)
    chosen = read_choice(label, "label", SpotCheck.Label.values)
    with write_transaction():
        if not SpotCheck.objects.filter(Q(label="") | Q(checked_by=person), pk=check.pk).update(
            label=chosen, checked_by=person, checked_at=clock.now(), claimed_by=None, claim_expires_at=None
        ):
            raise Conflict("already_checked", "Someone else has done this spot check.")
        if check.case:
            _retire_if_failed(check.case, chosen, person)
