"""`?wait=`: holding a reply until the case leaves HELD.

A waiting caller keeps a sleeping thread and no database connection. The first one polls for all of them.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import connection

from gate.errors import InvalidInput
from reviews.db import release_connection
from reviews.models import Case
from reviews.states import State

MAX_WAIT_SECONDS = 60
# For each process. Its server has this many threads beyond those for other requests.
MOST_WAITERS = 1000
_POLL_SECONDS = 0.2


def read_wait(typed: str) -> float:
    try:
        seconds = float(typed)
    except ValueError:
        seconds = -1
    if not seconds >= 0:
        raise InvalidInput("wait", "must be a number of seconds, from 0")
    return min(seconds, MAX_WAIT_SECONDS)


@dataclass(eq=False)
class _Waiter:
    case_id: int
    is_done: bool = False
    alarm: threading.Event = field(default_factory=threading.Event)

    def finish(self) -> None:
        self.is_done = True
        self.alarm.set()


class WaitingRoom:
    def __init__(self) -> None:
        self.places = MOST_WAITERS
        # Called when a thread starts or stops waiting, for a server that starts another in its place.
        self.on_change: Callable[[], None] = lambda: None
        self._waiters: list[_Waiter] = []
        self._lock = threading.RLock()

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    def wait(self, case: Case, seconds: float) -> None:
        """Returns at once when every place is taken: the caller sees HELD, and asks again."""
        me, end = _Waiter(case.pk), time.monotonic() + seconds
        with self._lock:
            if len(self._waiters) >= self.places:
                return
            self._waiters.append(me)
        try:
            self.on_change()
            if not connection.in_atomic_block:
                connection.close()
            self._sleep(me, end)
        finally:
            with self._lock:
                self._waiters.remove(me)
                if self._waiters:
                    self._waiters[0].alarm.set()  # it may now be the one that polls
            self.on_change()

    def close(self) -> None:
        """The server is stopping, so everyone gets the case as it stands."""
        with self._lock:
            self.places = 0
            for waiter in self._waiters:
                waiter.finish()

    def _sleep(self, me: _Waiter, end: float) -> None:
        poll_at = 0.0
        while not me.is_done and (now := time.monotonic()) < end:
            is_first = self._waiters[0] is me
            if is_first and now >= poll_at:
                self._finish_those_no_longer_held()
                poll_at = now + _POLL_SECONDS
            me.alarm.wait((min(poll_at, end) if is_first else end) - now)
            me.alarm.clear()

    def _finish_those_no_longer_held(self) -> None:
        with self._lock:
            waiters = list(self._waiters)
        cases = Case.objects.filter(pk__in={waiter.case_id for waiter in waiters})
        moved = set(cases.exclude(state=State.HELD).values_list("pk", flat=True))
        release_connection()
        for waiter in waiters:
            if waiter.case_id in moved:
                waiter.finish()


waiting_room = WaitingRoom()
wait_while_held = waiting_room.wait
