"""A rollout goes from shadow to canary to active. An admin takes each step, and beat closes the runs."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import Max

from gate.errors import InvalidInput
from gate.evaluation.promotion import GREEN_RUNS_NEEDED, may_promote
from reviews import clock
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.ledger.admin_log import log_admin_action
from reviews.models import PolicyVersion, Workspace
from reviews.models.policies import Rollout
from reviews.policies.history import SOURCES, rows_of
from reviews.policies.runs import measure_window
from reviews.policies.shadow import judge_in_shadow, shadow_has_reached
from reviews.policies.versions import PROMOTION, end_open_rollout

DEFAULT_WINDOW = timedelta(hours=24)
DEFAULT_MIN_SAMPLES = 100
MAX_CANARY_SHARE = 0.5  # the active version needs samples too

_IN_FLIGHT = timedelta(seconds=2)  # a case is dated just before it commits
_RUNS_PER_TICK = 50


def open_rollout() -> Rollout | None:
    return Rollout.objects.filter(is_open=True).select_related("version", "baseline").first()


@contextmanager
def _locked(rollout: Rollout) -> Iterator[Rollout]:
    """The workspace's row guards every change to a rollout. A page may be older than the rollout's end."""
    with write_transaction():
        Workspace.objects.select_for_update().get()
        current = open_rollout()
        if current is None or current != rollout:
            raise Conflict("rollout_ended", "This rollout has ended.")
        yield current


def start_shadow(
    *,
    version: PolicyVersion,
    actor: str,
    window: timedelta = DEFAULT_WINDOW,
    min_samples: int = DEFAULT_MIN_SAMPLES,
) -> Rollout:
    now = clock.now()
    with write_transaction():
        workspace = Workspace.objects.select_for_update().get()
        if workspace.active_id == version.pk:
            raise Conflict("already_active", f"{version.label} is the active version.")
        if other := open_rollout():
            raise Conflict("rollout_open", f"{other.version.label} is being rolled out. End that first.")
        log_admin_action(actor=actor, action="policy.shadow", subject=version.label)
        return Rollout.objects.create(
            version=version,
            baseline_id=workspace.active_id,
            window=window,
            min_samples=min_samples,
            started_at=now,
            stage_started_at=now,
            run_started_at=now,
            cursors={s: rows_of(s).aggregate(last=Max("pk"))["last"] or 0 for s in SOURCES},
        )


def set_canary(*, rollout: Rollout, share: float, actor: str) -> None:
    """Move from shadow to canary, or change a canary's share."""
    if not 0 < share <= MAX_CANARY_SHARE:
        raise InvalidInput("share", f"must be above 0 and at most {MAX_CANARY_SHARE:.0%}")
    with _locked(rollout) as rollout:
        if rollout.stage == Rollout.Stage.SHADOW:
            rollout.stage = Rollout.Stage.CANARY
            rollout.stage_started_at = rollout.run_started_at = clock.now()
            rollout.save(update_fields=["stage", "stage_started_at", "run_started_at"])
            Workspace.objects.update(canary=rollout.version, canary_key=secrets.token_hex(32))
        Workspace.objects.update(canary_share=share)
        detail = f"{share * 100:g}% of requests"
        log_admin_action(actor=actor, action="policy.canary", subject=rollout.version.label, detail=detail)


def is_promotable(rollout: Rollout) -> bool:
    runs = rollout.runs.filter(stage=Rollout.Stage.CANARY).order_by("-pk")[:GREEN_RUNS_NEEDED]
    return may_promote([run.status for run in runs][::-1])


def promote(*, rollout: Rollout, actor: str) -> None:
    close_due_runs(rollout)  # the scheduler may be late, and a red run must not go unseen
    with _locked(rollout) as rollout:
        if not is_promotable(rollout):
            raise Conflict("not_green", "Promotion needs the canary's last two runs to be green.")
        Workspace.objects.update(active=rollout.version)
        end_open_rollout("promoted")
        detail = "promoted from canary after two green runs"
        log_admin_action(actor=actor, action=PROMOTION, subject=rollout.version.label, detail=detail)


def end_rollout(*, rollout: Rollout, actor: str) -> None:
    with _locked(rollout) as rollout:
        end_open_rollout("ended")
        log_admin_action(actor=actor, action="policy.end_rollout", subject=rollout.version.label)


def _close_run(rollout: Rollout) -> bool:
    start, end = rollout.run_started_at, rollout.run_started_at + rollout.window
    if end + _IN_FLIGHT > clock.now():
        return False
    if rollout.stage == Rollout.Stage.SHADOW and not shadow_has_reached(rollout, end):
        return False
    run = measure_window(rollout, end)
    same = Rollout.objects.filter(pk=rollout.pk, is_open=True, stage=rollout.stage, run_started_at=start)
    with write_transaction():
        if not same.update(run_started_at=end):
            return False
        # Consecutive windows without samples are stored as one row.
        if run.samples or not rollout.runs.filter(ended_at=start, stage=run.stage, samples=0).update(
            ended_at=end
        ):
            run.save()
    rollout.run_started_at = end
    return True


def close_due_runs(rollout: Rollout) -> bool:
    """True if more may be due."""
    return all(_close_run(rollout) for _ in range(_RUNS_PER_TICK))


def work_on_rollout(seconds: float = 2) -> bool:
    """Judge in shadow, and close the runs whose windows have passed. True if work may remain."""
    rollout = open_rollout()
    if not rollout:
        return False
    waiting = rollout.stage == Rollout.Stage.SHADOW and judge_in_shadow(rollout, seconds)
    return close_due_runs(rollout) or waiting
