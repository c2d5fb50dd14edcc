"""Numbers, money, durations, measures, dates and times, normalised so that two weeks is 14 days."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gate.text.terms import STOP_WORDS, stem
from gate.text.units import CURRENCIES, MONTHS, NUMBER_WORDS, ORDINALS, SCALES, UNITS

Kind = Literal["number", "ordinal", "percent", "money", "duration", "measure", "date", "time"]


@dataclass(frozen=True, slots=True)
class Value:
    """An amount from `low` to `high` in `unit`, or a `date` of year, month and day, with 0 for unstated."""

    kind: Kind
    start: int
    end: int
    low: float = 0
    high: float = 0
    unit: str = ""  # a currency code, a base unit, or the stem of the thing counted
    date: tuple[int, int, int] = (0, 0, 0)


def same_value(a: Value, b: Value) -> bool | None:
    """Whether two values agree; None if they can't be compared, like a date and a price, or $ and €."""
    if a.kind != b.kind:
        return _same_across_kinds(a, b) or _same_across_kinds(b, a) or None
    if a.kind == "date":
        shared = [x == y for x, y in zip(a.date, b.date, strict=True) if x and y]
        return all(shared) if shared else None
    overlap = a.low <= b.high * (1 + 1e-9) + 1e-9 and b.low <= a.high * (1 + 1e-9) + 1e-9
    if a.unit != b.unit and a.unit and b.unit and not (a.kind == "number" and overlap):
        return None
    return overlap


def _same_across_kinds(a: Value, b: Value) -> bool:
    """A count such as "2000" looks like a year."""
    return a.kind == "date" and a.date[1:] == (0, 0) and b.kind == "number" and b.low == a.date[0]


def _any_of(names: Iterable[str]) -> str:
    return "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))


