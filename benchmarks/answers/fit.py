"""Fit, ablate and score the final judge.

    python -m benchmarks.answers.fit EVALSETS [--write] [--ablate] [--held-out] [--cache FILE]

Choose features and rules by the cross-validated figures, whose folds leave whole publishers out.
--held-out scores the shipped weights on the rows that no fit reads.
"""

import argparse
import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from unittest.mock import patch

from benchmarks.answers.rows import EXACT_KINDS, FOLDS, Row, load_rows
from benchmarks.judge.logistic import Example, fit_logistic
from gate.answers import exact
from gate.answers.checker import Checker
from gate.answers.contract import Prose
from gate.answers.entailment import Entails
from gate.answers.final_judge import check_claims, is_supported
from gate.answers.support import THRESHOLD, WEIGHTS_FILE, Examination, shipped_formula
from gate.inference.catalog import ENTAILMENT
from gate.inference.tasks import Entailment, entailment
from gate.judges.scorer import Features, Formula, log_odds
from gate.request import parse_passages

DATASETS = ("desk", "ragtruth", "begin", "wice", "workplace")
_FAITHFUL_WEIGHT = 1.25  # any sentence can sink a faithful answer
_RIDGE = 0.1
_ROUNDS = 3


@dataclass(frozen=True)
class Examined:
    row: Row
    statements: dict[str, Examination]

    def passes(self, formula: Formula) -> bool:
        return min((e.score(formula) for e in self.statements.values()), default=0) >= THRESHOLD

    @property
    def has_mismatch(self) -> bool:
        return any(examination.mismatch for examination in self.statements.values())


def examine(row: Row, entails: Entails) -> Examined:
    return Examined(row, Checker(parse_passages(row.evidence), entails).examinations(row.answer))


def fit(answers: Sequence[Examined]) -> Formula:
    """An answer is as good as its weakest statement, so each round fits those that the last scored lowest."""
    sizes = Counter((answer.row.dataset, answer.row.is_faithful) for answer in answers)
    originals = {answer.row.id: answer.statements for answer in answers if answer.row.is_faithful}
    candidates: list[tuple[list[Features], bool, float]] = []
    for answer in answers:
        row = answer.row
        # In an edited copy, only the edited statement is wrong.
        unchanged = {} if row.is_faithful else originals.get(row.id.partition(".")[0], {})
        features = [
            e.features for text, e in answer.statements.items() if e.features and text not in unchanged
        ]
        if features and not answer.has_mismatch:
            weight = 100 * (_FAITHFUL_WEIGHT if row.is_faithful else 1) / sizes[row.dataset, row.is_faithful]
            candidates.append((features, row.is_faithful, weight))
    formula = dict.fromkeys(["bias", *candidates[0][0][0]], 0.0) | {"entailment": 1.0}
    for _ in range(_ROUNDS):
        weakest = [
            Example(min(features, key=lambda own: log_odds(formula, own)), is_faithful, weight)
            for features, is_faithful, weight in candidates
        ]
        formula = fit_logistic(weakest, _RIDGE)
    return formula


def cross_validate(answers: Sequence[Examined]) -> list[tuple[Row, bool]]:
    formulas = {fold: fit([a for a in answers if a.row.fold != fold]) for fold in range(FOLDS)}
    return [(answer.row, answer.passes(formulas[answer.row.fold or 0])) for answer in answers]


def without_feature(answer: Examined, name: str) -> Examined:
    statements = {
        text: replace(e, features=e.features and e.features | {name: 0.0})
        for text, e in answer.statements.items()
    }
    return Examined(answer.row, statements)


def ablate(answers: Sequence[Examined], entails: Entails) -> None:
    for name in list(fit(answers))[1:]:
        print_line(f"no {name}", cross_validate([without_feature(answer, name) for answer in answers]))
    for name in list(exact.CHECKS):
        with patch.dict(exact.CHECKS):
            del exact.CHECKS[name]
            again = [examine(answer.row, entails) if answer.has_mismatch else answer for answer in answers]
        print_line(f"no check of {name}", cross_validate(again))


def print_line(title: str, results: Sequence[tuple[Row, bool]]) -> None:
    """For each set, the percentages of faithful rows passed and of unfaithful rows failed."""

    def rate(dataset: str, is_faithful: bool) -> float:
        own = [passed for row, passed in results if (row.dataset, row.is_faithful) == (dataset, is_faithful)]
        return 100 * own.count(is_faithful) / len(own)

    rates = {dataset: (rate(dataset, True), rate(dataset, False)) for dataset in DATASETS}
    cells = "  ".join(f"{dataset} {passed:3.0f}/{failed:3.0f}" for dataset, (passed, failed) in rates.items())
    print(f"{title:<32}{cells}  mean {sum(map(sum, rates.values())) / len(rates) / 2:.1f}", flush=True)


def print_table(results: Sequence[tuple[Row, bool]]) -> None:
    def share(outcomes: Iterable[bool]) -> str:
        listed = list(outcomes)
        rate = sum(listed) / len(listed)
        margin = 1.96 * math.sqrt(rate * (1 - rate) / len(listed))
        return f"{sum(listed)} of {len(listed)}, {rate:.0%} ± {margin:.0%}"

    for dataset, kind in sorted({(row.dataset, row.kind) for row, _ in results}):
        right = (
            passed == row.is_faithful for row, passed in results if (row.dataset, row.kind) == (dataset, kind)
        )
        print(f"  {dataset:<10} {kind:<11} {share(right)}")
    exact_edits = (not passed for row, passed in results if row.dataset == "desk" and row.kind in EXACT_KINDS)
    print(f"  desk answers with a changed number, name or negation that fail: {share(exact_edits)}")


def cached_entails(path: Path | None) -> Entails:
    lines = path.read_text(encoding="utf-8").splitlines() if path and path.exists() else []
    known = {tuple(key): Entailment(**value) for key, value in map(json.loads, lines)}

    def entails(premise: str, hypothesis: str) -> Entailment:
        key = (ENTAILMENT.name, premise, hypothesis)
        if key not in known:
            known[key] = entailment(premise, hypothesis)
            if path:
                with path.open("a", encoding="utf-8") as file:
                    print(json.dumps([key, asdict(known[key])]), file=file)
        return known[key]

    return entails


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("evalsets", type=Path, help="the folder that holds claims/ and desk/")
    parser.add_argument("--write", action="store_true", help="fit again, and replace the shipped weights")
    parser.add_argument("--ablate", action="store_true", help="leave out each feature and check in turn")
    parser.add_argument("--held-out", action="store_true", help="score the rows that no fit reads")
    parser.add_argument("--cache", type=Path, help="keep the model's outputs here between runs")
    args = parser.parse_args()
    entails, rows = cached_entails(args.cache), load_rows(args.evalsets)
    answers = [examine(row, entails) for row in rows if row.fold is not None]
    if args.write:
        document = {"format_version": 1, "model": ENTAILMENT.name, "formulas": {"support": fit(answers)}}
        WEIGHTS_FILE.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
        shipped_formula.cache_clear()
    results = cross_validate(answers)
    print_line("cross-validated", results)
    print_table(results)
    if args.ablate:
        ablate(answers, entails)
    if args.held_out:
        results = [
            (
                row,
                is_supported(check_claims(Prose(row.answer), parse_passages(row.evidence), entails=entails)),
            )
            for row in rows
            if row.fold is None
        ]
        print_line("held out", results)
        print_table(results)


if __name__ == "__main__":
    main()
