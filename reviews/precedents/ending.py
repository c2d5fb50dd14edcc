"""How precedents end before their time. Cases that used them keep their history."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from reviews import clock
from reviews.models import Case, Person
from reviews.models.precedents import Precedent, PrecedentUse, Withdrawal, Wording
from reviews.precedents.jobs import schedule_for_precedents
from reviews.states import State

_WORDS = ("user_query", "text_key", "among", "source", "quote", "opening", "kept", "search_text", "note")


def opposing(verdict: str) -> Q:
    """Precedents that contradict `verdict`. REJECT and DEFER both say that a passage does not answer."""
    return Q(verdict__in=("REJECT", "DEFER") if verdict == "ACCEPT" else ("ACCEPT",))


def end_precedents(
    precedents: QuerySet[Precedent], ending: Precedent.Ending, *, by: Person | None = None, note: str = ""
) -> int:
    """Call it in a write transaction. Returns how many were still live."""
    now = clock.now()
    live = precedents.filter(ended_at=None, expires_at__gt=now)
    in_use = PrecedentUse.objects.filter(precedent__in=live, case__state=State.HELD)
    schedule_for_precedents(in_use.values_list("precedent", flat=True).distinct())
    return live.update(ended_at=now, ending=ending, ended_by=by, note=note)


def erase_precedents(cases: Sequence[Case]) -> None:
    """End the cases' own precedents and empty them, and take the cases' wordings out of all others."""
    own = Precedent.objects.filter(case__in=cases)
    end_precedents(own, Precedent.Ending.ERASED)
    own.update(**dict.fromkeys(_WORDS, ""))
    Wording.objects.filter(precedent__in=own).delete()
    Wording.objects.filter(case__in=cases).delete()
    Withdrawal.objects.filter(case__in=cases).update(source="", evidence_id="")
