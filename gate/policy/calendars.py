"""Office hours: the policy's `[calendars]`, and arithmetic in open time.

A moment is open when the wall clock in the calendar's zone is inside a shift. A shift that runs past
midnight belongs to the day on which it starts, and a holiday cancels that day's shifts.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import count
from typing import Annotated
from zoneinfo import ZoneInfo

from gate.errors import InvalidInput
from gate.fields import read_list, read_mapping, read_text
from gate.policy.keys import Key, read_table

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

Shift = tuple[timedelta, timedelta]  # its start and end, from the midnight of its day
OpenPeriod = tuple[datetime, datetime]

_DAY = timedelta(days=1)
_SHIFT = re.compile(r"\s*([01]?[0-9]|2[0-3]):([0-5][0-9])\s*[-\u2013]\s*([01]?[0-9]|2[0-4]):([0-5][0-9])\s*")


def _read_zone(value: object, path: str) -> tzinfo:
    name = read_text(value, path, 100)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidInput(path, 'must be the name of a time zone, such as "Europe/Berlin"') from None


def _read_shift(value: object, path: str) -> Shift:
    match = _SHIFT.fullmatch(value) if isinstance(value, str) else None
    if not match:
        raise InvalidInput(path, 'must be hours such as "09:00-17:00", or a list of them')
    start = timedelta(hours=int(match[1]), minutes=int(match[2]))
    end = timedelta(hours=int(match[3]), minutes=int(match[4]))
    if end > _DAY:
        raise InvalidInput(path, 'ends after 24:00; write a night shift as "22:00-06:00"')
    if start == end:
        raise InvalidInput(path, 'starts when it ends; write a whole day as "00:00-24:00"')
    return start, end if end > start else end + _DAY


def _read_day(value: object, path: str) -> tuple[Shift, ...]:
    shifts = read_list(value, path, 24) if isinstance(value, list) else [value]
    return tuple(sorted(_read_shift(shift, path) for shift in shifts))


def _read_hours(value: object, path: str) -> tuple[tuple[Shift, ...], ...]:
    given = read_mapping({} if value is None else value, path, WEEKDAYS)
    week = tuple(_read_day(given.get(day, []), f"{path}.{day}") for day in WEEKDAYS)
    if not any(week):
        raise InvalidInput(path, 'has no open hours; give at least one day, such as mon = "09:00-17:00"')
    return week


def _read_holidays(value: object, path: str) -> frozenset[date]:
    holidays = set()
    for i, item in enumerate(read_list(value, path, 2_000)):
        try:
            holidays.add(date.fromisoformat(str(item)))
        except ValueError:
            raise InvalidInput(f"{path}[{i}]", 'must be a date such as "2026-12-25"') from None
    return frozenset(holidays)


@dataclass(frozen=True, slots=True)
class Calendar:
    hours: Annotated[
        tuple[tuple[Shift, ...], ...],
        Key(_read_hours, 'The open hours of each day, such as mon = "09:00-17:00", or a list of shifts.'),
    ]
    zone: Annotated[tzinfo, Key(_read_zone, 'The time zone, such as "Europe/Berlin". Without it, UTC.')] = UTC
    holidays: Annotated[frozenset[date], Key(_read_holidays, "The dates on which no shift starts.")] = (
        frozenset()
    )

    @property
    def weekly_open_time(self) -> timedelta:
        return sum((end - start for day in self.hours for start, end in day), timedelta(0))

    def is_open(self, moment: datetime) -> bool:
        return self.next_open(moment) == moment.astimezone(UTC)

    def next_open(self, moment: datetime) -> datetime:
        """`moment` itself if it is open, or else the next opening time."""
        return next(self._periods_from(moment))[0]

    def add(self, start: datetime, duration: timedelta) -> datetime:
        """The first moment by which `duration` of open time has passed since `start`."""
        if self is ALWAYS_OPEN or not duration:
            return start.astimezone(UTC) + duration
        periods = self._periods_from(start)
        opens, closes = next(periods)
        while duration > closes - opens:
            duration -= closes - opens
            opens, closes = next(periods)
        return opens + duration

    def open_between(self, start: datetime, end: datetime) -> timedelta:
        """The open time from `start` to `end`, which is zero if `end` is not later."""
        end, total = end.astimezone(UTC), timedelta(0)
        if self is ALWAYS_OPEN:
            return max(end - start.astimezone(UTC), total)
        for opens, closes in self._periods_from(start):
            if opens >= end:
                break
            total += max(min(closes, end) - opens, timedelta(0))
        return total

    def _periods_from(self, moment: datetime) -> Iterator[OpenPeriod]:
        """The open periods from `moment` on, in UTC, in order and without overlap."""
        cursor = moment.astimezone(UTC)
        first_day = cursor.date()
        for days in count():
            for opens, closes in _periods_on(self, first_day + days * _DAY):
                if closes > cursor:
                    yield max(opens, cursor), closes
                    cursor = closes


ALWAYS_OPEN = Calendar(hours=(((timedelta(0), _DAY),),) * 7)


def _offset_spans(zone: tzinfo, start: datetime) -> list[tuple[datetime, datetime, timedelta]]:
    """The 24 hours from `start`, split at a clock change, each part with its UTC offset."""

    def offset_after(seconds: int) -> timedelta:
        return (start + timedelta(seconds=seconds)).astimezone(zone).utcoffset() or timedelta(0)

    seconds = range(int(_DAY.total_seconds()))
    before, after = offset_after(seconds[0]), offset_after(seconds[-1])
    if before == after:
        return [(start, start + _DAY, before)]
    change = start + timedelta(seconds=bisect_left(seconds, True, key=lambda s: offset_after(s) == after))
    return [(start, change, before), (change, start + _DAY, after)]


@lru_cache(maxsize=8_192)
def _periods_on(calendar: Calendar, utc_day: date) -> tuple[OpenPeriod, ...]:
    """The open periods within one UTC day, sorted by their start. They may overlap."""
    periods = []
    for start, end, offset in _offset_spans(calendar.zone, datetime.combine(utc_day, time(), UTC)):
        # The zone's offset and a night shift can each move a local day's hours by up to a day.
        for local_day in (utc_day + days * _DAY for days in range(-2, 2)):
            if local_day in calendar.holidays:
                continue
            midnight = datetime.combine(local_day, time(), UTC) - offset
            for opens, closes in calendar.hours[local_day.weekday()]:
                periods.append((max(midnight + opens, start), min(midnight + closes, end)))
    return tuple(sorted((opens, closes) for opens, closes in periods if opens < closes))


def parse_calendars(table: object) -> dict[str, Calendar]:
    if not isinstance(table, Mapping) or len(table) > 100:
        raise InvalidInput("calendars", "must be at most 100 tables, each written [calendars.NAME]")
    for name, value in table.items():
        if not isinstance(value, Mapping):
            raise InvalidInput(f"calendars.{name[:80]}", "must be a table, written [calendars.NAME]")
    return {name: read_table(Calendar, value, f"calendars.{name[:80]}") for name, value in table.items()}
