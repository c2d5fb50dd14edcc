"""Break the site under load, mend it, and check that nothing was lost. Needs Linux, PostgreSQL and Redis."""

import argparse
import time
from collections.abc import Iterator

from benchmarks.harness import report  # isort: split

from benchmarks.drills.faults import FAULTS, DrillFailed
from benchmarks.drills.promises import broken_promises
from benchmarks.drills.rig import SET_UPS, Rig, running_rig
from reviews.management.console import note

# A delivery that a killed worker had taken waits out its lease, and perhaps a retry's delay.
_SETTLING_SECONDS = 90


def _audit(rig: Rig) -> list[str]:
    give_up_at = time.monotonic() + _SETTLING_SECONDS
    while (broken := broken_promises(rig.observed)) and time.monotonic() < give_up_at:
        time.sleep(0.5)
    if (verified := rig.site.run("verify", expect=None)).returncode:
        broken.append(f"the ledger does not verify: {verified.stdout}{verified.stderr}")
    return broken + [f"{name} exited" for name, process in rig.running.items() if process.poll() is not None]


def _run_fault(rig: Rig, name: str) -> tuple[str, bool]:
    note(f"{time.strftime('%X')} {name}")
    try:
        return FAULTS[name].run(rig), True
    except DrillFailed as failure:
        return str(failure), False
    finally:
        rig.wait_until_working()


def _drill(rig: Rig, names: list[str]) -> Iterator[list[object]]:
    with rig.callers.calling():
        rig.wait_until_working()
        seen = {name: _run_fault(rig, name) for name in names}
    broken, observed = _audit(rig), rig.observed
    for problem in broken:
        note(f"After {', '.join(names)}: {problem}")
    for name, (meanwhile, is_right) in seen.items():
        counts = len(observed.acknowledged), len(observed.spent), len(observed.webhooks)
        yield [name, meanwhile, *counts, is_right and not broken and all(counts)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drills", description=__doc__)
    parser.add_argument("--short", action="store_true", help="brief outages, and one audit for each set-up")
    parser.add_argument("--set-up", choices=SET_UPS, action="append", help="default: both")
    parser.add_argument("--fault", choices=FAULTS, action="append", help="default: all")
    args = parser.parse_args()
    rows = []
    for set_up in args.set_up or SET_UPS:
        if names := [name for name in args.fault or FAULTS if set_up in FAULTS[name].set_ups]:
            # A long outage outlasts the broker's 5 s timeout, so that both sides have to reconnect.
            with running_rig(set_up, outage_seconds=1 if args.short else 8) as rig:
                for group in [names] if args.short else [[name] for name in names]:
                    rows += [[set_up, *row] for row in _drill(rig, group)]
    headings = (
        "Set-up",
        "Fault",
        "Callers meanwhile",
        "Cases so far",
        "ALLOWs spent",
        "Webhooks",
        "Promises",
    )
    return report("Fault drills", headings, rows)


if __name__ == "__main__":
    raise SystemExit(main())
