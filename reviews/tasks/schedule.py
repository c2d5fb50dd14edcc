"""Declares a periodic task, and the queue whose worker runs it."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal

from celery import shared_task
from django.db import close_old_connections

from reviews.database import DATABASE_DOWN

logger = logging.getLogger(__name__)

Queue = Literal["deadlines", "deliveries", "jobs"]
# Each has a worker of its own, so that a slow webhook or a long import never delays a deadline.
QUEUES: tuple[Queue, ...] = ("deadlines", "deliveries", "jobs")

BEAT_SCHEDULE: dict[str, dict[str, Any]] = {}

_LONGEST_GIVING_WAY_SECONDS = 20
_has_its_turn = threading.Event()
_has_its_turn.set()


@contextmanager
def right_of_way() -> Iterator[None]:
    """A process's workers share one interpreter, so the other queues slow down while this lasts."""
    _has_its_turn.clear()
    try:
        yield
    finally:
        _has_its_turn.set()


def periodic(*, seconds: float, queue: Queue) -> Callable[[Callable[[], object]], Any]:
    """The task must be idempotent, since two beats send everything twice, and should end within seconds."""

    def declare(work: Callable[[], object]) -> Any:
        name = f"stopfirst.{work.__name__}"
        # A tick that waited long is dropped: the next one finds the same work in the database.
        options = {"queue": queue, "expires": max(3 * seconds, 15)}
        BEAT_SCHEDULE[name] = {"task": name, "schedule": seconds, "options": options}

        @wraps(work)
        def run() -> None:
            if queue != "deadlines":
                _has_its_turn.wait(_LONGEST_GIVING_WAY_SECONDS)
            try:
                work()
            except DATABASE_DOWN as error:
                logger.error("%s can't use the database: %s", name, error)
            except Exception:
                logger.exception("%s failed", name)
            finally:
                close_old_connections()

        return shared_task(name=name, ignore_result=True)(run)

    return declare
