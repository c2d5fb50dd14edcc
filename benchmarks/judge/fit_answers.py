"""Fits the scorer that gives `answer_confidence`, and ablates its features."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.judge.corpora import CALIBRATION
from benchmarks.judge.logistic import Example, area_under_curve, fit_logistic, rescaled
from benchmarks.judge.rows import FOLDS, SUFFICIENCY_SETS, Row
from benchmarks.judge.sets import calibration_sets
from gate.judges.question import parts_of
from gate.judges.reader.budget import Budget, ResultCache
from gate.judges.reader.judge import ReaderJudge, form_for_model
from gate.judges.scorer import Features, Formula, log_odds
from gate.policy.judge_settings import Thresholds

# Each group's sets, and the wrong ALLOW and wrong STOP that the default thresholds should give on them.
_GROUPS: dict[str, tuple[Sequence[str], float, float]] = {
    "desks": (CALIBRATION[:2], 0.085, 0.06),
    "other languages": (CALIBRATION[2:], 0.075, 0.08),
    "sufficiency": (SUFFICIENCY_SETS, 0.06, 0.065),
    "field": (("support", "chat"), 1, 1),
    "workplace": (("workplace", "literal"), 0.02, 1),
    "sentences": (("sentences",), 1, 1),
}
_MODEL_SCORES = ("last score", "multilingual score")
_UPPER = "upper threshold"
_ROUNDS = 12
_MOST_COST = 30.0
_DESK_WEIGHT = 4  # of a desk row on the right side of a threshold: this is the traffic that matters


@dataclass(frozen=True)
class StudiedRow:
    source: str
    fold: int
    is_answerable: bool
    passages: list[Features]


def study_row(source: str, row: Row, results: ResultCache) -> StudiedRow:
    request = row.request
    asked = form_for_model(request.question, request.context_turns)
    studies = ReaderJudge().study(request.question, asked, request.evidence, Budget(results))
    return StudiedRow(
        source, row.fold, row.label == ("answerable",), [s.features for s in studies if s.features]
    )


def study_sets(evalsets: Path, results: ResultCache) -> list[StudiedRow]:
    rows = ((name, row) for name, listed in calibration_sets(evalsets).items() for row in listed)
    studied = (
        study_row(name, row, results) for name, row in rows if len(parts_of(row.request.question)) == 1
    )
    return [row for row in studied if row.passages]


def _kept(features: Features, left_out: Collection[str]) -> Features:
    return {name: value for name, value in features.items() if name not in left_out}


def _row_score(formula: Formula, row: StudiedRow, left_out: Collection[str] = ()) -> float:
    return max(log_odds(formula, _kept(features, left_out)) for features in row.passages)


def _best_passages(rows: Sequence[StudiedRow], formula: Formula) -> list[Features]:
    """A row's label is that of its best passage."""
    return [max(row.passages, key=lambda p: sum(formula.get(n, 0) * v for n, v in p.items())) for row in rows]


def fit(rows: Sequence[StudiedRow], left_out: Collection[str] = ()) -> Formula:
    formula: Formula = dict.fromkeys(_MODEL_SCORES, 1)
    for _ in range(3):
        pairs = zip(_best_passages(rows, formula), rows, strict=True)
        formula = fit_logistic([Example(_kept(f, left_out), row.is_answerable) for f, row in pairs], 3.0)
    return formula


def fit_and_calibrate(rows: Sequence[StudiedRow]) -> Formula:
    """One formula with two thresholds. Each group's errors are made to cost more until its rates are met."""
    group_of = {source: group for group, (sources, *_) in _GROUPS.items() for source in sources}
    groups = np.array([group_of[row.source] for row in rows])
    labels = np.array([row.is_answerable for row in rows])
    cost = np.full(len(rows), 1.5)  # of allowing an unanswerable row, or of stopping an answerable one
    gain = np.where(groups == "desks", _DESK_WEIGHT, 1)
    best = _best_passages(rows, fit(rows))
    for _ in range(_ROUNDS):
        examples = [
            Example(features | {_UPPER: is_upper}, bool(label), if_wrong if label != is_upper else if_right)
            for features, label, if_wrong, if_right in zip(best, labels, cost, gain, strict=True)
            for is_upper in (False, True)
        ]
        formula = fit_logistic(examples, 6.0)
        upper = -formula.pop(_UPPER)
        scores = np.array([_row_score(formula, row) for row in rows])
        is_wrong = np.where(labels, scores < 0, scores >= upper)
        for group, (_, *wanted) in _GROUPS.items():
            for label, rate in zip((False, True), wanted, strict=True):
                chosen = (groups == group) & (labels == label)
                if rate < 1:
                    step = ((is_wrong[chosen].mean() + 0.01) / (rate + 0.01)) ** 0.6
                    cost[chosen] = np.clip(cost[chosen] * step, 0.6, _MOST_COST)
    return rescaled(formula, (0, Thresholds().uncertain), (upper, Thresholds().accept))


def _describe(rows: Sequence[StudiedRow], scores: Sequence[float]) -> str:
    cells = []
    for sources, *_ in _GROUPS.values():
        chosen = [
            (s, row.is_answerable) for row, s in zip(rows, scores, strict=True) if row.source in sources
        ]
        low = np.quantile([score for score, answerable in chosen if answerable], 0.06)
        high = np.quantile([score for score, answerable in chosen if not answerable], 0.94)
        held = sum(low <= score < high for score, _ in chosen) / len(chosen)
        cells.append(f"{area_under_curve(*zip(*chosen, strict=True)):.3f} {held:4.0%}")
    return "".join(f"{cell:>17}" for cell in cells)


def ablate(rows: Sequence[StudiedRow]) -> None:
    """Cross-validated AUC, and the share held at 6% of each error, with each feature or model left out."""
    names = list(dict.fromkeys(name for row in rows for features in row.passages for name in features))
    trials: Mapping[str, Collection[str]] = {
        "nothing": (),
        "all but the models' scores": [name for name in names if name not in _MODEL_SCORES],
        "the second look": [name for name in names if name.startswith("last score")],
        "the span reader": [name for name in names if "span" in name],
        **{name: (name,) for name in names},
    }
    print(f"{'Left out':28}", *(f"{group:>16}" for group in _GROUPS))
    for title, left_out in trials.items():
        formulas = [fit([row for row in rows if row.fold != fold], left_out) for fold in range(FOLDS)]
        print(f"{title:28}{_describe(rows, [_row_score(formulas[row.fold], row, left_out) for row in rows])}")
