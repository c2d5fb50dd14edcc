"""The named features that `answer_confidence` is scored from."""

import math

from gate.judges.question import Question
from gate.judges.reader.budget import Budget
from gate.judges.reader.search import Candidate
from gate.judges.scorer import Features
from gate.judges.windows import Outline

_WORTH_A_SPAN_READING = -1.5  # either cross-encoder's score
_LITERAL_FROM = 0.5  # share of the question's words that the passage has
_SENTENCE_WORDS = 14
_SHORT_WORDS = 30


def multilingual_features(found: Candidate) -> Features:
    return {
        "other language": 1,
        "multilingual score": found.match.overall,
        "passage length": _length(found),
    }


def english_features(
    question: Question, outline: Outline, first: Candidate, last: Candidate, budget: Budget
) -> Features:
    """`last` is the second look, or `first` again. A feature that is left out counts as zero."""
    score, shared = last.match.overall, outline.share_found
    # A question in the passage's own words scores high whether or not it is answered. The span reader, which
    # learnt from such questions, then counts for more.
    echo = shared * (not question.is_personal and question.form != "keywords")
    features = {
        "first score": first.match.overall,
        "last score": score,
        "passage length": _length(first),
        "words shared": shared * 3,
        "echo": echo,
        "last score, echo": score * echo,
    }
    if first.window.size <= _SENTENCE_WORDS:
        # The span reader learnt from paragraphs, and doubts a sentence on its own.
        return features | {"last score, one sentence": max(score, 0)}
    is_literal = question.form == "fact" and shared >= _LITERAL_FROM
    if not is_literal or max(first.match.overall, score) < _WORTH_A_SPAN_READING:
        return features
    margin = budget.answer_margin(question.for_reader(first.window.text), first.window.text) / 6
    return features | {"span read": 1, "span margin, echo": margin * echo}


def _length(found: Candidate) -> float:
    return math.log(max(found.window.size, _SHORT_WORDS)) - 4
