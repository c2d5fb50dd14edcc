"""One case of each everyday kind, through the whole gate."""

import json
from pathlib import Path

import pytest

from tests.judges.asking import ask

LEFT_TO_A_PERSON = ("two-against-one", "on-topic-no-answer")
_LINES = (
    (Path(__file__).parents[2] / "benchmarks/judge/data/everyday.jsonl")
    .read_text(encoding="utf-8")
    .splitlines()
)


@pytest.mark.parametrize("row", [json.loads(line) for line in _LINES], ids=lambda row: row["id"])
def test_everyday_case(either_policy, row):
    decision = ask(either_policy, row["user_query"], *row["evidence"])
    assert decision.facts.failure is None
    if either_policy.judge.kind == "reader" and row["id"] in LEFT_TO_A_PERSON:
        row = {"label": [*row["label"], "HOLD"]}
    assert {decision.judgment, decision.reason_code} & set(row["label"]), decision.rationale
