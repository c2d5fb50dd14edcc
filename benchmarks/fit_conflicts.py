"""Fit the reader judge's suspicion of a conflict, and score the whole gate on rows that each fit did not see.

    python -m benchmarks.fit_conflicts EVALSETS [--write]

Run `fit_answers` first: the conflicts are between the answers that it finds.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.fitting import (
    FOLDS,
    OWN_DATA,
    Example,
    Row,
    fit_logistic,
    load_rows,
    print_figures,
    write_weights,
)
from gate.evaluation.scoring import Scored, figures_of
from gate.judges.budget import Budget, Memory
from gate.judges.conflicts import claims_of
from gate.judges.fitted import Features, Formula, log_odds, shipped_weights
from gate.judges.question import read_question
from gate.judges.reader import ReaderJudge
from gate.judges.rivals import crowd_discount, rivalry, settled_strength

FALSE_CONFLICTS = 0.085  # of ramdocs' consistent rows; a little inside the target

# The public labels are noisy, qacc's most. Fitted on those alone, a formula lets clean conflicts through.
_WEIGHTS = {"ramdocs": 1, "qacc": 0.3, "rival-answers": 1}
_memory = Memory(size=200_000)


@dataclass(frozen=True)
class Compared:
    row: Row
    is_flagged: bool  # by values or polarity, whatever the formula says
    pairs: list[Features]
    discount: float

    @property
    def is_conflict(self) -> bool:
        return self.row.label == ("conflicting",)


def compare(row: Row) -> Compared:
    verdicts = row.scored_by(ReaderJudge(memory=_memory)).decision.evidence
    readings = [item.reading for item in verdicts if item.reason in ("answers", "uncertain")]
    claims = claims_of(read_question(row.request.question), row.request.evidence, readings)
    settled = [(settled_strength(a, b), a, b) for a, b in combinations(claims, 2)]
    pairs = [rivalry(a, b, Budget(_memory)) for strength, a, b in settled if strength is None]
    return Compared(row, any(strength for strength, _, _ in settled), pairs, crowd_discount(claims))


def fit(sets: Mapping[str, Sequence[Compared]]) -> Formula:
    """A row's label says only that some pair conflicts, so it goes to the likeliest pair, round by round."""
    formula: Formula = {"bias": 0, "lower confidence": 1, "contradiction": 1}
    for _ in range(4):
        examples = [
            Example(max(item.pairs, key=lambda pair: log_odds(formula, pair)), item.is_conflict, weight)
            for name, weight in _WEIGHTS.items()
            for item in sets[name]
            if item.pairs and not item.is_flagged
        ]
        formula = fit_logistic(examples)
    suspicions = [
        99
        if item.is_flagged
        else max((log_odds(formula, pair) for pair in item.pairs), default=-99) - item.discount
        for item in sets["ramdocs"]
        if not item.is_conflict
    ]
    threshold = float(np.clip(np.quantile(suspicions, 1 - FALSE_CONFLICTS), -3, 1))
    return {**formula, "bias": round(formula["bias"] - threshold, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds conflict/")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--qacc-every", type=int, default=1, metavar="N", help="use every Nth row of qacc")
    args = parser.parse_args()
    sets = {
        name: [compare(row) for row in load_rows(args.evalsets / "conflict" / f"{name}.jsonl")[::step]]
        for name, step in (("ramdocs", 1), ("qacc", args.qacc_every))
    }
    sets["rival-answers"] = [compare(row) for row in load_rows(OWN_DATA / "rival-answers.jsonl")]
    if args.write:
        write_weights("conflicts", {"conflict": fit(sets)})
    scored: dict[str, list[Scored]] = {name: [] for name in sets}
    for fold in range(FOLDS):
        formula = fit(
            {name: [item for item in items if item.row.fold != fold] for name, items in sets.items()}
        )
        judge = ReaderJudge({**shipped_weights(), "conflict": formula}, _memory)
        for name, items in sets.items():
            scored[name] += [item.row.scored_by(judge) for item in items if item.row.fold == fold]
    for name, rows in scored.items():
        print_figures(name, figures_of(rows))


if __name__ == "__main__":
    main()
