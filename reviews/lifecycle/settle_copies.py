"""Works through the held cases that a new precedent, an ended one or a withdrawal bears on.

`rejudge_held_cases` gives a case an observation only if something has changed for it. So a job that is run
again after a crash, or by two workers at once, still judges each case once.
"""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from gate.errors import JudgeBusy
from reviews import clock
from reviews.db import DATABASE_DOWN, write_transaction
from reviews.errors import PrecedentEnded
from reviews.lifecycle.rejudge import rejudge_held_cases
from reviews.models.precedents import RejudgmentJob
from reviews.precedents.jobs import affected_cases

logger = logging.getLogger(__name__)

_STEP = 100
_SLICE_SECONDS = 3
# A request that is being judged when a job is made is stored after its pass, so passes repeat this long.
_LONGEST_INTAKE = timedelta(minutes=2)
_FIRST_REPEAT = timedelta(seconds=3)
_TRY_AGAIN = (JudgeBusy, PrecedentEnded)


def _rejudge(case_ids: Sequence[int]) -> int:
    """One broken case must not keep the others waiting."""
    try:
        return rejudge_held_cases(case_ids)
    except (*_TRY_AGAIN, *DATABASE_DOWN):
        raise
    except Exception:
        if len(case_ids) > 1:
            return sum(_rejudge([pk]) for pk in case_ids)
        logger.exception("Judging case %s again failed, so it waits for a person", case_ids[0])
        return 0


def _end_pass(job: RejudgmentJob) -> None:
    row, now = RejudgmentJob.objects.filter(pk=job.pk), clock.now()
    age = job.due_at - job.created_at
    if age >= _LONGEST_INTAKE:
        row.delete()
    else:
        row.update(due_at=now + max(3 * age, _FIRST_REPEAT), last_case_id=0, is_repeat=True)


def run_job(job: RejudgmentJob, stop_at: float) -> int:
    """Go on with the job's pass until `time.monotonic()` reaches `stop_at`. Returns the cases judged."""
    cases, judged = affected_cases(job).order_by("pk").values_list("pk", flat=True), 0
    if job.is_repeat:
        cases = cases.filter(created_at__gte=job.created_at - _LONGEST_INTAKE)
    while time.monotonic() < stop_at:
        step = list(cases.filter(pk__gt=job.last_case_id)[:_STEP])
        try:
            judged += _rejudge(step)
        except _TRY_AGAIN:
            break
        with write_transaction():
            if len(step) < _STEP:
                _end_pass(job)
                break
            job.last_case_id = step[-1]
            RejudgmentJob.objects.filter(pk=job.pk, due_at=job.due_at).update(last_case_id=job.last_case_id)
    return judged


def settle_waiting_copies() -> int:
    """Run the jobs that are due, first passes first. Returns how many cases were judged again."""
    stop_at = time.monotonic() + _SLICE_SECONDS
    due = RejudgmentJob.objects.filter(due_at__lte=clock.now()).select_related("precedent", "withdrawal")
    return sum(run_job(job, stop_at) for job in due.order_by("is_repeat", "due_at", "pk")[:500])
