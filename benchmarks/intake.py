"""Intake with the lexical judge over HTTP, against a bare view that writes the same rows, in the same run."""

import argparse
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.harness import DATABASES, Timings, report, workspace
from benchmarks.load import submit_for
from benchmarks.sample_cases import set_up_accounts
from tests.support.programs import Redis, is_listening, wait_until
from tests.support.server import ROOT, Site

_TARGET = 0.5


def _measure(site: Site, key: str, args: argparse.Namespace) -> tuple[float, Timings]:
    submit_for(3, port=site.port, key=key, callers=args.callers)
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    parser.add_argument("--seconds", type=float, default=15, help="for each server (default: %(default)s)")
    parser.add_argument("--callers", type=int, default=8)
    args = parser.parse_args()
    headings = ("Database", "Requests/s", "Median ms", "p95 ms", "Bare view/s", "Share", f"≥ {_TARGET:.0%}")
    return report(f"Intake, {args.callers} callers, with workers and beat running", headings, _rows(args))


if __name__ == "__main__":
    raise SystemExit(main())
