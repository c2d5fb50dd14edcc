"""Passages as sentences, and the few sentences that bear on a claim."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from gate.answers.prose import BULLET, visible
from gate.answers.wording import LIGHT_TERMS, plain, term_of, terms_of
from gate.request import Passage
from gate.text.layout import read_lines
from gate.text.terms import words
from gate.text.values import Value, find_values

_MOST_SENTENCES = 4
_MOST_READ = 80
_MOST_WORDS = 110
_REFERS_BACK = re.compile(r"(?:it|its|they|their|he|his|she|her|this|these|those|such)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Sentence:
    evidence_id: str
    place: int
    quote: str  # the passage's own words
    text: str  # as it is read: a list item after its lead-in, a table row with its headings
    # What its opening pronoun refers to, or its heading.
    previous: "Sentence | None" = field(default=None, compare=False, repr=False)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms_of(self.text))

    @cached_property
    def terms_in_context(self) -> frozenset[str]:
        return self.terms | self.previous.terms if self.previous else self.terms

    @cached_property
    def values(self) -> list[Value]:
        return find_values(self.text)


def read_sentences(passage: Passage) -> list[Sentence]:
    lines = read_lines(passage.text)
    sentences: list[Sentence] = []
    for place, line in enumerate(lines):
        text = plain(visible(line.text))
        parent = sentences[line.parents[-1]] if line.parents else None
        if line.role == "item" and (bullet := BULLET.match(text)):
            text = text[bullet.end() :]
            if parent and parent.text.endswith(":"):
                text, parent = f"{parent.text[:-1]} {text}", parent.previous
        previous = sentences[-1] if sentences and _REFERS_BACK.match(text) else parent
        sentences.append(
            Sentence(passage.evidence_id, place, passage.text[slice(*line.span)], text, previous)
        )
    return sentences


class Cited:
    """The sentences of the passages that one claim cites."""

    def __init__(self, sentences: Sequence[Sentence], source: str) -> None:
        self.sentences = sentences
        self.source = source  # the passages as they were sent, with their link targets and code
        self._spread = Counter(term for sentence in sentences for term in sentence.terms)

    @property
    def terms(self) -> Counter[str]:
        return self._spread

    @cached_property
    def text(self) -> str:
        return "\n".join(sentence.text for sentence in self.sentences)

    @cached_property
    def words(self) -> list[str]:
        return words(self.text)

    @cached_property
    def term_pairs(self) -> set[tuple[str, str]]:
        return {pair for sentence in self.sentences for pair in pairwise(map(term_of, words(sentence.text)))}

    @cached_property
    def counted(self) -> set[str]:
        """The things that the passages give a count of."""
        return {value.unit for s in self.sentences for value in s.values if value.kind == "number"}

    def around(self, claim: str) -> "Cited":
        """Of long passages only the sentences closest to the claim are read, which bounds the work."""
        if len(self.sentences) <= _MOST_READ:
            return self
        wanted = frozenset(terms_of(claim))
        closest = heapq.nlargest(_MOST_READ, self.sentences, key=lambda s: self.weight(wanted & s.terms))
        places = {(s.evidence_id, s.place) for near in closest for s in (near, near.previous) if s}
        return Cited([s for s in self.sentences if (s.evidence_id, s.place) in places], self.source)

    def verbatim(self, claim: str) -> Sentence | None:
        """Matches only whole sentences, because a part of "It is false that …" says the opposite."""
        wanted = claim.lower().removesuffix(".")
        return next((s for s in self.sentences if s.text.lower().removesuffix(".") == wanted), None)

    def weight(self, terms: frozenset[str]) -> float:
        """A term that many sentences share says less about which of them is meant."""
        return math.fsum(self._spread[term] ** -0.5 for term in terms if term in self._spread)

    def nearest(self, text: str, context: str = "") -> Sentence:
        """The sentence that shares most with `text`. `context` only breaks ties."""
        wanted, around = frozenset(terms_of(text)), frozenset(terms_of(context))

        def closeness(sentence: Sentence) -> tuple[float, float, int]:
            implied = sentence.terms_in_context - sentence.terms
            shared = self.weight(wanted & sentence.terms) + self.weight(wanted & implied) / 2
            return shared, self.weight(around & sentence.terms), -len(sentence.terms)

        sharing = [s for s in self.sentences if not wanted.isdisjoint(s.terms_in_context)]
        return max(sharing or self.sentences, key=closeness)

    def premise(self, claim: str) -> list[Sentence]:
        """The nearest sentence, then those that cover what is left of the claim, in reading order."""
        chosen = [self.nearest(claim)]
        wanted = frozenset(terms_of(claim))
        left = wanted - chosen[0].terms - LIGHT_TERMS
        room = _MOST_WORDS - len(chosen[0].text.split())
        while len(chosen) < _MOST_SENTENCES:
            fitting = [s for s in self.sentences if left & s.terms and len(s.text.split()) <= room]
            if not fitting:
                break
            best = max(fitting, key=lambda s: (self.weight(left & s.terms), self.weight(wanted & s.terms)))
            chosen.append(best)
            left -= best.terms
            room -= len(best.text.split())
        places = {(sentence.evidence_id, sentence.place) for sentence in chosen}
        if (previous := chosen[0].previous) and len(previous.text.split()) <= room:
            places.add((previous.evidence_id, previous.place))
        return [s for s in self.sentences if (s.evidence_id, s.place) in places]
