"""Calendars against a model that looks at the wall clock once a minute."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.policy.calendars import WEEKDAYS, parse_calendars

MINUTE = timedelta(minutes=1)
CLOCK_CHANGES = [
    ("Europe/Berlin", "2026-03-29"),
    ("Europe/Berlin", "2026-10-25"),
    ("America/New_York", "2026-11-01"),
    ("America/Santiago", "2026-04-05"),  # at midnight
    ("America/Santiago", "2026-09-06"),
    ("Australia/Lord_Howe", "2026-04-05"),  # by half an hour
    ("Pacific/Apia", "2011-12-30"),  # a whole day is skipped
    ("Pacific/Pago_Pago", "2026-06-01"),  # no change, far from UTC
]


def calendar_of(hours, zone="Europe/Berlin", holidays=()):
    return parse_calendars({"office": {"hours": hours, "zone": zone, "holidays": list(holidays)}})["office"]


def model_is_open(moment, hours, zone, holidays):
    local = moment.astimezone(ZoneInfo(zone))
    clock, today = f"{local:%H:%M}", local.date()

    def shifts(day):
        return [] if str(day) in holidays else [s.split("-") for s in hours.get(WEEKDAYS[day.weekday()], [])]

    started_today = any(start <= clock and (clock < end or end < start) for start, end in shifts(today))
    return started_today or any(clock < end < start for start, end in shifts(today - timedelta(days=1)))


times = st.sampled_from(["00:00", "00:30", "01:45", "02:00", "02:30", "03:00", "09:00", "17:00", "23:30"])
shifts = st.tuples(times, times | st.just("24:00")).filter(lambda pair: pair[0] != pair[1]).map("-".join)


@pytest.mark.parametrize(("zone", "day"), CLOCK_CHANGES)
@settings(max_examples=12, deadline=None)
@given(
    hours=st.fixed_dictionaries({day: st.lists(shifts, max_size=2) for day in WEEKDAYS}).filter(
        lambda week: any(week.values())
    ),
    holiday_offsets=st.sets(st.integers(-2, 2), max_size=2),
    minutes_before=st.integers(600, 2_400),
)
def test_agrees_with_the_model(zone, day, hours, holiday_offsets, minutes_before):
    change = datetime.fromisoformat(day).replace(tzinfo=UTC)
    holidays = [str(change.date() + timedelta(days=days)) for days in holiday_offsets]
    calendar, start = calendar_of(hours, zone, holidays), change - minutes_before * MINUTE
    elapsed = timedelta(0)
    for minute in range(3 * 24 * 60):
        moment = start + minute * MINUTE
        is_open = model_is_open(moment, hours, zone, holidays)
        elapsed += MINUTE * is_open
        if moment.minute % 15 in (0, 14):
            assert calendar.is_open(moment) == is_open
            assert calendar.open_between(start, moment + MINUTE) == elapsed
            assert not is_open or calendar.add(start, elapsed) == moment + MINUTE


@pytest.mark.parametrize(
    ("arrives", "hours", "due"),
    [
        ("2026-12-18 21:00", 4, "2026-12-21 13:00"),  # on Friday night
        ("2026-12-21 09:00", 8, "2026-12-21 17:00"),  # due at closing time, not at the next opening
        ("2026-12-24 16:00", 2, "2026-12-28 10:00"),  # over a holiday and a weekend
        ("2026-03-27 16:00", 2, "2026-03-30 10:00"),  # over a clock change
    ],
)
def test_deadlines_in_an_office(arrives, hours, due):
    calendar = calendar_of(dict.fromkeys(WEEKDAYS[:5], "09:00-17:00"), holidays=["2026-12-25"])
    start, end = (datetime.fromisoformat(each).replace(tzinfo=calendar.zone) for each in (arrives, due))
    assert calendar.add(start, timedelta(hours=hours)) == end
    assert calendar.open_between(end, start) == timedelta(0)
