"""Celery's workers and beat, as threads."""

import threading
from collections.abc import Iterable

from celery.beat import EmbeddedService
from django.conf import settings

from gate.errors import InvalidInput
from stopfirst_site.celery import app
from stopfirst_site.threads import thread


def require_redis() -> None:
    if not settings.REDIS_URL:
        raise InvalidInput(
            "STOPFIRST_REDIS_URL",
            "is not set. Without Redis, `stopfirst serve` runs the workers and beat itself",
        )


def worker_threads(queues: Iterable[str]) -> list[threading.Thread]:
    threads = []
    for queue in queues:
        # Each worker needs an app of its own, since selecting a queue changes the app.
        own_app = type(app)(
            f"stopfirst-{queue}", fixups=[], set_as_current=False, changes=dict(app.conf.changes)
        )
        worker = own_app.WorkController(
            hostname=f"{queue}@stopfirst",
            queues=[queue],
            pool_cls="solo",
            concurrency=1,
            use_eventloop=False,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        )
        threads.append(thread(f"worker for {queue}", worker.start))
    return threads


def beat_thread() -> threading.Thread:
    beat: threading.Thread = EmbeddedService(app, thread=True, scheduler_cls=app.conf.beat_scheduler)
    return beat
