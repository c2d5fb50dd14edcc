"""Calibrates on half of each sufficiency set, and reports what the threshold does on the other half.

python -m benchmarks.calibration FOLDER --cache facts.json

FOLDER holds JSONL files of rows labelled answerable or unanswerable. The reader takes minutes over them, so
--cache keeps its signals for the next run.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.harness import report
from gate.decision.facts import record_facts, restore_facts
from gate.evaluation.calibration import Calibration, Example, Levels, calibrate
from gate.evaluation.labels import ANSWERABLE, read_label
from gate.evaluation.rates import Rate, rate_of
from gate.files import RowError, UserFile, read_requests
from gate.judges import load_judge, warm_up
from gate.judging.gather import gather_facts
from gate.policy import Policy, starter_policy
from reviews.management.console import progress


@dataclass(frozen=True)
class Halves:
    result: Calibration
    unseen: Sequence[Example]


def _examples(path: Path, policy: Policy, levels: Levels, cache: dict[str, Any]) -> Iterator[Example]:
    judge = load_judge(policy.judge, policy.thresholds)
    with UserFile(str(path)) as file, progress(path.name) as report_progress:
        for done, row in enumerate(read_requests(file, permit=True), 1):
            if isinstance(row, RowError):
                raise SystemExit(f"{path}: {row}")
            key = f"{judge.revision} {path.name} {row.request.request_id}"
            if key not in cache:
                warm_up(judge)
                cache[key] = record_facts(gather_facts(row.request, policy, judge, datetime.now(UTC)))
            is_wrong = read_label(row.record.items("label")) != (ANSWERABLE,)
            yield Example("all", levels.judgments(row.request, restore_facts(*cache[key])), is_wrong, draw=0)
            report_progress(done, file.total)


def _split(examples: Sequence[Example], levels: Levels, seed: int, risk: float, confidence: float) -> Halves:
    shuffled, half = random.Random(seed).sample(examples, len(examples)), len(examples) // 2
    return Halves(
        calibrate(shuffled[:half], levels.accepts, risk=risk, confidence=confidence), shuffled[half:]
    )


def _outcome(examples: Sequence[Example], index: int) -> tuple[Rate | None, float]:
    """The share of ALLOWs that are wrong, and of rows that are held."""
    wrong = rate_of(bool(e.wrong_to_allow) for e in examples if e.judgments[index] == "ALLOW")
    return wrong, fmean(e.judgments[index] == "HOLD" for e in examples)


def _written(wrong: Rate | None, held: float) -> str:
    return f"{wrong.count}/{wrong.total} = {wrong.share:.1%}; {held:.0%} held" if wrong else "no ALLOWs"


def _row(halves: Sequence[Halves], levels: Levels, starter: float, risk: float) -> list[object]:
    first, chosen = halves[0], halves[0].result.chosen
    promised = [
        _outcome(each.unseen, levels.accepts.index(each.result.chosen.accept))[0]
        for each in halves
        if each.result.chosen
    ]
    wanted = (
        "none; errors too frequent"
        if first.result.is_unlikely
        else f"none; {first.result.more_labels} more labels"
    )
    return [
        _written(*_outcome(first.unseen, levels.accepts.index(starter))),
        f"{chosen.accept:g}" if chosen else wanted,
        _written(*_outcome(first.unseen, levels.accepts.index(chosen.accept))) if chosen else "–",
        len(promised),
        sum(bool(wrong and wrong.share > risk) for wrong in promised),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, metavar="FILE")
    parser.add_argument("--judge", choices=("reader", "lexical"), default="reader")
    parser.add_argument("--risk", type=float, nargs="+", default=[0.05, 0.1, 0.2])
    parser.add_argument("--confidence", type=float, default=0.95)
    parser.add_argument(
        "--splits", type=int, default=100, help="how many random splits the last columns count"
    )
    args = parser.parse_args()
    policy = replace(starter_policy(), judge=replace(starter_policy().judge, kind=args.judge))
    cache = json.loads(args.cache.read_text()) if args.cache and args.cache.exists() else {}
    levels, rows = Levels(policy), []
    for path in sorted(args.folder.glob("*.jsonl")) or parser.error(f"{args.folder} has no JSONL files"):
        examples = list(_examples(path, policy, levels, cache))
        if args.cache:
            args.cache.write_text(json.dumps(cache))
        for risk in args.risk:
            halves = [_split(examples, levels, seed, risk, args.confidence) for seed in range(args.splits)]
            rows.append([path.stem, f"{risk:.0%}", *_row(halves, levels, policy.thresholds.accept, risk)])
    headings = (
        *("Set", "Asked", "Starter, other half", "Proposed accept", "Proposed, other half"),
        *(f"Promises in {args.splits} splits", "Other half above the limit"),
    )
    return report(f"ALLOWs wrong: the {args.judge} judge, {args.confidence:.0%} confidence", headings, rows)


if __name__ == "__main__":
    raise SystemExit(main())
