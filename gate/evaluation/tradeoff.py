"""Errors against the share held, from deciding the same signals again under other thresholds."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from gate.decision.decide import decide
from gate.evaluation.scoring import Figures, Scored, mean_figures
from gate.judges.scorer import sigmoid
from gate.policy import Policy
from gate.policy.judge_settings import Thresholds

_STEPS = (-1, -0.7, -0.35, 0, 0.35, 0.7, 1.2, 2)


@dataclass(frozen=True, slots=True)
class Point:
    uncertain: float
    accept: float
    is_current: bool
    figures: Figures


def tradeoff(sets: Collection[Sequence[Scored]], policy: Policy) -> list[Point]:
    """Narrow the band between `uncertain` and `accept` to nothing, then widen it."""
    points = []
    for thresholds in dict.fromkeys(_widen(policy.thresholds, step) for step in _STEPS):
        trial = replace(policy, thresholds=thresholds)
        again = [
            [replace(r, decision=decide(r.request, trial, r.decision.facts)) for r in rows] for rows in sets
        ]
        is_current = thresholds == policy.thresholds
        points.append(Point(thresholds.uncertain, thresholds.accept, is_current, mean_figures(again)))
    return points


def _widen(thresholds: Thresholds, step: float) -> Thresholds:
    if not step:
        return thresholds
    low, high = (math.log(p / (1 - min(p, 0.999))) for p in (thresholds.uncertain, thresholds.accept))
    shift = step * ((high - low) / 2 if step < 0 else 1)
    uncertain, accept = (min(max(round(sigmoid(x), 2), 0.01), 0.99) for x in (low - shift, high + shift))
    return replace(thresholds, uncertain=uncertain, accept=accept)
