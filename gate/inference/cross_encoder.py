"""What the tuned cross-encoders can be asked. Every score is a logit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER, Model
from gate.inference.sessions import MAX_TOKENS, load
from gate.inference.tasks import MAX_QUESTION_TOKENS

MESSAGE_KINDS = ("information", "decision", "pleasantry", "person")
OUTPUTS = (*MESSAGE_KINDS, "disagreement")
"""The outputs of the "comparisons" tuning, which reads a message, or a question and two statements."""

ENGLISH_OUTPUTS = ("answer", "disagreement")

LONGEST_QUOTE_TOKENS = 96


@dataclass(frozen=True, slots=True)
class Match:
    """How well a text answers a question."""

    score: float  # from all layers, or the early estimate if that ended the reading
    word_margin: float = 0.0  # the text's words against "no answer"
    words: tuple[tuple[int, int, float], ...] = ()  # the likeliest answering tokens, each with its share

    @property
    def overall(self) -> float:
        return (self.score + self.word_margin) / 2 if self.words else self.score


def match(model: Model, question: str, text: str, stop_below: float = -math.inf) -> Match:
    session, tuning = load(model), model.tunings[0]
    asked = session.tokenize(question)[:MAX_QUESTION_TOKENS]
    ids, places = session.tokenize_with_places(text)
    ids = ids[: MAX_TOKENS - 4 - len(asked)]
    if model.early_layer:
        early, states = session.run(asked, ids, graph="early")
        if early.item() < stop_below:
            return Match(early.item())
        scores, tokens = session.run_on({"states": states}, tuning)
    else:
        scores, tokens = session.run(asked, ids, graph=tuning)
    if not ids:
        return Match(scores[0, 0].item())
    logits = tokens[-len(ids) - 1 : -1, 0]
    total = np.logaddexp.reduce(logits)
    shares = np.exp(logits - total)
    words = tuple((*places[at], float(shares[at])) for at in np.flatnonzero(shares > shares.max() / 10))
    return Match(scores[0, 0].item(), float(total - tokens[0, 0]), words)


def _compare(model: Model, outputs: Sequence[str], texts: Sequence[str]) -> dict[str, float]:
    session = load(model)
    quotes = (session.tokenize(text)[:LONGEST_QUOTE_TOKENS] for text in texts)
    logits = session.run(*quotes, graph=model.tunings[-1])[0]
    return dict(zip(outputs, map(float, logits[0]), strict=True))


def message_kinds(message: str) -> dict[str, float]:
    """For each kind of message, its log-odds against all the others."""
    logits = _compare(CROSS_ENCODER, OUTPUTS, [message])
    return {
        kind: logits[kind] - float(np.logaddexp.reduce([logits[o] for o in MESSAGE_KINDS if o != kind]))
        for kind in MESSAGE_KINDS
    }


def disagreement(model: Model, question: str, first: str, second: str) -> float:
    outputs = ENGLISH_OUTPUTS if model is ENGLISH_CROSS_ENCODER else OUTPUTS
    return _compare(model, outputs, [question, first, second])["disagreement"]
