"""The named features that `answer_confidence` is scored from."""

import math

from gate.judges.question import Question
from gate.judges.reader.budget import Budget
from gate.judges.reader.search import Candidate
from gate.judges.scorer import Features
from gate.judges.windows import Outline

_WORTH_A_SECOND_LOOK = -1.5  # the cross-encoder's score
_UNRELATED_BELOW = -3.0
_LITERAL_FROM = 0.5  # share of the question's words that the passage has
_SPAN_WORDS = 110
_SHORT_WORDS = 30


def answer_features(
    asked: str, question: Question, outline: Outline, found: Candidate, budget: Budget, *, is_english: bool
) -> Features:
    """A feature that does not apply is left out, and so counts as zero."""
    match = found.match
    score = (match.score + (match.word_margin if match.words else match.score)) / 2
    features = {
        "cross-encoder": score,
        "cross-encoder, far below": min(score - _UNRELATED_BELOW, 0) * 2,
        "early estimate": match.early,
        "passage length": math.log(max(found.window.size, _SHORT_WORDS)) - 4,
    }
    if not is_english:
        return features | {"other language": 1, "cross-encoder, other language": score}
    # A question in the passage's own words scores high whether or not it is answered. The span reader, which
    # learnt from such questions, then counts for more.
    is_literal = question.form == "fact" and outline.share_found >= _LITERAL_FROM
    echo = outline.share_found * (not question.is_personal and question.form != "keywords")
    is_short = found.window.size <= _SHORT_WORDS
    features |= {
        "words shared": outline.share_found * 3,
        "question length": math.log(len(question.terms) or 1),
        "personal question": question.is_personal,
        "echo": echo,
        "short passage": is_short,
        "words shared, short": outline.share_found * 3 * is_short,
        "cross-encoder, echo": score * echo,
        "cross-encoder, literal": score * is_literal,
    }
    if match.score < _WORTH_A_SECOND_LOOK and not (is_literal and match.words):
        return features
    part = found.window if is_literal else outline.around(found.place, _SPAN_WORDS)
    english = budget.english_score(asked, found.window.text)
    span = budget.answer(question.for_reader(part.text), part.text)
    return features | {
        "English cross-encoder": english,
        "English cross-encoder, short": english * is_short,
        "second look": 1,
        "cosine": budget.similarity(asked, found.window.text) * 3,
        "span score": span.score / 6,
        "span share": span.share,
        "span margin, echo": span.margin / 6 * echo,
        "span margin, literal": span.margin / 6 * is_literal,
        "span line's words shared": outline.coverage(outline.surroundings(part.place_at(span.start)).places)
        * 3,
    }
