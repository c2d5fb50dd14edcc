"""Fit the detectors of decision requests, and score them on questions that each fit did not see.

    python -m benchmarks.fit_decisions EVALSETS [--write]

The project's own lines are cross-validated. Of the public questions, two fifths serve as ordinary
questions in every fit, and the figures come from the rest.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from benchmarks.fitting import FOLDS, OWN_DATA, Example, Row, fit_logistic, load_rows, write_weights
from gate.evaluation.rates import rate_of
from gate.inference.tasks import embed
from gate.judges.decision_requests import detect, features_of, with_meaning
from gate.judges.fitted import Formula
from gate.policy.judge_settings import Thresholds

_PUBLIC_FOLDS_FITTED = 2
_SMALLEST_WEIGHT = 0.1
_LEAN = 0.65  # added to the bias, as `decision_stop` is above even odds


@cache
def meaning(text: str) -> list[float]:
    return [float(value) for value in embed(text)]


def fit(own: Sequence[Row], public: Sequence[Row]) -> dict[str, Formula]:
    rows = [*own, *public]
    described = [features_of(row.request.question) for row in rows]
    uses = Counter(name for features in described[: len(own)] for name in features)
    by_words, by_meaning = [], []
    for place, (row, features) in enumerate(zip(rows, described, strict=True)):
        common = {name: value for name, value in features.items() if uses[name] > 1}
        label, weight = row.label == ("decision_request",), 1 if place < len(own) else 0.5
        by_words.append(Example(common, label, weight))
        by_meaning.append(Example(with_meaning(common, meaning(row.request.question)), label, weight))
    return {"decision by words": _fit(by_words), "decision by meaning": _fit(by_meaning)}


def _fit(examples: Sequence[Example]) -> Formula:
    formula = fit_logistic(examples, ridge=0.15)
    kept = {
        name: round(weight, 2) for name, weight in sorted(formula.items()) if abs(weight) >= _SMALLEST_WEIGHT
    }
    return kept | {"bias": round(formula["bias"] + _LEAN, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds questions/ and sufficiency/")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--misses", action="store_true", help="list the reader judge's misses")
    args = parser.parse_args()
    own = {name: load_rows(OWN_DATA / f"{name}.jsonl") for name in ("decisions", "short-questions")}
    public = {
        "banking77": load_rows(args.evalsets / "questions" / "banking77.jsonl"),
        "sufficiency": [
            row for file in sorted(args.evalsets.glob("sufficiency/*.jsonl")) for row in load_rows(file)
        ],
    }
    all_own = [row for rows in own.values() for row in rows]
    ordinary = [row for rows in public.values() for row in rows if row.fold < _PUBLIC_FOLDS_FITTED]
    shipped = fit(all_own, ordinary)
    if args.write:
        write_weights("decisions", shipped)
    folds = [fit([row for row in all_own if row.fold != fold], ordinary) for fold in range(FOLDS)]
    trials = [(f"{name}, {row.label[0]}", row, folds[row.fold]) for name, rows in own.items() for row in rows]
    trials += [
        (name, row, shipped)
        for name, rows in public.items()
        for row in rows
        if row.fold >= _PUBLIC_FOLDS_FITTED
    ]
    limits = Thresholds()
    for judge, embedder in (("lexical", None), ("reader", meaning)):
        scores: dict[str, list[float]] = {}
        for name, row, formulas in trials:
            score = detect(row.request.question, formulas, embedder)
            scores.setdefault(name, []).append(score)
            if (
                args.misses
                and embedder
                and (score >= limits.decision_stop) != (row.label == ("decision_request",))
            ):
                print(f"{score:.2f} {row.request.question}")
        for name, found in sorted(scores.items()):
            stopped = rate_of(score >= limits.decision_stop for score in found)
            reviewed = rate_of(limits.decision_review <= score < limits.decision_stop for score in found)
            print(f"{judge:8}{name:36} stopped {stopped}; sent to review {reviewed}")


if __name__ == "__main__":
    main()
