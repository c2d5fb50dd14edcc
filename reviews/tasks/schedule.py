"""Declares a periodic task, and the queue whose worker runs it."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal

from celery import shared_task
from django.db import close_old_connections, connection

from reviews.db import DATABASE_DOWN
from reviews.tasks.activity import note_writes

logger = logging.getLogger(__name__)

TaskQueue = Literal["deadlines", "deliveries", "jobs"]
# Each has a worker of its own, so that a slow webhook or a long import never delays a deadline.
QUEUES: tuple[TaskQueue, ...] = ("deadlines", "deliveries", "jobs")

# Even with nothing due, the sweep runs this often, to show that it is alive.
IDLE_SWEEP_SECONDS = 5

BEAT_SCHEDULE: dict[str, dict[str, Any]] = {}

# Tasks that must be punctual even on an idle server, and a cheap test of whether each has work.
URGENT_WHEN: dict[str, Callable[[], bool]] = {}

_LONGEST_PAUSE_SECONDS = 20
_others_may_run = threading.Event()
_others_may_run.set()


@contextmanager
def pausing_other_queues() -> Iterator[None]:
    """A process's workers share one interpreter, so the other queues start no task while this lasts."""
    _others_may_run.clear()
    try:
        yield
    finally:
        _others_may_run.set()


def periodic(
    *, seconds: float, queue: TaskQueue, urgent_when: Callable[[], bool] | None = None
) -> Callable[[Callable[[], object]], Any]:
    """The task must be idempotent, since two beats send everything twice, and should end within seconds."""

    def declare(work: Callable[[], object]) -> Any:
        name = f"stopfirst.{work.__name__}"
        # A tick that waited long is dropped: the next one finds the same work in the database.
        options = {"queue": queue, "expires": max(3 * seconds, 15)}
        BEAT_SCHEDULE[name] = {"task": name, "schedule": seconds, "options": options}
        if urgent_when:
            URGENT_WHEN[name] = urgent_when

        @wraps(work)
        def run() -> None:
            if queue != "deadlines":
                _others_may_run.wait(_LONGEST_PAUSE_SECONDS)
            try:
                with connection.execute_wrapper(note_writes):
                    work()
            except DATABASE_DOWN as error:
                logger.error("%s can't use the database: %s", name, error)
            except Exception:
                logger.exception("%s failed", name)
            finally:
                close_old_connections()

        return shared_task(name=name, ignore_result=True)(run)

    return declare
