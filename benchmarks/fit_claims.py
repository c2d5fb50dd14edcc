"""Fit and score the final judge.

    python -m benchmarks.fit_claims EVALSETS [--write] [--rows N] [--cache FILE]

Two thirds of each public set and data/claims_fit.toml go to the fit. The other third and
data/claims_test.toml are scored. Five-fold cross-validation gives a second, steadier figure.
"""

import argparse
import json
import math
import tomllib
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gate.answers import support
from gate.answers.checker import Checker
from gate.answers.entailment import Entails
from gate.answers.support import Examination, Scorer, fitted_scorer
from gate.inference.catalog import ENTAILMENT
from gate.inference.tasks import Entailment, entailment
from gate.request import parse_passages
from gate.text.terms import content_terms

DATA = Path(__file__).parent / "data"
TARGETS = {"begin": 0.87, "wice": 0.74}
FOLDS = 5


@dataclass(frozen=True)
class Row:
    dataset: str
    kind: str
    supported: bool
    held_out: bool
    fold: int
    overlap: float
    examinations: list[Examination]

    def score(self, scorer: Scorer) -> float:
        return min(map(scorer.score, self.examinations), default=0.0)

    def is_right(self, scorer: Scorer) -> bool:
        return (self.score(scorer) >= scorer.threshold) == self.supported


def read_rows(folder: Path, limit: int | None, entails: Entails) -> Iterator[Row]:
    def row(dataset: str, kind: str, claim: str, evidence: object, held_out: bool, fold: int) -> Row:
        passages = parse_passages(evidence)
        said, stated = set(content_terms(claim)), set(content_terms(" ".join(p.text for p in passages)))
        examinations = Checker(passages, entails).examinations(claim)
        supported = kind in ("supported", "paraphrase", "joined")
        return Row(
            dataset, kind, supported, held_out, fold, len(said & stated) / max(len(said), 1), examinations
        )

    for dataset in TARGETS:
        with (folder / "claims" / f"{dataset}.jsonl").open(encoding="utf-8") as lines:
            for case in map(json.loads, list(lines)[:limit]):
                lot = zlib.crc32(case["id"].encode())
                yield row(
                    dataset, case["label"], case["claim"], case["evidence"], lot % 3 == 0, lot // 3 % FOLDS
                )
    for name in ("claims_fit", "claims_test"):
        for number, group in enumerate(tomllib.loads((DATA / f"{name}.toml").read_text("utf-8"))["group"]):
            evidence = group.pop("evidence")
            for kind, claims in group.items():
                for claim in claims:
                    yield row("workplace", kind, claim, evidence, name == "claims_test", number % FOLDS)


def fit(rows: Sequence[Row]) -> Scorer:
    """Ridge logistic regression on the rows that no exact check settles. Sets and labels weigh alike."""
    sizes = Counter((row.dataset, row.supported) for row in rows)
    open_rows = [
        (row, min(scored, key=lambda features: features["entailment_logit"]))
        for row in rows
        if (scored := [e.features for e in row.examinations if e.features])
        and not any(e.finding for e in row.examinations)
    ]
    names = list(open_rows[0][1])
    x = np.array([[1, *features.values()] for _, features in open_rows])
    y = np.array([row.supported for row, _ in open_rows], float)
    share = np.array([120 / sizes[row.dataset, row.supported] for row, _ in open_rows])
    ridge = np.diag(x.var(axis=0) + 1e-4)
    weights = np.zeros(x.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve(
            (x.T * share * p * (1 - p)) @ x + ridge, x.T @ (share * (p - y)) + ridge @ weights
        )
    logits = x @ weights

    def smoothed_accuracy(threshold: float) -> float:
        margins = (logits - math.log(threshold / (1 - threshold))) * (2 * y - 1)
        return float(share @ (1 / (1 + np.exp(-3 * margins))))

    bias, *rest = (round(float(weight), 3) for weight in weights)
    threshold = max((step / 100 for step in range(30, 71, 5)), key=smoothed_accuracy)
    return Scorer(bias, dict(zip(names, rest, strict=True)), threshold)


def balanced(outcomes: Sequence[tuple[bool, bool]]) -> str:
    """Balanced accuracy of (label, was right) pairs, with its 95% interval and its two halves."""
    sides = [[right for label, right in outcomes if label == side] for side in (True, False)]
    rates = [sum(side) / len(side) for side in sides]
    error = 0.98 * math.sqrt(
        sum(rate * (1 - rate) / len(side) for rate, side in zip(rates, sides, strict=True))
    )
    return (
        f"{sum(rates) / 2:.3f} ± {error:.3f} (passes {rates[0]:.0%}, fails {rates[1]:.0%}, n={len(outcomes)})"
    )


def report(rows: Sequence[Row], scorer: Scorer) -> None:
    by_fold = [fit([row for row in rows if row.fold != fold]) for fold in range(FOLDS)]
    print(f"Balanced accuracy; threshold {scorer.threshold}")
    for dataset in (*TARGETS, "workplace"):
        own = [row for row in rows if row.dataset == dataset]
        print(f"{dataset} (target {TARGETS.get(dataset, 'none')})")
        print("  held out        ", balanced([(r.supported, r.is_right(scorer)) for r in own if r.held_out]))
        print("  cross-validated ", balanced([(r.supported, r.is_right(by_fold[r.fold])) for r in own]))
        print("  20% word overlap", balanced([(r.supported, (r.overlap >= 0.2) == r.supported) for r in own]))
    tested = [row for row in rows if row.dataset == "workplace" and row.held_out]
    for kind, total in Counter(row.kind for row in tested).items():
        print(
            f"  {kind:<10} {sum(row.is_right(scorer) for row in tested if row.kind == kind)} of {total} right"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("evalsets", type=Path, help="the folder that holds claims/begin.jsonl and wice.jsonl")
    parser.add_argument("--write", action="store_true", help="fit again, and replace the shipped weights")
    parser.add_argument("--rows", type=int, help="read only this many rows of each public set")
    parser.add_argument("--cache", type=Path, help="keep the model's outputs here between runs")
    args = parser.parse_args()
    cache = json.loads(args.cache.read_bytes()) if args.cache and args.cache.exists() else {}

    def entails(premise: str, hypothesis: str) -> Entailment:
        key = f"{ENTAILMENT.label}\n{premise}\n{hypothesis}"
        if key not in cache:
            cache[key] = asdict(entailment(premise, hypothesis))
        return Entailment(**cache[key])

    rows = list(read_rows(args.evalsets, args.rows, entails))
    if args.cache:
        args.cache.write_text(json.dumps(cache))
    scorer = fit([row for row in rows if not row.held_out]) if args.write else fitted_scorer()
    if args.write:
        fitted = {"format": 1, "model": ENTAILMENT.label, **asdict(scorer)}
        Path(support.__file__).with_name("weights.json").write_text(json.dumps(fitted, indent=2) + "\n")
    report(rows, scorer)


if __name__ == "__main__":
    main()
