"""Intake with the lexical judge over HTTP, against a bare view that writes the same rows, in the same run.

With --baseline, it is measured against another checkout instead, and the two take turns every second.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean

from benchmarks.harness import DATABASES, Timings, report, workspace
from benchmarks.load import submit_for
from benchmarks.sample_cases import POLICY, set_up_accounts
from tests.support.programs import Redis, is_listening, wait_until
from tests.support.server import ROOT, Site

_TARGET = 0.5
_WARM_UP_SECONDS = 3


def _measure(site: Site, key: str, args: argparse.Namespace) -> tuple[float, Timings]:
    submit_for(_WARM_UP_SECONDS, port=site.port, key=key, callers=args.callers)
    measured = submit_for(args.seconds, port=site.port, key=key, callers=args.callers)
    site.stop()
    return measured


def _start_bare_view(site: Site, redis: Redis) -> None:
    command = [sys.executable, "-m", "benchmarks.bare_view", f"127.0.0.1:{site.port}"]
    env = site.env | {"STOPFIRST_REDIS_URL": redis.url}  # so that it runs no workers of its own
    process = subprocess.Popen(command, env=env, cwd=ROOT, stdout=subprocess.DEVNULL)
    site.processes.append(process)
    wait_until(lambda: process.poll() is not None or is_listening(site.port), "the bare view")


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for database in args.database or DATABASES:
        with Redis() as redis, workspace(database) as site:
            set_up_accounts()
            key = site.key()
            site.run_everything(redis if database == "postgresql" else None)
            rate, latency = _measure(site, key, args)
            _start_bare_view(site, redis)
            floor, _ = _measure(site, key, args)
        yield [
            database,
            rate,
            latency.median,
            latency.p95,
            floor,
            f"{rate / floor:.0%}",
            rate >= _TARGET * floor,
        ]


def _compare_with_baseline(args: argparse.Namespace) -> int:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stopfirst-benchmark-")))
        ours, theirs = (stack.enter_context(Site(folder / name)) for name in ("ours", "baseline"))
        theirs.checkout = args.baseline.absolute()
        keys = {site: site.key() for site in (ours, theirs)}
        for site in keys:
            site.run("policy", "activate", "-", stdin=POLICY)
            site.serve()
        turns = [
            [submit_for(1, port=site.port, key=key, callers=args.callers)[0] for site, key in keys.items()]
            for _ in range(_WARM_UP_SECONDS + round(args.seconds))
        ]
    rate, baseline = map(fmean, zip(*turns[_WARM_UP_SECONDS:], strict=True))
    headings = ("Requests/s", "Baseline/s", "Share", "Within a tenth")
    row = [rate, baseline, f"{rate / baseline:.0%}", rate >= 0.9 * baseline]
    return report(f"Intake on SQLite, {args.callers} callers, with workers and beat running", headings, [row])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    parser.add_argument("--seconds", type=float, default=15, help="for each server (default: %(default)s)")
    parser.add_argument("--callers", type=int, default=8)
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT", help="compare with it, on SQLite")
    args = parser.parse_args()
    if args.baseline:
        if args.database not in (None, ["sqlite"]) or args.seconds < 1:
            parser.error("--baseline needs SQLite and at least one second")
        return _compare_with_baseline(args)
    headings = ("Database", "Requests/s", "Median ms", "p95 ms", "Bare view/s", "Share", f"≥ {_TARGET:.0%}")
    return report(f"Intake, {args.callers} callers, with workers and beat running", headings, _rows(args))


if __name__ == "__main__":
    raise SystemExit(main())
