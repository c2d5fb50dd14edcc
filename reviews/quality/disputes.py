"""A case that its application rated bad becomes a spot check that is handed out before the random ones."""

from collections.abc import Sequence

from django.db.models import Q

from gate.decision.events import EventName, Feedback
from gate.decision.new_precedents import NewPrecedent
from gate.decision.precedents import text_key
from reviews import clock
from reviews.ledger.record import load_records
from reviews.models import Case, Person
from reviews.models.policies import SpotCheck
from reviews.models.precedents import Precedent
from reviews.precedents.ending import end_precedents, opposing


def is_dispute(check: SpotCheck) -> bool:
    return check.kind == SpotCheck.Kind.DISPUTED


def comment_on(case: Case) -> str:
    """What the application said with its latest rating."""
    ratings = load_records([case], [EventName.FEEDBACK])[0].payloads(Feedback)
    return ratings[-1].comment if ratings else ""


def note_rating(case: Case) -> None:
    """Call it in the transaction that stored the rating. A good rating takes back an open dispute."""
    waiting = SpotCheck.objects.filter(case=case, kind=SpotCheck.Kind.DISPUTED, label="")
    if case.rating != "bad":
        waiting.delete()
    elif not case.erased_at and not waiting.exists():
        SpotCheck.objects.create(
            case=case,
            application_id=case.application_id,
            cycle=case.cycle,
            kind=SpotCheck.Kind.DISPUTED,
            share=1,
            created_at=clock.now(),
        )


def _label_from(case: Case, verdicts: dict[str, str]) -> SpotCheck.Label:
    """The label is about the case's own passages, so an added passage does not make it answerable."""
    judged = case.passages.values_list("text_key", "verdict")
    is_answered = any(verdicts.get(key, verdict) == "ACCEPT" for key, verdict in judged)
    return SpotCheck.Label.ANSWERABLE if is_answered else SpotCheck.Label.UNANSWERABLE


def note_findings(case: Case, person: Person, found: Sequence[NewPrecedent], *, is_pending: bool) -> None:
    """Findings on a checked case retire the precedents that they contradict, and settle its dispute.

    Call it in their transaction, before they are stored. Pending ones leave it to a second person.
    """
    checks = SpotCheck.objects.filter(
        Q(kind=SpotCheck.Kind.DISPUTED, label="") | Q(checked_by=person), case=case
    )
    if not checks.exists():
        return
    verdicts = {text_key(item.passage.text): item.verdict for item in found if item.passage and item.verdict}
    for key, verdict in verdicts.items():
        behind_case = Precedent.objects.filter(Q(used_in__case=case) | Q(case=case))
        wrong = behind_case.filter(opposing(verdict), text_key=key)
        end_precedents(wrong, Precedent.Ending.FAILED_CHECK, by=person)
    dispute = checks.filter(kind=SpotCheck.Kind.DISPUTED).order_by("created_at").last()
    if dispute:
        dispute.label = "" if is_pending else dispute.label or _label_from(case, verdicts)
        dispute.checked_by, dispute.checked_at = person, clock.now()
        dispute.claimed_by = dispute.claim_expires_at = None
        dispute.save()
