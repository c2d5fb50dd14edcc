"""Verifies the ledger in the background, in short steps: once a day, and whenever an admin asks."""

import logging
import time
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q

from gate.errors import InvalidInput
from reviews import clock
from reviews.access import BEAT
from reviews.db import write_transaction
from reviews.ledger.admin_log import log_admin_action
from reviews.ledger.problems import Problem
from reviews.ledger.verify import VerificationProgress, Verifier
from reviews.ledger.verify_checkpoints import ChainPosition
from reviews.models import Case
from reviews.models.checkpoints import Verification

logger = logging.getLogger(__name__)

_FORMAT = 1
_EVERY = timedelta(days=1)
_LEASE = timedelta(seconds=60)
_PROBLEMS_KEPT = 100
_RUNS_KEPT = 30
_CHECKED_ON_THE_SPOT = 500  # cases, and checkpoints


@dataclass
class VerificationReport:
    progress: VerificationProgress
    problems: list[Problem]  # the first of them
    problem_count: int = 0
    finished_at: datetime | None = None

    def advance(self, seconds: float) -> None:
        """Takes at least one step."""
        verifier, stop_at = Verifier(self.progress), time.monotonic() + seconds
        while not self.progress.is_done:
            try:
                found = verifier.step()
            except InvalidInput as error:
                found = [
                    Problem(
                        "checkpoint", str(self.progress.chain.number + 1), f"it can't be checked: {error}"
                    )
                ]
                self.progress.chain.number = self.progress.last_checkpoint
            self.problem_count += len(found)
            self.problems = (self.problems + found)[:_PROBLEMS_KEPT]
            if time.monotonic() >= stop_at:
                break
        if self.progress.is_done:
            self.finished_at = clock.now()

    def stored(self) -> dict[str, Any]:
        return {
            "format_version": _FORMAT,
            "progress": asdict(self.progress),
            "problems": [asdict(problem) for problem in self.problems],
            "problem_count": self.problem_count,
        }


def _new_report() -> VerificationReport:
    return VerificationReport(Verifier().progress, [])


def _report_of(run: Verification) -> VerificationReport:
    stored = run.progress["progress"]
    progress = VerificationProgress(**stored | {"chain": ChainPosition(**stored["chain"])})
    problems = [Problem(**each) for each in run.progress["problems"]]
    return VerificationReport(progress, problems, run.progress["problem_count"], run.finished_at)


def running_report() -> VerificationReport | None:
    run = Verification.objects.filter(finished_at=None).first()
    return _report_of(run) if run else None


def latest_report() -> VerificationReport | None:
    """A small ledger is verified now. For a large one, this is the last run that finished."""
    report = _new_report()
    cases = Case.objects.all()[: _CHECKED_ON_THE_SPOT + 1].count()  # ids have gaps on PostgreSQL
    if max(cases, report.progress.last_checkpoint) <= _CHECKED_ON_THE_SPOT:
        report.advance(float("inf"))
        return report
    run = Verification.objects.exclude(finished_at=None).order_by("-pk").first()
    return _report_of(run) if run else None


def start_verification(*, actor: str) -> None:
    """A run that is under way is dropped, since the rows that it has checked may have changed since."""
    report, now = _new_report(), clock.now()
    with write_transaction():
        older = list(Verification.objects.order_by("-pk").values_list("pk", flat=True)[_RUNS_KEPT:])
        Verification.objects.filter(Q(finished_at=None) | Q(pk__in=older)).delete()
        Verification.objects.create(actor=actor, started_at=now, available_at=now, progress=report.stored())
        if actor != BEAT:
            log_admin_action(actor=actor, action="ledger.verify", subject="the whole ledger")


def advance_verification(*, seconds: float) -> None:
    now = clock.now()
    run = Verification.objects.filter(finished_at=None, available_at__lte=now).first()
    if not run:
        return
    held = Verification.objects.filter(pk=run.pk, available_at=now + _LEASE)
    with write_transaction():
        if not Verification.objects.filter(pk=run.pk, available_at=run.available_at).update(
            available_at=now + _LEASE
        ):
            return
    report = _report_of(run)
    report.advance(seconds)
    if report.finished_at and report.problem_count:
        logger.error(
            "The ledger does not verify. The Compliance page lists its %d problems", report.problem_count
        )
    with write_transaction():
        held.update(progress=report.stored(), finished_at=report.finished_at, available_at=clock.now())


def verify_daily(*, seconds: float) -> None:
    if not Verification.objects.filter(
        Q(finished_at=None) | Q(finished_at__gt=clock.now() - _EVERY)
    ).exists():
        start_verification(actor=BEAT)
    advance_verification(seconds=seconds)
