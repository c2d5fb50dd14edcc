"""How each queue is doing, for the team view."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min

from reviews.models.queue import Membership
from reviews.queue.pace import WEEK, Pace, count_endings, pace_by_queue
from reviews.queue.scope import QueueScope


@dataclass(frozen=True)
class QueueStanding:
    name: str
    is_private: bool
    is_in_policy: bool
    opens_at: datetime | None  # None while it is open
    members: list[str]
    backlog: int
    escalated: int
    oldest_arrival: datetime | None
    settled: int  # in the last week, like `expired`
    expired: int
    will_expire: int

    @property
    def share_in_time(self) -> float | None:
        ended = self.settled + self.expired
        return self.settled / ended if ended else None


def queue_standings(scope: QueueScope, private: frozenset[str]) -> list[QueueStanding]:
    """The policy's queues that the person sees, then those that it has dropped and that still hold cases."""
    totals = scope.held().values_list("queue").annotate(Count("pk"), Count("escalated_at"), Min("created_at"))
    held = {queue: (backlog, escalated, oldest) for queue, backlog, escalated, oldest in totals}
    endings, paces = count_endings(scope, scope.now - WEEK), pace_by_queue(scope)
    members = defaultdict(list)
    memberships = Membership.objects.filter(person__is_active=True).order_by("person__username")
    for queue, username in memberships.values_list("queue", "person__username"):
        members[queue].append(username)
    standings = []
    for name in dict.fromkeys([*scope.queues, *sorted(held)]):
        calendar = scope.policy.queue_named(name).calendar
        backlog, escalated, oldest = held.get(name, (0, 0, None))
        ended = endings[name]
        standings.append(
            QueueStanding(
                name=name,
                is_private=name in private,
                is_in_policy=name in scope.queues,
                opens_at=None if calendar.is_open(scope.now) else calendar.next_open(scope.now),
                members=members[name],
                backlog=backlog,
                escalated=escalated,
                oldest_arrival=oldest,
                settled=ended["by_hand"] + ended["by_precedent"],
                expired=ended["expired"],
                will_expire=paces.get(name, Pace()).will_expire,
            )
        )
    return standings
