"""Whether two passages give different answers, as one fitted scorer over named features."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from gate.decision.readings import Disagreement
from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER
from gate.judges.conflicts import (
    PLAIN,
    SUSPECTED,
    StatedAnswer,
    differ_in_subject,
    likeness,
    literal_conflict,
    values_agree,
)
from gate.judges.reader.budget import Budget
from gate.judges.scorer import Features, Weights, probability
from gate.judges.windows import STANDS_ALONE, Outline

LEAST_CONFIDENCE = 0.2
"""A passage with less answer confidence is neither accepted nor uncertain under any sensible thresholds."""

_WORTH_A_SECOND_LOOK = -3.0  # the model's logit
_NEAR_COPY = 0.6
_WORTH_RECORDING = 0.2
_NUMBER = re.compile(r"\d+(?:[., ]\d{3}(?!\d))*(?:[.,]\d+)?")


@dataclass(frozen=True, slots=True)
class AnswerSentence:
    """What one passage says in answer to the question."""

    claim: StatedAnswer
    outline: Outline
    places: tuple[int, ...]  # its answering lines, the best first
    is_english: bool

    @property
    def text(self) -> str:
        """Without headings, since pages that disagree seldom share them. A few words need their lead-in."""
        line = self.outline.lines[self.places[0]]
        return self.claim.quote if line.size >= STANDS_ALONE else self.outline.statement(self.places[0])

    def apart_from(self, other: "AnswerSentence") -> "AnswerSentence | None":
        """Its best line that the other passage lacks. Chunks overlap, and so do versions of a page."""
        lines, theirs = self.outline.lines, {line.text for line in other.outline.lines}
        for place in self.places:
            start, end = self.outline.quote(place) if lines[place].text.endswith(":") else lines[place].span
            if any(start <= line.span[0] < end and line.text not in theirs for line in lines):
                value = self.claim.reading.value if place == self.places[0] else None
                reading = replace(self.claim.reading, quote=(start, end), value=value)
                return replace(self, claim=replace(self.claim, reading=reading), places=(place,))
        return None


def _numbers(text: str) -> set[str]:
    """Their digits alone, since 1,000.50 is 1.000,50 in much of Europe."""
    return {re.sub(r"\D", "", number) for number in _NUMBER.findall(text)}


def conflict_features(
    asked: str, first: AnswerSentence, second: AnswerSentence, crowd: int, budget: Budget
) -> Features:
    a, b = first.claim, second.claim
    is_english = first.is_english and second.is_english
    model = ENGLISH_CROSS_ENCODER if is_english else CROSS_ENCODER
    alone = budget.disagreement(model, asked, *sorted((first.text, second.text)))
    in_context = sorted(one.outline.statement(one.places[0]) for one in (first, second))
    with_headings = budget.disagreement(model, asked, *in_context) if alone >= _WORTH_A_SECOND_LOOK else alone
    numbers_a, numbers_b = (_numbers(claim.quote) - _numbers(asked) for claim in (a, b))
    agree, literal = values_agree(a, b), literal_conflict(a, b)
    numbers_differ = bool(numbers_a - numbers_b and numbers_b - numbers_a) and agree is not True
    return {
        "model": alone,
        "model, with headings": with_headings,
        "other language": not is_english,
        "lower confidence": min(a.confidence, b.confidence) * 3,
        "values differ": (agree is False) * 3,
        "suspected": (literal == SUSPECTED) * 3,
        "same wording, other value": likeness(a, b) * 3 * numbers_differ,
        "plain conflict": (literal == PLAIN and likeness(a, b) >= _NEAR_COPY) * 3,
        "adds to the other": a.is_an_addition or b.is_an_addition,
        # With many answering passages, two often differ by chance.
        "answering passages": math.log(max(crowd - 2, 1)),
    }


def _may_conflict(first: AnswerSentence, second: AnswerSentence) -> bool:
    """Two weeks is 14 days, and the Team plan's limit is no rival to the Starter plan's."""
    a, b = first.claim, second.claim
    if not (first.is_english and second.is_english):
        return True
    return not (differ_in_subject(a, b) or (a.question.expects and values_agree(a, b)))


def rival_pairs(statements: Sequence[AnswerSentence]) -> list[tuple[AnswerSentence, AnswerSentence]]:
    """The surest come first, in case the budget runs out."""
    ordered = sorted(statements, key=lambda statement: -statement.claim.confidence)
    pairs = (
        (first.apart_from(second), second.apart_from(first)) for first, second in combinations(ordered, 2)
    )
    return [(first, second) for first, second in pairs if first and second and _may_conflict(first, second)]


def find_disagreements(
    asked: str, statements: Sequence[AnswerSentence], budget: Budget, weights: Weights
) -> list[Disagreement]:
    pairs = rival_pairs(statements)
    compared = budget.each(lambda pair, left: conflict_features(asked, *pair, len(statements), left), pairs)
    found = []
    for (first, second), features in zip(pairs, compared, strict=True):
        strength = probability(weights["conflict"], features) if features else SUSPECTED
        if strength >= _WORTH_RECORDING:
            found.append(
                Disagreement(first.claim.passage.evidence_id, second.claim.passage.evidence_id, strength)
            )
    return found
