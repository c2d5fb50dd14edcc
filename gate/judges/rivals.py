"""Conflicts between answers in words, such as two names, where comparing values settles nothing."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from gate.decision.readings import Disagreement
from gate.judges.budget import Budget, OutOfBudget
from gate.judges.conflicts import (
    PLAIN,
    SUSPECTED,
    Claim,
    are_opposed,
    differ_in_subject,
    likeness,
    literal_conflict,
    values_agree,
)
from gate.judges.fitted import Features, Weights, log_odds, sigmoid
from gate.judges.statements import as_statement
from gate.text.names import find_initials, spelt_out

_WORTH_WEIGHING = 0.25  # answer confidence
_ABOUT_THE_PAST = re.compile(r"\b(?:was|were|did)\b", re.IGNORECASE)
_ASKS_FOR_SEVERAL = re.compile(
    r"^(?:who|what|which|where) (?:are|were)\b|^(?:what|which) (?:\w+ )?(?!(?:is|was|has|does)\b)\w+[^isu]s\b"
    r" (?:are|were|do|does|did|can|have)\b",
    re.IGNORECASE,
)
_NEAR_COPY = 0.6
_SAYS_THE_SAME = 0.4
_WITH_UNITS = {"money", "duration", "percent", "measure", "time"}


def weigh_claims(claims: Sequence[Claim], budget: Budget, weights: Weights) -> tuple[Disagreement, ...]:
    found = []
    discount = crowd_discount(claims)
    for a, b in _surest_first(claims):
        try:
            strength = _strength(a, b, budget, weights, discount)
        except OutOfBudget:
            strength = SUSPECTED
        if strength >= 0.2:
            found.append(Disagreement(a.reading.evidence_id, b.reading.evidence_id, strength))
    return tuple(found)


def crowd_discount(claims: Sequence[Claim]) -> float:
    """In log-odds. Among many answers some pair differs by chance, so each pair must show more."""
    return math.log(max(sum(claim.confidence >= _WORTH_WEIGHING for claim in claims) - 3, 1))


def _surest_first(claims: Sequence[Claim]) -> Iterator[tuple[Claim, Claim]]:
    return combinations(sorted(claims, key=lambda claim: -claim.confidence), 2)


def _strength(a: Claim, b: Claim, budget: Budget, weights: Weights, discount: float) -> float:
    if (settled := settled_strength(a, b)) is not None:
        return SUSPECTED if settled == PLAIN and _may_measure_other_things(a, b, budget) else settled
    features = rivalry(a, b, budget)
    chance = sigmoid(log_odds(weights["conflict"], features) - discount)
    # Two names may both be right. Only one sentence with two different answers in it is a plain conflict.
    plain = chance >= 0.5 and likeness(a, b) >= _NEAR_COPY and features["contradiction"] > 0.9
    return PLAIN if plain and not (a.is_an_addition or b.is_an_addition) else min(chance, 0.8)


def _may_measure_other_things(a: Claim, b: Claim, budget: Budget) -> bool:
    """Less their values, two versions of one fact say the same. "Claims take…" is not "Cover lasts…"."""
    if values_agree(a, b) is not False or likeness(a, b) >= _NEAR_COPY:
        return False
    return all(
        budget.entailment(first.without_values, second.without_values).entailment < _SAYS_THE_SAME
        for first, second in ((a, b), (b, a))
    )


def settled_strength(a: Claim, b: Claim) -> float | None:
    """What the words alone establish; None where the evidence must be weighed."""
    if _is_a_bystander(a, b) or _is_a_bystander(b, a):
        return 0.0
    literal = literal_conflict(a, b)
    if a.question.form == "yes_no" or min(a.confidence, b.confidence) < _WORTH_WEIGHING:
        return literal
    if literal:
        if a.is_sure and b.is_sure and not _may_be_namesakes(a, b):
            return literal
        return SUSPECTED if are_opposed(a, b) or (literal == PLAIN and _are_rival_amounts(a, b)) else None
    if _abbreviates(a, b) or _abbreviates(b, a):
        return 0.0
    if values_agree(a, b) is not None or not (a.answer_terms and b.answer_terms) or a.quote == b.quote:
        return 0.0
    agree = a.answer_terms <= b.answer_terms or b.answer_terms <= a.answer_terms
    if likeness(a, b) < 0.3:  # in a near copy, the other's answer may be a leftover
        agree = a.answer_terms <= b.quote_terms or b.answer_terms <= a.quote_terms
    return 0.0 if agree or a.question.form == "explanation" or differ_in_subject(a, b) else None


def _is_a_bystander(weak: Claim, sure: Claim) -> bool:
    """A paragraph on another subject, in which the reader found some value of the right kind."""
    if weak.is_sure or not sure.is_sure or len(weak.passage.text) < 2 * len(weak.quote):
        return False
    asked = set(sure.question.terms)
    missing = asked.intersection(sure.passage_terms) - weak.passage_terms
    less_relevant = (sure.reading.signals.relevance or 0) - (weak.reading.signals.relevance or 0)
    return len(missing) * 2 >= len(asked) and less_relevant >= 0.25


def _are_rival_amounts(a: Claim, b: Claim) -> bool:
    """Bare numbers and past dates often differ by chance; two prices or two deadlines seldom do."""
    kinds = {value.kind for value in (*a.values, *b.values)}
    if not _ABOUT_THE_PAST.search(a.question.ask):
        kinds.discard("date")
    return kinds <= _WITH_UNITS and (a.is_sure or b.is_sure) and min(a.confidence, b.confidence) >= 0.35


def _abbreviates(short: Claim, long: Claim) -> bool:
    return any(
        spelt_out(initials, long.quote[long.quote.find(long.answer) :][:80])
        for initials in find_initials(short.answer)
    )


def _may_be_namesakes(a: Claim, b: Claim) -> bool:
    """Two dates for a past event, told in different words, are often two events."""
    dated = all(value.kind == "date" for value in (*a.values, *b.values))
    return dated and bool(_ABOUT_THE_PAST.search(a.question.ask)) and likeness(a, b) < 0.5


def rivalry(a: Claim, b: Claim, budget: Budget) -> Features:
    verdict = budget.entailment(*sorted(as_statement(claim.question, claim.answer) for claim in (a, b)))
    around_a, around_b = (claim.passage_terms.difference(claim.question.terms) for claim in (a, b))
    return {
        "lower confidence": min(a.confidence, b.confidence) * 3,
        "adds to the other": a.is_an_addition or b.is_an_addition,
        "asks for several": bool(_ASKS_FOR_SEVERAL.search(a.question.ask)),
        "values differ": values_agree(a, b) is False,
        "contradiction": verdict.contradiction,
        "same wording": likeness(a, b) * 2,
        "same subject": len(around_a & around_b) / max(len(around_a | around_b), 1) * 4,
        "answers share words": not a.answer_terms.isdisjoint(b.answer_terms),
        "mentions the other": (a.answer_terms <= b.passage_terms) + (b.answer_terms <= a.passage_terms),
        "long answer": math.log(max(len(a.answer_terms), len(b.answer_terms), 1)),
    }
