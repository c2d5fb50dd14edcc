"""Charts of the queue's health."""

from dataclasses import replace

from gate.text.phrases import count_of
from reviews.analytics.counts import ChartCounts
from reviews.analytics.dimensions import TIME_SPANS
from reviews.analytics.periods import write_moment
from reviews.states import State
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

ANY_TIME = {"from": None, "to": None}


def total_with(counted: ChartCounts, name: str) -> int:
    """How many cases have a value for this dimension."""
    return counted.total - counted.by(name)[""]


def backlog(counted: ChartCounts) -> Chart:
    rows = [
        replace(row, narrowing={**ANY_TIME, "held_at": bucket.params["to"]})
        for row, bucket in zip(buckets_of(counted), counted.buckets, strict=True)
        if bucket.start <= counted.now
    ]
    return Chart(
        counted,
        "backlog",
        "Backlog",
        f"All cases that were held at the end of each {counted.period.unit}, whenever they arrived.",
        f"End of the {counted.period.unit} from",
        rows,
        [Item(None, "Waiting", colour=COLOURS["HOLD"])],
        in_one_column(dict(enumerate(counted.backlog.tolist()))),
        figures.columns,
        f"Nothing was waiting at the end of any {counted.period.unit}.",
    )


def ages(counted: ChartCounts) -> Chart:
    edges = [None, *map(write_moment, counted.age_edges[1:]), None]
    counts = counted.waiting_by_age()
    return Chart(
        counted,
        "ages",
        "Age of waiting cases",
        f"Of {count_of(sum(counts), 'case')} held now, whenever they arrived.",
        "Age",
        [Item(n, label, {"from": edges[n + 1], "to": edges[n]}) for n, label in enumerate(TIME_SPANS)],
        [Item(None, "Waiting", {"state": State.HELD}, COLOURS["HOLD"])],
        in_one_column(dict(enumerate(counts))),
        figures.ranking,
        "Nothing is waiting.",
    )


def time_to_resolve(counted: ChartCounts) -> Chart:
    return Chart(
        counted,
        "time-to-resolve",
        "Time to resolve",
        f"Of {count_of(total_with(counted, 'resolved_in'), 'hold')} that ended before the deadline.",
        "Time held",
        choices_of("resolved_in"),
        [Item(None, "Cases", colour=SERIES[0])],
        in_one_column(counted.by("resolved_in")),
        figures.ranking,
        "No hold from this range has been resolved.",
    )


def hold_results(counted: ChartCounts) -> Chart:
    colours = {"allowed": COLOURS["ALLOW"], "stopped": COLOURS["STOP"], "waiting": COLOURS["HOLD"]}
    colours |= {"declined": SERIES[0], "closed": SERIES[1], "expired": COLOURS["other"]}
    return Chart(
        counted,
        "holds",
        "How holds ended",
        f"Of {count_of(total_with(counted, 'hold'), 'held case')}, per {counted.period.unit} of arrival.",
        "From",
        buckets_of(counted),
        choices_of("hold", colours),
        counted.by("bucket", "hold"),
        figures.columns,
        "No case was held in this range.",
    )


def reversals(counted: ChartCounts) -> Chart:
    return Chart(
        counted,
        "reversals",
        "How often people reverse the judge",
        f"Of {count_of(total_with(counted, 'review'), 'case')} that a person reviewed, "
        f"per {counted.period.unit} of arrival. "
        "Settling a passage that the judge was unsure of is no reversal.",
        "From",
        buckets_of(counted),
        choices_of("review", {"not_reversed": COLOURS["other"], "reversed": SERIES[0]}),
        counted.by("bucket", "review"),
        figures.columns,
        "Nobody has reviewed a case from this range.",
    )
