"""What the published models can be asked. Each call is deterministic, and text past 512 tokens is cut off.

Wrap the calls for one request in `turns.model_turn()`, so that it waits in line only once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gate.inference.catalog import EMBEDDER, ENTAILMENT, SPAN_READER
from gate.inference.sessions import MAX_TOKENS, load

MAX_QUESTION_TOKENS = 96
_MAX_ANSWER_TOKENS = 40
_ROOM = MAX_TOKENS - 4


@dataclass(frozen=True, slots=True)
class Entailment:
    """Probabilities that sum to 1."""

    contradiction: float
    entailment: float
    neutral: float


def answer_margin(question: str, text: str) -> float:
    """The logit of the likeliest answering words, less that of "no answer"."""
    session = load(SPAN_READER)
    asked = session.tokenize(question)[-MAX_QUESTION_TOKENS:]
    ids = session.tokenize(text)[: _ROOM - len(asked)]
    if not ids:
        return -20.0
    (logits,) = session.run(asked, ids)
    starts, ends = logits[-len(ids) - 1 : -1].T
    length = np.arange(len(ids))[None, :] - np.arange(len(ids))[:, None]
    spans = np.where((length >= 0) & (length < _MAX_ANSWER_TOKENS), starts[:, None] + ends[None, :], -np.inf)
    return float(spans.max()) - float(logits[0].sum())


def entailment(premise: str, hypothesis: str) -> Entailment:
    session = load(ENTAILMENT)
    claimed = session.tokenize(hypothesis)[: _ROOM // 2]
    logits = session.run(session.tokenize(premise)[: _ROOM - len(claimed)], claimed)[0][0]
    odds = np.exp(logits - logits.max())
    return Entailment(*(float(share) for share in odds / odds.sum()))


def embed(text: str) -> NDArray[np.float32]:
    """A unit vector, so that a dot product is a cosine."""
    session = load(EMBEDDER)
    vector = session.run(session.tokenize(text)[:256])[0][0]
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
