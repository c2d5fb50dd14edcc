"""Charts of judgments and their reasons, for cases and previews alike, and of how cases ended."""

from collections import Counter
from dataclasses import replace

from django.utils import timezone

from gate.policy import reasons
from gate.text.phrases import count_of
from reviews import wording
from reviews.analytics.counts import ChartCounts
from reviews.analytics.dimensions import OUTAGE_CODES
from reviews.web.analytics import figures
from reviews.web.analytics.chart import (
    COLOURS,
    SERIES,
    Chart,
    Item,
    buckets_of,
    choices_of,
    in_one_column,
)

_MOST_APPLICATIONS = 12
_CROSSED_TITLES = {
    "route_reason": "Reason by why the case was sent",
    "confidence_level": "Reason by confidence",
    "application": "Reason by application",
}


def noun_of(counted: ChartCounts) -> str:
    return "preview" if counted.selection.of_previews else "case"


def _of_all(counted: ChartCounts) -> str:
    basis = (
        ""
        if counted.selection.of_previews
        else f", by {'first' if 'first' in counted.reason else 'latest'} judgment"
    )
    return f"Of {count_of(counted.total, noun_of(counted))}{basis}"


def _reason(counted: ChartCounts, code: str) -> Item:
    colour = COLOURS["OUTAGE" if code in OUTAGE_CODES else reasons.judgment_of(code)]
    return Item(code, wording.judgment_and_reason(code), {counted.reason: code}, colour, code)


def _ranked_reasons(counted: ChartCounts) -> list[Item]:
    counts = counted.by(counted.reason)
    return [_reason(counted, code) for code in sorted(counts, key=lambda code: (-counts[code], code))]


def judgments_over_time(counted: ChartCounts) -> Chart:
    return Chart(
        counted,
        "judgments",
        "Judgments over time",
        f"{_of_all(counted)}, per {counted.period.unit} of arrival.",
        "From",
        buckets_of(counted),
        choices_of(counted.judgment, COLOURS),
        counted.by("bucket", counted.judgment),
        figures.columns,
    )


def reasons_ranked(counted: ChartCounts) -> Chart:
    return Chart(
        counted,
        "reasons",
        "Reasons, ranked",
        f"{_of_all(counted)}.",
        "Reason",
        _ranked_reasons(counted),
        [Item(None, f"{noun_of(counted).capitalize()}s")],
        in_one_column(counted.by(counted.reason)),
        figures.ranking,
    )


def reasons_over_time(counted: ChartCounts) -> Chart:
    ranked = [item for item in _ranked_reasons(counted) if item.key != reasons.SUFFICIENT_EVIDENCE]
    outages = [item for item in ranked if item.key in OUTAGE_CODES]
    others = [item for item in ranked if item not in outages]
    series = [replace(item, colour=colour) for item, colour in zip(others, SERIES, strict=False)]
    series_of = {item.key: item.key for item in series}
    for key, label, members in (
        ("other", "Other reasons", others[len(SERIES) :]),
        ("OUTAGE", "Judge outage", outages),
    ):
        if codes := [item.key for item in members]:
            series.append(Item(key, label, {counted.reason: codes}, COLOURS[key]))
            series_of |= dict.fromkeys(codes, key)
    counts: Counter[tuple[int, str]] = Counter()
    for (bucket, code), count in counted.by("bucket", counted.reason).items():
        if code in series_of:
            counts[bucket, series_of[code]] += count
    return Chart(
        counted,
        "reasons-over-time",
        "Reasons over time",
        f"{_of_all(counted)}: the {counts.total():,} not allowed, per {counted.period.unit} of arrival.",
        "From",
        buckets_of(counted),
        series,
        counts,
        figures.columns,
        "Nothing was stopped or held in this range.",
    )


def reasons_against_previous(counted: ChartCounts) -> Chart:
    now, before = counted.by(counted.reason), counted.reasons_before
    codes = sorted(now.keys() | before.keys(), key=lambda code: (-abs(now[code] - before[code]), code))
    start, end = (timezone.localtime(edge) for edge in (counted.previous.start, counted.previous.end))
    return Chart(
        counted,
        "reasons-change",
        "Reasons against the previous period",
        f"{_of_all(counted)}, against {before.total():,} (thin bars) from "
        f"{start.day} {start:%b %Y, %H:%M} to {end.day} {end:%b, %H:%M}. Largest change first.",
        "Reason",
        [_reason(counted, code) for code in codes],
        [
            Item("now", "This period"),
            Item("before", "Previous period", counted.previous.params, "var(--line-strong)"),
        ],
        {(code, key): counts[code] for code in codes for key, counts in (("now", now), ("before", before))},
        figures.comparison,
    )


def reasons_by(counted: ChartCounts, name: str) -> Chart:
    columns, denominator = choices_of(name), f"{_of_all(counted)}."
    if name == "application":
        names, used = counted.selection.applications, counted.by(name)
        busiest = [(pk, count) for pk, count in used.most_common(_MOST_APPLICATIONS) if pk in names]
        columns = [Item(pk, names[pk], {name: names[pk]}) for pk, _ in busiest]
        if len(used) > len(busiest):
            shown = sum(count for _, count in busiest)
            denominator = f"{_of_all(counted)}: the {shown:,} of the {len(busiest)} busiest applications."
    return Chart(
        counted,
        f"reasons-by-{name.partition('_')[0]}",
        _CROSSED_TITLES[name],
        denominator,
        "Reason",
        _ranked_reasons(counted),
        columns,
        counted.by(counted.reason, name),
        figures.heatmap,
    )


def endings(counted: ChartCounts) -> Chart:
    paths = counted.by("route_reason", "first_judgment", "terminal_reason")
    begun = {(route, first) for route, first, _ in paths}
    judgments, ends = choices_of("first_judgment", COLOURS), choices_of("terminal_reason")
    rows = [
        Item((route, first), f"{route.label} → {first.label}", {**route.narrowing, **first.narrowing})
        for route in choices_of("route_reason")
        for first in judgments
        if (route.key, first.key) in begun
    ]
    return Chart(
        counted,
        "endings",
        "Why cases were sent, their first judgment, and how they ended",
        f"Of {count_of(counted.total, 'case')}.",
        "Sent because → first judgment",
        rows,
        ends,
        {(row.key, end.key): paths[row.key[0].key, row.key[1].key, end.key] for row in rows for end in ends},
        figures.flow,
    )
