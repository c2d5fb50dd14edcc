"""Logistic regression over named features, and writing its weights into the package."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gate.judges.scorer import WEIGHTS_FOLDER, Features, Formula


@dataclass(frozen=True)
class Example:
    features: Features
    is_positive: bool
    weight: float = 1.0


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


def rescaled(formula: Formula, low: tuple[float, float], high: tuple[float, float]) -> dict[str, float]:
    """Each pair is a log-odds and the probability that it should give, so that default thresholds fit."""
    wanted_low, wanted_high = (math.log(share / (1 - share)) for _, share in (low, high))
    slope = (wanted_high - wanted_low) / (high[0] - low[0])
    weights = {name: round(weight * slope, 3) for name, weight in formula.items()}
    return weights | {"bias": round((formula["bias"] - low[0]) * slope + wanted_low, 3)}


def area_under_curve(scores: Sequence[float], labels: Sequence[bool]) -> float:
    values, positive = np.array(scores), np.array(labels)
    return float((np.sign(values[positive][:, None] - values[~positive]).mean() + 1) / 2)


def write_weights(name: str, formulas: Mapping[str, Formula]) -> None:
    document = {"format_version": 1, "fitted_by": f"benchmarks/judge/fit_{name}.py", "formulas": formulas}
    (WEIGHTS_FOLDER / f"{name}.json").write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
