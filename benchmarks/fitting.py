"""What the judges' fitting scripts share: labelled rows, folds and logistic regression."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gate import judge_request
from gate.evaluation.labels import Label, read_label
from gate.evaluation.scoring import Figures, Scored
from gate.files import RowError, UserFile, read_requests
from gate.judges import Judge
from gate.judges.fitted import WEIGHTS_FOLDER, Features, Formula
from gate.request import Request

OWN_DATA = Path(__file__).with_name("data")
FOLDS = 5


@dataclass(frozen=True)
class Row:
    request: Request
    label: Label

    @property
    def fold(self) -> int:
        """Rows that share a question share a fold."""
        return zlib.crc32(self.request.question.lower().encode()) % FOLDS

    def scored_by(self, judge: Judge) -> Scored:
        return Scored(self.request, self.label, judge_request(self.request, judge=judge))


@dataclass(frozen=True)
class Example:
    features: Features
    is_positive: bool
    weight: float = 1.0


def load_rows(path: Path) -> list[Row]:
    rows = []
    with UserFile(str(path)) as file:
        for row in read_requests(file, permit=True):
            if isinstance(row, RowError):
                raise SystemExit(f"{path}: {row}")
            rows.append(Row(row.request, read_label(row.record.items("label"))))
    return rows


def fit_logistic(examples: Sequence[Example], ridge: float = 1.0) -> dict[str, float]:
    """By Newton's method."""
    names = ["bias", *dict.fromkeys(name for example in examples for name in example.features)]
    column = {name: place for place, name in enumerate(names)}
    x = np.zeros((len(examples), len(names)), np.float32)
    x[:, 0] = 1
    for values, example in zip(x, examples, strict=True):
        values[[column[name] for name in example.features]] = list(example.features.values())
    y, share = np.array([(example.is_positive, example.weight) for example in examples], np.float32).T
    penalty = np.diag(np.array([0.01] + [ridge] * (len(names) - 1), np.float32))
    weights = np.zeros(len(names), np.float32)
    for _ in range(25):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        scaled = x * np.sqrt(share * p * (1 - p))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + penalty, x.T @ (share * (p - y)) + penalty @ weights)
        weights -= step
        if np.abs(step).max() < 0.01:
            break
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def write_weights(name: str, formulas: Mapping[str, Formula]) -> None:
    document = {"format_version": 1, "fitted_by": f"benchmarks/fit_{name}.py", "formulas": formulas}
    (WEIGHTS_FOLDER / f"{name}.json").write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def print_figures(name: str, figures: Figures) -> None:
    print(
        f"{name:24}",
        "; ".join(f"{key.replace('_', ' ')} {rate}" for key, rate in figures.items()),
        flush=True,
    )
