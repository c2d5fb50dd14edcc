"""Replays that run in the background, a batch at a time, so that they show progress and can be cancelled."""

import logging
import time
from collections import Counter
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db import DatabaseError
from django.db.models import F, QuerySet

from gate.errors import JudgeBusy
from reviews.db import write_transaction
from reviews.db.rows import insert_rows
from reviews.errors import Conflict
from reviews.models import PolicyVersion
from reviews.models.policies import Replay, ReplayFinding
from reviews.policies.history import SOURCES, link_to
from reviews.policies.replay import begin_tally, judge_gap, replay_batch
from reviews.policies.tally import ReplayTally, from_to_table

logger = logging.getLogger(__name__)

MAX_SAMPLE = 1000
_KEPT_REPLAYS = 20
_RUNNING = (Replay.State.REPLAYING, Replay.State.SAMPLING)


def start_replay(*, version: PolicyVersion, actor: str, since: datetime | None = None) -> Replay:
    begun = {source: begin_tally(source, since) for source in SOURCES}
    with write_transaction():
        return Replay.objects.create(
            version=version,
            requested_by=actor,
            since=since,
            total=sum(count for _, count in begun.values()),
            progress={source: asdict(tally) for source, (tally, _) in begun.items()},
        )


def cancel_replay(replay: Replay) -> None:
    """A cancelled sample leaves its replay done, with what was judged so far."""
    same = Replay.objects.filter(pk=replay.pk)
    with write_transaction():
        same.filter(state=Replay.State.REPLAYING).update(state=Replay.State.CANCELLED, turn=F("turn") + 1)
        if same.filter(state=Replay.State.SAMPLING).update(state=Replay.State.DONE, turn=F("turn") + 1):
            replay.findings.filter(in_sample=True, after="").update(in_sample=False)


def start_sample(*, replay: Replay, size: int) -> None:
    """Have the version's judge read a random `size` of the requests that lack signals."""
    unjudged = replay.findings.exclude(gap="").filter(in_sample=False)
    chosen = list(unjudged.order_by("?").values_list("pk", flat=True)[: min(size, MAX_SAMPLE)])
    if not chosen:
        raise Conflict("nothing_to_sample", "No request of this replay still lacks signals.")
    with write_transaction():
        if not Replay.objects.filter(pk=replay.pk, state=Replay.State.DONE).update(
            state=Replay.State.SAMPLING, total=len(chosen), done=0, turn=F("turn") + 1
        ):
            raise Conflict("replay_not_done", "A sample needs a replay that has finished.")
        ReplayFinding.objects.filter(pk__in=chosen).update(in_sample=True)


def sample_table(findings: QuerySet[ReplayFinding]) -> dict[str, dict[str, int]] | None:
    judged = Counter(findings.filter(in_sample=True).exclude(after="").values_list("before", "after"))
    return from_to_table((*move, count) for move, count in judged.items()) if judged else None


def _end_turn(replay: Replay, **fields: Any) -> bool:
    """False if the replay was cancelled meanwhile, or another worker did this turn."""
    return bool(Replay.objects.filter(pk=replay.pk, turn=replay.turn).update(turn=replay.turn + 1, **fields))


def _replay_turn(replay: Replay) -> None:
    tallies = {source: ReplayTally.restore(replay.progress, source) for source in SOURCES}
    source = next((name for name, tally in tallies.items() if tally.cursor < tally.last_id), None)
    findings = replay_batch(source, replay.version.policy, replay.since, tallies[source]) if source else []
    is_done = all(tally.cursor >= tally.last_id for tally in tallies.values())
    with write_transaction():
        if _end_turn(
            replay,
            state=Replay.State.DONE if is_done else replay.state,
            done=sum(tally.total for tally in tallies.values()),
            progress={name: asdict(tally) for name, tally in tallies.items()},
        ):
            insert_rows(
                ReplayFinding(
                    replay=replay,
                    cycle=f.cycle,
                    before=f.before,
                    after=f.after,
                    gap=f.gap,
                    **link_to(f.subject),
                )
                for f in findings
            )


def _sample_turn(replay: Replay) -> None:
    finding = replay.findings.filter(in_sample=True, after="").first()
    after = judge_gap(finding.subject, finding.cycle, replay.version.policy) if finding else ""
    with write_transaction():
        if not finding:
            _end_turn(replay, state=Replay.State.DONE)
        elif _end_turn(replay, done=replay.done + 1):
            replay.findings.filter(pk=finding.pk).update(after=after, in_sample=bool(after))


def work_on_replays(seconds: float = 2) -> bool:
    """Take turns for about `seconds`, the oldest replay first. True if work remains."""
    deadline = time.monotonic() + seconds
    running = Replay.objects.filter(state__in=_RUNNING).select_related("version")
    while replay := running.order_by("pk").first():
        try:
            (_sample_turn if replay.state == Replay.State.SAMPLING else _replay_turn)(replay)
        except JudgeBusy:
            return True
        except DatabaseError:
            raise  # the next tick takes the same turn
        except Exception:
            logger.exception("Replay %s failed.", replay.pk)
            with write_transaction():
                _end_turn(replay, state=Replay.State.FAILED)
        if time.monotonic() >= deadline:
            return running.exists()
    return False


def forget_old_replays() -> None:
    """A replay can be run again at any time, and may list every case."""
    for replay in Replay.objects.exclude(state__in=_RUNNING).order_by("-pk")[_KEPT_REPLAYS:]:
        with write_transaction():
            replay.delete()
