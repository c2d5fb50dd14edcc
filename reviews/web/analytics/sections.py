"""What the analytics page shows, in order: each section's headline figures and its charts."""

from collections.abc import Sequence
from dataclasses import dataclass

from gate.text.phrases import count_of
from reviews import states
from reviews.analytics.tally import Tally
from reviews.policies.previews import expected_load
from reviews.web.analytics import evidence_charts, judgment_charts, queue_charts
from reviews.web.analytics.chart import COLOURS, Chart, choices_of
from reviews.web.analytics.queue_charts import WHENEVER, total_with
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


def _review_load(tally: Tally) -> Stat:
    load = expected_load(tally.selection.previews())
    if not load:
        return Stat("Reviews a day", "–", "no previews")
    note = f"to expect, from {count_of(load.held, 'hold')} in {load.days:,.1f} days"
    return Stat("Reviews a day", f"{load.held_per_day:,.1f}", note)


def _overview(tally: Tally) -> Section:
    chart, noun = judgment_charts.judgments_over_time(tally), judgment_charts.noun_of(tally)
    counts, before = tally.by(tally.judgment), tally.reasons_before.total()
    stats = [
        Stat(f"{noun.capitalize()}s", f"{tally.total:,}", f"{before:,} in the period before", chart.link())
    ]
    stats += [
        _share(item.label, counts[item.key], tally.total, noun, chart.link(item.narrowing), item.colour)
        for item in choices_of(tally.judgment, COLOURS)
    ]
    if tally.selection.of_previews:
        stats.append(_review_load(tally))
    return Section("overview", "Overview", [[chart]], stats)


def _reasons(tally: Tally) -> Section:
    rows = [
        [judgment_charts.reasons_ranked(tally), judgment_charts.reasons_against_previous(tally)],
        [judgment_charts.reasons_over_time(tally)],
        [judgment_charts.reasons_by(tally, "route_reason")],
        [judgment_charts.reasons_by(tally, name) for name in ("confidence_level", "application")],
    ]
    return Section("reasons", "Reason codes", rows)


def _queue(tally: Tally) -> Section:
    backlog = queue_charts.backlog(tally)
    holds, waiting = tally.by("hold"), sum(tally.waiting_by_age())
    slowest = tally.seconds_to_resolve(90)
    stats = [
        Stat(
            "Waiting now",
            f"{waiting:,}",
            "whenever they arrived",
            backlog.link(WHENEVER, {"state": states.HELD}) if waiting else "",
        ),
        Stat(
            "Median time to resolve",
            duration(tally.seconds_to_resolve(50)),
            "no hold was resolved" if slowest is None else f"nine in ten within {duration(slowest)}",
        ),
        _share(
            "Expired",
            holds["expired"],
            total_with(tally, "hold") - holds["waiting"],
            "ended hold",
            backlog.link({"hold": "expired"}),
        ),
        _share(
            "Judge reversed",
            tally.by("review")["reversed"],
            total_with(tally, "review"),
            "reviewed case",
            backlog.link({"review": "reversed"}),
        ),
    ]
    rows = [
        [backlog, queue_charts.hold_results(tally)],
        [queue_charts.ages(tally), queue_charts.time_to_resolve(tally)],
        [queue_charts.reversals(tally)],
    ]
    return Section("queue", "Queue health", rows, stats)


def _gaps(tally: Tally) -> Section:
    sources = [evidence_charts.sources(tally, finding) for finding in ("rejected", "conflict")]
    return Section("gaps", "Evidence gaps", [[evidence_charts.questions(tally)], sources])


def _answers(tally: Tally) -> Section:
    failures = [evidence_charts.answer_failures(tally, name) for name in ("infra_fail", "parse_fail")]
    shares = [evidence_charts.answer_shares(tally, name) for name in ("support", "utilization")]
    outcomes, total = tally.by("answer"), total_with(tally, "answer")
    stats = [
        _share(label, outcomes[outcome], total, "answer", shares[0].link({"answer": outcome}))
        for outcome, label in (("passed", "Passed"), ("fallback", "Tagged fallback"))
    ]
    stats += [
        Stat(
            label,
            percent(tally.mean_share(name)),
            f"of {count_of(total_with(tally, name), 'checked answer')}",
        )
        for name, label in (("support", "Mean claim support"), ("utilization", "Mean utilisation"))
    ]
    return Section("answers", "Answers", [failures, shares], stats)


def sections(tally: Tally) -> list[Section]:
    shown = [_overview(tally), _reasons(tally)]
    if tally.selection.of_previews:
        return shown
    shown += [
        Section("endings", "How cases ended", [[judgment_charts.endings(tally)]]),
        _queue(tally),
        _gaps(tally),
    ]
    return [*shown, _answers(tally)] if total_with(tally, "answer") else shown
