"""The deadline sweep. It is idempotent, so any number of beats and workers may run it."""

import logging
import math
import time
from datetime import datetime, timedelta

from django.db.models import QuerySet

from gate.decision import events
from reviews import clock
from reviews.access import BEAT
from reviews.db import DATABASE_DOWN, lock_available_rows, write_transaction
from reviews.lifecycle.commit import Change, commit
from reviews.lifecycle.escalate import escalate_waiting_cases
from reviews.models import Case, Heartbeat
from reviews.states import State, TerminalReason

logger = logging.getLogger(__name__)

SWEEP_IS_LATE_AFTER = timedelta(seconds=30)
_BATCH = 400


def overdue_cases(now: datetime) -> QuerySet[Case]:
    return Case.objects.filter(closed_at=None, expires_at__lte=now)


def _expiry(case: Case, now: datetime) -> Change:
    end = State.HOLD_EXPIRED if case.state == State.HELD else State.CLOSED
    event = events.Expire(was=case.state, swept_at=now.isoformat())
    # The case ended at its deadline, however late the sweep is.
    return Change(
        case, BEAT, case.expires_at or now, [event], {"state": end, "terminal_reason": TerminalReason.TIMEOUT}
    )


def _expire(cases: QuerySet[Case], now: datetime) -> int:
    with write_transaction():
        taken = list(lock_available_rows(cases)[:_BATCH])
        commit(*(_expiry(case, now) for case in taken))
    return len(taken)


def _expire_singly(cases: QuerySet[Case], now: datetime, bad: list[int]) -> int:
    """One bad row must not jam the sweep."""
    expired = 0
    for pk in list(cases.values_list("pk", flat=True)[:_BATCH]):
        try:
            expired += _expire(cases.filter(pk=pk), now)
        except DATABASE_DOWN:
            raise
        except Exception:
            logger.exception("Case row %s can't be expired", pk)
            bad.append(pk)
    return expired


def sweep_deadlines(*, seconds: float = math.inf) -> int:
    """Close overdue cases for at most `seconds`, then escalate long waits. Returns how many it closed."""
    total, stop_at = 0, time.monotonic() + seconds
    bad: list[int] = []
    while True:
        now, known_bad = clock.now(), len(bad)
        due = overdue_cases(now).exclude(pk__in=bad).order_by("expires_at")
        try:
            expired = _expire(due, now)
        except DATABASE_DOWN:
            raise
        except Exception:
            expired = _expire_singly(due, now, bad)
        total += expired
        with write_transaction():
            Heartbeat.mark("sweep")
        if (expired < _BATCH and len(bad) == known_bad) or time.monotonic() > stop_at:
            escalate_waiting_cases()
            return total
        time.sleep(0.005)  # lets waiting writers in between batches


def last_sweep() -> datetime | None:
    return Heartbeat.last("sweep")


def sweep_is_late() -> bool:
    last = last_sweep()
    return last is None or clock.now() - last > SWEEP_IS_LATE_AFTER
