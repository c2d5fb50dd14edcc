"""Beat's schedulers. Neither keeps a file, since a truncated one would stop beat from starting.

Both skip ticks, which is safe: a tick carries nothing, and the next one finds the same work in the database.
"""

import math
import time
from typing import Any

from celery.beat import ScheduleEntry, Scheduler
from django.db import Error, close_old_connections

from reviews.tasks.activity import seconds_idle
from reviews.tasks.schedule import IDLE_SWEEP_SECONDS, URGENT_WHEN

# Far more than running workers ever leave waiting, since ticks expire.
MOST_WAITING_TICKS = 500
_LONGEST_IDLE_GAP_SECONDS = 30
_TICK_SECONDS = 1.0


class RedisScheduler(Scheduler):  # type: ignore[misc]
    """Sends nothing to a queue that no worker is emptying."""

    def apply_async(self, entry: ScheduleEntry, producer: Any = None, **options: Any) -> Any:
        waiting = producer.channel.queue_declare(entry.options["queue"]).message_count
        return super().apply_async(entry, producer, **options) if waiting < MOST_WAITING_TICKS else None


def _is_urgent(task: str) -> bool:
    if task not in URGENT_WHEN:
        return False
    try:
        return URGENT_WHEN[task]()
    except Error:
        return True  # the task will report it
    finally:
        close_old_connections()


class EmbeddedScheduler(Scheduler):  # type: ignore[misc]
    """Backs off while the server is idle. A request, or a task that changes a row, restores the full rate."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self._sent_at: dict[str, float] = {}
        super().__init__(*args, **options)

    def is_needed(self, entry: ScheduleEntry, now: float) -> bool:
        waited = now - self._sent_at.get(entry.name, -math.inf) + _TICK_SECONDS / 2
        if waited < entry.schedule.seconds:
            return False
        longest = IDLE_SWEEP_SECONDS if entry.options["queue"] == "deadlines" else _LONGEST_IDLE_GAP_SECONDS
        return waited >= min(seconds_idle() / 2, longest) or _is_urgent(entry.name)

    def tick(self) -> float:
        """Looks at all tasks in one pass. Celery's own tick wakes for each, which took 1% of an idle core."""
        now = time.monotonic()
        for entry in self.schedule.values():
            if self.is_needed(entry, now):
                self._sent_at[entry.name] = now
                self.apply_entry(entry, producer=self.producer)
        return max(now + _TICK_SECONDS - time.monotonic(), 0)
