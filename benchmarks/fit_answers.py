"""Fit the reader judge's answer confidence, and score the whole gate on rows that each fit did not see.

    python -m benchmarks.fit_answers EVALSETS [--write]

The figures come from five-fold cross-validation. `--write` then fits on all rows and ships the weights.
"""

import argparse
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
from gate.evaluation.scoring import Scored, figures_of, mean_figures
from gate.judges.budget import Budget, Memory
from gate.judges.close_reading import Finding
from gate.judges.fitted import Formula, shipped_weights
from gate.judges.reader import ReaderJudge, subject_of
from gate.policy.judge_settings import Thresholds

PUBLIC_SETS = ("squad2", "clapnq", "govrules")
WRONG_ALLOW, WRONG_STOP = 0.043, 0.049  # a little inside the targets, which unseen rows must meet

Sets = Mapping[str, Sequence[Row]]
_memory = Memory(size=200_000)


@dataclass(frozen=True)
class Candidate:
    """A passage that was read, and that no check of scope or wording ruled out."""

    finding: Finding
    may_accept: bool


def candidates(row: Row, formulas: Mapping[str, Formula]) -> list[Candidate]:
    judge = ReaderJudge({**shipped_weights(), **formulas, "calibration": {"bias": 30}}, _memory)
    subject, limits = subject_of(row.request.question), Thresholds()
    found = []
    for study in judge.study(subject, row.request.evidence, Budget(_memory)):
        signals = judge.conclude(subject, study).signals
        scope, ceiling = signals.scope or 0, signals.answer_confidence or 0
        if (
            study.finding
            and study.finding.formula
            and scope >= limits.reject_scope
            and ceiling >= limits.uncertain
        ):
            plain = scope >= limits.min_scope and (signals.ambiguity or 0) <= limits.max_ambiguity
            found.append(Candidate(study.finding, plain and ceiling >= limits.accept))
    return found


def examples(sets: Sets, formulas: Mapping[str, Formula]) -> Iterator[tuple[str, Example]]:
    """A row's label says only that some passage answers, so it goes to the likeliest."""
    for rows in sets.values():
        for row in rows:
            found = [item.finding for item in candidates(row, formulas) if item.may_accept]
            if best := max(found, key=lambda finding: finding.logit, default=None):
                yield (
                    best.formula,
                    Example(best.features or {}, row.label == ("answerable",), 300 / len(rows)),
                )


def fit(sets: Sets) -> dict[str, Formula]:
    # Set so low that nothing is read twice, with passages ranked by relevance.
    start: Formula = {"bias": -20, "relevance": 1}
    formulas = {"first reading": start, "yes or no": start, "second reading": {"bias": 0, "first reading": 1}}
    for stage in (("first reading", "yes or no"), ("second reading",)):
        found = list(examples(sets, formulas))
        formulas |= {name: fit_logistic([e for formula, e in found if formula == name]) for name in stage}
    return formulas | {"calibration": calibrate(sets, formulas)}


def calibrate(sets: Sets, formulas: Mapping[str, Formula]) -> Formula:
    """Map the log-odds so that the default thresholds give the intended errors on the public sets."""
    allowed, kept = [], []
    for name in PUBLIC_SETS:
        read = [(row.label == ("answerable",), candidates(row, formulas)) for row in sets[name]]
        allowed.append(
            [max((c.finding.logit for c in cs if c.may_accept), default=-9) for y, cs in read if not y]
        )
        kept.append([max((c.finding.logit for c in cs), default=-9) for y, cs in read if y])
    accept, uncertain = quantile_of_sets(allowed, 1 - WRONG_ALLOW), quantile_of_sets(kept, WRONG_STOP)
    high, low = (math.log(p / (1 - p)) for p in (Thresholds().accept, Thresholds().uncertain))
    slope = (high - low) / (accept - uncertain)
    return {"bias": round(high - slope * accept, 3), "logit": round(slope, 3)}


def quantile_of_sets(groups: Sequence[Sequence[float]], share: float) -> float:
    """Each group counts alike."""
    weights = np.concatenate([np.full(len(group), 1 / len(group)) for group in groups])
    return float(np.quantile(np.concatenate(groups), share, weights=weights, method="inverted_cdf"))


def cross_validate(sets: Sets) -> dict[str, list[Scored]]:
    scored: dict[str, list[Scored]] = {name: [] for name in sets}
    for fold in range(FOLDS):
        formulas = fit({name: [row for row in rows if row.fold != fold] for name, rows in sets.items()})
        judge = ReaderJudge({**shipped_weights(), **formulas}, _memory)
        for name, rows in sets.items():
            scored[name] += [row.scored_by(judge) for row in rows if row.fold == fold]
    return scored


def load_sets(evalsets: Path) -> Sets:
    sets = {name: load_rows(evalsets / "sufficiency" / f"{name}.jsonl") for name in PUBLIC_SETS}
    return sets | {"workplace": load_rows(OWN_DATA / "workplace.jsonl")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds sufficiency/")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    args = parser.parse_args()
    sets = load_sets(args.evalsets)
    if args.write:
        write_weights("answers", fit(sets))
    scored = cross_validate(sets)
    for name, rows in scored.items():
        print_figures(name, figures_of(rows))
    print_figures("mean of the public sets", mean_figures(scored[name] for name in PUBLIC_SETS))


if __name__ == "__main__":
    main()
