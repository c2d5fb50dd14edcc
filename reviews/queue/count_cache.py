"""Counts over a large queue are slow to take and slow to change, so they are cached for 30 seconds."""

from collections.abc import Callable
from hashlib import sha256
from typing import TypeVar

from django.core.cache.backends.locmem import LocMemCache

from reviews.queue.scope import Scope

_T = TypeVar("_T")
_MANY = 1_000
_figures = LocMemCache("queue-figures", {"TIMEOUT": 30})


def cached_if_large(scope: Scope, about: object, count: Callable[[], _T], size: Callable[[_T], int]) -> _T:
    """People who see the same applications and queues share their figures."""
    person = scope.person
    applications = sorted(person.applications.values_list("pk", flat=True)) if person.is_limited else None
    key = sha256(repr((applications, sorted(scope.hidden), about)).encode()).hexdigest()
    figures: _T | None = _figures.get(key)
    if figures is None:
        figures = count()
        if size(figures) > _MANY:
            _figures.set(key, figures)
    return figures
