"""Whether passages give different answers, as far as words and values can show it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, takewhile

from gate.decision.readings import Disagreement, PassageReading
from gate.judges.contrasts import options_named, rival_options
from gate.judges.question import Question, read_question
from gate.request import Passage
from gate.text.layout import read_lines, tidy
from gate.text.names import find_labels, find_names
from gate.text.negation import is_negated
from gate.text.terms import content_terms, words
from gate.text.values import Value, find_values, find_whole, same_value

PLAIN = 0.9
SUSPECTED = 0.6
_LONGEST_QUOTE = 1000
_MOST_VALUES = 6
_CLAUSE_BREAK = re.compile(
    r"[.;] |,? (?:but|unless|except|if|provided|however|although|as long as|so)\b|, and "
)
_ADDS = re.compile(r"\b(?:also|too|as well|another|one of|includes?|in addition)\b", re.IGNORECASE)
_REPLY = re.compile(r"(?:A: )?(yes|no)[,.!]", re.IGNORECASE)
_CONDITION = re.compile(
    r"\b(?:if|unless|except|only|provided|without|until|when|while|outside|during|after)\b", re.I
)


@dataclass(frozen=True)
class StatedAnswer:
    """What one passage says in answer to the question."""

    question: Question
    passage: Passage
    reading: PassageReading
    is_sure: bool  # it would be accepted under the default thresholds, or a person accepted it

    @property
    def confidence(self) -> float:
        return self.reading.signals.answer_confidence or 0.0

    @cached_property
    def quote(self) -> str:
        """A table's row comes with its column names."""
        start, end = self.reading.quote or (0, 0)
        lines = (
            read_lines(self.passage.text) if "|" in self.passage.text or "</t" in self.passage.text else ()
        )
        rows = [line.text for line in lines if line.role == "row" and line.span == (start, end)]
        return rows[0] if rows else tidy(self.passage.text[start:end][:_LONGEST_QUOTE])

    @cached_property
    def answer(self) -> str:
        start, end = self.reading.value or (0, 0)
        return tidy(self.passage.text[start:end])

    @cached_property
    def answer_terms(self) -> frozenset[str]:
        return frozenset(content_terms(self.answer)).difference(self.question.terms)

    @cached_property
    def quote_terms(self) -> frozenset[str]:
        return frozenset(content_terms(self.quote))

    @cached_property
    def stated_values(self) -> list[Value]:
        """The quote's values, less those that only repeat the question."""
        given = self.question.values
        found = [v for v in find_values(self.quote) if not any(same_value(v, other) for other in given)]
        at = max(find_whole(self.quote, self.answer), 0)
        return sorted(found, key=lambda value: abs(value.start - at))[:_MOST_VALUES]

    @cached_property
    def values(self) -> list[Value]:
        """The values that answer. Of a row's cells, they are those of the column that was asked for."""
        marked = self._marked_values
        start = self.quote.find(self.clause)
        in_clause = [value for value in marked if start <= value.start < start + len(self.clause)]
        return in_clause if in_clause and ": " in self.clause else marked

    @property
    def _marked_values(self) -> list[Value]:
        """The reader may have marked only "14" of "14 days"."""
        at = find_whole(self.quote, self.answer) if self.answer else -1
        wanted = [v for v in self.stated_values if v.kind in self.question.expects]
        if at < 0 or self.question.form in ("yes_no", "explanation"):
            return wanted or [v for v in self.stated_values if v.kind not in ("number", "ordinal")]
        marked = [v for v in self.stated_values if v.start < at + len(self.answer) and v.end > at]
        mostly_value = sum(v.end - v.start for v in marked) * 2 >= len(self.answer)
        return marked if mostly_value else [v for v in marked if v in wanted]

    @cached_property
    def clause(self) -> str:
        """The part of the quote that is about the question: "may use it, but not abroad" affirms."""
        asked = set(self.question.terms)
        return max(_CLAUSE_BREAK.split(self.quote), key=lambda part: len(asked & set(content_terms(part))))

    @cached_property
    def denies(self) -> bool:
        reply = _REPLY.match(self.quote)
        if reply:
            return reply[1].lower() == "no"
        return is_negated(self.clause)

    @cached_property
    def is_an_addition(self) -> bool:
        """It offers one answer among several: "PayPal is also accepted"."""
        return bool(_ADDS.search(self.quote))

    @cached_property
    def is_direct(self) -> bool:
        """It speaks of the very thing that was asked, and not of a neighbour."""
        asked = set(self.question.terms)
        return (
            bool(_REPLY.match(self.quote)) or len(asked & set(content_terms(self.clause))) >= len(asked) * 0.7
        )

    @cached_property
    def subjects(self) -> tuple[dict[int, dict[int, str]], dict[str, set[str]]]:
        """The groups, numbered things and named things that the quote is about."""
        text = self.quote.replace(self.answer, " ") if self.answer_terms and not self.values else self.quote
        things = {thing: set(numbers) for thing, numbers in find_labels(text).items()}
        for name in find_names(text, in_prose=True):
            slot = name.after or (name.before if name.before in ("in", "for") else "")
            if slot and not text.startswith(name.text):
                things.setdefault(slot, set()).add(name.stems[-1])
        return options_named(text), things


