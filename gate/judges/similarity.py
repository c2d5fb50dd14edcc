"""How alike two questions are. Importing this loads no models."""

from collections.abc import Sequence

from gate.judges.scorer import sigmoid
from gate.text.layout import tidy

SAME_QUESTION_FROM = 0.9
"""From this score, "similar" precedents take two wordings for one question."""


def embed_question(text: str) -> Sequence[float]:
    """A unit vector, for grouping English questions by topic. A cosine can't tell a rewording from a twin."""
    from gate.inference.tasks import embed  # needs ONNX Runtime

    return list(map(float, embed(tidy(text))))


def same_question(first: str, second: str) -> float:
    """From 0 to 1: whether two wordings ask the same thing. It may raise `JudgeError` or `JudgeBusy`."""
    from gate.inference.cross_encoder import same_question as log_odds  # needs ONNX Runtime

    return sigmoid(log_odds(*sorted((tidy(first), tidy(second)))))
