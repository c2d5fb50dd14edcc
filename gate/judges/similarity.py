"""How alike two questions are. Importing this loads no models."""

from collections.abc import Sequence
from itertools import permutations

from gate.judges.scorer import sigmoid
from gate.text.layout import tidy

SAME_QUESTION_FROM = 0.6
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
    from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER

    is_english = languages.language_of(first) == languages.language_of(second) == "en"
    model = ENGLISH_CROSS_ENCODER if is_english else CROSS_ENCODER
    pairs = permutations((tidy(first), tidy(second)))
    return sigmoid(min(cross_encoder.match(model, asked, read).score for asked, read in pairs))
