"""The thresholds that a new policy version must meet, run by run, before it replaces the active one."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from gate.errors import FAIL_CLASSES

GREEN, RED, TOO_FEW, NOT_APPLICABLE = "green", "red", "not_enough_data", "not_applicable"
GREEN_RUNS_NEEDED = 2

_ROUNDING = 1e-9  # so that a value exactly at its limit passes


@dataclass(frozen=True, slots=True)
class Sample:
    """One request under one version. A failure is a `fail_reason`."""

    latency_ms: float | None = None  # None for an answer whose request belongs to an earlier run
    judge_failure: str = ""
    judge_message: str = ""
    answered: bool = False
    answer_failure: str = ""
    support_ratio: float | None = None
    completeness: float | None = None

    def has(self, fail_class: str) -> bool:
        return fail_class in (FAIL_CLASSES.get(self.judge_failure), FAIL_CLASSES.get(self.answer_failure))


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    status: str
    value: float | None = None
    limit: float | None = None
    count: int = 0  # its denominator
    baseline: float | None = None
    baseline_count: int | None = None


def _p95(values: Sequence[float]) -> float | None:
    return sorted(values)[math.ceil(0.95 * len(values)) - 1] if values else None


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _status(value: float | None, limit: float | None, *, enough: bool, is_floor: bool = False) -> str:
    if not enough or value is None or limit is None:
        return TOO_FEW
    return GREEN if (limit - value if is_floor else value - limit) <= _ROUNDING else RED


def _against_limit(
    name: str, values: Sequence[float], limit: float, minimum: int, *, is_floor: bool = False
) -> Measure:
    value = _mean(values)
    status = _status(value, limit, enough=len(values) >= minimum, is_floor=is_floor)
    return Measure(name, status, value, limit, len(values))


def _latency(candidate: Sequence[Sample], active: Sequence[Sample], minimum: int) -> Measure:
    new, old = ([s.latency_ms for s in group if s.latency_ms is not None] for group in (candidate, active))
    value, baseline = _p95(new), _p95(old)
    limit = None if baseline is None else baseline * 1.15
    status = _status(value, limit, enough=min(len(new), len(old)) >= minimum)
    return Measure("p95_latency", status, value, limit, len(new), baseline, len(old))


def _successful(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.answered and not sample.answer_failure]


def _completeness(candidate: Sequence[Sample], active: Sequence[Sample], minimum: int) -> Measure:
    new, old = (
        [s.completeness for s in _successful(group) if s.completeness is not None]
        for group in (candidate, active)
    )
    value, baseline = _mean(new), _mean(old)
    limit = None if baseline is None else baseline - 0.01
    status = _status(value, limit, enough=min(len(new), len(old)) >= minimum, is_floor=True)
    return Measure("completeness", status, value, limit, len(new), baseline, len(old))


def measure_run(
    candidate: Sequence[Sample],
    active: Sequence[Sample],
    *,
    minimum: int,
    answers: bool,
    active_answers: bool,
) -> list[Measure]:
    """Each measure needs `minimum` samples in its own denominator, and as many of the active version's."""
    transported = [sample for sample in candidate if not sample.has("infra_fail")]
    general = [
        _against_limit("infra_fail_rate", [s.has("infra_fail") for s in candidate], 0.01, minimum),
        _against_limit("parse_fail_rate", [s.has("parse_fail") for s in transported], 0.02, minimum),
        _latency(candidate, active, minimum),
    ]
    if not answers:
        return general + [Measure(n, NOT_APPLICABLE) for n in ("completeness", "support", "low_utilization")]
    support = [s.support_ratio for s in _successful(candidate) if s.support_ratio is not None]
    underused = [
        s.answer_failure == "LOW_EVIDENCE_UTILIZATION"
        for s in candidate
        if s.answered and s.answer_failure in ("", "VALIDATION_FAIL", "LOW_EVIDENCE_UTILIZATION")
    ]
    return [
        *general,
        _completeness(candidate, active, minimum)
        if active_answers
        else Measure("completeness", NOT_APPLICABLE),
        _against_limit("support", support, 0.70, minimum, is_floor=True),
        _against_limit("low_utilization", underused, 0.05, minimum),
    ]


def run_status(measures: Sequence[Measure]) -> str:
    statuses = {measure.status for measure in measures}
    return next((status for status in (RED, TOO_FEW) if status in statuses), GREEN)


def may_promote(statuses: Sequence[str]) -> bool:
    """`statuses` are those of the canary's finished runs, the oldest first."""
    return list(statuses[-GREEN_RUNS_NEEDED:]) == [GREEN] * GREEN_RUNS_NEEDED


def failure_signatures(samples: Sequence[Sample], limit: int = 5) -> list[dict[str, str | int]]:
    seen = Counter(("judge", s.judge_failure, s.judge_message) for s in samples if s.judge_failure)
    seen.update(("answer", s.answer_failure, "") for s in samples if s.answer_failure)
    return [
        {
            "step": step,
            "fail_class": FAIL_CLASSES[why],
            "fail_reason": why,
            "message": message,
            "count": count,
        }
        for (step, why, message), count in seen.most_common(limit)
    ]
