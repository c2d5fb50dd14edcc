"""Weights that the `fit_*` benchmarks wrote, and the revision that names them and the code."""

import hashlib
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


def log_odds(formula: Formula, features: Features) -> float:
    """A feature with no weight counts for nothing."""
    return formula["bias"] + sum(formula.get(name, 0) * value for name, value in features.items())


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(min(logit, 30), -30)))


@cache
def source_revision() -> str:
    """Derived from the files themselves, so that no change to a judge can keep the old revision."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for pattern in ("judges/*.py", "judges/weights/*.json", "text/*.py", "inference/*.py"):
        for file in sorted(package.glob(pattern)):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:10]
