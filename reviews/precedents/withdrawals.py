"""Reads withdrawals, and the cases that were answered from their passages."""

from django.db.models import Exists, OuterRef, QuerySet

from reviews.access import visible_applications, visible_cases, visible_to
from reviews.errors import NotFound
from reviews.models import Case, CasePassage, Person
from reviews.models.precedents import Withdrawal


def visible_withdrawals(person: Person) -> QuerySet[Withdrawal]:
    """Newest first, undone ones included."""
    withdrawals = Withdrawal.objects.filter(application__in=visible_applications(person))
    if condition := visible_to(person, "case"):
        withdrawals = withdrawals.filter(condition) | withdrawals.filter(case=None)
    return withdrawals.select_related("application", "case", "made_by", "undone_by").order_by("-pk")


def withdrawal_for_person(person: Person, withdrawal_id: int) -> Withdrawal:
    found = visible_withdrawals(person).filter(pk=withdrawal_id).first()
    if not found:
        raise NotFound("withdrawal")
    return found


def cases_accepting(withdrawal: Withdrawal, person: Person) -> QuerySet[Case]:
    texts = withdrawal.texts.values("text_key")
    accepted = CasePassage.objects.filter(case=OuterRef("pk"), verdict="ACCEPT", text_key__in=texts)
    return (
        visible_cases(person).filter(Exists(accepted), application=withdrawal.application_id).order_by("pk")
    )


def answered_cases(withdrawal: Withdrawal, person: Person) -> QuerySet[Case]:
    """The cases whose consumed ALLOW had one of its passages accepted, before it was withdrawn."""
    consumed = cases_accepting(withdrawal, person).filter(consumed_at__isnull=False)
    return consumed.filter(consumed_at__lte=withdrawal.undone_at) if withdrawal.undone_at else consumed
