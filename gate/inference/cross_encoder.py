"""What the tuned cross-encoders can be asked. Every score is a logit."""

from dataclasses import dataclass

import numpy as np

from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER
from gate.inference.sessions import MAX_TOKENS, load
from gate.inference.tasks import MAX_QUESTION_TOKENS

MESSAGE_KINDS = ("information", "decision", "pleasantry", "person")
OUTPUTS = (*MESSAGE_KINDS, "disagreement")
"""The outputs of the "comparisons" tuning, which reads a message, or a question and two statements."""

LONGEST_QUOTE_TOKENS = 96


@dataclass(frozen=True, slots=True)
class Match:
    """How well a text answers a question."""

    early: float  # the estimate from the first layers
    score: float  # from all layers; the early estimate again if that ended the reading
    word_margin: float = 0.0  # the text's words against "no answer"
    words: tuple[tuple[int, int, float], ...] = ()  # the likeliest answering tokens, each with its share


def match(question: str, text: str, *, stop_below: float) -> Match:
    session = load(CROSS_ENCODER)
    asked = session.tokenize(question)[:MAX_QUESTION_TOKENS]
    ids, places = session.tokenize_with_places(text)
    ids = ids[: MAX_TOKENS - 4 - len(asked)]
    early, states = session.run(asked, ids, graph="answers-early")
    if early.item() < stop_below or not ids:
        return Match(early.item(), early.item())
    score, tokens = session.run_on({"states": states}, "answers")
    logits = tokens[-len(ids) - 1 : -1, 0]
    total = np.logaddexp.reduce(logits)
    shares = np.exp(logits - total)
    words = tuple((*places[at], float(shares[at])) for at in np.flatnonzero(shares > shares.max() / 10))
    return Match(early.item(), score.item(), float(total - tokens[0, 0]), words)


def english_score(question: str, text: str) -> float:
    """A second opinion from the English model: the mean of its score and its word margin."""
    session = load(ENGLISH_CROSS_ENCODER)
    asked = session.tokenize(question)[:MAX_QUESTION_TOKENS]
    ids = session.tokenize(text)[: MAX_TOKENS - 4 - len(asked)]
    score, tokens = session.run(asked, ids, graph="english")
    return (
        float(score.item() + np.logaddexp.reduce(tokens[-len(ids) - 1 :, 0][: len(ids) or 1]) - tokens[0, 0])
        / 2
    )


def _compare(*texts: str) -> dict[str, float]:
    session = load(CROSS_ENCODER)
    (logits,) = session.run(
        *(session.tokenize(text)[:LONGEST_QUOTE_TOKENS] for text in texts), graph="comparisons"
    )
    return dict(zip(OUTPUTS, map(float, logits[0]), strict=True))


def message_kinds(message: str) -> dict[str, float]:
    """For each kind of message, its log-odds against all the others."""
    logits = _compare(message)
    return {
        kind: logits[kind] - float(np.logaddexp.reduce([logits[o] for o in MESSAGE_KINDS if o != kind]))
        for kind in MESSAGE_KINDS
    }


def disagreement(question: str, first: str, second: str) -> float:
    return _compare(question, first, second)["disagreement"]
