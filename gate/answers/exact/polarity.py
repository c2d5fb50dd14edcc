"""A claim denies what its passage denies, and affirms what it affirms."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from gate.answers.evidence import Cited, Sentence
from gate.answers.exact.mismatch import Mismatch
from gate.answers.exact.opposites import opposed_words
from gate.answers.wording import LIGHT_TERMS, term_of, terms_of
from gate.text.lexicon import any_phrase
from gate.text.negation import denials, is_negated
from gate.text.terms import words

_PREFIXED = re.compile(r"\b(?:non-?|un|in|im|ir|il|dis)([a-z]{4,})\b", re.IGNORECASE)
_NO_PREFIX = re.compile(any_phrase("not_negative_prefixes"), re.IGNORECASE)
_IMPLIED_DENIAL = re.compile(rf"\b{any_phrase('implied_denials')}\b", re.IGNORECASE)
_CONDITION = re.compile(rf"{any_phrase('condition_words')}\b", re.IGNORECASE)
# A denial reaches across the commas of a list, and ends at one of these.
_SCOPE_END = re.compile(
    rf"[;()]| [-–—] |\.(?=[A-Z\d]\w* )"
    rf"|,? (?=(?:{any_phrase('condition_words')}|{any_phrase('clause_words')})\b)",
    re.IGNORECASE,
)
_INTERRUPTION = re.compile(r", (?:however|though),|(?<=\bmay) or may not|(?<=\w )None\b")
_SAME_FACT = 0.65  # the share of a clause's terms that a sentence must have to state the same fact
_RELATED_FACT = 0.4
_SHORT_CLAIM_WORDS = 17  # in a longer claim, only the model can tell what a denial bears on


class _Clause(NamedTuple):
    text: str
    terms: frozenset[str]
    denied: tuple[str, ...]  # the terms that its denial bears on, nearest first; empty if it affirms
    is_condition: bool
    is_implied: bool  # its denial is a word such as "avoid"


def check_negation(claim: str, cited: Cited) -> Iterator[Mismatch]:
    in_claim = frozenset(terms_of(claim))
    is_short = len(words(claim)) <= _SHORT_CLAIM_WORDS
    for said in _clauses(claim, cited.terms):
        related = [
            (stated, sentence)
            for sentence in cited.sentences
            if _share(said, sentence) >= _RELATED_FACT
            for stated in _clauses(sentence.text, in_claim)
        ]
        if not denials(claim) and not said.denied and (denying := _only_denied(said, related)):
            pair = None if is_short else (denying.text, said.text)
            yield Mismatch("negation", "The claim affirms what the passage denies.", denying, pair)
        candidates = [(_closeness(said, *pair, in_claim, cited), *pair) for pair in related]
        agreeing = [close for close, stated, _ in candidates if bool(stated.denied) == bool(said.denied)]
        closeness, stated, sentence = max(candidates, key=lambda found: found[0], default=(0, None, None))
        if not stated or not sentence or closeness <= max(agreeing, default=0):
            continue
        denied, other = (said.denied, stated) if said.denied else (stated.denied, said)
        is_certain = (
            is_short
            and said.is_condition == stated.is_condition
            and not (said.is_implied or stated.is_implied)
            and len(said.terms) > 1
            and denied[0] in other.terms
            and _share(said, sentence) >= _SAME_FACT
            and max(agreeing, default=0) < _SAME_FACT * closeness
            and not (said.denied and _denies_any(sentence, said.denied[:1]))
            and not opposed_words(said.text, sentence.text, claim)  # "not open" agrees with "closed"
        )
        verbs = ("denies", "affirms") if said.denied else ("affirms", "denies")
        explanation = f"The claim {verbs[0]} what the passage {verbs[1]}."
        yield Mismatch("negation", explanation, sentence, None if is_certain else (sentence.text, said.text))


def _only_denied(said: _Clause, related: list[tuple[_Clause, Sentence]]) -> Sentence | None:
    """A sentence that denies a phrase of the claim, where no other sentence affirms it."""
    for stated, sentence in related:
        head = stated.denied[0] if stated.denied else ""
        if head not in said.terms or head.isdigit():
            continue
        phrases = {phrase for phrase in _phrases(said) & _phrases(stated) if head in phrase}
        affirming = [(other, its) for other, its in related if head in other.terms and not other.denied]
        if any(its is not sentence or phrases & _phrases(other) for other, its in affirming):
            continue
        # The second case is "Items can be exchanged but not refunded".
        if phrases or (not affirming and stated.terms <= said.terms <= sentence.terms):
            return sentence
    return None


def _phrases(clause: _Clause) -> set[tuple[str, str]]:
    return set(pairwise(term for term in terms_of(clause.text) if term not in LIGHT_TERMS))


def _denies_any(sentence: Sentence, terms: Collection[str]) -> bool:
    return any(term in clause.denied for clause in _clauses(sentence.text, terms) for term in terms)


def _share(clause: _Clause, sentence: Sentence) -> float:
    return len(clause.terms & sentence.terms_in_context) / len(clause.terms)


def _closeness(
    said: _Clause, stated: _Clause, sentence: Sentence, in_claim: frozenset[str], cited: Cited
) -> float:
    """Terms shared with the clause count most, then those shared with the rest of its sentence."""
    in_clause = cited.weight(said.terms & stated.terms)
    return in_clause and in_clause + cited.weight(in_claim & sentence.terms_in_context) / 4


def _clauses(text: str, other_terms: Collection[str]) -> Iterator[_Clause]:
    for part in _SCOPE_END.split(_INTERRUPTION.sub("", text)):
        is_condition = bool(_CONDITION.match(part.strip()))
        for place, clause in enumerate(part.split(", ", maxsplit=1) if is_condition else [part]):
            spelt = _spelt_out(clause, other_terms)
            implied = _IMPLIED_DENIAL.search(spelt)
            marks = denials(spelt) if is_negated(spelt) else [implied.span()] if implied else []
            denied = _denied_terms(spelt, *marks[0]) if marks else ()
            is_implied = bool(implied) and not is_negated(spelt)
            if terms := frozenset(terms_of(spelt)):
                yield _Clause(clause.strip(), terms, denied, is_condition and place == 0, is_implied)


def _denied_terms(clause: str, start: int, end: int) -> tuple[str, ...]:
    """Those after the denial, or those before one that closes its clause, as in "is not allowed"."""
    after = terms_of(clause[end:].removeprefix(" longer"))
    return tuple(term for term in after if term not in LIGHT_TERMS) or (
        *after,
        *terms_of(clause[:start])[::-1],
    )


def _spelt_out(text: str, other_terms: Collection[str]) -> str:
    """Writes "unpaid" as "not paid" where the other side has "paid" and not "unpaid"."""

    def spell(found: re.Match[str]) -> str:
        if _NO_PREFIX.match(found[0]) or term_of(found[0].lower()) in other_terms:
            return found[0]
        if found[1].lower() in words(text):  # "active or inactive" denies nothing
            return found[0]
        roots = (found[1].lower(), found[1].lower().removesuffix("able"))
        return next((f"not {root}" for root in roots if term_of(root) in other_terms), found[0])

    return _PREFIXED.sub(spell, text)
