"""A burst of calls, one application crowding another, and an idle server. Needs Linux."""

import argparse
import json
import os
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.harness import report  # isort: split

from benchmarks.load import call_once, crowd_out, request_bodies
from tests.support.programs import Postgres, Redis, wait_until
from tests.support.samples import request_body
from tests.support.server import ROOT, Site

SET_UPS = ("embedded", "postgresql", "scaled")
_WAIT_SECONDS = 10
Row = list[object]


@contextmanager
def _serving(checkout: Path, set_up: str, judge: str) -> Iterator[Site]:
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="stopfirst-benchmark-"))
        where = {"WEB_PROCESSES": "2"}
        if set_up != "embedded":
            where["DATABASE_URL"] = stack.enter_context(Postgres(durable=True)).url()
        redis = stack.enter_context(Redis()) if set_up == "scaled" else None
        site = stack.enter_context(Site(home, **where))
        site.checkout = checkout
        site.use_policy(judge=judge)
        site.run_everything(redis)
        wait_until(lambda: call_once(site.port, "/readyz")[0] == "200", "the judge to load", 300)
        yield site


def _idle(site: Site, seconds: float = 20) -> Iterator[Row]:
    def cpu_seconds() -> float:
        fields = Path(f"/proc/{site.processes[-1].pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    time.sleep(10)
    before = cpu_seconds()
    time.sleep(seconds)
    share = 100 * (cpu_seconds() - before) / seconds
    yield ["Idle: share of a core, %", f"{share:.2f}", "under 1", share < 1]


def _burst(site: Site, calls: int) -> Iterator[Row]:
    key, is_over = site.key(), threading.Event()
    held = request_body(
        "Сотрудники получают 90 дней отпуска.", user_query="Ποια είναι η άδεια των υπαλλήλων;"
    )
    call_once(site.port, "/api/v1/requests", key, json.dumps(held).encode())

    def probe() -> float:
        slowest = 0.0
        while not is_over.wait(0.2):
            slowest = max(slowest, call_once(site.port, "/healthz")[1])
        return slowest

    with ThreadPoolExecutor(calls + 2) as pool:
        slowest, bodies = pool.submit(probe), request_bodies()
        sent = [
            pool.submit(call_once, site.port, "/api/v1/requests", key, next(bodies)) for _ in range(calls)
        ]
        waited = call_once(site.port, f"/api/v1/requests/{held['request_id']}?wait={_WAIT_SECONDS}", key)[1]
        replies = Counter(each.result()[0] for each in sent)
        is_over.set()
    listed = ", ".join(f"{count} × {reply}" for reply, count in replies.most_common())
    yield [f"Burst of {calls}: replies", listed, "201 or busy", set(replies) <= {"201", "503 busy"}]
    yield ["Slowest /healthz, s", f"{slowest.result():.2f}", "under 1", slowest.result() < 1]
    yield [
        f"wait={_WAIT_SECONDS} took, s",
        f"{waited:.1f}",
        "2 more at most",
        0 <= waited - _WAIT_SECONDS <= 2,
    ]


def _crowding(site: Site, callers: int) -> Iterator[Row]:
    refused, sent = crowd_out(
        port=site.port, crowd_key=site.key(), lone_key=site.key("lone"), callers=callers
    )
    yield [f"Lone caller beside {callers}: refused", f"{refused} of {sent}", "under 5%", refused < sent / 20]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.overload", description=__doc__)
    parser.add_argument("--set-up", choices=SET_UPS, default="embedded", help="default: %(default)s")
    parser.add_argument("--judge", choices=("reader", "lexical"), default="reader", help="default: reader")
    parser.add_argument("--only", choices=("idle", "burst", "crowding"), action="append", help="default: all")
    parser.add_argument("--calls", type=int, default=300, help="in the burst (default: %(default)s)")
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT", help="measure that checkout first")
    args = parser.parse_args()
    parts = args.only or ("idle", "burst", "crowding")
    status = 0
    for checkout in filter(None, (args.baseline, ROOT)):
        with _serving(checkout, args.set_up, args.judge) as site:
            rows = [*_idle(site)] if "idle" in parts and args.set_up != "scaled" else []
            rows += _burst(site, args.calls) if "burst" in parts else []
            rows += [*_crowding(site, 16), *_crowding(site, 40)] if "crowding" in parts else []
        title = (
            f"Overload: {'this checkout' if checkout == ROOT else 'baseline'}, {args.set_up}, {args.judge}"
        )
        status = report(title, ("Measure", "Found", "Target", ""), rows)
    return status


if __name__ == "__main__":
    raise SystemExit(main())
