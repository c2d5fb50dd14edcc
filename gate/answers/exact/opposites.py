"""A claim swaps no word for its opposite or rival, and makes no "may" a "must"."""

from collections.abc import Iterator
from itertools import permutations

from gate.answers.evidence import Cited
from gate.answers.exact.mismatch import Mismatch
from gate.answers.wording import clauses, terms_of
from gate.text.lexicon import entries
from gate.text.negation import denials
from gate.text.terms import stem, words


def _options(line: str) -> list[frozenset[str]]:
    return [frozenset(stem(word) for word in option.split("/")) for option in line.split(", ")]


# Each pair is what a claim says and what its passage says instead.
_CHANGES = [
    *(
        pair
        for line in entries("opposites") + entries("rival_words")
        for pair in permutations(_options(line), 2)
    ),
    *(tuple(_options(line)) for line in entries("overstatements")),
]


def check_opposites(claim: str, cited: Cited) -> Iterator[Mismatch]:
    for start, end in clauses(claim):
        clause = claim[start:end]
        # An opening such as "On Windows," belongs to the fact that the rest of the claim states.
        fact = clause if len(terms_of(clause)) > 1 else claim
        sentence = cited.nearest(fact, claim)
        terms = set(terms_of(fact))
        is_restated = len(terms & sentence.terms_in_context) * 2 >= len(terms)
        if not is_restated or bool(denials(claim)) != bool(denials(sentence.text)):
            continue
        stated = f"{sentence.previous.text} {sentence.text}" if sentence.previous else sentence.text
        if pair := opposed_words(clause, stated, claim):
            yield Mismatch(
                "wording", f"The claim says “{pair[0]}” where the passage says “{pair[1]}”.", sentence
            )


def opposed_words(clause: str, passage: str, claim: str) -> tuple[str, str] | None:
    """A word of the clause and its opposite in the passage, where neither text has both."""
    said, stated, in_claim = _stems(clause), _stems(passage), _stems(claim)
    for new, old in _CHANGES:
        if (
            not new.isdisjoint(said)
            and not old.isdisjoint(stated)
            and old.isdisjoint(in_claim)
            and new.isdisjoint(stated)
        ):
            return said[min(new.intersection(said))], stated[min(old.intersection(stated))]
    return None


def _stems(text: str) -> dict[str, str]:
    return {stem(word): word for word in words(text)}
