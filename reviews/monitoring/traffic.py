"""Replies and their latency. A process counts in memory, and adds to the stored totals every few seconds."""

import threading
import time
from typing import NoReturn

from django.db import Error, close_old_connections

from reviews.monitoring.tallies import Totals, add_to_stored

_STORE_EVERY_SECONDS = 2

_unstored = Totals()
_lock = threading.Lock()


def count_reply(*, route: str, method: str, status: int, seconds: float | None) -> None:
    with _lock:
        _unstored["replies", route, method, str(status)] += 1
        if seconds is not None:
            _unstored.observe(("latency", route, method), seconds)


def store_traffic() -> None:
    """If the database is down, the counts wait for the next try."""
    with _lock:
        taken = dict(_unstored)
        _unstored.clear()
    if not taken:
        return
    try:
        add_to_stored(taken)
    except Error:
        with _lock:
            _unstored.add(taken)


def keep_storing_traffic() -> NoReturn:
    while True:
        time.sleep(_STORE_EVERY_SECONDS)
        store_traffic()
        close_old_connections()
