"""Whether an answering line is about the very thing, group and time that the question names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from gate.judges.contrasts import options_named, rival_options
from gate.judges.milestones import other_milestone
from gate.judges.question import Question
from gate.judges.value_roles import unasked_role
from gate.judges.windows import Outline
from gate.text.casing import guess_capitals
from gate.text.names import Name, find_labels, find_names, is_mentioned
from gate.text.terms import STOP_WORDS, content_terms, stem, word_set, words
from gate.text.units import MONTHS

MISMATCH = 0.1
DOUBT = 0.4

_YEAR = re.compile(r"(?<![\d$€£.,])(?:1[5-9]|20)\d\d(?![\d%s]|,\d)")
_YEAR_RANGE = re.compile(r"\b((?:1[5-9]|20)\d\d) ?(?:[-–/]|to|and|until|through) ?(\d{4}|\d\d)\b(?!-)")
_OPEN_RANGE = re.compile(r"\b(?:since|from|after|effective|starting|as of)\b[\w ,]{0,16}?\b(\d{4})\b", re.I)
_RELATIVE_YEAR = re.compile(r"\b(?:before|after|since|until|by|prior to|than|between|from) \d{4}", re.I)
_EVERYONE = re.compile(
    r"\b(?:everyone|everybody|anyone|anybody|nobody|no one|only|regardless|all other)\b", re.I
)
# Next to a word of the question, these name a part, a forerunner or an offshoot of what was asked about.
_OFFSHOOTS = word_set(
    """stage heat semifinal semi quarterfinal qualifying qualifier junior youth wheelchair vice deputy
    assistant former interim nominee nominees nominated nomination shortlist finalist runner foundation
    supporting subsidiary sequel trailer teaser beta prototype replica"""
)
_PART_OF_YEAR = re.compile(
    r"\b(?:(?:first|second|third|fourth|last|final)[ -](?:quarter|half)|Q[1-4]|H[12])\b", re.I
)
_ASKS_FOR_WINNER = re.compile(r"\b(?:won|wins?|winner)\b", re.IGNORECASE)
_EARLIER_ROUND = re.compile(
    r"\b(?:(?:semi|quarter)[ -]?finals?|(?:first|second|third|fourth|opening) round|reache[ds]"
    r"|advance[ds])\b",
    re.I,
)
_WON_A_PART = re.compile(
    r"\b(?:won|wins|took|takes|claimed) (?:the )?((?:[\w'-]+ ){1,3}?)(?:at|for|of|in) the "
)
_THE_WHOLE_PRIZE = frozenset(
    content_terms("title victory win trophy gold first crown final championship edition top")
)
_NAMES_WINNER = re.compile(
    r"\b(?:w[io]n|beat|defeat|(?<!defending )(?<!reigning )champion|title|victor|triumph|award|prize|named"
    r"|crown|took|take|claim|clinch|captur|lift|gold|elected|receiv|honou?r|goes to|went to|first place"
    r"|best )",
    re.IGNORECASE,
)
_ENDS_IN_NUMERAL = re.compile(r" [IVXL]+$")
_NOT_A_NEW_NAME = word_set("inc ltd llc plc corp co corporation company group gmbh ceo cfo cto president")


@dataclass(frozen=True, slots=True)
class Scope:
    score: float = 1.0
    note: str = ""


class Subject:
    """What a question names, read once and then held against each passage."""

    def __init__(self, question: Question, is_name: Callable[[str], bool] = lambda word: False) -> None:
        self.question = question
        self._is_name = is_name
        self.years = [] if _RELATIVE_YEAR.search(question.ask) else _YEAR.findall(question.ask)
        self.names = find_names(question.ask)
        self.labels = find_labels(question.ask)
        self.options = options_named(question.ask)
        self.stems = frozenset(map(stem, words(question.text)))

    def check(self, outline: Outline, place: int, source: str | None = None) -> Scope:
        seen = _Setting(outline, place, source or "")
        as_typed = self._weakest(seen)
        if as_typed.score < 1:
            return as_typed
        ask = guess_capitals(self.question.ask, seen.line, seen.whole, self._is_name)
        if ask == self.question.ask:
            return as_typed
        # Guessed capitals may hold a passage, but never reject it.
        guessed = Subject(replace(self.question, ask=ask))._weakest(seen)
        return Scope(max(guessed.score, DOUBT), re.sub("^is ", "may be ", guessed.note))

    def _weakest(self, seen: "_Setting") -> Scope:
        checks = (self._years, self._labels, self._options, self._names, self._offshoots, self._other_values)
        return min(
            (found for check in checks for found in check(seen)), key=lambda s: s.score, default=Scope()
        )

    def _years(self, seen: "_Setting") -> Iterator[Scope]:
        if not self.years or any(_covers_year(seen.line, year) for year in self.years):
            return
        if self.question.form == "explanation" and any(year in seen.whole for year in self.years):
            return
        wanted, stated = self.years[0], _YEAR.findall(seen.line)
        if stated and not any(year in seen.near for year in self.years):
            elsewhere = any(year in seen.whole for year in self.years) and "date" in self.question.expects
            in_force = any(since <= wanted for since in _OPEN_RANGE.findall(seen.line))
            if not elsewhere:
                yield Scope(DOUBT if in_force else MISMATCH, f"is about {stated[0]}, not {wanted}")
        elif stated and "date" not in self.question.expects:
            yield Scope(DOUBT, f"may be about {stated[0]}, not {wanted}")
        elif not any(_covers_year(seen.whole, year) for year in self.years):
            others = _YEAR.findall(seen.near) or _YEAR.findall(seen.whole)
            if others and not _OPEN_RANGE.search(seen.whole):
                yield Scope(MISMATCH, f"is about {others[0]}, not {wanted}")
            yield Scope(DOUBT, f"does not say that it is about {wanted}")

    def _labels(self, seen: "_Setting") -> Iterator[Scope]:
        """Numbered things: season 14, version 3.2, iPhone 15."""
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
                yield Scope(DOUBT if anywhere else MISMATCH, f"is about {other}, not {wanted}")
            elif not anywhere and wanted[-1].isdigit() and not any(n in seen.words for n in numbers):
                yield Scope(DOUBT, f"does not say that it is about {wanted}")

    def _options(self, seen: "_Setting") -> Iterator[Scope]:
        if not self.options:
            return
        in_line = options_named(seen.line)
        for choice, wanted, other in rival_options(self.options, options_named(seen.near) | in_line):
            around = options_named(seen.whole).get(choice, {})
            if not around.keys() & self.options[choice].keys():
                plain = choice in in_line and not _EVERYONE.search(seen.line)
                yield Scope(MISMATCH if plain else DOUBT, f'is about "{other}", not "{wanted}"')

    def _names(self, seen: "_Setting") -> Iterator[Scope]:
        for name in self.names:
            if is_mentioned(name, seen.line, seen.line_words):
                if longer := self._longer_name(name, seen):
                    yield Scope(DOUBT, f"may be about {longer.text}, not {name.text}")
                elif numbered := self._numbered_successor(name, seen):
                    yield Scope(DOUBT, f"may be about {numbered}, not {name.text}")
                continue
            rival = next((other for other in seen.names if self._takes_place_of(other, name)), None)
            if not is_mentioned(name, seen.whole, seen.words):
                if rival:
                    yield Scope(MISMATCH, f"is about {rival.text}, not {name.text}")
                elif any(self._may_be_instead(other, name) for other in seen.all_names):
                    yield Scope(DOUBT, f"does not mention {name.text}")
            elif rival and (seen.is_row or rival.after == name.after != "" or _same_family(name, rival)):
                yield Scope(DOUBT, f"may be about {rival.text}, not {name.text}")

    def _may_be_instead(self, other: Name, name: Name) -> bool:
        """An abbreviation is often a plain noun, such as CCTV, and only another one is its rival."""
        if (
            self.stems.issuperset(other.stems)
            or name.text.lower() in MONTHS
            or name.before in ("what", "which")
        ):
            return False
        return other.text.isupper() or not name.text.isupper()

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

    def _other_values(self, seen: "_Setting") -> Iterator[Scope]:
        if role := unasked_role(self.question, seen.line):
            yield Scope(DOUBT, f"gives {role}, which the question does not ask")
        if "date" in self.question.expects and (events := other_milestone(self.question.ask, seen.line)):
            yield Scope(DOUBT, 'has a date for "{1}", which may not be that for "{0}"'.format(*events))

    def _offshoots(self, seen: "_Setting") -> Iterator[Scope]:
        if self.years and "quarter" not in self.labels and self.question.form in ("fact", "keywords"):
            part = _PART_OF_YEAR.search(seen.line)
            if part and "date" not in self.question.expects and not _PART_OF_YEAR.search(self.question.ask):
                yield Scope(DOUBT, f"may be about the {part[0]}, not the whole of {self.years[0]}")
        if not self.question.is_pointed:
            return
        if _ASKS_FOR_WINNER.search(self.question.ask):
            if not _NAMES_WINNER.search(seen.near):
                yield Scope(DOUBT, "does not say who won")
            elif _EARLIER_ROUND.search(seen.line) and not _EARLIER_ROUND.search(self.question.ask):
                yield Scope(DOUBT, "may be about an earlier round")
            elif part := _WON_A_PART.search(seen.line):
                terms = set(content_terms(part[1]))
                if terms and terms.isdisjoint(self.stems | _THE_WHOLE_PRIZE):
                    yield Scope(DOUBT, f"may be about only the {part[1].strip()}")
        found = [word for word in words(seen.line) if word not in STOP_WORDS]
        asked = frozenset(self.question.terms)
        for place, word in enumerate(found):
            if word in _OFFSHOOTS and stem(word) not in self.stems:
                beside = found[max(place - 1, 0) : place + 2]
                if not asked.isdisjoint(map(stem, beside)):
                    yield Scope(DOUBT, f'speaks of "{word}", which the question does not')


class _Setting:
    """An answering line, what it stands under, and the whole passage with its source."""

    def __init__(self, outline: Outline, place: int, source: str) -> None:
        self._line = outline.lines[place]
        self.line = self._line.text
        self.is_row = outline.lines[place].role == "row"
        start, end = outline.quote(place)
        around = [outline.lines[other].text for other in outline.context(place)]
        self.near = " ".join([*around, outline.text[start:end]])
        self.whole = (
            f"{outline.text[max(start - 3000, 0) : end + 1500]}\n{self.near}\n{source.replace('_', ' ')}"
        )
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
    def all_names(self) -> list[Name]:
        return find_names(self.near, in_prose=True)


def _same_family(name: Name, other: Name) -> bool:
    return len(name.stems) == len(other.stems) > 1 and name.stems[:-1] == other.stems[:-1]


def _covers_year(text: str, year: str) -> bool:
    if year in text or re.search(rf"(?:FY ?|['’]){year[2:]}\b", text):
        return True
    return any(first <= year <= first[: 4 - len(last)] + last for first, last in _YEAR_RANGE.findall(text))
