"""Fits the scorer that says whether two passages disagree, and ablates its features."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.judge.comparison_examples import swapped
from benchmarks.judge.corpora import CALIBRATION, OWN_DATA, load_samples
from benchmarks.judge.logistic import Example, area_under_curve, fit_logistic, rescaled
from benchmarks.judge.rows import FOLDS, Row, load_rows, row_of
from benchmarks.judge.sets import Sets, conflicting_desk_rows, desk_set, half
from gate.decision.verdicts import judges_verdict
from gate.judges.reader.budget import Budget, ResultCache
from gate.judges.reader.conflicts import conflict_features, rival_pairs
from gate.judges.reader.judge import ReaderJudge, form_for_model, statements_of
from gate.judges.scorer import Features, Formula, log_odds
from gate.policy.judge_settings import Thresholds

# The log-odds from which a pair goes to review, and from which it stops a request.
_REVIEW_FROM, _STOP_FROM = -0.3, 1.3
_WEIGHTS = {"qacc": 0.15, "ramdocs": 0.5, "samples": 0.5}  # the public sets' labels are noisy


@dataclass(frozen=True)
class ComparedRow:
    source: str
    fold: int
    is_conflict: bool
    pairs: list[Features]


def _sample_rows() -> Iterator[Row]:
    """One-sentence passages, which the other sets lack. The encoder learnt from these."""
    for text, (item, *_), misses in load_samples(literal_repeats=1):
        if misses and item.swap:
            others = {swapped(text, item): "conflicting", item.agrees: "consistent"}
            for other, label in others.items():
                yield row_of(
                    {
                        "id": "sample",
                        "user_query": item.wordings[0],
                        "evidence": [text, other],
                        "label": label,
                    }
                )


def _sets(evalsets: Path) -> Sets:
    sets: Sets = {
        "desks": [r for name in CALIBRATION for r in desk_set(evalsets, name) if r.label == ("answerable",)]
    }
    for name in CALIBRATION:
        for kind, rows in conflicting_desk_rows(evalsets, name).items():
            sets.setdefault(kind, []).extend(rows)
    sets["samples"] = list(_sample_rows())
    for name in ("ramdocs", "qacc"):
        sets[name] = half(load_rows(evalsets / "conflict" / f"{name}.jsonl"), for_fitting=True)
    return sets | {name: load_rows(OWN_DATA / f"{name}.jsonl") for name in ("rival-answers", "rival-amounts")}


def _study(source: str, row: Row, judge: ReaderJudge, results: ResultCache) -> ComparedRow:
    request, budget = row.request, Budget(results, 10**6)
    asked = form_for_model(request.question)
    studies = judge.study(request.question, asked, request.evidence, budget)
    statements = statements_of(studies, [judge.conclude(study) for study in studies])
    counted = [
        s for s in statements if judges_verdict(s.claim.reading, Thresholds())[1] in ("answers", "uncertain")
    ]
    pairs = [conflict_features(asked, a, b, len(statements), budget) for a, b in rival_pairs(counted)]
    return ComparedRow(source, row.fold, row.label == ("conflicting",), pairs)


def study_sets(evalsets: Path, judge: ReaderJudge, results: ResultCache) -> list[ComparedRow]:
    return [_study(name, row, judge, results) for name, rows in _sets(evalsets).items() for row in rows]


def _pairs(row: ComparedRow, left_out: Collection[str]) -> list[Features]:
    return [{name: value for name, value in pair.items() if name not in left_out} for pair in row.pairs]


def fit(rows: Sequence[ComparedRow], left_out: Collection[str] = ()) -> Formula:
    """A row's label is that of its most conflicting pair."""
    rows = [row for row in rows if row.pairs]
    best = [max(_pairs(row, left_out), key=lambda pair: pair.get("model", 0)) for row in rows]
    for _ in range(3):
        examples = [
            Example(f, r.is_conflict, _WEIGHTS.get(r.source, 1)) for f, r in zip(best, rows, strict=True)
        ]
        formula = fit_logistic(examples, 2.0)
        best = [max(_pairs(row, left_out), key=lambda pair: log_odds(formula, pair)) for row in rows]
    return formula


def fit_and_calibrate(rows: Sequence[ComparedRow]) -> Formula:
    limits = Thresholds()
    return rescaled(fit(rows), (_REVIEW_FROM, limits.conflict_review), (_STOP_FROM, limits.conflict_stop))


def ablate(rows: Sequence[ComparedRow]) -> None:
    """Cross-validated AUC, and the share of each set that is flagged, with each feature left out."""
    groups = list(dict.fromkeys((row.source, row.is_conflict) for row in rows))
    print(
        "Left out, AUC, then:",
        ", ".join(f"{source} {'found' if found else 'false'}" for source, found in groups),
    )
    for name in ("nothing", *dict.fromkeys(name for row in rows for pair in row.pairs for name in pair)):
        formulas = [fit([row for row in rows if row.fold != fold], (name,)) for fold in range(FOLDS)]
        scores = [max((log_odds(formulas[r.fold], p) for p in _pairs(r, (name,))), default=-20) for r in rows]
        flagged: dict[tuple[str, bool], list[bool]] = {group: [] for group in groups}
        for row, score in zip(rows, scores, strict=True):
            flagged[row.source, row.is_conflict].append(score >= _REVIEW_FROM)
        auc = area_under_curve(scores, [row.is_conflict for row in rows])
        print(f"{name:20}{auc:.3f}", *(f"{sum(found) / len(found):6.1%}" for found in flagged.values()))
