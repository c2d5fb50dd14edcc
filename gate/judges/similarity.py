"""How alike two questions are. Importing this loads no models."""

import math
from collections.abc import Sequence
from itertools import permutations

from gate.judges.scorer import sigmoid
from gate.text.layout import tidy

SAME_QUESTION_FROM = 0.5
"""From this score, "similar" precedents take two wordings for one question."""


def embed_question(text: str) -> Sequence[float]:
    """A unit vector, for grouping English questions by topic. A cosine can't tell a rewording from a twin."""
    from gate.inference.tasks import embed  # needs ONNX Runtime

    return list(map(float, embed(tidy(text))))


def same_question(first: str, second: str) -> float:
    """From 0 to 1. Each wording is read as a passage for the other, and the lower score counts.

    It may raise `JudgeError` or `JudgeBusy`.
    """
    from gate.inference import cross_encoder, languages  # these need ONNX Runtime and NumPy

    pairs = list(permutations((tidy(first), tidy(second))))
    if languages.language_of(first) == languages.language_of(second) == "en":
        return sigmoid(min(cross_encoder.english_score(*pair) for pair in pairs))
    return sigmoid(min(cross_encoder.match(*pair, stop_below=-math.inf).score for pair in pairs))