def claims_of(
    question: Question,
    passages: Sequence[Passage],
    readings: Sequence[PassageReading],
    sure_from: float = 0.75,
) -> list[StatedAnswer]:
    by_id = {passage.evidence_id: passage for passage in passages}
    return [
        StatedAnswer(
            question, by_id[item.evidence_id], item, (item.signals.answer_confidence or 0) >= sure_from
        )
        for item in readings
        if item.quote and item.evidence_id in by_id
    ]


def rival_claims(
    question: Question, passages: Sequence[Passage], readings: Sequence[PassageReading]
) -> list[StatedAnswer]:
    """The claims that could be accepted or uncertain under any sensible thresholds."""
    answering = [
        r for r in readings if (r.signals.answer_confidence or 0) >= 0.15 and (r.signals.scope or 0) > 0.1
    ]
    return claims_of(question, passages, answering)


def compare_quotes(
    question: str, passages: Sequence[Passage], readings: Sequence[PassageReading]
) -> tuple[Disagreement, ...]:
    """Disagreements of value or polarity among the readings that have a quote."""
    return tuple(compare_claims(claims_of(read_question(question), passages, readings, sure_from=0)))


def compare_claims(claims: Sequence[StatedAnswer]) -> Iterator[Disagreement]:
    for first, second in combinations(claims, 2):
        if strength := literal_conflict(first, second):
            yield Disagreement(first.reading.evidence_id, second.reading.evidence_id, strength)


def literal_conflict(a: StatedAnswer, b: StatedAnswer) -> float:
    """0 when the words show none."""
    if a.quote == b.quote:
        return 0
    if a.question.form == "yes_no" and a.denies != b.denies:
        strength = _strength_of_yes_against_no(a, b)
    elif values_agree(a, b) is False:
        strength = _strength_of_value_conflict(a, b)
    elif values_agree(a, b) is None and fill_one_gap_differently(a, b):
        strength = SUSPECTED
    else:
        return 0
    return 0 if differ_in_subject(a, b) else strength


def _strength_of_yes_against_no(a: StatedAnswer, b: StatedAnswer) -> float:
    if _CONDITION.search(a.quote) or _CONDITION.search(b.quote):  # mostly a rule and its exception
        return SUSPECTED if likeness(a, b) >= 0.5 else 0
    if a.is_direct and b.is_direct:
        replies = _REPLY.match(a.quote) and _REPLY.match(b.quote)
        return PLAIN if replies or likeness(a, b) >= 0.3 else SUSPECTED
    return SUSPECTED if likeness(a, b) >= 0.4 or (a.is_sure and b.is_sure) else 0


