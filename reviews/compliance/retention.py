"""Erases the text of cases that closed longer ago than the retention period, and of previews as old."""

import time
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet

from gate.errors import InvalidInput
from reviews import clock
from reviews.access import BEAT
from reviews.db import lock_available_rows, write_transaction
from reviews.ledger.admin_log import log_admin_action
from reviews.lifecycle.erase import (
    announce_erasure,
    empty_write_ahead_log,
    erase_locked,
    finish_erasure,
    last_erasure,
)
from reviews.models import Case
from reviews.models.checkpoints import Retention
from reviews.models.policies import Preview
from reviews.policies.previews import erase_previews

MAX_RETENTION_DAYS = 36_500
_BATCH = 200
_KEEP_FINISHING_FOR = timedelta(minutes=10)


def retention_days() -> int | None:
    return Retention.objects.values_list("days", flat=True).first()


def set_retention(*, days: int | None, actor: str) -> None:
    """None keeps text for ever."""
    if days is not None and not 1 <= days <= MAX_RETENTION_DAYS:
        raise InvalidInput("days", f"must be from 1 to {MAX_RETENTION_DAYS:,}")
    with write_transaction():
        if days is None:
            Retention.objects.all().delete()
        else:
            Retention.objects.update_or_create(pk=1, defaults={"days": days})
        log_admin_action(
            actor=actor, action="retention.set", subject=f"{days} days" if days else "keep for ever"
        )


def cases_past_retention(days: int) -> QuerySet[Case]:
    cutoff = clock.now() - timedelta(days=days)
    return Case.objects.filter(
        closed_at__isnull=False, closed_at__lte=cutoff, erased_at=None, legal_hold=False
    )


def _previews_past_retention(days: int) -> QuerySet[Preview]:
    held = Case.objects.filter(
        application=OuterRef("application"), request_id=OuterRef("request_id"), legal_hold=True
    )
    cutoff = clock.now() - timedelta(days=days)
    return Preview.objects.filter(~Exists(held), created_at__lte=cutoff, erased_at=None)


def _erase_batch(days: int) -> int:
    previews = list(_previews_past_retention(days).values_list("pk", flat=True)[:_BATCH])
    due = cases_past_retention(days).order_by("closed_at")
    if not previews and not due.exists():
        return 0
    with write_transaction():
        cases = list(lock_available_rows(due)[:_BATCH])
        if cases:
            erase_locked(cases, actor=BEAT, why="retention")
        if erased_previews := erase_previews(Preview.objects.filter(pk__in=previews)):
            announce_erasure()
    return len(cases) + erased_previews


def apply_retention(*, seconds: float = float("inf")) -> int:
    """Returns how many cases and previews it erased in about `seconds`."""
    total, stop_at = 0, time.monotonic() + seconds
    while time.monotonic() < stop_at and (days := retention_days()) and (erased := _erase_batch(days)):
        total += erased
        time.sleep(0.005)  # lets waiting writers in between batches
    if total:
        finish_erasure()
    elif (last := last_erasure()) and clock.now() - last < _KEEP_FINISHING_FOR:
        empty_write_ahead_log()  # an earlier try may have timed out behind a reader
    return total
