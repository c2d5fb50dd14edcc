"""Time the final judge on whole answers, beside another checkout such as the last release.

    python -m benchmarks.answers.speed EVALSETS [--baseline CHECKOUT] [--answers N]

It takes faithful answers, whose every sentence is checked. The two checkouts take turns on each answer,
so that a change in the machine's load affects both alike.
"""

import argparse
import json
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.answers.rows import load_rows

# Runs inside each checkout, so it uses only what both have.
_TIMER = """
import json, sys, time
from gate.answers import judge_answer
from gate.request import parse_passages

for line in sys.stdin:
    answer, evidence = json.loads(line)
    started, used = time.perf_counter(), time.process_time()
    result = judge_answer({"text": answer}, parse_passages(evidence))
    assert result.fail_reason != "JUDGE_ERROR", result.rationale
    print(json.dumps([time.perf_counter() - started, time.process_time() - used]), flush=True)
"""


def time_answer(timer: "subprocess.Popen[str]", answer: str, evidence: object) -> list[float]:
    """Seconds on the clock and of processor time."""
    assert timer.stdin and timer.stdout
    print(json.dumps([answer, evidence]), file=timer.stdin, flush=True)
    seconds: list[float] = json.loads(timer.stdout.readline())
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("evalsets", type=Path, help="the folder that holds claims/ and desk/")
    parser.add_argument("--baseline", type=Path, help="another checkout to time")
    parser.add_argument("--answers", type=int, default=60, help="how many of each set")
    args = parser.parse_args()
    checkouts = {"this checkout": Path(__file__).parents[2]} | (
        {"baseline": args.baseline} if args.baseline else {}
    )
    rows = [row for row in load_rows(args.evalsets) if row.is_faithful]
    with ExitStack() as stack:
        timers = {
            name: stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-B", "-c", _TIMER],
                    cwd=folder,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for name, folder in checkouts.items()
        }
        for timer in timers.values():  # loads the model
            time_answer(timer, "Staff have paid leave.", ["Employees get 90 days of paid leave."])
        for dataset in ("desk", "ragtruth"):
            sample = [row for row in rows if row.dataset == dataset][: args.answers]
            turns = [
                [time_answer(timer, row.answer, row.evidence) for timer in timers.values()] for row in sample
            ]
            for name, times in zip(timers, zip(*turns, strict=True), strict=True):
                wall, cpu = (1000 * statistics.mean(column) for column in zip(*times, strict=True))
                print(f"{dataset:<9} {name:<14} mean of {len(sample)}: {wall:4.0f} ms, {cpu:4.0f} ms of CPU")


if __name__ == "__main__":
    main()
