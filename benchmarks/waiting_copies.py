"""One review settles many waiting copies in a running server, each once, also when its worker is killed."""

import argparse
import time
from collections.abc import Iterator

from django.db.models import Count

from benchmarks.harness import DATABASES, report, workspace
from benchmarks.sample_cases import set_up_accounts
from gate.decision.events import EventName
from gate.request import parse_request
from reviews.lifecycle.submit import submit_request
from reviews.models import Application, Case, Event
from reviews.states import State
from tests.support.programs import wait_until
from tests.support.server import Site

_TARGET_SECONDS = 10
_POLICY = '[precedents]\nreuse = "same"\n[thresholds]\naccept = 1\n'  # the judge accepts nothing alone
_REQUEST = {
    "route_reason": "uncertainty_high",
    "permission_to_answer": True,
    "user_query": "How many days of parental leave do employees get?",
    "evidence": [
        "Employees get 90 days of parental leave.",
        "The car park closes at ten.",
        "Lunch is at noon.",
    ],
}


def _hold_copies(application: Application, count: int) -> tuple[Case, float]:
    """The first of them, and the seconds that their intake took, as a baseline."""
    started = time.monotonic()
    requests = (parse_request(_REQUEST | {"request_id": f"r{number}"}) for number in range(count + 1))
    cases = [submit_request(application=application, request=request).case for request in requests]
    assert all(case.state == State.HELD for case in cases)
    return cases[0], time.monotonic() - started


def _run(site: Site, application: Application, copies: int, *, kill: bool) -> list[object]:
    first, intake_seconds = _hold_copies(application, copies)
    held = Case.objects.filter(application=application, state=State.HELD)
    api, server = site.api(site.key("benchmark", "--user", "operator")), site.serve()
    wait_until(lambda: api.get(f"{site.url}/readyz").is_success, "the workers", 300)
    started, left_at_kill = time.monotonic(), 0
    review = {"cycle": 1, "verdicts": {"E1": "ACCEPT"}}
    api.post(f"/queue/{first.trace_id}/observations", json=review).raise_for_status()
    if kill:
        wait_until(lambda: held.count() <= copies / 2, "half of the copies", 600)
        server.kill()
        server.wait()
        left_at_kill, stopped = held.count(), time.monotonic()
        site.serve()
        started += time.monotonic() - stopped  # the restart is not the settling's time
    wait_until(lambda: not held.exists(), "the copies", 600)
    seconds = time.monotonic() - started
    time.sleep(5)  # the job's later pass must add nothing
    site.stop()
    observations = Event.objects.filter(case__application=application, name=EventName.OBSERVATION)
    per_case = list(observations.values("case").annotate(count=Count("pk")).values_list("count", flat=True))
    is_once = per_case == [1] * (copies + 1) and site.run("verify", expect=None).returncode == 0
    return [
        left_at_kill if kill else "not killed",
        intake_seconds,
        seconds,
        seconds <= _TARGET_SECONDS,
        is_once,
    ]


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for database in args.database or DATABASES:
        with workspace(database) as site:
            applications = set_up_accounts()
            site.use_policy(_POLICY, judge="lexical")
            for application, kill in zip(applications, (False, True), strict=False):
                yield [database, *_run(site, application, args.copies, kill=kill)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    parser.add_argument("--copies", type=int, default=1000)
    args = parser.parse_args()
    headings = (
        "Database",
        "Waiting at the kill",
        "Their intake, s",
        "Settled in, s",
        f"≤ {_TARGET_SECONDS} s",
    )
    return report(f"{args.copies:,} waiting copies", (*headings, "Once each"), _rows(args))


if __name__ == "__main__":
    raise SystemExit(main())
