"""Requests take turns on the models, first come first served, and never wait long."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from gate.errors import JudgeBusy


class Turns:
    def __init__(self, longest_wait: float) -> None:
        self._longest_wait = longest_wait
        self._changed = threading.Condition()
        self._line: deque[int] = deque()  # thread ids; the first has the turn
        self._usual_seconds = 0.1
        self._last_turn = (0, 0.0)  # whose it was, and when it ended

    def are_idle(self) -> bool:
        """Nobody is in line, and no other thread has just had a turn. Background work waits for this."""
        thread, ended = self._last_turn
        return not self._line and (thread == threading.get_ident() or time.monotonic() - ended > 0.5)

    @contextmanager
    def take(self) -> Iterator[None]:
        """Hold the models for a block of work, or raise `JudgeBusy`. Blocks may nest."""
        if not self._wait_in_line():
            yield
            return
        started = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                # Capped, so that one slow first use does not turn the next callers away.
                seconds = min(time.monotonic() - started, self._longest_wait / 2)
                self._usual_seconds += (seconds - self._usual_seconds) / 8
                self._last_turn = (self._line.popleft(), time.monotonic())
                self._changed.notify_all()

    def _wait_in_line(self) -> bool:
        """False if this thread has the turn already."""
        me = threading.get_ident()
        with self._changed:
            if self._line and self._line[0] == me:
                return False
            if len(self._line) * self._usual_seconds > self._longest_wait:
                raise JudgeBusy
            self._line.append(me)
            try:
                if not self._changed.wait_for(lambda: self._line[0] == me, self._longest_wait):
                    raise JudgeBusy
            except BaseException:
                self._line.remove(me)
                self._changed.notify_all()
                raise
            return True


_turns = Turns(longest_wait=5.0)
model_turn = _turns.take
models_are_idle = _turns.are_idle
