"""The in-memory caches that hold users' text, so that an erasure can empty them."""

from collections.abc import Callable
from typing import Protocol, TypeVar


class _Cache(Protocol):
    def cache_clear(self) -> None: ...


_C = TypeVar("_C", bound=_Cache)
_clearers: list[Callable[[], object]] = []


def on_erasure(clear: Callable[[], object]) -> None:
    _clearers.append(clear)


def holds_text(cache: _C) -> _C:
    """Goes above `lru_cache`."""
    on_erasure(cache.cache_clear)
    return cache


def forget_texts() -> None:
    for clear in _clearers:
        clear()
