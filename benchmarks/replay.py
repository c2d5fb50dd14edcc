"""How long a replay of many cases takes, in the background task and on the command line.

python -m benchmarks.replay --cases 100000
"""

import argparse
import time
from collections.abc import Callable

from benchmarks.harness import add_workspace_options, report, workspace
from benchmarks.seeding import seed
from gate.policy import Policy
from reviews.access import COMMAND_LINE
from reviews.policies.replay_jobs import start_replay, work_on_replays
from reviews.policies.replay_report import replay_now
from reviews.policies.tally import ReplayTally
from reviews.policies.thresholds import with_thresholds
from reviews.policies.versions import active_version, store_version

TARGET_SECONDS_PER_CASE = 60 / 100_000


def _command(policy: Policy) -> tuple[int, int]:
    result = replay_now(policy, since=None, sample=0, report=lambda done, total: None)
    return result["total"] - result["not_replayable"] - result["needs_signals"], result["changed"]


def _task(text: str) -> tuple[int, int]:
    replay = start_replay(version=store_version(text=text, actor=COMMAND_LINE), actor=COMMAND_LINE)
    while work_on_replays():
        pass
    replay.refresh_from_db()
    tally = ReplayTally.restore(replay.progress, "cases")
    return tally.replayed, tally.changed


def _row(name: str, work: Callable[[], tuple[int, int]], cases: int) -> list[object]:
    started, cpu_started = time.perf_counter(), time.process_time()
    replayed, changed = work()
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    target = cases * TARGET_SECONDS_PER_CASE
    return [name, replayed, changed, seconds, cpu, target, seconds < target and replayed >= cases]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    add_workspace_options(parser, database="sqlite")
    args = parser.parse_args()
    with workspace(args.database, args.keep):
        seed(args.cases, events=True)
        active = active_version()
        stricter = with_thresholds(active.text, accept=0.99, uncertain=0.05)
        rows = [
            _row("Same policy, command line", lambda: _command(active.policy), args.cases),
            _row("Stricter policy, background task", lambda: _task(stricter), args.cases),
        ]
    headings = ("Replay", "Cases replayed", "Changed", "Seconds", "CPU seconds", "Target", "Result")
    return report(f"Replay on {args.database}", headings, rows) or int(rows[0][2] != 0)


if __name__ == "__main__":
    raise SystemExit(main())
