"""Charts of judgments and their reasons, for cases and previews alike, and of how cases ended."""

from collections import Counter
from dataclasses import replace

from django.utils import timezone

from gate.policy import reasons
from gate.text.phrases import count_of
from reviews.analytics.dimensions import DIMENSIONS, OUTAGE_CODES
from reviews.analytics.tally import Tally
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


def noun_of(tally: Tally) -> str:
    return "preview" if tally.selection.of_previews else "case"


def _of_all(tally: Tally) -> str:
    basis = (
        ""
        if tally.selection.of_previews
        else f", by {'first' if 'first' in tally.reason else 'latest'} judgment"
    )
    return f"Of {count_of(tally.total, noun_of(tally))}{basis}"


def _reason(tally: Tally, code: str) -> Item:
    colour = COLOURS["OUTAGE" if code in OUTAGE_CODES else reasons.judgment_of(code)]
    return Item(
        code, f"{code.partition('.')[0]} · {reasons.label_of(code)}", {tally.reason: code}, colour, code
    )


def _ranked_reasons(tally: Tally) -> list[Item]:
    counts = tally.by(tally.reason)
    return [_reason(tally, code) for code in sorted(counts, key=lambda code: (-counts[code], code))]


def judgments_over_time(tally: Tally) -> Chart:
    return Chart(
        tally,
        "judgments",
        "Judgments over time",
        f"{_of_all(tally)}, per {tally.period.unit} of arrival.",
        "From",
        buckets_of(tally),
        choices_of(tally.judgment, COLOURS),
        tally.by("bucket", tally.judgment),
        figures.columns,
    )


def reasons_ranked(tally: Tally) -> Chart:
    return Chart(
        tally,
        "reasons",
        "Reasons, ranked",
        f"{_of_all(tally)}.",
        "Reason code",
        _ranked_reasons(tally),
        [Item(None, f"{noun_of(tally).capitalize()}s")],
        in_one_column(tally.by(tally.reason)),
        figures.ranking,
    )


def reasons_over_time(tally: Tally) -> Chart:
    ranked = [item for item in _ranked_reasons(tally) if item.key != reasons.SUFFICIENT_EVIDENCE]
    outages = [item for item in ranked if item.key in OUTAGE_CODES]
    others = [item for item in ranked if item not in outages]
    series = [replace(item, colour=colour) for item, colour in zip(others, SERIES, strict=False)]
    series_of = {item.key: item.key for item in series}
    for key, label, members in (
        ("other", "Other reasons", others[len(SERIES) :]),
        ("OUTAGE", "Judge outage", outages),
    ):
        if codes := [item.key for item in members]:
            series.append(Item(key, label, {tally.reason: codes}, COLOURS[key]))
            series_of |= dict.fromkeys(codes, key)
    counts: Counter[tuple[int, str]] = Counter()
    for (bucket, code), count in tally.by("bucket", tally.reason).items():
        if code in series_of:
            counts[bucket, series_of[code]] += count
    return Chart(
        tally,
        "reasons-over-time",
        "Reasons over time",
        f"{_of_all(tally)}: the {counts.total():,} not allowed, per {tally.period.unit} of arrival.",
        "From",
        buckets_of(tally),
        series,
        counts,
        figures.columns,
        "Nothing was stopped or held in this range.",
    )


def reasons_against_previous(tally: Tally) -> Chart:
    now, before = tally.by(tally.reason), tally.reasons_before
    codes = sorted(now.keys() | before.keys(), key=lambda code: (-abs(now[code] - before[code]), code))
    start, end = (timezone.localtime(edge) for edge in (tally.previous.start, tally.previous.end))
    return Chart(
        tally,
        "reasons-change",
        "Reasons against the previous period",
        f"{_of_all(tally)}, against {before.total():,} (thin bars) from "
        f"{start.day} {start:%b %Y, %H:%M} to {end.day} {end:%b, %H:%M}. Largest change first.",
        "Reason code",
        [_reason(tally, code) for code in codes],
        [
            Item("now", "This period"),
            Item("before", "Previous period", tally.previous.params, "var(--line-strong)"),
        ],
        {(code, key): counts[code] for code in codes for key, counts in (("now", now), ("before", before))},
        figures.comparison,
    )


def reasons_by(tally: Tally, name: str) -> Chart:
    columns, denominator = choices_of(name), f"{_of_all(tally)}."
    if name == "application":
        names, used = tally.selection.applications, tally.by(name)
        busiest = [(pk, count) for pk, count in used.most_common(_MOST_APPLICATIONS) if pk in names]
        columns = [Item(pk, names[pk], {name: names[pk]}) for pk, _ in busiest]
        if len(used) > len(busiest):
            shown = sum(count for _, count in busiest)
            denominator = f"{_of_all(tally)}: the {shown:,} of the {len(busiest)} busiest applications."
    return Chart(
        tally,
        f"reasons-by-{name.partition('_')[0]}",
        f"Reason by {DIMENSIONS[name].label.lower()}",
        denominator,
        "Reason code",
        _ranked_reasons(tally),
        columns,
        tally.by(tally.reason, name),
        figures.heatmap,
    )


def endings(tally: Tally) -> Chart:
    paths = tally.by("route_reason", "first_judgment", "terminal_reason")
    begun = {(route, first) for route, first, _ in paths}
    judgments, ends = choices_of("first_judgment", COLOURS), choices_of("terminal_reason")
    rows = [
        Item((route, first), f"{route.label} → {first.label}", {**route.narrowing, **first.narrowing})
        for route in choices_of("route_reason")
        for first in judgments
        if (route.key, first.key) in begun
    ]
    return Chart(
        tally,
        "endings",
        "From route reason through first judgment to terminal reason",
        f"Of {count_of(tally.total, 'case')}.",
        "Route reason → first judgment",
        rows,
        ends,
        {(row.key, end.key): paths[row.key[0].key, row.key[1].key, end.key] for row in rows for end in ends},
        figures.flow,
    )
