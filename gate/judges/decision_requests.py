"""What marks a request to approve, choose or recommend in a particular case, in English words."""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from gate.judges.scorer import Features, Weights, log_odds, sigmoid
from gate.text.layout import tidy
from gate.text.lexicon import entries, word_list
from gate.text.sentences import split_sentences
from gate.text.terms import stem, words

_WHOLE_UP_TO = 320
_MOST_SENTENCES = 3
_PHRASES = {
    name: re.compile(pattern)
    for name, pattern in (line.split(": ", 1) for line in entries("decision_phrases"))
}
_SHORTHAND = dict(pair.split(":") for pair in word_list("shorthand"))


def features_of(text: str) -> Features:
    """Its words, pairs of words and phrases. Letter case plays no part."""
    lowered = " ".join(_SHORTHAND.get(word, word) for word in tidy(text).lower().split())
    stems = ["^", *("0" if word[0].isdigit() else stem(word) for word in words(lowered))]
    grams = dict.fromkeys([*stems[1:], *(f"{a} {b}" for a, b in pairwise(stems))])
    weight = 2 / max(len(grams), 8) ** 0.5
    features = {f"words: {gram}": weight for gram in grams}
    return features | {name: 1.5 for name, pattern in _PHRASES.items() if pattern.search(lowered)}


def wording_log_odds(text: str, weights: Weights) -> float:
    """Only the words in the fitted vocabulary are features."""
    formula = weights["decision by words"]
    features = features_of(text)
    return log_odds(
        formula, {name: features[name] for name in features if name in formula or name in _PHRASES}
    )


def detect(message: str, weights: Weights, score: Callable[[str], float] | None = None) -> float:
    """From 0 to 1. A request must not hide among other sentences, so they are also scored alone."""

    @cache
    def by_words(text: str) -> float:
        return sigmoid(wording_log_odds(text, weights))

    score = score or by_words
    sentences = [message[start:end] for start, end in split_sentences(message)]
    if len(sentences) < 2:
        return score(message.strip())
    if len(message) <= _WHOLE_UP_TO:
        return max(score(message), score(max(sentences, key=by_words)))
    suspects = sorted(sentences, key=lambda text: (text.endswith(("?", "？")), by_words(text)))[-1:]
    suspects += sorted(sentences, key=by_words)[-_MOST_SENTENCES:]
    return max(map(score, dict.fromkeys([sentences[0], sentences[-1], *suspects])))
