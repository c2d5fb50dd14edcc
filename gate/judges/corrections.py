"""The few cases in which the words are a better guide to an answer than the models are."""

import re

from gate.judges import cues
from gate.judges.close_reading import Finding
from gate.judges.question import Question
from gate.judges.windows import Outline
from gate.text.layout import Line
from gate.text.names import find_names
from gate.text.negation import is_negated
from gate.text.terms import content_terms
from gate.text.values import find_values

_LIGHT_VERBS = frozenset(content_terms("last take cost get receive give run"))
_PRICES = frozenset(content_terms("price cost fee allowance budget"))
_QUANTITIES = _PRICES.union(content_terms("window period duration deadline limit cap amount"))
_SURELY_RELEVANT = 3.4  # reranker logit
_PAST = re.compile(r"\b(?:was|were|did|had)\b", re.IGNORECASE)
# What a question measures, and the base units that can't answer it.
_WRONG_UNITS = tuple(
    (re.compile(pattern, re.IGNORECASE), frozenset(units.split(",")))
    for pattern, units in (
        (r"\bwhat(?:'s| is| was) the (?:\w+ )?(?:price|cost)\b|\bhow much .* cost\b", "gram,metre,byte,day"),
        (r"\bhow (?:tall|wide|deep)\b|\bthe (?:height|width|depth) of\b", "gram,byte,litre,day"),
        (r"\bhow heavy\b|\bhow much .* weigh\b|\bthe weight of\b", "metre,byte,litre,day"),
    )
)


def most_deserved(question: Question, outline: Outline, finding: Finding, relevance: float) -> float:
    if relevance < 0 and outline.share_found < 0.34 and len(outline.asked - outline.found) >= 4:
        return 0.2  # it answers some simpler question, not this one
    if finding.margin <= 0 and cues.echoed_question(outline) is not None:
        return 0.5  # the reranker adores a passage that repeats the question
    units = {value.unit for value in find_values(finding.words)}
    if units and any(asks.search(question.ask) and units <= wrong for asks, wrong in _WRONG_UNITS):
        return 0.5
    return 1.0


def is_word_for_word(confidence: float, question: Question, outline: Outline, finding: Finding) -> bool:
    """The readers learnt from long passages, and underrate "The price is $99" alone."""
    line = outline.lines[finding.place]
    if outline.coverage([finding.place]) < 1 or not _is_of_the_kind_asked(question, finding.words, line.text):
        return False
    says_more = line.terms.difference(outline.asked, content_terms(finding.words))
    if any(says_more.intersection(name.stems) for name in find_names(line.text, in_prose=True)):
        return False
    if confidence >= 0.6:
        return len(says_more) <= 3
    same_tense = bool(_PAST.search(question.ask)) == bool(_PAST.search(line.text))
    same_polarity = is_negated(question.ask) == is_negated(line.text)
    return confidence >= 0.3 and says_more <= _LIGHT_VERBS and same_tense and same_polarity


def answers_the_asker(question: Question, outline: Outline, finding: Finding, relevance: float) -> bool:
    """No passage says "I", so the readers doubt that "Students may borrow 20 books" is about the asker."""
    line = outline.lines[finding.place].text
    return (
        question.is_personal
        and relevance >= _SURELY_RELEVANT
        and outline.found == outline.asked
        and _is_of_the_kind_asked(question, finding.words, line)
    )


def gives_the_quantity(question: Question, line: Line) -> bool:
    """ "Return it within 14 days" gives the return window, and never says "window"."""
    subject = set(question.terms) - _QUANTITIES
    if not subject or len(subject) == len(question.terms) or not subject <= line.terms:
        return False
    kinds = {"money"} if _PRICES.intersection(question.terms) else set(question.expects) - {"number"}
    return any(value.kind in kinds for value in find_values(line.text))


def _is_of_the_kind_asked(question: Question, answer: str, line: str) -> bool:
    if question.ask.lower().startswith("where "):
        return answer.istitle() and bool(
            re.search(rf"\b(?:in|at|on|to|from) (?:the )?{re.escape(answer)}", line)
        )
    if question.ask.lower().startswith("who "):
        return answer.istitle()
    return any(value.kind in question.expects for value in find_values(answer))
