"""Previews sent from a background thread, so that trying the gate cannot slow or break the application."""

import atexit
import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

logger = logging.getLogger(__name__)

_MAX_WAITING = 1_000
_SECONDS_AT_EXIT = 5


class PreviewTap:
    """Counts what it `sent`, what `failed`, and what it `dropped` because too many were waiting."""

    def __init__(self, post: Callable[[dict[str, Any]], object]) -> None:
        self.sent = self.failed = self.dropped = 0
        self._post = post
        self._waiting: deque[dict[str, Any]] = deque()
        self._changed = threading.Condition()
        self._sender: threading.Thread | None = None

    def offer(self, build: Callable[[], dict[str, Any]]) -> None:
        """Queue the request that `build` returns. Never blocks and never raises."""
        try:
            body = build()
        except Exception as error:
            self._count_failure(error)
            return
        with self._changed:
            if len(self._waiting) >= _MAX_WAITING:
                self.dropped += 1
                return
            self._waiting.append(body)
            if not (self._sender and self._sender.is_alive()):
                self._sender = threading.Thread(target=self._drain, name="stopfirst-previews", daemon=True)
                self._sender.start()
                atexit.register(self.flush)

    def flush(self, timeout: float = _SECONDS_AT_EXIT) -> bool:
        """Wait for the queue to empty, and say whether it did."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, timeout)

    def _drain(self) -> None:
        while True:
            try:
                self._post(self._waiting[0])
                self.sent += 1
            except Exception as error:
                self._count_failure(error)
            with self._changed:
                self._waiting.popleft()
                if not self._waiting:
                    self._sender = None
                    atexit.unregister(self.flush)
                    self._changed.notify_all()
                    return

    def _count_failure(self, error: Exception) -> None:
        with self._changed:
            self.failed += 1
        logger.warning("A preview was not recorded: %s", error)
