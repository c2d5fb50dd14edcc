"""Notes that held cases must be judged again, in the transaction of the change, so that no crash loses it."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviews import clock
from reviews.db.rows import insert_rows
from reviews.models import Case, CasePassage, PolicyVersion
from reviews.models.precedents import Precedent, RejudgmentJob, Withdrawal
from reviews.states import State


def schedule_for_precedents(ids: Iterable[int]) -> None:
    now = clock.now()
    insert_rows(RejudgmentJob(precedent_id=pk, created_at=now, due_at=now) for pk in ids)


def schedule_for_withdrawal(withdrawal: Withdrawal) -> RejudgmentJob:
    now = clock.now()
    return RejudgmentJob.objects.create(withdrawal=withdrawal, created_at=now, due_at=now)


def held_cases(application_id: int) -> QuerySet[Case]:
    return Case.objects.filter(state=State.HELD, application=application_id)


def _affected_by_precedent(precedent: Precedent) -> QuerySet[Case]:
    held = held_cases(precedent.application_id)
    if precedent.ended_at:
        return held.filter(precedent_uses__precedent=precedent)
    asks_it = Q(question_key__in=precedent.wordings.values("question_key"))
    if precedent.verdict != "ACCEPT":
        return held.filter(asks_it)
    candidates = PolicyVersion.objects.filter(text__contains="similar")
    versions = [version.pk for version in candidates if version.policy.precedents.reuse == "similar"]
    if not versions:
        return held.filter(asks_it)
    unsure = CasePassage.objects.filter(case=OuterRef("pk"), text_key=precedent.text_key, reason="uncertain")
    return held.filter(asks_it | Q(Exists(unsure), policy_version__in=versions))


def affected_cases(job: RejudgmentJob) -> QuerySet[Case]:
    """The held cases that may be judged differently now. Judging any other again would change nothing."""
    if job.precedent:
        return _affected_by_precedent(job.precedent)
    assert job.withdrawal
    texts = job.withdrawal.texts.values("text_key")
    has_text = Exists(CasePassage.objects.filter(case=OuterRef("pk"), text_key__in=texts))
    return held_cases(job.withdrawal.application_id).filter(has_text)
