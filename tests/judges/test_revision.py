"""The revision is declared, so these fixed outputs and error rates guard it."""

import json

import pytest

from benchmarks.judge.corpora import OWN_DATA
from benchmarks.judge.fixed_outputs import FIXED_OUTPUTS, outputs_of
from benchmarks.judge.rows import load_rows
from gate import judge_request
from gate.evaluation.scoring import Scored, figures_of
from gate.judges import load_judge
from gate.judges.scorer import log_odds

ADVICE = "If the change is meant, raise REVISION and run: python -m benchmarks.judge.score . --pin"


def test_a_revision_always_gives_the_same_signals(either_policy):
    judge = load_judge(either_policy.judge, either_policy.thresholds)
    pinned, found = json.loads(FIXED_OUTPUTS.read_text())[judge.name], outputs_of(judge)
    assert found["revision"] == pinned["revision"], ADVICE
    assert found["scores"].keys() == pinned["scores"].keys()
    shifts = [abs(score - pinned["scores"][name]) for name, score in found["scores"].items()]
    # Int8 arithmetic differs a little between processors.
    largest, mean = (0.002, 0.001) if judge.name == "lexical" else (0.15, 0.015)
    assert max(shifts) <= largest, ADVICE
    assert sum(shifts) / len(shifts) <= mean, ADVICE


@pytest.mark.models
def test_the_error_rates_on_rows_that_nothing_was_fitted_to_do_not_slip():
    rows = load_rows(OWN_DATA / "workplace-unseen.jsonl")
    figures = figures_of([Scored(row.request, row.label, judge_request(row.request)) for row in rows])
    # Of these 60 rows, two or three near a threshold change sides with the processor's rounding.
    assert figures["wrong_allow"].share <= 0.11
    assert figures["wrong_stop"].share <= 0.11
    assert figures["held"].share <= 0.47
    assert figures["answerable_allowed"].share >= 0.53


def test_a_feature_with_no_weight_is_an_error():
    with pytest.raises(ValueError, match="no weight: misspelt"):
        log_odds({"bias": 0, "known": 1}, {"known": 1, "misspelt": 1})
