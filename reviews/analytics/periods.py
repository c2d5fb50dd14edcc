"""Time ranges and their buckets, in the active time zone. Every edge is a whole minute, held in UTC."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, cached_property
from itertools import pairwise
from zoneinfo import available_timezones

from django.utils import timezone

from gate.errors import InvalidInput
from reviews import clock

RANGES = {
    "24h": "Last 24 hours",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "90d": "Last 90 days",
    "365d": "Last 365 days",
    "all": "All time",
    "custom": "Custom range",
}
MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
_zone_names = cache(available_timezones)
_YEARS = range(1971, 2200)
_STARTS_A_BUCKET: dict[str, Callable[[date], bool]] = {
    "day": lambda day: True,
    "week": lambda day: day.weekday() == 0,
    "month": lambda day: day.day == 1,
    "year": lambda day: (day.month, day.day) == (1, 1),
}
_LONGEST_SPAN = {
    "5 minutes": timedelta(hours=4),
    "hour": 3.1 * DAY,
    "day": 100 * DAY,
    "week": 550 * DAY,
    "month": 3000 * DAY,
}


def minute_of(moment: datetime) -> int:
    return int(moment.timestamp() // 60)


def whole_minute(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(second=0, microsecond=0)


def midnight(day: date) -> datetime:
    return whole_minute(datetime.combine(day, time(), timezone.get_current_timezone()))


def read_moment(text: str, field: str, *, through_day: bool = False) -> datetime:
    """A date or an ISO time, in the active zone unless it has an offset."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InvalidInput(
            field, "must be a date or a time, such as 2027-03-14 or 2027-03-14T09:30"
        ) from None
    if moment.year not in _YEARS:
        raise InvalidInput(field, f"must be in the years {_YEARS[0]} to {_YEARS[-1]}")
    if moment.second or moment.microsecond:
        raise InvalidInput(field, "must be a whole minute")
    if through_day and len(text) <= len("2027-03-14"):
        return midnight(moment.date() + DAY)
    return whole_minute(moment if moment.tzinfo else timezone.make_aware(moment))


def read_zone(name: str, field: str) -> str:
    if name != "UTC" and name not in _zone_names():
        raise InvalidInput(field, "must be a zone's name, such as Asia/Kolkata")
    return name


def write_moment(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="minutes")


def recent(name: str) -> tuple[datetime, datetime]:
    """A preset range, made of whole hours or days, the last of which is still running."""
    now = timezone.localtime(clock.now())
    if name == "24h":
        end = whole_minute(now) + (60 - now.minute) * MINUTE
        return end - DAY, end
    tomorrow = now.date() + DAY
    return midnight(tomorrow - int(name.removesuffix("d")) * DAY), midnight(tomorrow)


@dataclass(frozen=True)
class Period:
    """From `start`, up to but not including `end`."""

    start: datetime
    end: datetime

    @cached_property
    def params(self) -> dict[str, str]:
        return {"from": write_moment(self.start), "to": write_moment(self.end)}

    @property
    def unit(self) -> str:
        return next((unit for unit, span in _LONGEST_SPAN.items() if self.end - self.start <= span), "year")

    def previous(self, now: datetime) -> "Period":
        """The period of the same length just before. If this one is still running, both are cut equally."""
        start, end = timezone.localtime(self.start), timezone.localtime(self.end)
        reached = timezone.localtime(max(self.start, min(self.end, whole_minute(now) + MINUTE)))
        if end - start < DAY:
            start, end, reached = map(whole_minute, (start, end, reached))
        earliest = midnight(date(_YEARS[0], 1, 1))
        return Period(*(max(whole_minute(edge - (end - start)), earliest) for edge in (start, reached)))

    def _inner_edges(self) -> list[datetime]:
        if self.unit in _STARTS_A_BUCKET:
            first = timezone.localdate(self.start)
            days = (first + n * DAY for n in range((self.end - self.start).days + 3))
            return [midnight(day) for day in days if _STARTS_A_BUCKET[self.unit](day)]
        # Steps are in UTC, so a repeated hour gets two buckets and a skipped hour gets none.
        first_step = self.start - self.start.minute % 5 * MINUTE
        steps = (first_step + 5 * n * MINUTE for n in range((self.end - first_step) // (5 * MINUTE) + 1))
        return [step for step in steps if self.unit != "hour" or timezone.localtime(step).minute == 0]

    def buckets(self) -> list["Period"]:
        inner = sorted({edge for edge in self._inner_edges() if self.start < edge < self.end})
        return [Period(start, end) for start, end in pairwise([self.start, *inner, self.end])]

    def bucket_labels(self) -> list[str]:
        pattern = {
            "year": "{0:%Y}",
            "month": "{0:%b %Y}",
            "week": "{0.day} {0:%b %Y}",
            "day": "{0:%a} {0.day} {0:%b}",
        }.get(self.unit, "{0:%a} {0.day} {0:%b %H:%M}")
        starts = [timezone.localtime(bucket.start) for bucket in self.buckets()]
        labels = [pattern.format(start) for start in starts]
        uses = Counter(labels)
        return [
            f"{label} {start:%Z}" if uses[label] > 1 else label
            for label, start in zip(labels, starts, strict=True)
        ]
