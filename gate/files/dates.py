"""Dates as people and spreadsheets write them. An ambiguous one is refused, never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Literal

from gate.errors import InvalidInput
from gate.fields import read_time
from gate.files.cells import plain, says_nothing, shown

DateOrder = Literal["dmy", "mdy"]

# Spelt out because the calendar module follows the locale.
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_CLOCK = re.compile(
    r"(?:,?\s(?:at\s)?|t)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?\s?(?:z|utc|gmt)?\s?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def to_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """Without an offset the time is UTC, and a bare date is that day's start."""
    if isinstance(value, date):
        return read_time(value.isoformat(), "")
    text = " ".join(plain(value)[:100].split())
    if says_nothing(text) or text == "never":
        return None
    with suppress(InvalidInput):
        if not re.fullmatch(r"\d{9,}", text):
            return read_time(text.upper(), "")
    try:
        return read_time(_from_count(text) or _from_words(_WEEKDAY.sub("", text), order), "")
    except InvalidInput as error:
        raise InvalidInput("", f"{shown(value)} {error.problem}") from None
    except (ValueError, OverflowError):
        raise InvalidInput("", f"{shown(value)} is not a date; write it like 2027-03-31") from None


def _from_count(text: str) -> datetime | None:
    """A spreadsheet's day number, or Unix seconds or milliseconds. Their lengths tell them apart."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.fullmatch(r"\d{12,13}(\.0)?", text):
        return datetime.fromtimestamp(float(text) / 1000, UTC)
    return None


def _from_words(text: str, order: DateOrder | None) -> datetime:
    if clock := _CLOCK.search(text):
        return datetime.combine(_day(text[: clock.start()], order), _time_of_day(clock))
    return datetime.combine(_day(text, order), time.min)


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    zone = timezone(-offset if clock["sign"] == "-" else offset)
    microsecond = int((clock["part"] or "").ljust(6, "0")[:6])
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), microsecond, zone)


def _day(text: str, order: DateOrder | None) -> date:
    first, second, last = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b( of)?", "", text))
    if first.isdigit() and len(first) == 4:
        return date(int(first), _month(second), int(last))
    if len(last) not in (2, 4):
        raise ValueError(last)
    year = int(last)
    if len(last) == 2:
        # Spreadsheets read 00 to 49 as this century. Later years could be either, and an expiry matters.
        if year >= 50:
            raise InvalidInput("", "is ambiguous: its year has two digits; write it like 2051-03-31")
        year += 2000
    if _day_comes_first(first, second, "." in text, order):
        return date(year, _month(second), int(first))
    return date(year, _month(first), int(second))


def _day_comes_first(first: str, second: str, dotted: bool, order: DateOrder | None) -> bool:
    if not (first.isdigit() and second.isdigit()):
        return first.isdigit()
    if order:
        return order == "dmy"
    one, two = int(first), int(second)
    if one == two or not (1 <= one <= 12 and 1 <= two <= 12):
        return one > 12
    if dotted:  # the regional formats that use dots put the day first
        return True
    either = f"{one} {_MONTHS[two - 1].title()} or {two} {_MONTHS[one - 1].title()}"
    raise InvalidInput(
        "", f"is ambiguous: it could be {either}; write it as YYYY-MM-DD, or set the date order"
    )


def _month(word: str) -> int:
    for number, name in enumerate(_MONTHS, 1):
        if len(word) >= 3 and name.startswith(word):
            return number
    return int(word)
