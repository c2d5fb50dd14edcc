"""A process's long-lived threads, and the main thread that watches over them."""

import logging
import signal
import threading
from collections.abc import Callable

logger = logging.getLogger(__name__)


def thread(name: str, work: Callable[[], object]) -> threading.Thread:
    return threading.Thread(name=name, target=work, daemon=True)


def supervise(threads: list[threading.Thread]) -> int:
    """Run until told to stop. If a thread dies, exit: a server with no sweep must not look healthy."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    for each in threads:
        each.start()
    while not stopping.wait(0.5):
        if dead := [each.name for each in threads if not each.is_alive()]:
            logger.critical("Stopping, because the %s thread ended.", dead[0])
            return 1
    return 0
