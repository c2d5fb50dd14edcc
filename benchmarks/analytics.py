"""Times the analytics page, with every chart's numbers, and checks its counts against SQL.

python -m benchmarks.analytics --cases 100000
"""

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Callable

from django.db.models import Count
from django.test import Client

from benchmarks.harness import Timings, add_workspace_options, measure, report, workspace
from benchmarks.sample_cases import sample_request
from benchmarks.seeding import seed
from gate.request import parse_request
from reviews.analytics.counts import ChartCounts
from reviews.analytics.packing import load_block, pack_everything
from reviews.analytics.selection import TrafficSelection, read_selection
from reviews.lifecycle.submit import submit_request
from reviews.management.console import note
from reviews.models import Application, Case, Person

# As many as can wait unpacked before the worker turns to them.
_FRESH_CASES = 249
_PAGES = {
    "30 days": "/analytics/",
    "30 days, one application's STOPs": "/analytics/?application=helpdesk&judgment=STOP",
    "24 hours": "/analytics/?range=24h",
}


def _add_fresh_cases() -> None:
    chance, application = random.Random(3), Application.objects.get(name="helpdesk")
    for number in range(_FRESH_CASES):
        request = parse_request(sample_request(f"fresh-{time.time_ns()}-{number}", chance))
        submit_request(application=application, request=request)


def _reasons_by_sql(selection: TrafficSelection) -> Counter[str]:
    return Counter(dict(selection.cases().values_list("reason_code").annotate(Count("pk"))))


def _time_page(client: Client, address: str, runs: int, before: Callable[[], None] = lambda: None) -> Timings:
    def load() -> None:
        before()
        if (status := client.get(address).status_code) != 200:
            raise SystemExit(f"{address} answered {status}.")

    return measure(load, runs=runs, warm_up=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=20)
    add_workspace_options(parser)
    args = parser.parse_args()
    with workspace(args.database, args.keep):
        seed(args.cases)
        started = time.monotonic()
        pack_everything()
        note(f"Packed what was waiting in {time.monotonic() - started:.1f} s.")
        _add_fresh_cases()
        selection = read_selection({}, None, default_range="30d")
        if ChartCounts(selection).by("reason_code") != _reasons_by_sql(selection):
            raise SystemExit("The page's counts differ from those of SQL.")
        baseline = measure(lambda: _reasons_by_sql(selection), runs=5, warm_up=1)
        rows: list[list[object]] = [
            ["Baseline: one chart by GROUP BY", baseline.median, baseline.p95, "", ""]
        ]
        client = Client()
        client.force_login(Person.objects.get(username="analyst"))
        client.cookies["stopfirst_tz"] = "Asia/Kolkata"
        first = _time_page(client, "/analytics/", args.runs // 4 + 1, before=load_block.cache_clear)
        rows.append(["30 days, a process's first load", first.median, first.p95, "", ""])
        target = 300 if args.cases <= 100_000 else 500
        for name, address in _PAGES.items():
            timings = _time_page(client, address, args.runs)
            rows.append([name, timings.median, timings.p95, target, timings.p95 <= target])
        title = f"Analytics at {Case.objects.count():,} cases on {args.database}, {_FRESH_CASES} unpacked"
    return report(title, ["Page", "Median ms", "p95 ms", "Target ms", "Result"], rows)


if __name__ == "__main__":
    sys.exit(main())
