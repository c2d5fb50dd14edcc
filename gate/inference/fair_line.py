"""A fixed number of places, given out to callers in rotation, so that a busy one can't starve the others."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gate.errors import JudgeBusy


class FairLine:
    def __init__(self, *, places: int, longest_wait: float) -> None:
        self.places = places
        self.taken = 0
        self.waiting = 0
        # Called when a thread starts or stops waiting, for a server that starts another in its place.
        self.on_change: Callable[[], None] = lambda: None
        self._longest_wait = longest_wait
        self._usual_seconds = 0.1
        self._lock = threading.Lock()
        self._lines: dict[str, deque[threading.Event]] = {}  # by caller; the first caller is served next

    @contextmanager
    def place_for(self, caller: str) -> Iterator[None]:
        """Hold a place for a block of work. Raises `JudgeBusy` if the wait is, or would be, too long."""
        if ticket := self._join(caller):
            self._wait(caller, ticket)
        started = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                # Capped, so that one slow first use does not turn the next callers away.
                seconds = min(time.monotonic() - started, self._longest_wait / 2)
                self._usual_seconds += (seconds - self._usual_seconds) / 8
                self._pass_on(caller)

    def _join(self, caller: str) -> threading.Event | None:
        """None if a place was free."""
        with self._lock:
            if self.taken < self.places:
                self.taken += 1
                return None
            rounds = len(self._lines.get(caller, ())) + 1
            ahead = 1 + sum(min(len(line), rounds) for line in self._lines.values())
            if ahead * self._usual_seconds / self.places > self._longest_wait:
                raise JudgeBusy
            self._lines.setdefault(caller, deque()).append(ticket := threading.Event())
            self.waiting += 1
            return ticket

    def _wait(self, caller: str, ticket: threading.Event) -> None:
        try:
            self.on_change()
            is_served = ticket.wait(self._longest_wait)
            self.on_change()
            if not is_served:
                raise JudgeBusy
        except BaseException:
            with self._lock:
                if ticket.is_set():  # the place came just as this thread gave up
                    self._pass_on(caller)
                else:
                    self._leave(caller, ticket)
            raise

    def _leave(self, caller: str, ticket: threading.Event) -> None:
        self._lines[caller].remove(ticket)
        self.waiting -= 1
        if not self._lines[caller]:
            del self._lines[caller]

    def _send_to_back(self, caller: str) -> None:
        if caller in self._lines:
            self._lines[caller] = self._lines.pop(caller)

    def _pass_on(self, last_caller: str) -> None:
        self._send_to_back(last_caller)
        if not self._lines:
            self.taken -= 1
            return
        caller, line = next(iter(self._lines.items()))
        ticket = line[0]
        self._leave(caller, ticket)
        self._send_to_back(caller)
        ticket.set()
