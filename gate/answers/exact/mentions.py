"""A value where it stands in a sentence, and what the words around it say that it measures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from gate.answers.evidence import Cited, Sentence
from gate.answers.wording import clause_at, clauses, term_of, terms_of
from gate.text.terms import words
from gate.text.values import Value, find_values

_RANGE = re.compile(r"(?<=\d) ?[-–] ?(?=\D?\d)| to ")
_NOT = r"(?:no|not|n't|never|cannot)(?: \w+){0,2} "
_ABOVE = r"(?:(?:more|greater|higher|longer|older|later) than|over|above|exceed(?:s|ing)?|in excess of)"
_BELOW = r"(?:(?:less|fewer|lower|shorter|younger|earlier) than|under|below)"
_LIMIT_BEFORE = re.compile(
    rf"\b(?:(?P<most>{_NOT}{_ABOVE}|at most|up to|within|maximum(?: of)?|capped at|limited to)"
    rf"|(?P<least>{_NOT}{_BELOW}|at least|minimum(?: of)?)|(?P<above>{_ABOVE})|(?P<below>{_BELOW})) $",
    re.IGNORECASE,
)
_LIMIT_AFTER = re.compile(
    r"(?: \w+)? (?:or|and) "
    r"(?:(?P<least>more|over|above|older|longer|higher)|(?P<most>less|fewer|under|below))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Mention:
    """A value where it stands. Each end of a range is a mention of its own."""

    value: Value
    text: str
    sentence: Sentence | None = None

    @property
    def written(self) -> str:
        return self.text[self.value.start : self.value.end]

    @cached_property
    def own_terms(self) -> frozenset[str]:
        return frozenset(terms_of(_own_words(self)))

    @cached_property
    def subject_terms(self) -> frozenset[str]:
        return _subject_terms(self)

    @cached_property
    def numerals(self) -> set[str]:
        return {term for word in words(self.written) if (term := term_of(word))[0].isdigit()}

    @property
    def limit(self) -> str | None:
        before = _LIMIT_BEFORE.search(self.text, max(self.value.start - 45, 0), self.value.start)
        found = before or _LIMIT_AFTER.match(self.text, self.value.end)
        return found.lastgroup if found else None


def find_mentions(text: str, values: list[Value], sentence: Sentence | None = None) -> Iterator[Mention]:
    for value in values:
        if value.kind != "date" and _RANGE.search(text, value.start, value.end):
            yield Mention(replace(value, high=value.low), text, sentence)
            yield Mention(replace(value, low=value.high), text, sentence)
        else:
            yield Mention(value, text, sentence)


class Fit(NamedTuple):
    """The weight of the words that a stated value shares with a claimed one."""

    in_clause: float
    earlier: float  # in the claim's earlier clauses, which only settle a tie

    def beats(self, other: "Fit") -> bool:
        lead = self.in_clause - other.in_clause
        return lead > 0.4 or (lead > -0.01 and self.earlier - other.earlier > 0.5)


def measure_fit(mention: Mention, other: Mention, cited: Cited, antecedent: str) -> Fit:
    assert other.sentence
    figures = {term for term in terms_of(mention.text) if term[0].isdigit()}
    own = {*terms_of(mention.written), *terms_of(other.written), *figures}
    near = mention.own_terms - own
    before = frozenset(terms_of(f"{antecedent} {mention.text[: mention.value.start]}")) - own - near
    around = other.sentence.terms_in_context
    in_clause = cited.weight(near & other.subject_terms) / 2 + cited.weight(near & around)
    return Fit(round(in_clause, 6), cited.weight(before & around))


def _own_words(mention: Mention) -> str:
    """The words of a claimed value's clause, up to the values of the same kind on either side."""
    text, value = mention.text, mention.value
    alike = [other for other in find_values(text) if other.kind == value.kind]
    start = max((other.end for other in alike if other.end <= value.start), default=0)
    end = min((other.start for other in alike if other.start >= value.end), default=len(text))
    return clause_at(text[start:end], value.start - start)


def _subject_terms(mention: Mention) -> frozenset[str]:
    """The terms of a value's clause, and of the clauses after it up to the next one with a like value."""
    text, at = mention.text, mention.value.start
    assert mention.sentence
    alike = [value.start for value in mention.sentence.values if value.kind == mention.value.kind]
    starts = [start for start, end in clauses(text) if any(start <= place < end for place in alike)]
    start = max((place for place in starts if place <= at), default=0)
    end = min((place for place in starts if place > at), default=len(text))
    if starts and start == starts[0]:
        start = 0
    # A parallel clause shares the first one's subject: "… and $260 in London", "… and the prize in 1911".
    first, own = terms_of(text[: min(alike)]), terms_of(text[start:at])
    shared = first if not own else first[: first.index(own[0])] if own[0] in first else ()
    return frozenset((*shared, *terms_of(text[start:end])))
