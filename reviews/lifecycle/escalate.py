"""Marks the held cases that have waited longer than their queue allows. Each is escalated once."""

from gate.decision import events
from reviews import clock
from reviews.access import BEAT
from reviews.db import lock_available_rows, write_transaction
from reviews.lifecycle.commit import Change, commit
from reviews.models import Case

_BATCH = 400


def escalate_waiting_cases() -> int:
    """Takes one batch, and leaves any others for the next call. Returns how many it escalated."""
    now = clock.now()
    due = Case.objects.filter(escalate_at__lte=now).exclude(expires_at__lte=now)
    if not due.exists():
        return 0
    fields = {"escalate_at": None, "escalated_at": now}
    with write_transaction():
        cases = list(lock_available_rows(due.order_by("escalate_at"))[:_BATCH])
        commit(*(Change(case, BEAT, now, [events.Escalate(queue=case.queue)], fields) for case in cases))
    return len(cases)
