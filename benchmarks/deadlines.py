"""Many holds fall due at the same moment. How long until all have expired, while intake goes on?"""

import argparse
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from django.db.models import Count

from benchmarks.harness import DATABASES, report, workspace
from benchmarks.load import submit_until
from benchmarks.seeding import seed_overdue_holds
from reviews import clock
from reviews.lifecycle.expire import overdue_cases
from reviews.models import Event
from tests.support.programs import Redis

_TARGET_SECONDS, _TARGET_HOLDS = 90, 100_000


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for database in args.database or DATABASES:
        with Redis() as redis, workspace(database) as site, ThreadPoolExecutor(1) as background:
            seed_overdue_holds(args.holds)
            key, overdue, finished = site.key(), overdue_cases(clock.now()), threading.Event()
            expiries = Event.objects.filter(name="EXPIRE")
            holds, before, started = overdue.count(), expiries.count(), time.monotonic()
            site.run_everything(redis if database == "postgresql" else None)
            intake = background.submit(submit_until, finished.is_set, port=site.port, key=key, callers=2)
            while overdue.exists() and time.monotonic() - started < 10 * _TARGET_SECONDS:
                time.sleep(0.5)
            seconds = time.monotonic() - started
            finished.set()
            rate, latency = intake.result()
            counts = expiries.aggregate(events=Count("id"), cases=Count("case", distinct=True))
            once_each = counts["events"] == counts["cases"] == before + holds
        is_met = once_each and seconds <= _TARGET_SECONDS * max(args.holds / _TARGET_HOLDS, 1)
        yield [database, holds, seconds, rate, latency.p95, is_met]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    parser.add_argument("--holds", type=int, default=_TARGET_HOLDS)
    headings = (
        "Database",
        "Holds",
        "Seconds",
        "Intake/s",
        "Intake p95 ms",
        f"Once each, ≤ {_TARGET_SECONDS} s",
    )
    return report("Holds falling due together, start-up included", headings, _rows(parser.parse_args()))


if __name__ == "__main__":
    raise SystemExit(main())
