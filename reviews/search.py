"""Text search over cases: every word typed must occur in the question or the request id."""

import unicodedata
import uuid
from contextlib import suppress

from django.db.models import QuerySet, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from gate.fields import clean_text
from reviews.models import Case

_MOST_WORDS = 8
_LATEST = 6000


def fold(text: str) -> str:
    """Folded once when stored, since SQLite ignores letter case only in ASCII."""
    return unicodedata.normalize("NFKC", clean_text(text)).casefold()


def search_cases(cases: QuerySet[Case], typed: str) -> QuerySet[Case]:
    with suppress(ValueError):
        trace_id = uuid.UUID(typed.strip())
        if Case.objects.filter(trace_id=trace_id).exists():
            return cases.filter(trace_id=trace_id)
    for word in _words(typed):
        cases = cases.filter(text__search_text__contains=word)
    return cases


def search_latest(cases: QuerySet[Case], typed: str) -> QuerySet[Case]:
    """The same search among the latest arrivals alone, which for common words is enough to fill a page.

    It reads each row's text. PostgreSQL would otherwise fetch a common word's every match from its index.
    """
    arrivals = Case.objects.order_by("-created_at").values("created_at")
    cases = cases.filter(created_at__gte=arrivals[_LATEST - 1 : _LATEST])
    for word in _words(typed):
        cases = cases.filter(GreaterThan(StrIndex("text__search_text", Value(word)), 0))
    return cases


def _words(typed: str) -> list[str]:
    return fold(typed[:400]).split()[:_MOST_WORDS]
