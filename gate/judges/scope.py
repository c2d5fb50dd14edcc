"""Whether an answering line is about the very thing, group and time that the question names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gate.judges.contrasts import options_named, rival_options
from gate.judges.question import Question
from gate.judges.windows import Outline
from gate.text.casing import guess_capitals
from gate.text.lexicon import word_set
from gate.text.names import Name, find_labels, find_names, is_mentioned
from gate.text.terms import STOP_WORDS, content_terms, stem, words
from gate.text.units import MONTHS

MISMATCH = 0.1
DOUBT = 0.4
CHECKS = ("years", "labels", "options", "names")

_YEAR = re.compile(r"(?<![\d$€£.,])(?:1[5-9]|20)\d\d(?![\d%s]|,\d)")
_YEAR_RANGE = re.compile(r"\b((?:1[5-9]|20)\d\d) ?(?:[-–/]|to|and|until|through) ?(\d{4}|\d\d)\b(?!-)")
_OPEN_RANGE = re.compile(r"\b(?:since|from|after|effective|starting|as of)\b[\w ,]{0,16}?\b(\d{4})\b", re.I)
_RELATIVE_YEAR = re.compile(r"\b(?:before|after|since|until|by|prior to|than|between|from) \d{4}", re.I)
_EVERYONE = re.compile(
    r"\b(?:everyone|everybody|anyone|anybody|nobody|no one|only|regardless|all other)\b", re.I
)
_ENDS_IN_NUMERAL = re.compile(r" [IVXL]+$")
_NOT_A_NEW_NAME = word_set("company_words")


@dataclass(frozen=True, slots=True)
class ScopeResult:
    score: float = 1.0
    note: str = ""


class Subject:
    """What a question names, read once and then held against each passage."""

    def __init__(self, question: Question, checks: Sequence[str] = CHECKS) -> None:
        self.question = question
        self._checks = checks
        self.years = [] if _RELATIVE_YEAR.search(question.ask) else _YEAR.findall(question.ask)
        self.names = find_names(question.ask)
        self.labels = find_labels(question.ask)
        self.options = options_named(question.ask)
        self.stems = frozenset(map(stem, words(question.text)))

    def check(self, outline: Outline, place: int, source: str | None = None) -> ScopeResult:
        seen = _Setting(outline, place, source or "")
        as_typed = self._weakest(seen)
        if as_typed.score < 1:
            return as_typed
        ask = guess_capitals(self.question.ask, seen.line, seen.whole)
        if ask == self.question.ask:
            return as_typed
        # Guessed capitals may hold a passage, but never reject it.
        guessed = Subject(replace(self.question, ask=ask), self._checks)._weakest(seen)
        return ScopeResult(max(guessed.score, DOUBT), re.sub("^is ", "may be ", guessed.note))

    def _weakest(self, seen: "_Setting") -> ScopeResult:
        checks = (getattr(self, f"_{name}") for name in self._checks)
        return min(
            (found for check in checks for found in check(seen)), key=lambda s: s.score, default=ScopeResult()
        )

    def _years(self, seen: "_Setting") -> Iterator[ScopeResult]:
        if not self.years or any(_covers_year(seen.line, year) for year in self.years):
            return
        if self.question.form == "explanation" and any(year in seen.whole for year in self.years):
            return
        wanted, stated = self.years[0], _YEAR.findall(seen.line)
        if stated and not any(year in seen.near for year in self.years):
            elsewhere = any(year in seen.whole for year in self.years) and "date" in self.question.expects
            in_force = any(since <= wanted for since in _OPEN_RANGE.findall(seen.line))
            if not elsewhere:
                yield ScopeResult(DOUBT if in_force else MISMATCH, f"is about {stated[0]}, not {wanted}")
        elif stated and "date" not in self.question.expects:
            yield ScopeResult(DOUBT, f"may be about {stated[0]}, not {wanted}")
        elif not any(_covers_year(seen.whole, year) for year in self.years):
            others = _YEAR.findall(seen.near) or _YEAR.findall(seen.whole)
            if others and not _OPEN_RANGE.search(seen.whole):
                yield ScopeResult(MISMATCH, f"is about {others[0]}, not {wanted}")
            yield ScopeResult(DOUBT, f"does not say that it is about {wanted}")

    def _labels(self, seen: "_Setting") -> Iterator[ScopeResult]:
        """Numbered things: season 14, version 3.2, iPhone 15."""
        if self.years and self.question.form == "fact" and "date" not in self.question.expects:
            # A question about a year or its event is not answered by one numbered part of it.
            for thing, numbers in find_labels(seen.line).items():
                if thing not in self.stems and thing not in self.labels:
                    yield ScopeResult(DOUBT, f"may be about only {next(iter(numbers.values()))}")
        if not self.labels:
            return
        in_line, in_whole = find_labels(seen.line), find_labels(seen.whole)
        for thing, numbers in self.labels.items():
            wanted = next(iter(numbers.values()))
            if numbers.keys() & in_line.get(thing, {}).keys():
                continue
            anywhere = bool(numbers.keys() & in_whole.get(thing, {}).keys())
            if others := in_line.get(thing) or (None if anywhere else in_whole.get(thing)):
                other = next(iter(others.values()))
                yield ScopeResult(DOUBT if anywhere else MISMATCH, f"is about {other}, not {wanted}")
            elif not anywhere and wanted[-1].isdigit() and not any(n in seen.words for n in numbers):
                yield ScopeResult(DOUBT, f"does not say that it is about {wanted}")

    def _options(self, seen: "_Setting") -> Iterator[ScopeResult]:
        if not self.options:
            return
        in_line = options_named(seen.line)
        for choice, wanted, other in rival_options(self.options, options_named(seen.near) | in_line):
            around = options_named(seen.whole).get(choice, {})
            if not around.keys() & self.options[choice].keys():
                plain = choice in in_line and not _EVERYONE.search(seen.line)
                yield ScopeResult(MISMATCH if plain else DOUBT, f'is about "{other}", not "{wanted}"')

    def _names(self, seen: "_Setting") -> Iterator[ScopeResult]:
        for name in self.names:
            if is_mentioned(name, seen.line, seen.line_words):
                if longer := self._longer_name(name, seen):
                    yield ScopeResult(DOUBT, f"may be about {longer.text}, not {name.text}")
                elif numbered := self._numbered_successor(name, seen):
                    yield ScopeResult(DOUBT, f"may be about {numbered}, not {name.text}")
                continue
            rival = next((other for other in seen.names if self._takes_place_of(other, name)), None)
            if not is_mentioned(name, seen.whole, seen.words):
                rival = rival or next(
                    (key for key in seen.record_names if self._may_be_instead(key, name)), None
                )
                if rival:
                    yield ScopeResult(MISMATCH, f"is about {rival.text}, not {name.text}")
                elif any(self._may_be_instead(other, name) for other in seen.all_names):
                    yield ScopeResult(DOUBT, f"does not mention {name.text}")
            elif rival and (seen.is_row or rival.after == name.after != "" or _same_family(name, rival)):
                yield ScopeResult(DOUBT, f"may be about {rival.text}, not {name.text}")

    def _may_be_instead(self, other: Name, name: Name) -> bool:
        """An abbreviation is often a plain noun, such as CCTV, and only another one is its rival."""
        if (
            self.stems.issuperset(other.stems)
            or name.text.lower() in MONTHS
            or name.before in ("what", "which")
        ):
            return False
        return _is_abbreviation(other) or not _is_abbreviation(name)

    def _takes_place_of(self, other: Name, name: Name) -> bool:
        """Starter plan for Team plan, in Berlin for in Paris, Galaxy Tab for Galaxy Watch."""
        if self.stems.issuperset(other.stems):
            return False
        same_thing = other.after == name.after != "" and name.after not in STOP_WORDS
        same_place = other.before == name.before == "in" and not re.match(
            r"where|which ", self.question.ask, re.I
        )
        return same_thing or same_place or _same_family(name, other)

    def _longer_name(self, name: Name, seen: "_Setting") -> Name | None:
        """The Tour de France Femmes is not the Tour de France."""
        size = len(name.stems)
        if not re.search(re.escape(name.text) + " [A-Z]", seen.line):
            return None
        mentions = [other for other in seen.all_names if name.stems[-1] in other.stems]
        longer = [
            other
            for other in mentions
            if other.stems[-size - 1 : -1] == name.stems
            and other.stems[-1] not in self.stems
            and other.text.split()[-1].lower() not in _NOT_A_NEW_NAME
            and not (self.labels and _ENDS_IN_NUMERAL.search(other.text))  # World War II is World War 2
        ]
        return (
            longer[0]
            if longer and len(longer) == len(mentions) and (size > 1 or name.before == "of")
            else None
        )

    def _numbered_successor(self, name: Name, seen: "_Setting") -> str | None:
        """The Fold 2 is not the Fold."""
        if self.labels or name.stems[-1] not in find_labels(seen.line):
            return None
        if re.search(rf"{re.escape(name.text)} (?:\d|[IVX]+\b)", self.question.ask):
            return None
        mentions = re.findall(rf"{re.escape(name.text)}( \d\d?\b(?![-–:,.]\d| ?%))?", seen.line)
        return name.text + mentions[0] if mentions and all(mentions) else None


class _Setting:
    """An answering line, what it stands under, and the whole passage with its source."""

    def __init__(self, outline: Outline, place: int, source: str) -> None:
        self._line = outline.lines[place]
        self.line = self._line.text
        self.is_row = outline.lines[place].role in ("row", "field")
        keys = [outline.lines[other] for other in self._line.parents if outline.lines[other].role == "field"]
        self._record_key = keys[0].text.partition(": ")[2] if keys and self.is_row else ""
        around = [outline.lines[other].text for other in outline.context(place)]
        self.near = " ".join([*around, outline.statement(place)])
        nearby = " ".join(line.text for line in outline.lines[max(place - 25, 0) : place + 12])
        self.whole = f"{nearby}\n{self.near}\n{source.replace('_', ' ')}"
        self.whole += f"\n{outline.lines[0].text}"

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(content_terms(self.whole))

    @cached_property
    def line_words(self) -> frozenset[str]:
        return self._line.terms

    @cached_property
    def names(self) -> list[Name]:
        return find_names(self.line, in_prose=True)

    @cached_property
    def record_names(self) -> list[Name]:
        """What a record is about: the names in its first field, such as "City: Oslo"."""
        return find_names(f"for {self._record_key}", in_prose=True)

    @cached_property
    def all_names(self) -> list[Name]:
        return find_names(self.near, in_prose=True)


def _is_abbreviation(name: Name) -> bool:
    return name.text.removesuffix("s").isupper()


def _same_family(name: Name, other: Name) -> bool:
    return len(name.stems) == len(other.stems) > 1 and name.stems[:-1] == other.stems[:-1]


def _covers_year(text: str, year: str) -> bool:
    if year in text or re.search(rf"(?:FY ?|['’]){year[2:]}\b", text):
        return True
    return any(first <= year <= first[: 4 - len(last)] + last for first, last in _YEAR_RANGE.findall(text))
