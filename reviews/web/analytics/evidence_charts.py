"""Charts of the gaps in the evidence, and of the answers made from it."""

from collections import Counter

from gate.errors import FAIL_CLASSES
from gate.text.phrases import count_of
from reviews.analytics.dimensions import EVIDENCE_GAP_CODES
from reviews.analytics.gaps import SHOWN, unanswered_questions, wanting_sources
from reviews.analytics.tally import Tally
from reviews.web.analytics import figures
from reviews.web.analytics.chart import COLOURS, SERIES, Chart, Item, choices_of, in_one_column
from reviews.web.analytics.queue_charts import total_with

_SOURCE_CHARTS = {
    "rejected": (
        "Sources most often rejected",
        "rejected a passage of the source",
        "No named source was rejected.",
    ),
    "conflict": (
        "Sources most often in conflict",
        "found the source at odds with another",
        "No named sources disagreed.",
    ),
}
_FAIL_CLASSES = {
    "infra_fail": ("Answers lost to infrastructure", COLOURS["OUTAGE"]),
    "parse_fail": ("Answers that failed parsing or validation", COLOURS["STOP"]),
}
_SHARES = {
    "support": ("Claim support ratio", "by the share of their claims that the cited passages support"),
    "utilization": ("Evidence utilisation", "by the share of the accepted passages that they cite"),
}


def questions(tally: Tally) -> Chart:
    by_reason = tally.by("reason_code")
    codes = [code for code in EVIDENCE_GAP_CODES if by_reason[code]]
    groups = unanswered_questions(tally)
    return Chart(
        tally,
        "questions",
        "Questions that no document answers",
        f"Of {count_of(sum(by_reason[code] for code in codes), 'case')} stopped for want of evidence: "
        f"up to {SHOWN} most frequent, with alike wordings counted together.",
        "Question",
        [Item(n, group.question, {"question": group.keys}) for n, group in enumerate(groups)],
        [Item(None, "Cases", {"reason_code": codes}, COLOURS["STOP"])],
        in_one_column({n: group.cases for n, group in enumerate(groups)}),
        figures.ranking,
        "No question stopped for want of evidence.",
    )


def sources(tally: Tally, finding: str) -> Chart:
    title, condition, empty = _SOURCE_CHARTS[finding]
    counts = wanting_sources(tally, finding)
    return Chart(
        tally,
        f"{finding}-sources",
        title,
        f"Of {count_of(tally.total, 'case')}: those whose latest judgment {condition}.",
        "Source",
        [Item(source, source, {f"{finding}_source": source}) for source in counts],
        [Item(None, "Cases", colour=SERIES[0])],
        in_one_column(counts),
        figures.ranking,
        empty,
    )


def answer_failures(tally: Tally, fail_class: str) -> Chart:
    """One chart for each class, so that nothing ever adds the two together."""
    title, colour = _FAIL_CLASSES[fail_class]
    found = tally.by("answer", "fail_reason")
    counts = Counter({name: found["failed", name] for name, its in FAIL_CLASSES.items() if its == fail_class})
    return Chart(
        tally,
        fail_class.replace("_", "-"),
        title,
        f"Of {count_of(total_with(tally, 'answer'), 'answer')}: the {counts.total():,} with {fail_class}.",
        "Fail reason",
        [item for item in choices_of("fail_reason") if item.key in counts],
        [Item(None, fail_class, {"answer": "failed"}, colour)],
        in_one_column(counts),
        figures.ranking,
        "None in this range.",
    )


def answer_shares(tally: Tally, name: str) -> Chart:
    title, measure = _SHARES[name]
    return Chart(
        tally,
        name,
        title,
        f"Of {count_of(total_with(tally, name), 'answer')} whose claims were checked, {measure}.",
        "Share",
        choices_of(name),
        [Item(None, "Answers", colour=SERIES[0])],
        in_one_column(tally.by(name)),
        figures.columns,
        "No answer’s claims were checked in this range.",
    )
