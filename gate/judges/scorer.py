"""Logistic scorers over named features, and the fitted weights that ship with the package."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

WEIGHTS_FOLDER = Path(__file__).with_name("weights")

Features = dict[str, float]
Formula = Mapping[str, float]
"""A logistic regression: a `bias`, and a weight for each feature."""
Weights = Mapping[str, Formula]


@cache
def shipped_weights() -> Weights:
    files = (json.loads(file.read_bytes()) for file in sorted(WEIGHTS_FOLDER.glob("*.json")))
    return {name: formula for file in files for name, formula in file["formulas"].items()}


def log_odds(formula: Formula, features: Mapping[str, float]) -> float:
    if unknown := features.keys() - formula.keys():
        raise ValueError(f"These features have no weight: {', '.join(sorted(unknown))}")
    return formula["bias"] + sum(formula[name] * value for name, value in features.items())


def probability(formula: Formula, features: Mapping[str, float]) -> float:
    return sigmoid(log_odds(formula, features))


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(min(logit, 30), -30)))
