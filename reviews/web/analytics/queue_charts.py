"""Charts of the queue's health."""

from dataclasses import replace

from gate.text.phrases import count_of
from reviews import states
from reviews.analytics.dimensions import TIME_SPANS
from reviews.analytics.periods import write_moment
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

WHENEVER = {"from": None, "to": None}


def total_with(tally: Tally, name: str) -> int:
    """How many cases have any value of a dimension that not all have."""
    return tally.total - tally.by(name)[""]


def backlog(tally: Tally) -> Chart:
    rows = [
        replace(row, narrowing={**WHENEVER, "held_at": bucket.params["to"]})
        for row, bucket in zip(buckets_of(tally), tally.buckets, strict=True)
        if bucket.start <= tally.now
    ]
    return Chart(
        tally,
        "backlog",
        "Backlog",
        f"All cases that were held at the end of each {tally.period.unit}, whenever they arrived.",
        f"End of the {tally.period.unit} from",
        rows,
        [Item(None, "Waiting", colour=COLOURS["HOLD"])],
        in_one_column(dict(enumerate(tally.backlog.tolist()))),
        figures.columns,
        f"Nothing was waiting at the end of any {tally.period.unit}.",
    )


def ages(tally: Tally) -> Chart:
    edges = [None, *map(write_moment, tally.age_edges[1:]), None]
    counts = tally.waiting_by_age()
    return Chart(
        tally,
        "ages",
        "Age of waiting cases",
        f"Of {count_of(sum(counts), 'case')} held now, whenever they arrived.",
        "Age",
        [Item(n, label, {"from": edges[n + 1], "to": edges[n]}) for n, label in enumerate(TIME_SPANS)],
        [Item(None, "Waiting", {"state": states.HELD}, COLOURS["HOLD"])],
        in_one_column(dict(enumerate(counts))),
        figures.ranking,
        "Nothing is waiting.",
    )


def time_to_resolve(tally: Tally) -> Chart:
    return Chart(
        tally,
        "time-to-resolve",
        "Time to resolve",
        f"Of {count_of(total_with(tally, 'resolved_in'), 'hold')} that ended before the deadline.",
        "Time held",
        choices_of("resolved_in"),
        [Item(None, "Cases", colour=SERIES[0])],
        in_one_column(tally.by("resolved_in")),
        figures.ranking,
        "No hold from this range has been resolved.",
    )


def hold_results(tally: Tally) -> Chart:
    colours = {"allowed": COLOURS["ALLOW"], "stopped": COLOURS["STOP"], "waiting": COLOURS["HOLD"]}
    colours |= {"declined": SERIES[0], "closed": SERIES[1], "expired": COLOURS["other"]}
    return Chart(
        tally,
        "holds",
        "How holds ended",
        f"Of {count_of(total_with(tally, 'hold'), 'held case')}, per {tally.period.unit} of arrival.",
        "From",
        buckets_of(tally),
        choices_of("hold", colours),
        tally.by("bucket", "hold"),
        figures.columns,
        "No case was held in this range.",
    )


def reversals(tally: Tally) -> Chart:
    return Chart(
        tally,
        "reversals",
        "How often people reverse the judge",
        f"Of {count_of(total_with(tally, 'review'), 'case')} that a person reviewed, per {tally.period.unit} "
        "of arrival. Settling a passage that the judge was unsure of is no reversal.",
        "From",
        buckets_of(tally),
        choices_of("review", {"not_reversed": COLOURS["other"], "reversed": SERIES[0]}),
        tally.by("bucket", "review"),
        figures.columns,
        "Nobody has reviewed a case from this range.",
    )
