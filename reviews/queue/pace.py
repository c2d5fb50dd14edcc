"""Whether the team keeps up: arrivals against cases cleared, and what will expire at this pace."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Q

from gate.policy import Policy
from reviews.models import Person
from reviews.queue.count_cache import cached_if_large
from reviews.queue.listing import cases_of, held_cases
from reviews.states import State

_SHORTEST_WINDOW = timedelta(hours=1)
_LONGEST_WINDOW = timedelta(hours=24)


@dataclass(frozen=True)
class Pace:
    hours: int
    arrived: int
    cleared: int
    expired: int
    held: int
    will_expire: int
    max_open: int | None  # None also for a limited person, since the cap counts cases that they can't see

    @property
    def is_full(self) -> bool:
        return self.max_open is not None and self.held >= self.max_open

    @property
    def is_behind(self) -> bool:
        return self.will_expire > 0


def count_missed(deadlines: Iterable[datetime], now: datetime, per_hour: float) -> int:
    """Work through rising deadlines at a steady pace, and count those that pass before their turn ends."""
    reached = missed = 0
    for deadline in deadlines:
        if reached + 1 <= per_hour * (deadline - now).total_seconds() / 3600:
            reached += 1
        else:
            missed += 1
    return missed


def _measure(person: Person, policy: Policy, now: datetime) -> Pace:
    # The pace that matters is the one over a hold's length.
    window = min(max(policy.hold.timeout or _LONGEST_WINDOW, _SHORTEST_WINDOW), _LONGEST_WINDOW)
    hours = round(window / _SHORTEST_WINDOW)
    since, cases = now - timedelta(hours=hours), cases_of(person)
    left = cases.filter(left_hold_at__gte=since).aggregate(
        total=Count("pk"), expired=Count("pk", filter=Q(state=State.HOLD_EXPIRED))
    )
    cleared = left["total"] - left["expired"]
    # A new workspace has not had the whole window in which to clear cases.
    first = cases.order_by("created_at").values_list("created_at", flat=True).first() or now
    worked = min(max((now - first) / _SHORTEST_WINDOW, 0.25), hours)
    deadlines = list(held_cases(person, now).order_by("due_at").values_list("expires_at", flat=True))
    return Pace(
        hours=hours,
        arrived=cases.filter(created_at__gte=since, first_judgment="HOLD").count(),
        cleared=cleared,
        expired=left["expired"],
        held=len(deadlines),
        will_expire=count_missed(filter(None, deadlines), now, cleared / worked),
        max_open=None if person.is_limited else policy.review.max_open,
    )


def pace_for(person: Person, policy: Policy, now: datetime) -> Pace:
    return cached_if_large(
        person, policy.text, lambda: _measure(person, policy, now), lambda pace: pace.held + pace.arrived
    )
