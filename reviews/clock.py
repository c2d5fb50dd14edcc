"""The current time, as operations read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

_fixed: ContextVar[datetime | None] = ContextVar("fixed_time", default=None)


def now() -> datetime:
    return _fixed.get() or datetime.now(UTC)


@contextmanager
def fixed_at(moment: datetime) -> Iterator[None]:
    """For this thread alone. The demo uses it to date its sample history."""
    token = _fixed.set(moment)
    try:
        yield
    finally:
        _fixed.reset(token)
