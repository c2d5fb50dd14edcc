"""Charts of the answers that the gate checked."""

from collections import Counter
from dataclasses import replace

from gate.errors import FAIL_CLASSES
from gate.text.phrases import count_of
from reviews.analytics.counts import ChartCounts
from reviews.web.analytics import figures
from reviews.web.analytics.chart import COLOURS, SERIES, Chart, Item, choices_of, in_one_column
from reviews.web.analytics.queue_charts import total_with

_FAIL_CLASSES = {
    "infra_fail": ("Answers lost because a service failed", COLOURS["OUTAGE"]),
    "parse_fail": ("Answers that were faulty", COLOURS["STOP"]),
}
_SHARES = {
    "support": ("Claims supported", "by the share of their claims that the cited passages support"),
    "utilization": ("Passages cited", "by the share of the accepted passages that they cite"),
}


def answer_failures(counted: ChartCounts, fail_class: str) -> Chart:
    """One chart for each class, so that nothing ever adds the two together."""
    title, colour = _FAIL_CLASSES[fail_class]
    found = counted.by("answer", "fail_reason")
    counts = Counter({name: found["failed", name] for name, its in FAIL_CLASSES.items() if its == fail_class})
    return Chart(
        counted,
        fail_class.replace("_", "-"),
        title,
        f"Of {count_of(total_with(counted, 'answer'), 'answer')}: {counts.total():,} of this kind.",
        "Failure",
        [replace(item, code=item.key) for item in choices_of("fail_reason") if item.key in counts],
        [Item(None, "Answers", {"answer": "failed"}, colour)],
        in_one_column(counts),
        figures.ranking,
        "None in this range.",
    )


def answer_shares(counted: ChartCounts, name: str) -> Chart:
    title, measure = _SHARES[name]
    return Chart(
        counted,
        name,
        title,
        f"Of {count_of(total_with(counted, name), 'answer')} whose claims were checked, {measure}.",
        "Share",
        choices_of(name),
        [Item(None, "Answers", colour=SERIES[0])],
        in_one_column(counted.by(name)),
        figures.columns,
        "No answer’s claims were checked in this range.",
    )
