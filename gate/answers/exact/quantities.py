"""Every number and date of a claim is in the passages, for the same thing and with the same limit."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Literal

from gate.answers.evidence import Cited
from gate.answers.exact.mentions import Mention, find_mentions, measure_fit
from gate.answers.exact.mismatch import Mismatch
from gate.answers.wording import clause_at, term_of, terms_of
from gate.text.units import MONTHS
from gate.text.values import Value, find_values, same_value

_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_FULL_MONTHS = "|".join(name for name in MONTHS if len(name) > 3 and name not in ("sept", "march"))
_CALENDAR_WORD = re.compile(rf"(?i:\b(?:{_WEEKDAY}|{_FULL_MONTHS})(?=s?\b))|(?<=\w )(?:May|March)\b")
_PERIOD = re.compile(
    r"\b(?:(?:per|each|every|a) (?:calendar )?(hour|day|night|week|month|quarter|year|annum)\b"
    r"|(hourly|daily|nightly|weekly|monthly|quarterly|yearly|annually)\b)",
    re.IGNORECASE,
)
_APPROXIMATELY = re.compile(r"(?i)\b(?:about|around|roughly|approximately|nearly|almost) $")
_SHORT_CLAIM_TERMS = 8  # in a longer claim, it is hard to tell which event a date belongs to
_MOST_COUNTED = 6  # a writer may count what the passages list: "There are two ways"
_MOST_VALUES = 200
_UPWARD = {"least", "above"}


def check_quantities(claim: str, cited: Cited, antecedent: str = "") -> Iterator[Mismatch]:
    claimed = list(find_mentions(claim, find_values(claim)))
    wanted = frozenset(terms_of(claim))
    nearest_first = sorted(cited.sentences, key=lambda s: -cited.weight(wanted & s.terms))
    mentions = (mention for s in nearest_first for mention in find_mentions(s.text, s.values, s))
    stated = list(islice(mentions, _MOST_VALUES)) if claimed else []
    for mention in claimed:
        if mismatch := _check_value(mention, stated, cited, antecedent):
            yield mismatch
    if (
        mismatch := _check_codes(claim, claimed, cited)
        or _check_calendar(claim, cited)
        or _check_periods(claim, cited)
    ):
        yield mismatch


def _check_value(mention: Mention, stated: list[Mention], cited: Cited, antecedent: str) -> Mismatch | None:
    value, written = mention.value, mention.written
    problem: Literal["date", "number"] = "date" if value.kind in ("date", "time") else "number"
    same = [other for other in stated if _agrees(mention, other, cited)]
    rivals = [other for other in stated if _is_rival(value, other.value) and other not in same]
    fit = partial(measure_fit, mention, cited=cited, antecedent=antecedent)
    rival = max(rivals, key=fit, default=None)
    if not same:
        if _is_implied(mention, cited) or (written.lower() == "one" and not rival):  # often only a pronoun
            return None
        is_own_count = (
            value.kind == "number" and written.isalpha() and value.low <= _MOST_COUNTED and not rival
        )
        if is_own_count or _is_only_unconfirmed(mention, stated, cited):
            return None
        instead = f" They give “{rival.written}”." if rival else ""
        explanation = f"“{written}” is not in the cited passages.{instead}"
        return Mismatch(problem, explanation, rival.sentence if rival else None)
    best = max(same, key=fit)
    if rival and fit(rival).beats(fit(best)) and not _in_the_same_order(mention, best, rival):
        explanation = f"The passages give “{rival.written}” for this; “{written}” is about something else."
        if value.kind != "date":
            return Mismatch(problem, explanation, rival.sentence)
        is_also_claimed = any(same_value(own, rival.value) for own in find_values(mention.text))
        is_short = len(terms_of(mention.text)) <= _SHORT_CLAIM_TERMS
        if rival.sentence == best.sentence if is_also_claimed else is_short:
            return Mismatch(problem, explanation, rival.sentence)
    if value.kind != "date" and not any(_keeps_limit(mention, other) for other in same):
        return Mismatch("number", f"The passages set a different limit on “{written}”.", best.sentence)
    return None


def _in_the_same_order(mention: Mention, same: Mention, rival: Mention) -> bool:
    """True if the claim gives both values of one sentence, in that sentence's order."""
    return same.sentence == rival.sentence and any(
        same_value(own, rival.value)
        and (own.start < mention.value.start) == (rival.value.start < same.value.start)
        for own in find_values(mention.text)
    )


