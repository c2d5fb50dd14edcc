"""Whether the team keeps up: arrivals against cases cleared, and what will expire at this pace."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Q

from gate.policy import Calendar, Policy
from gate.policy.calendars import ALWAYS_OPEN
from reviews.queue.count_cache import cached_if_large
from reviews.queue.scope import Scope
from reviews.states import State

WEEK = timedelta(days=7)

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
    deadlines: Iterable[datetime], now: datetime, per_hour: float, calendar: Calendar = ALWAYS_OPEN
) -> int:
    """Work through rising deadlines at `per_hour` cases an open hour, and count those that pass first."""
    reached = missed = 0
    open_time, previous = timedelta(0), now
    for deadline in deadlines:
        open_time += calendar.open_between(previous, deadline)
        previous = deadline
        if reached + 1 <= per_hour * (open_time / _HOUR):
            reached += 1
        else:
            missed += 1
    return missed


def pace_window(policy: Policy) -> timedelta:
    """How far back the pace is measured: a hold's length, or a whole week of office hours."""
    if any(queue.calendar is not ALWAYS_OPEN for queue in policy.queues):
        return WEEK
    return round(min(max(policy.hold.timeout or _DAY, _HOUR), _DAY) / _HOUR) * _HOUR


def count_endings(scope: Scope, since: datetime) -> dict[str, tuple[int, int]]:
    """For each queue, how many holds were cleared and how many expired."""
    left = scope.cases().filter(left_hold_at__gte=since).values_list("queue")
    counts = left.annotate(total=Count("pk"), expired=Count("pk", filter=Q(state=State.HOLD_EXPIRED)))
    return {queue: (total - expired, expired) for queue, total, expired in counts}


def _measure(scope: Scope) -> dict[str, Pace]:
    now, cases = scope.now, scope.cases()
    since = now - pace_window(scope.policy)
    endings = count_endings(scope, since)
    holds = cases.filter(created_at__gte=since, first_judgment="HOLD")
    arrivals = dict(holds.values_list("queue").annotate(Count("pk")))
    # A new workspace has not had the whole window in which to clear cases.
    first = cases.order_by("created_at").values_list("created_at", flat=True).first() or now
    deadlines = defaultdict(list)
    for queue, deadline in scope.held().order_by("due_at").values_list("queue", "expires_at"):
        deadlines[queue].append(deadline)
    paces = {}
    for queue in {*endings, *arrivals, *deadlines}:
        calendar = scope.policy.queue_named(queue).calendar
        cleared, expired = endings.get(queue, (0, 0))
        hours_worked = max(calendar.open_between(max(since, first), now) / _HOUR, 0.25)
        missed = count_missed(filter(None, deadlines[queue]), now, cleared / hours_worked, calendar)
        paces[queue] = Pace(arrivals.get(queue, 0), cleared, expired, len(deadlines[queue]), missed)
    return paces


def pace_by_queue(scope: Scope) -> dict[str, Pace]:
    return cached_if_large(
        scope,
        scope.policy.text,
        lambda: _measure(scope),
        lambda paces: sum(pace.held + pace.arrived for pace in paces.values()),
    )


def total_pace(paces: dict[str, Pace], queues: Collection[str] = ()) -> Pace:
    """With no `queues`, the sum of them all."""
    return sum((pace for queue, pace in paces.items() if not queues or queue in queues), Pace())
