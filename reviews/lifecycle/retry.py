"""Beat's second tries at cases that the judge failed on."""

import logging
import time
from datetime import timedelta

from gate.errors import JudgeBusy
from reviews import clock
from reviews.access import BEAT
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.ledger.record import load_record
from reviews.lifecycle.draft import draft_rejudgment
from reviews.lifecycle.judgment import FIRST_RETRY
from reviews.lifecycle.next_judgment import commit_observation
from reviews.models import Case
from reviews.policies.versions import active_version

logger = logging.getLogger(__name__)

_LONGEST_WAIT = timedelta(minutes=1)
_SLICE_SECONDS = 5


def _take(case: Case) -> bool:
    """Schedule the next try first, so that another worker skips this one and a crash loses nothing."""
    now = clock.now()
    wait = min(max((now - case.created_at) / 4, FIRST_RETRY), _LONGEST_WAIT)
    with write_transaction():
        return bool(Case.objects.filter(pk=case.pk, retry_at=case.retry_at).update(retry_at=now + wait))


def _retry(case: Case) -> bool:
    """If the case's own judge still fails and the active policy names another, that one reads the case.

    This is how an admin frees cases from a judge that can't be loaded. The case keeps the rest of its
    policy, and its trace names the version whose judge read it.
    """
    record = load_record(case)
    draft = draft_rejudgment(record, case.policy_version)
    if draft.facts.failure and (active := active_version()).policy.judge != record.policy.judge:
        draft = draft_rejudgment(record, active)
    if draft.facts.failure:
        return False
    commit_observation(draft, actor=BEAT)
    return True


def retry_failed_judgments() -> int:
    """A try that fails again leaves no event. Returns how many succeeded."""
    now, stop_at, succeeded = clock.now(), time.monotonic() + _SLICE_SECONDS, 0
    due = Case.objects.filter(retry_at__lte=now).exclude(claim_expires_at__gt=now)
    for case in due.select_related("application", "policy_version").order_by("retry_at")[:200]:
        try:
            succeeded += _take(case) and _retry(case)
        except (Conflict, JudgeBusy):
            continue
        except Exception:
            logger.exception("Retrying case %s failed", case.trace_id)
        if time.monotonic() > stop_at:
            break
    return succeeded
