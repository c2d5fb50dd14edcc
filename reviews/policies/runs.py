"""A rollout's samples, gathered for each window of time and compared with the promotion thresholds."""

import json
from dataclasses import asdict
from datetime import datetime

from django.db.models import Q

from gate.decision.events import EventName, FinalDecision
from gate.evaluation.promotion import Sample, failure_signatures, measure_run, run_status
from gate.policy import reasons
from reviews.ledger.record import facts_of
from reviews.models import Case, Event, PolicyVersion
from reviews.models.policies import Rollout, RolloutRun

REPORT_FORMAT = 1
_MAY_FOLLOW_A_FAILURE = (
    reasons.JUDGE_UNAVAILABLE,
    reasons.stop_code(reasons.JUDGE_UNAVAILABLE),
    reasons.REVIEW_CAPACITY,
)


def _shadow_samples(rollout: Rollout, start: datetime, end: datetime) -> tuple[list[Sample], list[Sample]]:
    rows = rollout.shadow_judgments.filter(arrived_at__gte=start, arrived_at__lt=end)
    failed = rows.exclude(fail_reason="").values_list("pk", "facts")
    messages = {pk: json.loads(facts)["failure"]["message"] for pk, facts in failed}
    timed = list(rows.values_list("pk", "judge_ms", "active_ms", "fail_reason"))
    candidate = [Sample(ms, failure, messages.get(pk, "")) for pk, ms, _, failure in timed]
    return candidate, [Sample(active_ms) for _, _, active_ms, _ in timed]


def _live_samples(version: PolicyVersion, since: datetime, start: datetime, end: datetime) -> list[Sample]:
    """An answer counts in the run in which it came, so that a late one is never left out."""
    cases = Case.objects.filter(policy_version=version, created_at__gte=since, created_at__lt=end)
    answered = Q(closed_at__gte=start, closed_at__lt=end) & ~Q(answer_outcome="")
    # A retry that succeeds clears the case's own columns, so failures are read from its first judgment.
    suspects = cases.filter(created_at__gte=start, first_reason_code__in=_MAY_FOLLOW_A_FAILURE)
    judgments = Event.objects.filter(case__in=suspects, name=EventName.FINAL_DECISION).order_by("-seq")
    first = dict(judgments.values_list("case_id", "data"))
    failures = {
        pk: facts_of(FinalDecision.restore(json.loads(data), {})).failure for pk, data in first.items()
    }
    columns = ("pk", "created_at", "closed_at", "judge_ms", "answer_outcome", "fail_reason")
    samples = []
    for row in cases.filter(Q(created_at__gte=start) | answered).values_list(
        *columns, "support_ratio", "completeness", named=True
    ):
        failure = failures.get(row.pk)
        has_answer = bool(row.answer_outcome and row.closed_at and row.closed_at < end)
        samples.append(
            Sample(
                latency_ms=row.judge_ms if row.created_at >= start else None,
                judge_failure=failure.fail_reason if failure else "",
                judge_message=failure.message if failure else "",
                answered=has_answer,
                answer_failure=row.fail_reason if has_answer and row.answer_outcome == "failed" else "",
                support_ratio=row.support_ratio,
                completeness=row.completeness,
            )
        )
    return samples


def _checks_answers(version: PolicyVersion) -> bool:
    return version.policy.answer.proof_packet or version.policy.answer.generate


def measure_window(rollout: Rollout, end: datetime) -> RolloutRun:
    """The current run as it stands at `end`, unsaved."""
    start, is_live = rollout.run_started_at, rollout.stage == Rollout.Stage.CANARY
    if is_live:
        candidate = _live_samples(rollout.version, rollout.stage_started_at, start, end)
        active = _live_samples(rollout.baseline, rollout.stage_started_at, start, end)
    else:
        candidate, active = _shadow_samples(rollout, start, end)
    measures = measure_run(
        candidate,
        active,
        minimum=rollout.min_samples,
        answers=is_live and _checks_answers(rollout.version),  # nobody answers in a shadow
        active_answers=_checks_answers(rollout.baseline),
    )
    return RolloutRun(
        rollout=rollout,
        stage=rollout.stage,
        started_at=start,
        ended_at=end,
        samples=len(candidate),
        status=run_status(measures),
        report={
            "format_version": REPORT_FORMAT,
            "min_samples": rollout.min_samples,
            "measures": [asdict(measure) for measure in measures],
            "signatures": failure_signatures(candidate),
        },
    )
