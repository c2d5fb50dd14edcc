"""Time the whole gate on desk rows, beside an earlier release and a bare reranker in plain PyTorch.

    python -m benchmarks.judge.speed EVALSETS [--release-python PYTHON] [--torch-python PYTHON]

Each PYTHON is an interpreter of its own: one with the release installed, and one with torch and transformers.
The sides take turns, request by request, so that a busy machine slows them all. No request is repeated.
Targets: twice as fast as release 4f8b7e1 at the median and three times at p95, faster than the bare reranker,
10 seconds for the largest request, and 1 GB of memory.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.judge.corpora import HELD_OUT, desk_rows
from gate import judge_request
from gate.judges import Judge
from gate.judges.lexical import LexicalJudge
from gate.judges.reader.judge import ReaderJudge
from gate.request import MAX_BODY_BYTES, MAX_PASSAGES

Fields = dict[str, Any]
Timer = Callable[[Fields], float]


def _request(question: str, evidence: list[Any]) -> Fields:
    fixed = {"request_id": "speed", "route_reason": "experiment_only", "permission_to_answer": True}
    return fixed | {"user_query": question, "evidence": evidence}


def _largest(requests: list[Fields]) -> Fields:
    """As many passages and as much text as are allowed, and every passage on topic."""
    prose = " ".join(
        dict.fromkeys(passage["text"] for request in requests for passage in request["evidence"])
    )
    size = MAX_BODY_BYTES // MAX_PASSAGES - 1_000
    texts = [
        f"Team {n} gets {n} days of parental leave. {prose[n * 499 :][:size]}" for n in range(MAX_PASSAGES)
    ]
    return _request("How many days of parental leave do we get?", texts)


def _milliseconds(judge: Judge, request: Fields) -> float:
    started = time.perf_counter()
    if (decision := judge_request(request, judge=judge)).facts.failure:
        raise SystemExit(decision.rationale)
    return (time.perf_counter() - started) * 1000


@contextmanager
def _peer(python: str, kind: str) -> Iterator[Timer]:
    command = [python, "-I", str(Path(__file__).with_name("speed_peer.py")), kind]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

        def timer(request: Fields) -> float:
            assert peer.stdin and peer.stdout
            print(json.dumps(request), file=peer.stdin, flush=True)
            taken = float(peer.stdout.readline())
            time.sleep(
                0.2 if kind == "reranker" else 0
            )  # PyTorch's threads spin for a while after their work
            return taken

        yield timer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds desk/")
    parser.add_argument("--release-python", metavar="PYTHON")
    parser.add_argument("--torch-python", metavar="PYTHON")
    parser.add_argument("--requests", type=int, default=100, help="default: %(default)s")
    args = parser.parse_args()
    rows = [row for name in HELD_OUT[:2] for row in desk_rows(args.evalsets, name)]
    requests = [_request(row["user_query"], row["evidence"]) for row in rows]
    with ExitStack() as stack:
        timers: dict[str, Timer] = {
            judge.name: partial(_milliseconds, judge) for judge in (ReaderJudge(), LexicalJudge())
        }
        for kind, python in (("release", args.release_python), ("reranker", args.torch_python)):
            if python:
                timers[kind] = stack.enter_context(_peer(python, kind))
        chosen = random.Random(0).sample(requests, args.requests + 1)
        rounds = [[timer(request) for timer in timers.values()] for request in chosen][1:]
    for name, times in zip(timers, zip(*rounds, strict=True), strict=True):
        print(
            f"{name:10} median {statistics.median(times):6.1f} ms,",
            f"p95 {statistics.quantiles(times, n=20)[-1]:6.1f} ms",
        )
    for judge in (ReaderJudge(), LexicalJudge()):
        print(f"Largest request, {judge.name}: {_milliseconds(judge, _largest(requests)) / 1000:.1f} s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Peak memory: {peak:.0f} MB")


if __name__ == "__main__":
    main()
