"""The busiest pages over HTTP, with ten queues, at one size and at ten times that."""

import argparse
import random
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import httpx
from django.conf import settings

from benchmarks.harness import Timings, add_workspace_options, measure, report, workspace
from benchmarks.seeding import seed
from benchmarks.workbench import spread_over_queues
from reviews.access import visible_cases
from reviews.models import Case, Person
from reviews.states import State
from tests.support.fixtures import signed_in
from tests.support.programs import Redis

_TARGET_MS, _SEARCH_TARGET_MS, _MOST_GROWTH = 100, 300, 2
_QUEUES = 10


def _calls(pages: httpx.Client, api: httpx.Client) -> dict[str, Callable[[], httpx.Response]]:
    held = list(
        visible_cases(Person.objects.get(username="operator"))
        .filter(state=State.HELD)
        .values_list("trace_id", flat=True)
    )
    request_id = Case.objects.order_by("pk")[Case.objects.count() // 2].request_id
    words, chance = cycle(("days", "how many", "parental leave")), random.Random(3)
    return {
        "Queue": lambda: pages.get("/queue/"),
        "Next case": lambda: api.post("/queue/next"),
        "Review page": lambda: pages.get(f"/queue/{chance.choice(held)}/"),
        "Case": lambda: pages.get(f"/cases/{chance.choice(held)}/"),
        "Case list": lambda: pages.get("/cases/"),
        "Search, common words": lambda: pages.get("/cases/", params={"q": next(words)}),
        "Search, one request id": lambda: pages.get("/cases/", params={"q": request_id}),
        "Search, no match": lambda: pages.get("/cases/", params={"q": "zeppelin"}),
        "Search in the queue": lambda: pages.get("/queue/", params={"q": next(words)}),
    }


def _time(call: Callable[[], httpx.Response], runs: int) -> Timings:
    return measure(lambda: call().raise_for_status(), runs=runs, warm_up=4)


def _timings(database: str, cases: int, keep: Path | None, runs: int) -> dict[str, Timings]:
    with Redis() as redis, workspace(database, keep and keep / str(cases)) as site:
        seed(cases)
        spread_over_queues(_QUEUES)
        cookie = settings.SESSION_COOKIE_NAME
        session = {cookie: signed_in(Person.objects.get(username="operator")).cookies[cookie].value}
        api = site.api(site.key("benchmark", "--user", "admin"))
        # No worker runs: its daily check would report the seeded cases that have no events.
        site.env["STOPFIRST_REDIS_URL"] = redis.url
        site.serve()
        with api, httpx.Client(base_url=site.url, cookies=session, timeout=60, trust_env=False) as pages:
            return {name: _time(call, runs) for name, call in _calls(pages, api).items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000, help="the larger size (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=60)
    add_workspace_options(parser)
    args = parser.parse_args()
    sizes = (args.cases // 10, args.cases)
    small, large = (_timings(args.database, cases, args.keep, args.runs) for cases in sizes)
    rows = []
    for name, timings in large.items():
        target, growth = _SEARCH_TARGET_MS if "Search" in name else _TARGET_MS, timings.p95 / small[name].p95
        measured = (small[name].p95, timings.median, timings.p95, growth)
        rows.append([name, *measured, target, timings.p95 <= target, growth <= _MOST_GROWTH])
    headings = (f"p95 at {sizes[0]:,}", f"Median at {sizes[1]:,}", "p95", "Growth", "Target")
    return report(f"Pages on {args.database}, in ms", ("Page", *headings, "Time", f"≤ {_MOST_GROWTH}×"), rows)


if __name__ == "__main__":
    raise SystemExit(main())
