"""The promise, against a simulated world whose true risk is known exactly."""

import random
from dataclasses import replace

import pytest

from gate.evaluation.calibration import Example, calibrate
from gate.evaluation.calibration_bounds import chance_of_at_most, fewest_labels, upper_bound

ACCEPTS = (0.9, 0.8, 0.7, 0.6, 0.5)
RISK, CONFIDENCE = 0.1, 0.9


class World:
    """Requests fall evenly into bands of confidence. The first three are allowed today, the others held."""

    def __init__(self, errors, *, checked=0.15, reviewed=0.9):
        self.errors, self.chances = errors, {"allowed": checked, "held": reviewed}

    def true_risk(self, accept):
        allowed = self.errors[: ACCEPTS.index(accept) + 1]
        return sum(allowed) / len(allowed)

    def examples(self, chance, size=2000):
        examples, unlabelled = [], [0] * len(ACCEPTS)
        for band in chance.choices(range(len(ACCEPTS)), k=size):
            if chance.random() < self.chances[self._stratum(band)]:
                examples.append(self._example(band, chance.random() < self.errors[band], chance.random(), 1))
            else:
                unlabelled[band] += 1
        return examples + [self._example(band, None, 0, n) for band, n in enumerate(unlabelled) if n]

    def _stratum(self, band):
        return "allowed" if band < 3 else "held"

    def _example(self, band, wrong, draw, weight):
        judgments = ["ALLOW" if level >= band else "HOLD" for level in range(len(ACCEPTS))]
        return Example(self._stratum(band), judgments, wrong, draw, weight)

    def outcomes(self, trials, prepare=list):
        """The shares of trials that made a promise, and that made a false one."""
        chance = random.Random(7)
        results = [
            calibrate(prepare(self.examples(chance)), ACCEPTS, risk=RISK, confidence=CONFIDENCE).chosen
            for _ in range(trials)
        ]
        promised = [level for level in results if level]
        return len(promised) / trials, sum(self.true_risk(x.accept) > RISK for x in promised) / trials


@pytest.mark.parametrize(
    "errors",
    [
        (0.102, 0.102, 0.102, 0.102, 0.102),  # every promise is false, and only just
        (0.01, 0.02, 0.04, 0.34, 0.5),  # the risk crosses the line just inside the held cases
    ],
)
def test_the_promise_holds_at_its_stated_confidence(errors):
    _, broken = World(errors).outcomes(400)
    assert broken <= 1 - CONFIDENCE


def test_it_promises_where_a_promise_is_true():
    promised, broken = World((0.01, 0.02, 0.04, 0.6, 0.7)).outcomes(50)
    assert promised >= 0.9
    assert broken == 0


def test_pooling_the_labels_would_break_the_promise_and_thinning_does_not():
    """Held cases are right and heavily labelled here, which hides the ALLOWs' errors from a pooled test."""
    world = World((0.2, 0.2, 0.2, 0.0, 0.0), checked=0.02)

    def pooled(examples):
        return [replace(e, stratum="all") for e in examples if e.wrong_to_allow is not None]

    assert world.outcomes(60, pooled)[1] > 0.5
    assert world.outcomes(60)[1] <= 1 - CONFIDENCE


def test_held_cases_alone_promise_nothing():
    examples = World((0, 0, 0, 0, 0), checked=0).examples(random.Random(1))
    result = calibrate(examples, ACCEPTS, risk=RISK, confidence=CONFIDENCE)
    assert result.labels > 500
    assert result.chosen is None
    assert result.more_labels >= fewest_labels(RISK, CONFIDENCE)


def _right(count):
    return [Example("allowed", ["ALLOW"], False, 0.5)] * count


def test_the_labels_that_it_asks_for_are_enough():
    short = calibrate(_right(100), [0.75], risk=0.02, confidence=0.95)
    assert (short.chosen, short.more_labels) == (None, 49)
    assert calibrate(_right(148), [0.75], risk=0.02, confidence=0.95).chosen is None
    assert calibrate(_right(149), [0.75], risk=0.02, confidence=0.95).chosen.accept == 0.75


def test_it_says_so_where_more_labels_are_unlikely_to_help():
    result = calibrate(World((0.4,) * 5).examples(random.Random(1)), ACCEPTS, risk=RISK, confidence=0.9)
    assert (result.chosen, result.is_unlikely) == (None, True)


def test_the_binomial_figures_match_their_closed_forms():
    assert chance_of_at_most(1, 10, 0.5) == pytest.approx(11 / 1024)
    assert upper_bound(0, 30, 0.95) == pytest.approx(1 - 0.05 ** (1 / 30), abs=1e-6)
    assert chance_of_at_most(2500, 5001, 0.5) == pytest.approx(0.5)
