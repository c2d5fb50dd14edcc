"""Reads precedents on a person's behalf. A person sees only those of cases that they may see."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from gate.decision.precedents import text_key
from gate.request import Passage
from reviews import clock
from reviews.access import visible_cases, visible_to
from reviews.errors import NotFound
from reviews.models import Case, Person
from reviews.models.precedents import Precedent, PrecedentQuerySet, PrecedentUse, Wording
from reviews.search import fold
from reviews.states import State

EXPIRY_WARNING = timedelta(days=14)
MUCH_USED = 3
STATUSES = ("live", "expiring", "ended", "all")

LARGEST_ID = 2**63 - 1
_MOST_SEARCH_WORDS = 8
_EARLIER_FINDINGS_SHOWN = 5


def visible_precedents(person: Person) -> PrecedentQuerySet:
    return Precedent.objects.filter(visible_to(person, "case"))


def visible_uses(person: Person) -> QuerySet[PrecedentUse]:
    return PrecedentUse.objects.filter(visible_to(person, "case"))


def visible_wordings(person: Person) -> QuerySet[Wording]:
    return Wording.objects.filter(visible_to(person, "case")).order_by("pk")


def _own_uses(person: Person) -> QuerySet[Any, Any]:
    return visible_uses(person).filter(precedent=OuterRef("pk")).values("precedent")


def _use_count(person: Person) -> Coalesce:
    return Coalesce(Subquery(_own_uses(person).annotate(count=Count("pk")).values("count")), 0)


def with_uses(precedents: QuerySet[Precedent], person: Person) -> QuerySet[Any]:
    """Adds `uses` and `last_used_at`, among the cases that the person may see, and the related rows."""
    return precedents.select_related("application", "case", "made_by", "confirmed_by", "ended_by").annotate(
        uses=_use_count(person),
        last_used_at=Subquery(_own_uses(person).annotate(last=Max("at")).values("last")),
    )


def precedent_for_person(person: Person, precedent_id: int | str) -> Any:
    text = str(precedent_id)
    is_id = text.isascii() and text.isdecimal() and len(text) < 20 and int(text) <= LARGEST_ID
    found = with_uses(visible_precedents(person).filter(pk=text), person).first() if is_id else None
    if not found:
        raise NotFound("precedent")
    return found


def with_status(precedents: PrecedentQuerySet, status: str) -> PrecedentQuerySet:
    now = clock.now()
    if status == "ended":
        return precedents.filter(Q(ended_at__isnull=False) | Q(expires_at__lte=now))
    if status == "expiring":
        return precedents.live(now).filter(expires_at__lte=now + EXPIRY_WARNING)
    return precedents.live(now) if status == "live" else precedents


def search_precedents(precedents: PrecedentQuerySet, typed: str) -> PrecedentQuerySet:
    """Every word must occur in the question, the source or the quote, or be a reviewer's name."""
    for word in fold(typed[:400]).split()[:_MOST_SEARCH_WORDS]:
        named = Person.objects.filter(username__iexact=word)
        precedents = precedents.filter(
            Q(search_text__contains=word) | Q(made_by__in=named) | Q(confirmed_by__in=named)
        )
    return precedents


def ordered_ids(precedents: QuerySet[Precedent], order: str, person: Person) -> QuerySet[Any, int]:
    """`order` is "uses", "newest" or "expiry". Sorting ids alone keeps a long list quick."""
    keys = {"uses": [_use_count(person).desc()], "newest": [], "expiry": [F("expires_at").asc()]}[order]
    return precedents.order_by(*keys, "-pk").values_list("pk", flat=True)


def most_used(person: Person, limit: int = 10, cases: QuerySet[Case] | None = None) -> list[Any]:
    """The precedents with the most `uses`, ended ones included. `cases` narrows the uses that count."""
    uses = visible_uses(person).filter(visible_to(person, "precedent__case"))
    uses = uses if cases is None else uses.filter(case__in=cases)
    counts = uses.values_list("precedent").annotate(uses=Count("pk")).order_by("-uses", "precedent")[:limit]
    rows: dict[int, Any] = Precedent.objects.select_related("made_by").in_bulk([pk for pk, _ in counts])
    for pk, count in counts:
        rows[pk].uses = count
    return [rows[pk] for pk, _ in counts]


def much_used_and_expiring(person: Person) -> QuerySet[Any]:
    expiring = with_status(visible_precedents(person), "expiring")
    return with_uses(expiring, person).filter(uses__gte=MUCH_USED).order_by("-uses", "expires_at")


def cases_using(precedent: Precedent, person: Person) -> QuerySet[Case]:
    return visible_cases(person).filter(precedent_uses__precedent=precedent)


def open_allows(cases: QuerySet[Case]) -> QuerySet[Case]:
    return cases.filter(state__in=(State.ALLOWED, State.ANSWERING), expires_at__gt=clock.now())


def earlier_findings(person: Person, case: Case, passages: Sequence[Passage]) -> dict[str, list[Precedent]]:
    """For each evidence id, the most used live verdicts on the same text for other questions."""
    keys = {passage.evidence_id: text_key(passage.text) for passage in passages}
    if not Precedent.objects.filter(text_key__in=keys.values(), application=case.application_id).exists():
        return {}  # the usual case, and much cheaper to ask than what follows
    on_this_question = Wording.objects.filter(precedent=OuterRef("pk"), question_key=case.question_key)
    on_texts = (
        visible_precedents(person).live().filter(text_key__in=keys.values(), application=case.application_id)
    )
    others = on_texts.exclude(verdict="").exclude(Exists(on_this_question))
    by_text: dict[str, list[Precedent]] = {}
    for row in others.select_related("made_by").order_by(_use_count(person).desc(), "-pk")[: 20 * len(keys)]:
        by_text.setdefault(row.text_key, []).append(row)
    return {name: by_text[key][:_EARLIER_FINDINGS_SHOWN] for name, key in keys.items() if key in by_text}