def _agrees(mention: Mention, other: Mention, cited: Cited) -> bool:
    a, b = mention.value, other.value
    if a.kind == b.kind == "date":
        year, month, day = a.date
        if month:  # a document often gives its year once, away from the day
            has_year = year in (0, b.date[0]) or (not b.date[0] and str(year) in cited.terms)
            return has_year and month == b.date[1] and day in (0, b.date[2])
        return year == b.date[0]
    if a.kind == "number" and a.unit == term_of("times") != b.unit:
        return False
    if same_value(a, b):
        return True
    if a.kind == b.kind == "percent" and b.low > 10 and round(b.low) == a.low:
        return True
    if a.kind == b.kind and a.unit == b.unit and _APPROXIMATELY.search(mention.text, 0, a.start):
        return abs(a.low - b.low) <= 0.05 * b.low
    if a.kind == "ordinal" or b.kind == "ordinal":
        return {a.kind, b.kind} == {"ordinal", "number"} and a.low == b.low
    if not mention.numerals or not mention.numerals <= other.numerals:
        return False
    # A bare figure takes its unit from nearby: "between 10 and 15 days", "20 vacation days".
    if a.kind == "number":
        return not a.unit or a.unit not in cited.counted
    units = set(terms_of(mention.written)) - mention.numerals
    return b.kind == "number" and bool(units) and units <= set(terms_of(other.text))


def _is_implied(mention: Mention, cited: Cited) -> bool:
    """The rate in "5 seats a month", or June 2019 where the passages say "in June" and the year elsewhere."""
    if _PERIOD.fullmatch(mention.written):
        return terms_of(mention.written)[0] in _rates(cited.text)
    year, month, day = mention.value.date
    if day or not month or str(year) not in cited.terms:
        return False
    return any(
        MONTHS.get(found[0].lower()) == month
        and not any(v.start <= found.start() < v.end for v in sentence.values)
        for sentence in cited.sentences
        for found in _CALENDAR_WORD.finditer(sentence.text)
    )


def _is_only_unconfirmed(mention: Mention, stated: list[Mention], cited: Cited) -> bool:
    """True for a "first" where the passage has no ordinal, or a year on a date that it gives without one."""
    value = mention.value
    if value.kind == "ordinal":
        return value.low == 1 and all(other.kind != "ordinal" for other in cited.nearest(mention.text).values)
    days = [other.value.date for other in stated if other.value.kind == "date"]
    return bool(value.date[2]) and (0, *value.date[1:]) in days and not any(year for year, _, _ in days)


def _is_rival(a: Value, b: Value) -> bool:
    if a.kind == b.kind == "date":
        return any(x and y and x != y for x, y in zip(a.date, b.date, strict=True)) and (
            bool(a.date[1]) == bool(b.date[1])
        )
    return a.kind == b.kind and a.kind != "ordinal" and (a.kind != "number" or a.unit == b.unit)


def _keeps_limit(mention: Mention, other: Mention) -> bool:
    claimed, stated = mention.limit, other.limit
    if claimed and stated:
        return (claimed in _UPWARD) == (stated in _UPWARD)
    if claimed in ("above", "below", "least"):  # "90 days" is not "over 90 days"
        return bool(
            re.search(r"(?i)\b(?:must|requir\w+|need\w*|minimum|maximum|limit\w*|after)\b|\+", other.text)
        )
    return True


def _check_codes(claim: str, claimed: list[Mention], cited: Cited) -> Mismatch | None:
    """Digits that are no quantity: versions, form numbers and product codes."""
    for code in re.finditer(r"(?<![\w.,])[^\W_]*\d\w*(?:\.\w+)*", claim):
        if any(m.value.start <= code.start() and code.end() <= m.value.end for m in claimed):
            continue
        spelling = r"[ -]?".join(map(re.escape, re.findall(r"[\d.]+|[^\d.]+", code[0])))
        if not re.search(rf"(?<![\d.]){spelling}(?!\.?\d)", cited.text, re.IGNORECASE):
            return Mismatch("number", f"“{code[0]}” is not in the cited passages.")
    return None


def _check_calendar(claim: str, cited: Cited) -> Mismatch | None:
    for found in _CALENDAR_WORD.finditer(claim):
        name = found[0].lower()
        if name in MONTHS and any(v.date[1] == MONTHS[name] for s in cited.sentences for v in s.values):
            continue
        if name in ("monday", "friday") and "weekday" in cited.terms:
            continue
        if not {name, f"{name}s", name[:3]} & set(cited.words):
            return Mismatch("date", f"“{found[0]}” is not in the cited passages.")
    return None


def _periods(text: str) -> Iterator[tuple[str, str]]:
    for found in _PERIOD.finditer(text):
        name = (found[1] or found[2]).lower()
        yield found[0], {"annum": "year", "night": "day", "nightly": "day"}.get(name) or term_of(name)


def _rates(text: str) -> set[str]:
    return {period for _, period in _periods(text)}


def _check_periods(claim: str, cited: Cited) -> Mismatch | None:
    """ "Per month" is not "per year"."""
    for written, period in _periods(claim):
        sentence = cited.nearest(clause_at(claim, claim.index(written)), claim)
        stated = _rates(sentence.text)
        lengths = {term for v in sentence.values for term in terms_of(sentence.text[v.start : v.end])}
        if period not in stated and period not in (sentence.terms - lengths if stated else cited.terms):
            if re.search(rf"(?i)/ ?{period[:2]}|/ ?yr|\bp\.a\b", sentence.text):
                continue
            return Mismatch("number", f"The passages do not say “{written}”.", sentence)
    return None
