"""Time the whole gate on five passages of about 125 words, beside the same models in plain PyTorch.

    python -m benchmarks.judge_speed EVALSETS [--torch-python PYTHON] [--requests N]

PYTHON is an interpreter with torch and transformers, in an environment of its own. The two sides take
turns, request by request, so that a busy machine slows both. No request is repeated, so nothing is cached.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.fitting import load_rows
from gate import judge_request
from gate.inference.catalog import READER, RERANKER
from gate.judges import Judge, warm_up
from gate.judges.budget import Memory
from gate.judges.lexical import LexicalJudge
from gate.judges.reader import ReaderJudge
from gate.request import MAX_BODY_BYTES, MAX_PASSAGES, Passage, Request
from gate.text.terms import content_terms

Timer = Callable[[Request], float]


def with_texts(request: Request, texts: Sequence[str]) -> Request:
    return replace(request, evidence=tuple(Passage(f"E{n}", text) for n, text in enumerate(texts, 1)))


def workloads(requests: Sequence[Request], count: int) -> dict[str, list[Request]]:
    """Each question's own passage with four others: any four, or the four that share most words with it."""
    sized = [r for r in requests if 110 <= len(r.evidence[0].text.split()) <= 140]
    terms = {r.evidence[0].text: set(content_terms(r.evidence[0].text)) for r in sized}
    chance = random.Random(0)
    found: dict[str, list[Request]] = {"four unrelated": [], "four best word matches": []}
    for request in chance.sample(sized, min(count, len(sized))):
        own, asked = request.evidence[0].text, set(content_terms(request.question))
        others = [text for text in terms if text != own]
        nearest = sorted((-len(asked & terms[text]), text) for text in others)[:4]
        found["four unrelated"].append(with_texts(request, [own, *chance.sample(others, 4)]))
        found["four best word matches"].append(with_texts(request, [own, *(text for _, text in nearest)]))
    return found


def largest(requests: Sequence[Request]) -> Request:
    """As many passages and as much text as are allowed, and every passage on topic."""
    prose = " ".join(dict.fromkeys(request.evidence[0].text for request in requests))
    size = MAX_BODY_BYTES // MAX_PASSAGES - 400
    texts = [
        f"Team {n} gets {n} days of parental leave. {prose[n * 997 :][:size]}" for n in range(MAX_PASSAGES)
    ]
    return with_texts(replace(requests[0], user_query="How many days of parental leave do we get?"), texts)


def milliseconds(judge: Judge, request: Request) -> float:
    started = time.perf_counter()
    decision = judge_request(request, judge=judge)
    if decision.facts.failure:
        raise SystemExit(decision.rationale)
    return (time.perf_counter() - started) * 1000


@contextmanager
def pytorch(python: str | None) -> Iterator[Timer | None]:
    if not python:
        yield None
        return
    script = Path(__file__).with_name("judge_speed_pytorch.py")
    models = [part for model in (RERANKER, READER) for part in (model.repository, model.revision)]
    with subprocess.Popen(
        [python, "-I", script, *models], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as peer:

        def timer(request: Request) -> float:
            assert peer.stdin and peer.stdout
            peer.stdin.write(
                json.dumps([request.question, [p.text for p in request.evidence]]).encode() + b"\n"
            )
            peer.stdin.flush()
            taken = float(peer.stdout.readline())
            time.sleep(0.25)  # PyTorch's threads spin for a while after their work
            return taken

        yield timer


def summary(times: Sequence[float]) -> str:
    return f"median {statistics.median(times):7.1f} ms, mean {statistics.mean(times):7.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds sufficiency/squad2.jsonl")
    parser.add_argument("--torch-python", metavar="PYTHON", help="without it, the baseline is left out")
    parser.add_argument("--requests", type=int, default=25, help="for each workload (default: %(default)s)")
    args = parser.parse_args()
    requests = [row.request for row in load_rows(args.evalsets / "sufficiency" / "squad2.jsonl")]
    warm_up(ReaderJudge())
    with pytorch(args.torch_python) as baseline:
        for name, batch in workloads(requests, args.requests).items():
            reader = ReaderJudge(memory=Memory())
            timers: dict[str, Timer] = {"PyTorch": baseline} if baseline else {}
            timers |= {
                "reader": partial(milliseconds, reader),
                "reader, repeated": partial(milliseconds, reader),
            }
            for timer in timers.values():
                timer(requests[0])
            rounds = [[timer(request) for timer in timers.values()] for request in batch]
            times = dict(zip(timers, zip(*rounds, strict=True), strict=True))
            print(f"\nOne passage on the question, {name}")
            for label, taken in times.items():
                print(f"  {label:18}{summary(taken)}")
            lexical = [milliseconds(LexicalJudge(), request) for request in batch]
            print(f"  {'lexical':18}{summary(lexical)}  (target: 2 ms)")
            if baseline:
                ratios = (
                    pick(times["PyTorch"]) / pick(times["reader"])
                    for pick in (statistics.median, statistics.mean)
                )
                print("  speed-up          median {:.1f}x, mean {:.1f}x  (target: 5x)".format(*ratios))
    print()
    for judge in (ReaderJudge(), LexicalJudge()):
        seconds = milliseconds(judge, largest(requests)) / 1000
        print(f"Largest request, {judge.name}: {seconds:.1f} s  (target: 10 s)")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Peak memory: {peak:.0f} MB  (target: 1,024 MB)")


if __name__ == "__main__":
    main()
