"""Every open queue page asks for its figures each five seconds, so they are cached for up to 30."""

from collections.abc import Callable
from hashlib import sha256
from typing import TypeVar, cast

from django.core.cache.backends.locmem import LocMemCache

from reviews.models import Event
from reviews.queue.scope import QueueScope

_T = TypeVar("_T")
_MANY = 1_000
_figures = LocMemCache("queue-figures", {"TIMEOUT": 30})
_LATEST_HASHES = Event.objects.order_by("-pk").values_list("hash", flat=True)


def _key(scope: QueueScope, about: object) -> str:
    """People who see the same applications and queues share their figures."""
    applications = sorted(scope.applications) if scope.person.is_limited else None
    return sha256(repr((applications, sorted(scope.hidden), about)).encode()).hexdigest()


def cached_until_change(scope: QueueScope, about: object, count: Callable[[], _T]) -> _T:
    """Whatever happens to a case adds an event, so the latest event tells whether anything has."""
    moment = _LATEST_HASHES.first(), scope.now.replace(second=0, microsecond=0)
    return cast(_T, _figures.get_or_set(_key(scope, (about, moment)), count))


def cached_if_large(
    scope: QueueScope, about: object, count: Callable[[], _T], size: Callable[[_T], int]
) -> _T:
    """Counts over a large queue are slow to take and slow to change, so they may lag."""
    key = _key(scope, about)
    figures: _T | None = _figures.get(key)
    if figures is None:
        figures = count()
        if size(figures) > _MANY:
            _figures.set(key, figures)
    return figures
