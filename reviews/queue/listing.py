"""Which held cases a person is looking at, and how many there are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Left

from gate.fields import clean_text, read_choice
from gate.request import ROUTE_REASONS
from reviews.access import visible_applications, visible_cases
from reviews.models import Case, Person
from reviews.queue.count_cache import cached_if_large
from reviews.search import search_cases
from reviews.states import State

PAGE_SIZE = 50
EXPIRING_SOON = timedelta(hours=1)
LANES = {"": "Both lanes", "REVIEW": "Review", "HOLD": "Hold"}
VIEWS = {"": "All", "mine": "Mine", "unclaimed": "Unclaimed", "expiring": "Expiring soon"}
CONFIDENCE_LEVELS = ("low", "medium", "high")

_CHOICES = {"lane": LANES, "view": VIEWS, "route": ROUTE_REASONS, "confidence": CONFIDENCE_LEVELS}
_ROW_COLUMNS = (
    "trace_id",
    "reason_code",
    "expires_at",
    "claim_expires_at",
    "claimed_by_id",
    "second_reader_id",
)


@dataclass(frozen=True)
class Selection:
    """The fields are the queue's URL parameters. An empty one selects everything."""

    lane: str = ""
    view: str = ""
    reason: str = ""
    route: str = ""
    application: str = ""
    confidence: str = ""
    intent: str = ""
    q: str = ""

    @classmethod
    def parse(cls, parameters: Mapping[str, Any]) -> "Selection":
        given = {name: clean_text(parameters.get(name, "")[:400]).strip() for name in vars(cls())}
        for name, choices in _CHOICES.items():
            if given[name]:
                read_choice(given[name], name, [choice for choice in choices if choice])
        return cls(**given)

    @property
    def is_filtered(self) -> bool:
        return replace(self, lane="", view="") != Selection()

    def query(self, **changes: object) -> str:
        """With its question mark, or empty."""
        stated = {name: value for name, value in (vars(self) | changes).items() if value}
        return f"?{urlencode(stated)}" if stated else ""


def cases_of(person: Person, application: str = "") -> QuerySet[Case]:
    """Adding 0 makes the planner go by an index of times, not through all of an application's history."""
    if not (person.is_limited or application):
        return visible_cases(person)
    applications = visible_applications(person).filter(**({"name": application} if application else {}))
    return Case.objects.alias(owner=F("application_id") + 0).filter(owner__in=applications.values("pk"))


def held_cases(person: Person, now: datetime, application: str = "") -> QuerySet[Case]:
    """An overdue case is out of the queue from its deadline on, whether or not beat has swept."""
    return cases_of(person, application).filter(state=State.HELD, due_at__gt=now)


def unclaimed(now: datetime) -> Q:
    return Q(claim_expires_at=None) | Q(claim_expires_at__lte=now)


def claimed_ids(person: Person, now: datetime) -> list[int]:
    """Asked on its own, this reads the small index of leases. Among other conditions it scans the queue."""
    return list(Case.objects.filter(claim_expires_at__gt=now, claimed_by=person).values_list("pk", flat=True))


def _in_view(cases: QuerySet[Case], view: str, person: Person, now: datetime) -> QuerySet[Case]:
    if view == "mine":
        return cases.filter(pk__in=claimed_ids(person, now), claimed_by=person)
    if view == "expiring":
        return cases.filter(due_at__lte=now + EXPIRING_SOON)
    return cases.filter(unclaimed(now)) if view == "unclaimed" else cases


def _filtered(person: Person, selection: Selection, now: datetime) -> QuerySet[Case]:
    wanted = {
        "reason_code": selection.reason,
        "route_reason": selection.route,
        "confidence_level": selection.confidence,
        "intent_hint__icontains": selection.intent,
    }
    cases = held_cases(person, now, selection.application)
    cases = cases.filter(**{lookup: value for lookup, value in wanted.items() if value})
    return search_cases(cases, selection.q) if selection.q else cases


def selected_cases(person: Person, selection: Selection, now: datetime) -> QuerySet[Case]:
    """Most urgent first."""
    cases = _in_view(_filtered(person, selection, now), selection.view, person, now)
    return (cases.filter(lane=selection.lane) if selection.lane else cases).order_by("due_at", "id")


@dataclass(frozen=True)
class Counts:
    """How many cases pass the filters, in each lane and view."""

    by_lane: Mapping[str, Mapping[str, int]]

    def of(self, lane: str, view: str) -> int:
        return sum(counts[view] for name, counts in self.by_lane.items() if lane in ("", name))

    def with_others(self, lane: str) -> int:
        return self.of(lane, "") - self.of(lane, "unclaimed") - self.of(lane, "mine")


def count_cases(person: Person, selection: Selection, now: datetime) -> Counts:
    """Claims are counted apart, since they are few and change often."""
    cases = _filtered(person, selection, now)
    soon = Count("pk", filter=Q(due_at__lte=now + EXPIRING_SOON))
    leased = cases.filter(pk__in=Case.objects.filter(claim_expires_at__gt=now))
    holders = list(leased.values_list("lane", "claimed_by_id"))
    totals = cases.values_list("lane").annotate(Count("pk"), soon=soon)
    lanes = (
        list(totals)
        if selection.is_filtered
        else cached_if_large(person, "lanes", lambda: list(totals), lambda rows: sum(row[1] for row in rows))
    )
    return Counts(
        {
            lane: {
                "": total,
                "mine": holders.count((lane, person.pk)),
                "unclaimed": total - sum(held_in == lane for held_in, _ in holders),
                "expiring": expiring,
            }
            for lane, total, expiring in lanes
        }
    )


def queue_rows(person: Person, selection: Selection, now: datetime, page: int) -> list[dict[str, Any]]:
    named = ("intent_hint", "application__name", "claimed_by__username")
    rows = selected_cases(person, selection, now).values(
        *_ROW_COLUMNS, *named, question=Left("text__user_query", 300)
    )
    return [dict(row) for row in rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]]
