"""Requests take turns on the models. Callers are served in rotation, and none waits long."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gate.inference.fair_line import FairLine

# Whose request this thread is serving. Background work and library calls share the empty name.
current_caller = ContextVar("current_caller", default="")


class Turns:
    def __init__(self, longest_wait: float) -> None:
        self._line = FairLine(places=1, longest_wait=longest_wait)
        self._holder: int | None = None  # a thread id
        self._last_turn = (0, 0.0)  # whose it was, and when it ended

    def are_idle(self) -> bool:
        """Nobody is in line, and no other thread has just had a turn. Background work waits for this."""
        thread, ended = self._last_turn
        return not self._line.taken and (thread == threading.get_ident() or time.monotonic() - ended > 0.5)

    @contextmanager
    def take(self) -> Iterator[None]:
        """Hold the models for a block of work, or raise `JudgeBusy`. Blocks may nest."""
        me = threading.get_ident()
        if self._holder == me:
            yield
            return
        with self._line.place_for(current_caller.get()):
            self._holder = me
            try:
                yield
            finally:
                self._holder, self._last_turn = None, (me, time.monotonic())


_turns = Turns(longest_wait=5.0)
model_turn = _turns.take
models_are_idle = _turns.are_idle
