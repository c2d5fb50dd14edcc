"""Whether the team keeps up: arrivals against cases cleared, and what will expire at this pace."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Count

from gate.policy import Calendar, Policy
from gate.policy.calendars import ALWAYS_OPEN
from reviews.queue.copies import GROUP_FIELDS, groups_copies
from reviews.queue.count_cache import cached_if_large, cached_until_change
from reviews.queue.scope import QueueScope
from reviews.states import State

WEEK = timedelta(days=7)
Ending = Literal["by_hand", "by_precedent", "expired"]

_HOUR = timedelta(hours=1)
_DAY = timedelta(hours=24)


@dataclass(frozen=True)
class Pace:
    """The figures of one queue, or the sum of several."""

    arrived: int = 0
    cleared: int = 0
    expired: int = 0
    held: int = 0
    will_expire: int = 0

    def __add__(self, other: "Pace") -> "Pace":
        return Pace(**{name: count + getattr(other, name) for name, count in vars(self).items()})


def count_missed(
    waiting: Iterable[tuple[datetime, Hashable]],
    now: datetime,
    per_hour: float,
    calendar: Calendar = ALWAYS_OPEN,
) -> int:
    """Work through rising deadlines at `per_hour` reviews an open hour, and count those that pass first.

    Each deadline comes with its question. One review settles every case of that question that still waits.
    """
    reviewed, missed = set[Hashable](), 0
    open_time, previous = timedelta(0), now
    for deadline, question in waiting:
        if question in reviewed:
            continue
        open_time += calendar.open_between(previous, deadline)
        previous = deadline
        if len(reviewed) + 1 <= per_hour * (open_time / _HOUR):
            reviewed.add(question)
        else:
            missed += 1
    return missed


def pace_window(policy: Policy) -> timedelta:
    """How far back the pace is measured: a hold's length, or a whole week of office hours."""
    if any(queue.calendar is not ALWAYS_OPEN for queue in policy.queues):
        return WEEK
    return round(min(max(policy.hold.timeout or _DAY, _HOUR), _DAY) / _HOUR) * _HOUR


def count_endings(scope: QueueScope, since: datetime) -> dict[str, Counter[Ending]]:
    """For each queue, how its holds ended."""
    left = scope.cases().filter(left_hold_at__gte=since).values_list("queue", "state", "review_saved")
    endings: dict[str, Counter[Ending]] = defaultdict(Counter)
    for queue, state, is_by_precedent, count in left.annotate(Count("pk")):
        ending: Ending = "by_precedent" if is_by_precedent else "by_hand"
        endings[queue]["expired" if state == State.HOLD_EXPIRED else ending] += count
    return endings


def _waiting(scope: QueueScope) -> dict[str, list[tuple[datetime | None, Hashable]]]:
    """For each queue, its cases' deadlines in order, each with a value that only its copies share."""
    waiting: dict[str, list[tuple[datetime | None, Hashable]]] = defaultdict(list)
    is_grouped = groups_copies(scope.policy)
    rows = scope.held().order_by("due_at").values_list("expires_at", *GROUP_FIELDS)
    for number, (deadline, application, queue, key) in enumerate(rows):
        waiting[queue].append((deadline, (application, key) if is_grouped and key else number))
    return waiting


def _measure(scope: QueueScope) -> dict[str, Pace]:
    now, cases = scope.now, scope.cases()
    since = now - pace_window(scope.policy)
    endings, waiting = count_endings(scope, since), _waiting(scope)
    holds = cases.filter(created_at__gte=since, first_judgment="HOLD")
    arrivals = dict(holds.values_list("queue").annotate(Count("pk")))
    # A new workspace has not had the whole window in which to clear cases.
    first = cases.order_by("created_at").values_list("created_at", flat=True).first() or now
    paces = {}
    for queue in {*endings, *arrivals, *waiting}:
        calendar, ended = scope.policy.queue_named(queue).calendar, endings[queue]
        hours_worked = max(calendar.open_between(max(since, first), now) / _HOUR, 0.25)
        with_deadline = [(deadline, question) for deadline, question in waiting[queue] if deadline]
        paces[queue] = Pace(
            arrived=arrivals.get(queue, 0),
            cleared=ended["by_hand"] + ended["by_precedent"],
            expired=ended["expired"],
            held=len(waiting[queue]),
            will_expire=count_missed(with_deadline, now, ended["by_hand"] / hours_worked, calendar),
        )
    return paces


def pace_by_queue(scope: QueueScope) -> dict[str, Pace]:
    return cached_if_large(
        scope,
        scope.policy.text,
        lambda: cached_until_change(scope, scope.policy.text, lambda: _measure(scope)),
        lambda paces: sum(pace.held + pace.arrived for pace in paces.values()),
    )


def total_pace(paces: dict[str, Pace], queues: Collection[str] = ()) -> Pace:
    """With no `queues`, the sum of them all."""
    return sum((pace for queue, pace in paces.items() if not queues or queue in queues), Pace())
