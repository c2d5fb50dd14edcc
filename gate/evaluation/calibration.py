"""Chooses `thresholds.accept` so that the share of ALLOWs that are wrong is bounded, with stated confidence.

Exact binomial tests run in a fixed sequence, from strict to loose, and stop at the first failure, as in
Learn then Test (arXiv:2110.01052). Those tests need an even sample, and labels are not one: most held cases
get a label, and few ALLOWs do. So a random sample of each stratum's labels is used, at one rate. All that
decides which labels count, and where the sequence starts, is blind to what the labels say.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from gate.decision.decide import decide
from gate.decision.facts import Facts
from gate.evaluation.calibration_bounds import (
    chance_of_at_most,
    fewest_labels,
    more_labels,
    shows,
    upper_bound,
)
from gate.policy import Policy
from gate.request import Request

_GRID = (0.999, 0.995, 0.99, 0.98, 0.97, 0.95, 0.93, *(step / 20 for step in range(18, 0, -1)))
_LEAST_WORTH_PROMISING = 0.1  # of the loosest level's ALLOWs; a level that allows fewer is too small to test
_LEAST_COVERAGE = 0.9  # of the ALLOWs, by strata that have labels, before a risk is estimated


@dataclass(frozen=True, slots=True)
class Example:
    """A request. Within a stratum, all must have had the same chance of getting a label."""

    stratum: Hashable
    judgments: Sequence[str]  # at each level
    wrong_to_allow: bool | None  # None without a label
    draw: float  # uniform from 0 to 1, and fixed, so that asking again can't give a luckier sample
    weight: float = 1  # how many requests an unlabelled example stands for


@dataclass(frozen=True, slots=True)
class Level:
    accept: float
    allowed: float  # shares of all requests
    held: float
    risk: float | None  # estimated from every label, each weighted for its stratum
    wrong: int  # in the even sample that the test uses
    tested: int
    bound: float
    more_labels: int | None  # at the error rate so far; None if no number would be enough
    more_flawless_labels: int | None
    passed: bool = False


@dataclass(frozen=True, slots=True)
class Calibration:
    levels: Sequence[Level]
    labels: int
    requests: int  # the denominator of the levels' shares
    chosen: Level | None
    more_labels: int = 0
    # Errors are too frequent so far, so `more_labels` is enough only if none of the new ones is wrong.
    is_unlikely: bool = False


def levels_for(policy: Policy) -> list[float]:
    """No level is below `uncertain`, so what the policy stops as unanswered stays stopped."""
    thresholds = policy.thresholds
    return sorted({thresholds.accept, *(x for x in _GRID if x >= thresholds.uncertain)}, reverse=True)


class Levels:
    """A policy at each level of `accept`."""

    def __init__(self, policy: Policy) -> None:
        self.accepts = levels_for(policy)
        self._policies = [
            replace(policy, thresholds=replace(policy.thresholds, accept=accept)) for accept in self.accepts
        ]

    def judgments(self, request: Request, facts: Facts) -> list[str]:
        """The rules run again only where a level lets in another passage."""
        passages = facts.reading.passages if facts.reading else ()
        scores = [item.signals.answer_confidence or 0 for item in passages]
        keys = [sum(score >= accept for score in scores) for accept in self.accepts]
        policies = dict(zip(keys, self._policies, strict=True))
        judged = {key: decide(request, policy, facts).judgment for key, policy in policies.items()}
        return [judged[key] for key in keys]


class _Strata:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self.sizes = _total_weight(examples)
        labelled = Counter(e.stratum for e in examples if e.wrong_to_allow is not None)
        self.rates = {stratum: labelled[stratum] / size for stratum, size in self.sizes.items()}

    def _shortfall(self, allowed: dict[Hashable, float], rate: float) -> float:
        """The labels that strata with few labels lack at `rate`. The test counts each as wrong."""
        return sum(mass * max(rate - self.rates[stratum], 0) for stratum, mass in allowed.items())

    def _common_rate(self, allowed: dict[Hashable, float], risk: float) -> float:
        """The rate that gives the strongest test, supposing errors at half the risk."""

        def p_value(rate: float) -> float:
            total = rate * sum(allowed.values())
            wrong = math.ceil(self._shortfall(allowed, rate)) + round(total * risk / 2)
            return chance_of_at_most(wrong, round(total), risk)

        rates = sorted({self.rates[stratum] for stratum in allowed})
        usable = [r for r in rates if self._shortfall(allowed, r) <= r * sum(allowed.values()) * risk / 2]
        return min(usable, key=p_value, default=0)

    def _estimate(self, allowed: dict[Hashable, float], labelled: Sequence[Example]) -> float | None:
        counts = Counter(e.stratum for e in labelled)
        covered = sum(allowed[stratum] for stratum in counts)
        if not counts or covered < _LEAST_COVERAGE * sum(allowed.values()):
            return None
        return sum(allowed[e.stratum] / counts[e.stratum] for e in labelled if e.wrong_to_allow) / covered

    def level(self, index: int, accept: float, risk: float, confidence: float) -> Level:
        passing = [e for e in self.examples if e.judgments[index] == "ALLOW"]
        allowed, labelled = _total_weight(passing), [e for e in passing if e.wrong_to_allow is not None]
        rate = self._common_rate(allowed, risk)
        kept = [e for e in labelled if e.draw * self.rates[e.stratum] < rate]
        lacking = math.ceil(self._shortfall(allowed, rate))
        wrong, tested = sum(bool(e.wrong_to_allow) for e in kept) + lacking, len(kept) + lacking
        estimate, everything = self._estimate(allowed, labelled), sum(self.sizes.values()) or 1

        def wanted(observed: float) -> int | None:
            """Of the labels to come, only those of requests allowed at this level will count."""
            more = more_labels(wrong, tested, observed, risk, confidence)
            main = max(allowed, key=allowed.__getitem__, default=None)
            return math.ceil(more * self.sizes[main] / allowed[main]) if more and allowed else None

        return Level(
            accept=accept,
            allowed=sum(allowed.values()) / everything,
            held=sum(e.weight for e in self.examples if e.judgments[index] == "HOLD") / everything,
            risk=estimate,
            wrong=wrong,
            tested=tested,
            bound=upper_bound(wrong, tested, confidence),
            more_labels=wanted(estimate or 0),
            more_flawless_labels=wanted(0),
        )


def _total_weight(examples: Sequence[Example]) -> dict[Hashable, float]:
    mass: dict[Hashable, float] = {}
    for example in examples:
        mass[example.stratum] = mass.get(example.stratum, 0) + example.weight
    return mass


def calibrate(
    examples: Sequence[Example],
    accepts: Sequence[float],
    *,
    risk: float,
    confidence: float,
    current: float = 0,
) -> Calibration:
    """`accepts` run from strict to loose. The promise covers every level that passes.

    The choice is the one that allows most and, among equals, the nearest to the `current` threshold.
    """
    strata = _Strata(examples)
    levels = [strata.level(index, accept, risk, confidence) for index, accept in enumerate(accepts)]
    # The strictest levels allow too little for a strong test, and would end the sequence before it began.
    # Ten times the fewest labels will pass a level whose errors run at two thirds of the risk.
    fewest = fewest_labels(risk, confidence)
    enough = max(fewest, min(10 * fewest, max(level.tested for level in levels) // 2))
    start = next((index for index, level in enumerate(levels) if level.tested >= enough), len(levels))
    for index, level in enumerate(levels[start:], start):
        if not shows(level.wrong, level.tested, risk, confidence):
            break
        levels[index] = replace(level, passed=True)
    passed = [level for level in levels if level.passed]
    chosen = max(passed, key=lambda level: (level.allowed, -abs(level.accept - current)), default=None)
    labels = sum(example.wrong_to_allow is not None for example in examples)
    requests = round(sum(example.weight for example in examples))
    if chosen:
        return Calibration(levels, labels, requests, chosen)
    # More labels move the sequence's start towards the strict end, so looser levels are no shortcut.
    most = max(level.allowed for level in levels)
    within_reach = [level for level in levels[: start + 1] if level.allowed >= _LEAST_WORTH_PROMISING * most]
    within_reach = [level for level in within_reach if level.risk is not None] or within_reach
    if likely := [level.more_labels for level in within_reach if level.more_labels]:
        return Calibration(levels, labels, requests, None, min(likely))
    at_best = [level.more_flawless_labels for level in within_reach if level.more_flawless_labels]
    return Calibration(
        levels, labels, requests, None, min(at_best, default=fewest), is_unlikely=bool(at_best)
    )
