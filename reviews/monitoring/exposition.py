"""The whole workspace's metrics, in Prometheus's text format. Any process gives the same reply."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate

from django.db.models import Count, Min
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from reviews import clock
from reviews.lifecycle.expire import last_sweep, overdue_cases
from reviews.models import Case
from reviews.monitoring.judgments import current_totals
from reviews.monitoring.tallies import BUCKETS, Series
from reviews.monitoring.traffic import store_traffic
from reviews.states import State


def _counter(name: str, meaning: str, labels: Sequence[str], totals: dict[Series, float]) -> Metric:
    family = CounterMetricFamily(name, meaning, labels=labels)
    for values, total in totals.items():
        family.add_metric(values, total)
    return family


def _histogram(name: str, meaning: str, labels: Sequence[str], totals: dict[Series, float]) -> Metric:
    family = HistogramMetricFamily(name, meaning, labels=labels)
    for values in dict.fromkeys(series[:-1] for series in totals):
        counts = accumulate(totals.get((*values, str(bound)), 0) for bound in BUCKETS)
        family.add_metric(
            values, list(zip(map(floatToGoString, BUCKETS), counts, strict=True)), totals[*values, "sum"]
        )
    return family


def _queue(now: datetime) -> Iterator[Metric]:
    held = Case.objects.filter(state=State.HELD).values_list("lane")
    lanes = list(held.annotate(count=Count("id"), oldest=Min("created_at")))
    depth = GaugeMetricFamily("stopfirst_queue_depth", "Cases that are held.", labels=["lane"])
    for lane in ("HOLD", "REVIEW"):
        depth.add_metric([lane], sum(count for name, count, _ in lanes if name == lane))
    yield depth
    age = now - min((oldest for _, _, oldest in lanes), default=now)
    yield GaugeMetricFamily("stopfirst_oldest_hold_age_seconds", "0 if none is held.", age.total_seconds())


def _sweep(now: datetime) -> Iterator[Metric]:
    swept = last_sweep()
    age = max((now - swept).total_seconds(), 0) if swept else float("inf")
    yield GaugeMetricFamily("stopfirst_sweep_age_seconds", "Since the deadline sweep last ran.", age)
    overdue = overdue_cases(now).count()
    yield GaugeMetricFamily("stopfirst_overdue_cases", "Open cases that are past their deadline.", overdue)


class _WorkspaceCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        totals, now = current_totals(), clock.now()
        judgments: dict[Series, float] = {
            (code.partition(".")[0].replace("REVIEW", "HOLD"), code): total
            for (code,), total in totals.named("judgments").items()
        }
        yield _counter(
            "stopfirst_judgments", "Judgments, later ones included.", ["judgment", "reason_code"], judgments
        )
        yield _histogram("stopfirst_judge_duration_seconds", "The judge's time.", [], totals.named("judge"))
        yield from _queue(now)
        yield from _sweep(now)
        yield _counter(
            "stopfirst_http_requests", "Replies sent.", ["route", "method", "status"], totals.named("replies")
        )
        yield _histogram(
            "stopfirst_http_request_duration_seconds",
            "Time to reply, without calls that asked to wait.",
            ["route", "method"],
            totals.named("latency"),
        )


def render_metrics() -> bytes:
    store_traffic()
    return generate_latest(_WorkspaceCollector())
