"""Every number on the analytics page, from one pass over the selected cases or previews."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import Min
from django.utils import timezone

from reviews import clock
from reviews.analytics.dimensions import RESOLVED, TIME_SPANS
from reviews.analytics.frames import Column, Frame, Mask, Numbers, cross_count
from reviews.analytics.packing import current_rows
from reviews.analytics.periods import DAY, MINUTE, Period, midnight, minute_of, whole_minute
from reviews.analytics.selection import TrafficSelection
from reviews.analytics.traffic import CASES, PREVIEWS, SHARE_STEPS, STILL_HELD, Rows

_ABOUT_CASES = (
    ("reason_code",),
    ("route_reason", "first_judgment", "terminal_reason"),
    ("bucket", "hold"),
    ("bucket", "review"),
    ("bucket", "effort"),
    ("resolved_in",),
    ("answer", "fail_reason"),
    ("support",),
    ("utilization",),
)


def _period(selection: TrafficSelection) -> Period:
    """A range with no end runs through today. One with no start begins on the day of the first arrival."""
    end = selection.end or midnight(
        timezone.localdate(max(clock.now(), selection.start or clock.now())) + DAY
    )
    if selection.start:
        return Period(selection.start, end)
    first = selection.rows().aggregate(first=Min("created_at"))["first"] or end
    return Period(midnight(timezone.localdate(min(first, end - MINUTE))), end)


def _joined(parts: Sequence[Numbers]) -> Numbers:
    return np.concatenate(parts, dtype=np.int64) if parts else np.zeros(0, np.int64)


def _before(minutes: Numbers, edges: Sequence[int]) -> Numbers:
    """For each edge, how many of the minutes lie before it."""
    return np.cumsum(np.bincount(np.searchsorted(edges, minutes, "right"), minlength=len(edges) + 1))[:-1]


class ChartCounts:
    def __init__(self, selection: TrafficSelection) -> None:
        self.selection = selection
        self.now = clock.now()
        self.period = _period(selection)
        self.previous = self.period.previous(self.now)
        self.buckets = self.period.buckets()
        self.bucket_labels = self.period.bucket_labels()
        by_first = selection.value("basis") == "first" and not selection.of_previews
        self.judgment = "first_judgment" if by_first else "judgment"
        self.reason = "first_reason_code" if by_first else "reason_code"
        # A case has reached each age in TIME_SPANS if it arrived before the matching moment here.
        self.age_edges = [whole_minute(self.now) + MINUTE - span for span in TIME_SPANS.values()]
        self.reasons_before: Counter[str] = Counter()
        self.backlog = np.zeros(len(self.buckets), np.int64)  # at the end of each bucket
        self._edges = [minute_of(self.period.start), *(minute_of(bucket.end) for bucket in self.buckets)]
        self._counts: dict[tuple[str, ...], Counter[tuple[Any, ...]]] = {
            names: Counter() for names in self._groupings()
        }
        self._gathered: dict[str, list[Numbers]] = defaultdict(list)
        self._steps: Counter[str] = Counter()
        self._count()

    def _groupings(self) -> list[tuple[str, ...]]:
        crossed = ("bucket", "route_reason", "confidence_level", "application")
        about_all: list[tuple[str, ...]] = [
            ("bucket", self.judgment),
            *((self.reason, name) for name in crossed),
        ]
        return about_all if self.selection.of_previews else [*about_all, *_ABOUT_CASES]

    def _count(self) -> None:
        selection, found = self.selection, None
        if selection.has_lookups:
            found = np.fromiter(selection.looked_up().values_list("pk", flat=True).iterator(), np.int64)
        traffic = PREVIEWS if selection.of_previews else CASES
        for rows, chosen in current_rows(traffic, Period(self.previous.start, self.period.end)):
            for name, values in selection.wanted.items():
                chosen &= rows.frame[name].among(values)
            if selection.hidden_queues:
                chosen &= ~rows.frame["queue"].among(selection.hidden_queues)
            if found is not None:
                chosen &= np.isin(rows.frame["id"].values, found)
            if chosen.any():
                self._add(rows, chosen)

    def _add(self, rows: Rows, chosen: Mask) -> None:
        frame, minutes = rows.frame, rows.frame["minute"].values
        earlier, within = (
            chosen & (minutes >= minute_of(period.start)) & (minutes < minute_of(period.end))
            for period in (self.previous, self.period)
        )
        if earlier.any():
            counted = cross_count([frame[self.reason].where(earlier)])
            self.reasons_before.update({reason: count for (reason,), count in counted.items()})
        if within.any():
            self._add_groupings(frame, within)
        if not self.selection.of_previews:
            self._add_holds(frame, chosen)
            if within.any():
                self._add_measures(rows, within)

    def _add_groupings(self, frame: Frame, within: Mask) -> None:
        names = {name for grouping in self._counts for name in grouping} - {"bucket"}
        counted = slice(None) if within.all() else np.flatnonzero(within)
        columns = {name: frame[name].where(counted) for name in names}
        places = np.searchsorted(self._edges, frame["minute"].values[counted], "right") - 1
        columns["bucket"] = Column(places, range(len(self.buckets)))
        for grouping, counts in self._counts.items():
            counts.update(cross_count([columns[name] for name in grouping]))

    def _add_holds(self, frame: Frame, chosen: Mask) -> None:
        held = np.flatnonzero(chosen & (frame["hold_end"].values > 0))
        arrived, left = frame["minute"].values[held], frame["hold_end"].values[held]
        self.backlog += _before(arrived, self._edges[1:]) - _before(
            np.maximum(left, arrived), self._edges[1:]
        )
        self._gathered["waiting"].append(arrived[left == STILL_HELD])

    def _add_measures(self, rows: Rows, within: Mask) -> None:
        frame, uses = rows.frame, rows.uses
        self._gathered["seconds_held"].append(
            frame["seconds_held"].values[within & frame["hold"].among(RESOLVED)]
        )
        for name in ("support", "utilization"):
            if any(frame[name].labels or ()):
                self._steps[name] += int(frame[f"{name}_steps"].values[within].sum())
        in_period = np.isin(uses["id"].values, frame["id"].values[within])
        self._gathered["precedents"].append(uses["precedent"].values[in_period])

    def by(self, *names: str) -> Counter[Any]:
        """Counts by one dimension's values, or by tuples of several. They must share a grouping."""
        grouping = next(grouping for grouping in self._counts if set(names) <= set(grouping))
        places = [grouping.index(name) for name in names]
        counts: Counter[Any] = Counter()
        for key, count in self._counts[grouping].items():
            counts[tuple(key[place] for place in places) if len(places) > 1 else key[places[0]]] += count
        return counts

    @property
    def total(self) -> int:
        return self.by(self.judgment).total()

    def waiting_by_age(self) -> list[int]:
        """Cases held now, whenever they arrived, for each of the spans of time."""
        arrivals = _joined(self._gathered["waiting"])
        at_least = [arrivals.size, *(int((arrivals < minute_of(edge)).sum()) for edge in self.age_edges[1:])]
        return [count - older for count, older in zip(at_least, [*at_least[1:], 0], strict=True)]

    def seconds_to_resolve(self, percentile: float) -> float | None:
        seconds = _joined(self._gathered["seconds_held"])
        return float(np.percentile(seconds, percentile)) if seconds.size else None

    def mean_share(self, name: str) -> float | None:
        counts = self.by(name)
        measured = counts.total() - counts[""]
        return self._steps[name] / SHARE_STEPS / measured if measured else None

    def precedent_uses(self) -> Counter[int]:
        """For each precedent's id, how many of the cases used it."""
        ids, uses = np.unique(_joined(self._gathered["precedents"]), return_counts=True)
        return Counter(dict(zip(ids.tolist(), uses.tolist(), strict=True)))
