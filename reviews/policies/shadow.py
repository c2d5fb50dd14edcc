"""Judges new requests under the shadow version. It reads them afterwards, so no reply ever waits for it."""

import time
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from gate.decision.facts import record_facts
from gate.errors import JudgeBusy
from gate.inference.turns import models_are_idle
from reviews.db import write_transaction
from reviews.ledger.chain import canonical_json
from reviews.models.policies import Rollout, ShadowJudgment
from reviews.policies.history import SOURCES, Past, judge_again, link_to, load_past, replay_judgment, rows_of

_BATCH = 200
_OVERLAP = 500  # ids commit out of order on PostgreSQL, so look back from the cursor


def awaiting_shadow(rollout: Rollout, source: str) -> QuerySet[Any]:
    judged = ShadowJudgment.objects.filter(rollout=rollout, **{source.removesuffix("s"): OuterRef("pk")})
    return rows_of(source).filter(
        ~Exists(judged),
        pk__gt=rollout.cursors[source] - _OVERLAP,
        policy_version=rollout.baseline_id,
        created_at__gte=rollout.started_at,
        erased_at=None,
    )


def shadow_has_reached(rollout: Rollout, moment: datetime) -> bool:
    return not any(awaiting_shadow(rollout, s).filter(created_at__lt=moment).exists() for s in SOURCES)


def _judge(rollout: Rollout, past: Past) -> ShadowJudgment:
    """Reuses the recorded signals and timing where it can, since the same judge would repeat them."""
    then, policy = past.judgments[0], rollout.version.policy
    after, gap = replay_judgment(then, past.policy, policy)
    facts, judge_ms = then.facts, past.subject.judge_ms
    if gap:
        if not models_are_idle():
            raise JudgeBusy  # live requests come first
        started = time.perf_counter()
        decision = judge_again(then, policy)
        after, facts, judge_ms = decision.reason_code, decision.facts, (time.perf_counter() - started) * 1000
    return ShadowJudgment(
        rollout=rollout,
        arrived_at=past.subject.created_at,
        before=then.reason_code,
        after=after,
        active_ms=past.subject.judge_ms,
        judge_ms=round(judge_ms, 2),
        fail_reason=facts.failure.fail_reason if facts.failure else "",
        facts=canonical_json(record_facts(facts)[0]) if gap or facts.failure else "",
        **link_to(past.subject),
    )


def _judge_batch(rollout: Rollout, source: str, deadline: float) -> bool:
    """True if it may have left some."""
    rows, judged = list(awaiting_shadow(rollout, source)[:_BATCH]), []
    for past in load_past(rows):
        try:
            judged += [_judge(rollout, past)] if past.judgments else []
        except JudgeBusy:
            break
        rollout.cursors[source] = max(rollout.cursors[source], past.subject.pk)
        if time.monotonic() >= deadline:
            break
    if rows:
        with write_transaction():
            ShadowJudgment.objects.bulk_create(judged, ignore_conflicts=True)
            Rollout.objects.filter(pk=rollout.pk).update(cursors=rollout.cursors)
    return len(judged) == _BATCH or len(judged) < len(rows)


def judge_in_shadow(rollout: Rollout, seconds: float) -> bool:
    """Work for about `seconds`. True if requests may still be waiting."""
    left = [_judge_batch(rollout, source, time.monotonic() + seconds / 2) for source in SOURCES]
    return any(left)
