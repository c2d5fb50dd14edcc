"""Groups questions. Each joins the closest group that an earlier, more often asked, question leads."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gate.text.terms import content_terms

# benchmarks/gaps.py shows what this threshold joins and keeps apart.
MIN_COSINE = 0.5
# Adding one word to three keeps the question. Replacing one, as "annual" with "parental", does not.
_MIN_OVERLAP = 0.75
_BATCH = 256


def leaders_by_meaning(vectors: NDArray[np.float32], min_cosine: float = MIN_COSINE) -> list[int]:
    """For each unit vector, the index of the one that leads its group."""
    leaders: list[int] = []
    is_leader = np.zeros(len(vectors), bool)
    for start in range(0, len(vectors), _BATCH):
        batch = vectors[start : start + _BATCH]
        for place, cosines in enumerate(batch @ vectors[: start + _BATCH].T, start):
            to_leaders = np.where(is_leader[: cosines.size], cosines, -1)
            closest = int(to_leaders.argmax())
            is_leader[place] = to_leaders[closest] < min_cosine
            leaders.append(place if is_leader[place] else closest)
    return leaders


def leaders_by_words(questions: Sequence[str]) -> list[int]:
    """The same by content words: one question must have all the words of the other, and few more."""
    leaders: list[int] = []
    terms = [frozenset(content_terms(question)) for question in questions]
    leaders_with: defaultdict[str, list[int]] = defaultdict(list)
    for place, own in enumerate(terms):
        # A match lacks at most a quarter of these words, so it has one of the rarest quarter plus one.
        rarest = sorted(own, key=lambda term: len(leaders_with[term]))[: len(own) // 4 + 1]
        candidates = sorted({leader for term in rarest for leader in leaders_with[term]})
        leaders.append(next((other for other in candidates if _are_alike(own, terms[other])), place))
        for term in own if leaders[-1] == place else ():
            leaders_with[term].append(place)
    return leaders


def _are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    return (first <= second or second <= first) and len(first & second) >= _MIN_OVERLAP * len(first | second)
