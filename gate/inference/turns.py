"""Requests take turns on the models. Callers are served in rotation, and none waits long."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from gate.inference.fair_line import FairLine

# Whose request this thread is serving. Background work and library calls share the empty name.
current_caller = ContextVar("current_caller", default="")

_Item = TypeVar("_Item")


class Turns:
    def __init__(self, longest_wait: float) -> None:
        self._line = FairLine(places=1, longest_wait=longest_wait)
        self._is_held_here = ContextVar("is_held_here", default=False)
        self._last_turn = (0, 0.0)  # whose it was, and when it ended

    def are_idle(self) -> bool:
        """Nobody is in line, and no other thread has just had a turn. Background work waits for this."""
        thread, ended = self._last_turn
        return not self._line.taken and (thread == threading.get_ident() or time.monotonic() - ended > 0.5)

    @contextmanager
    def take(self) -> Iterator[None]:
        """Hold the models for a block of work, or raise `JudgeBusy`. Blocks may nest."""
        if self._is_held_here.get():
            yield
            return
        with self._line.place_for(current_caller.get()):
            token = self._is_held_here.set(True)
            try:
                yield
            finally:
                self._is_held_here.reset(token)
                self._last_turn = (threading.get_ident(), time.monotonic())

    def run_side_by_side(self, work: Callable[[_Item], object], items: Iterable[_Item], threads: int) -> None:
        """Several threads share one turn. Models this small keep the cores busier that way."""
        with self.take(), ThreadPoolExecutor(threads, "model", self._is_held_here.set, (True,)) as pool:
            list(pool.map(work, items))


_turns = Turns(longest_wait=5.0)
model_turn = _turns.take
run_side_by_side = _turns.run_side_by_side
models_are_idle = _turns.are_idle