_MONTH = rf"(?:{_any_of(MONTHS)})\b\.?"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_YEAR = r"(?:1\d|20|21)\d\d(?!\d)"
_TH = r"(?:st|nd|rd|th)?"
_SPELT = rf"(?:{_any_of(NUMBER_WORDS)})\b"
_SCALE = r"(?:hundred|thousand|million|billion|trillion|dozen)\b"
_AMOUNT = (
    rf"(?:(?:\d{{1,3}}(?:,\d{{3}}){{1,5}}(?!\d)|\d{{1,15}})(?:\.\d{{1,9}})?(?:\s?{_SCALE}|(?:k|bn)\b)?"
    rf"|(?:{_SPELT}|an?\s{_SCALE})"
    rf"(?:[ -](?:{_SPELT}|{_SCALE}|(?:(?<=hundred.)|(?<=thousand.))and(?=.{_SPELT}))){{0,8}})"
)
_SIGN = r"(?:us\$|[$€£¥₹]|\b(?:usd|eur|gbp|jpy|chf|cad|aud|inr|cny)(?![a-z]))"
_VALUE = re.compile(
    rf"""(?<![\w.])(?=[\w$€£¥₹])(?:
      (?P<iso>{_YEAR})[-/](?P<iso_month>1[0-2]|0?[1-9])[-/](?P<iso_day>{_DAY})
    | (?P<left>{_DAY})[/.](?P<right>{_DAY})[/.](?P<slash_year>{_YEAR})
    | (?P<day>{_DAY}){_TH}\s(?:of\s)?(?P<month>{_MONTH})(?:\s?,?\s(?P<year>{_YEAR}))?
    | (?P<month2>{_MONTH})\s(?:(?P<day2>{_DAY}){_TH}\b(?:\s?,?\s?(?P<year2>{_YEAR}))?
                              |(?:of\s|,\s)?(?P<year3>{_YEAR}))
    | (?P<hour>2[0-3]|[01]?\d)(?:(?:[:.](?P<minute>[0-5]\d))?\s?(?P<half>[ap])\.?m\b|:(?P<minute2>[0-5]\d)\b)
    | (?P<noon>noon|midday|midnight)\b
    | (?P<ordinal>\d{{1,4}}(?:st|nd|rd|th)|{_any_of(ORDINALS)})\b
    | (?P<one>half\san?|an?)\s(?P<one_unit>hour|day|week|fortnight|month|year|decade)\b
    | (?:(?P<sign>{_SIGN})\s?)?(?P<amount>{_AMOUNT})(?:\s\(\d{{1,6}}\))?
      (?:(?:\s?[-–]\s?|\sto\s){_SIGN}?(?P<upper>{_AMOUNT})(?![-/]\d))?
      (?:[ -]?(?P<unit>{_any_of([*UNITS, *CURRENCIES])})(?![a-z])|(?!\w))
    )""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_COUNTED = re.compile(r"[ -]([a-z]+)", re.IGNORECASE)
_RATE_OR_AGE = re.compile(r"(?:\d|once|twice|times|days|hours|weeks|[A-Z]{3}|dollars|euros|pounds) $")


def find_values(text: str) -> list[Value]:
    text = text.replace("\xa0", " ").replace("\u202f", " ")
    return [value for match in _VALUE.finditer(text) for value in _read(match, text)]


def _read(match: re.Match[str], text: str) -> list[Value]:
    start, end = match.span()
    if match["amount"]:
        return _read_amount(match, text)
    if match["one"]:
        if _RATE_OR_AGE.search(text, max(start - 9, 0), start):  # "$40 a day" states no duration
            return []
        count = 0.5 if match["one"].lower().startswith("half") else 1
        return [_in_unit(match["one_unit"].lower(), start, end, count, count)]
    if match["ordinal"]:
        place = ORDINALS.get(match["ordinal"].lower()) or int(match["ordinal"][:-2])
        return [Value("ordinal", start, end, place, place)]
    if match["hour"] or match["noon"]:
        hour = int(match["hour"] or (0 if match["noon"].lower() == "midnight" else 12))
        if match["half"]:
            hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
        minutes = hour * 60 + int(match["minute"] or match["minute2"] or 0)
        return [Value("time", start, end, minutes, minutes)]
    if match["month"] == "may" and not match["year"]:  # "under 18 may apply"
        return [Value("number", start, match.end("day"), int(match["day"]), int(match["day"]))]
    return [Value("date", start, end - text.endswith(".", 0, end), date=_read_date(match))]


def _read_date(match: re.Match[str]) -> tuple[int, int, int]:
    if match["iso"]:
        return int(match["iso"]), int(match["iso_month"]), int(match["iso_day"])
    if match["left"]:
        year, (month, day) = int(match["slash_year"]), sorted((int(match["left"]), int(match["right"])))
        return (year, month, day) if day > 12 or day == month else (year, 0, 0)  # 03/04 is ambiguous
    year = int(match["year"] or match["year2"] or match["year3"] or 0)
    month = MONTHS[(match["month"] or match["month2"]).casefold().rstrip(".")]
    return year, month, int(match["day"] or match["day2"] or 0)


def _read_amount(match: re.Match[str], text: str) -> list[Value]:
    start, end = match.span()
    unit = (match["sign"] or match["unit"] or "").lower()
    if not unit and re.fullmatch(_YEAR, match["amount"]):
        years = [name for name in ("amount", "upper") if re.fullmatch(_YEAR, match[name] or "")]
        return [Value("date", *match.span(name), date=(int(match[name]), 0, 0)) for name in years]
    low, high = _bounds(match["amount"])
    if match["upper"]:
        high = max(high, _bounds(match["upper"])[1])
    if match["sign"] and (match["unit"] or "").lower() == "m":
        low, high = low * 1e6, high * 1e6
    if unit in CURRENCIES:
        code, worth = CURRENCIES[unit]
        return [Value("money", start, end, low * worth, high * worth, code)]
    if unit:
        return [_in_unit(unit, start, end, low, high)]
    counted = _COUNTED.match(text, end)
    thing = counted[1].lower() if counted else ""
    if match[0].lower() == "one" and (not thing or thing in STOP_WORDS):  # "one of", "no one"
        return []
    return [Value("number", start, end, low, high, "" if thing in STOP_WORDS else stem(thing))]


def _in_unit(unit: str, start: int, end: int, low: float, high: float) -> Value:
    kind, base, least, most = UNITS[unit]
    return Value(kind, start, end, low * least, high * most, base)


def _bounds(amount: str) -> tuple[float, float]:
    """A figure such as "1.2 million" was rounded, so it agrees with 1,234,567."""
    total = group = 0.0
    slack = 0.0
    for part in re.findall(r"[\d.]+|[a-z]+", amount.lower().replace(",", "")):
        if part in SCALES:
            group, slack = (group or 1) * SCALES[part], slack * SCALES[part]
            if SCALES[part] >= 1000:
                total, group = total + group, 0
        elif part[0].isdigit():
            group = float(part)
            slack = 0.49 * 10 ** -len(part.partition(".")[2]) if "." in part else 0
        else:
            group += NUMBER_WORDS.get(part, 0)
    slack = slack if total else 0
    return total + group - slack, total + group + slack


def find_whole(text: str, part: str) -> int:
    """Like `str.find`, but it prefers a place that cuts no number in two: "25" in "$25", not in "2025"."""
    whole = re.search(rf"(?!(?<=\d)\d){re.escape(part)}(?!(?<=\d)\d)", text)
    return whole.start() if whole else text.find(part)
