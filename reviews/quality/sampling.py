"""Draws a random share of the judgments that no reviewer saw, for spot checks."""

from random import SystemRandom

from gate.policy import reasons
from gate.request import Request
from reviews import clock
from reviews.models import Case
from reviews.models.policies import Preview, SpotCheck

_EVIDENCE_DOUBTS = (reasons.LOW_CONFIDENCE, reasons.POSSIBLE_CONFLICT, reasons.INSUFFICIENT_EVIDENCE)
_KINDS = {
    reasons.SUFFICIENT_EVIDENCE: SpotCheck.Kind.ALLOW,
    reasons.NO_ACCEPTABLE_EVIDENCE: SpotCheck.Kind.EVIDENCE,
    reasons.CONFLICTING_EVIDENCE: SpotCheck.Kind.EVIDENCE,
    **{reasons.stop_code(code): SpotCheck.Kind.EVIDENCE for code in _EVIDENCE_DOUBTS},
    reasons.DECISION_BLOCKED: SpotCheck.Kind.DECISION,
    reasons.stop_code(reasons.POSSIBLE_DECISION_REQUEST): SpotCheck.Kind.DECISION,
    reasons.REVIEW_CAPACITY: SpotCheck.Kind.CAPACITY,
}
_draw = SystemRandom().random


def kind_of_check(subject: Case | Preview, request: Request, reason_code: str) -> SpotCheck.Kind | None:
    """None where the judgment rests on what the application stated, or goes to a person anyway."""
    used_precedent = isinstance(subject, Case) and subject.by_precedent
    if request.fields["is_decision_request"]:
        return None
    if isinstance(subject, Preview) and reason_code in _EVIDENCE_DOUBTS:
        return SpotCheck.Kind.HOLD
    kind = _KINDS.get(reason_code)
    if kind and used_precedent:
        return SpotCheck.Kind.REUSED_ALLOW if kind == SpotCheck.Kind.ALLOW else SpotCheck.Kind.REUSED_STOP
    return kind


def draw_spot_check(subject: Case | Preview, request: Request) -> None:
    """Call it in the transaction that stores a judgment. It runs no query unless the judgment is drawn."""
    share = subject.policy_version.policy.review.spot_check_share
    if not share or (isinstance(subject, Case) and subject.reviewed):
        return
    kind = kind_of_check(subject, request, subject.reason_code)
    if kind and _draw() < share:
        about = (
            {"case": subject, "cycle": subject.cycle} if isinstance(subject, Case) else {"preview": subject}
        )
        SpotCheck.objects.create(
            application_id=subject.application_id, kind=kind, share=share, created_at=clock.now(), **about
        )