def _strength_of_value_conflict(a: StatedAnswer, b: StatedAnswer) -> float:
    crossed = (
        (x, y) for p, q in ((a, b), (b, a)) for x in p.values for y in q.stated_values if y not in q.values
    )
    if any(same_value(x, y) and x.date == y.date for x, y in crossed):
        return 0  # one quote gives both, such as an old value and a new
    is_asked_for = a.question.form not in ("yes_no", "explanation") and (
        a.question.expects or (a.answer and b.answer)
    )
    if not is_asked_for or any(same_value(x, y) for x in a.values for y in b.values):
        return SUSPECTED if likeness(a, b) >= 0.5 else 0
    years_a, years_b = ({v.date[0] for v in c.stated_values if v not in c.values} - {0} for c in (a, b))
    return SUSPECTED if years_a and years_b and not years_a & years_b else PLAIN


def fill_one_gap_differently(a: StatedAnswer, b: StatedAnswer) -> bool:
    """One sentence with two endings: "is collected by our own team", "is collected by a freight partner"."""
    if a.question.form not in ("fact", "keywords") or a.is_an_addition or b.is_an_addition:
        return False
    first, second = words(a.quote), words(b.quote)
    opening = _shared_length(first, second)
    closing = _shared_length(first[opening:][::-1], second[opening:][::-1])
    gap_a, gap_b = (set(content_terms(" ".join(w[opening : len(w) - closing]))) for w in (first, second))
    if opening + closing < 3 or not (0 < len(gap_a) <= 5 and 0 < len(gap_b) <= 5):
        return False
    if len(gap_a & gap_b) * 2 >= min(len(gap_a), len(gap_b)) or not (gap_a | gap_b).isdisjoint(
        a.question.terms
    ):
        return False
    in_gap = [claim.answer_terms & gap for claim, gap in ((a, gap_a), (b, gap_b)) if claim.answer]
    return not in_gap or any(in_gap)


def _shared_length(first: list[str], second: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def values_agree(a: StatedAnswer, b: StatedAnswer) -> bool | None:
    """None when there are no values to compare."""
    results = {same_value(x, y) for x in a.values for y in b.values}
    if a.answer and b.answer and all([v.kind for v in c.values] == ["date", "date"] for c in (a, b)):
        return all(any(same_value(x, y) is not False for y in b.values) for x in a.values)  # two periods
    if True in results:
        # One shared value settles nothing if each side also has a value that the other lacks.
        only_a, only_b = (
            [x for x in one.values if not any(same_value(x, y) for y in other.values)]
            for one, other in ((a, b), (b, a))
        )
        return not any(same_value(x, y) is False for x in only_a for y in only_b)
    if False in results:
        return False
    units = {v.unit for claim in (a, b) for v in claim.values if v.kind == "duration"}
    if len(units) == 2 and len(a.values) == len(b.values) == 1:  # working days against calendar days
        working, calendar = sorted((a.values[0], b.values[0]), key=lambda v: v.unit, reverse=True)
        return calendar.high >= working.low and calendar.low <= working.high * 1.4 + 2
    return None


def differ_in_subject(a: StatedAnswer, b: StatedAnswer) -> bool:
    """The Team plan's limit and the Starter plan's are two facts, not two versions of one."""
    (options_a, things_a), (options_b, things_b) = a.subjects, b.subjects
    if rival_options(options_a, options_b):
        return True
    kinds = [{value.kind for value in claim.values} for claim in (a, b)]
    if {"money"} in kinds and {"duration"} in kinds:  # what a fee is, and when it is charged
        return True
    return any(not things_a[slot] & things_b[slot] for slot in things_a.keys() & things_b.keys())


def likeness(a: StatedAnswer, b: StatedAnswer) -> float:
    """How much of their wording two quotes share, apart from their answers."""
    first, second = ({t for t in c.quote_terms - c.answer_terms if t.isalpha()} for c in (a, b))
    return len(first & second) / max(len(first | second), 1)
