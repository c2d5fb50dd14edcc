"""What the analytics page shows, in order: each section's headline figures and its charts."""

from collections.abc import Sequence
from dataclasses import dataclass

from gate.text.phrases import count_of
from reviews.analytics.counts import ChartCounts
from reviews.policies.previews import expected_load
from reviews.states import State
from reviews.web.analytics import answer_charts, judgment_charts, precedent_charts, queue_charts
from reviews.web.analytics.chart import COLOURS, Chart, choices_of
from reviews.web.analytics.queue_charts import ANY_TIME, total_with
from reviews.web.tags import duration, percent


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    note: str
    link: str = ""
    colour: str = ""


@dataclass(frozen=True)
class Section:
    """`rows` holds the charts that stand side by side."""

    key: str
    title: str
    rows: Sequence[Sequence[Chart]]
    stats: Sequence[Stat] = ()


def _share(label: str, count: int, total: int, noun: str, link: str, colour: str = "") -> Stat:
    share = percent(count / total if total else None, 1)
    return Stat(label, share, f"{count:,} of {count_of(total, noun)}", link if count else "", colour)


def _review_load(counted: ChartCounts) -> Stat:
    load = expected_load(counted.selection.previews())
    if not load:
        return Stat("Reviews a day", "–", "no previews")
    note = f"to expect, from {count_of(load.held, 'hold')} in {load.days:,.1f} days"
    return Stat("Reviews a day", f"{load.held_per_day:,.1f}", note)


def _overview(counted: ChartCounts) -> Section:
    chart, noun = judgment_charts.judgments_over_time(counted), judgment_charts.noun_of(counted)
    counts, before = counted.by(counted.judgment), counted.reasons_before.total()
    stats = [
        Stat(f"{noun.capitalize()}s", f"{counted.total:,}", f"{before:,} in the period before", chart.link())
    ]
    stats += [
        _share(item.label, counts[item.key], counted.total, noun, chart.link(item.narrowing), item.colour)
        for item in choices_of(counted.judgment, COLOURS)
    ]
    if counted.selection.of_previews:
        stats.append(_review_load(counted))
    return Section("overview", "Overview", [[chart]], stats)


def _reasons(counted: ChartCounts) -> Section:
    rows = [
        [judgment_charts.reasons_ranked(counted), judgment_charts.reasons_against_previous(counted)],
        [judgment_charts.reasons_over_time(counted)],
        [judgment_charts.reasons_by(counted, "route_reason")],
        [judgment_charts.reasons_by(counted, name) for name in ("confidence_level", "application")],
    ]
    return Section("reasons", "Reasons", rows)


def _queue(counted: ChartCounts) -> Section:
    backlog = queue_charts.backlog(counted)
    holds, waiting = counted.by("hold"), sum(counted.waiting_by_age())
    slowest = counted.seconds_to_resolve(90)
    stats = [
        Stat(
            "Waiting now",
            f"{waiting:,}",
            "whenever they arrived",
            backlog.link(ANY_TIME, {"state": State.HELD}) if waiting else "",
        ),
        Stat(
            "Median time to resolve",
            duration(counted.seconds_to_resolve(50)),
            "no hold was resolved" if slowest is None else f"nine in ten within {duration(slowest)}",
        ),
        _share(
            "Expired",
            holds["expired"],
            total_with(counted, "hold") - holds["waiting"],
            "ended hold",
            backlog.link({"hold": "expired"}),
        ),
        _share(
            "Judge reversed",
            counted.by("review")["reversed"],
            total_with(counted, "review"),
            "reviewed case",
            backlog.link({"review": "reversed"}),
        ),
    ]
    rows = [
        [backlog, queue_charts.hold_results(counted)],
        [queue_charts.ages(counted), queue_charts.time_to_resolve(counted)],
        [queue_charts.reversals(counted)],
    ]
    return Section("queue", "Queue health", rows, stats)


def _precedents(counted: ChartCounts) -> Section:
    chart, effort = precedent_charts.share_needing_a_person(counted), counted.by("effort")
    would_have = count_of(effort["person"] + effort["saved"], "case")
    stats = [
        Stat(
            "Reviews saved",
            f"{effort['saved']:,}",
            f"of {would_have} that would have been held",
            chart.link({"effort": "saved"}) if effort["saved"] else "",
        ),
        _share("Needed a person", effort["person"], counted.total, "case", chart.link({"effort": "person"})),
    ]
    return Section("precedents", "Reviews saved", [[chart, precedent_charts.most_used(counted)]], stats)


def _answers(counted: ChartCounts) -> Section:
    failures = [answer_charts.answer_failures(counted, name) for name in ("infra_fail", "parse_fail")]
    shares = [answer_charts.answer_shares(counted, name) for name in ("support", "utilization")]
    outcomes, total = counted.by("answer"), total_with(counted, "answer")
    stats = [
        _share(label, outcomes[outcome], total, "answer", shares[0].link({"answer": outcome}))
        for outcome, label in (("passed", "Passed"), ("fallback", "Passed in part"))
    ]
    stats += [
        Stat(
            label,
            percent(counted.mean_share(name)),
            f"of {count_of(total_with(counted, name), 'checked answer')}",
        )
        for name, label in (
            ("support", "Claims supported, on average"),
            ("utilization", "Passages cited, on average"),
        )
    ]
    return Section("answers", "Answers", [failures, shares], stats)


def sections(counted: ChartCounts) -> list[Section]:
    shown = [_overview(counted), _reasons(counted)]
    if counted.selection.of_previews:
        return shown
    shown += [
        Section("endings", "How cases ended", [[judgment_charts.endings(counted)]]),
        _queue(counted),
        _precedents(counted),
    ]
    return [*shown, _answers(counted)] if total_with(counted, "answer") else shown
