"""Time the final judge on a five-claim answer with a summary.

    python -m benchmarks.answer_speed [--runs N]

Every sentence is a paraphrase, so none takes the short cut for a passage's own words. Nothing is cached.
"""

import argparse
import statistics
import time
import tomllib
from pathlib import Path

from gate.answers import judge_answer
from gate.request import parse_passages

TARGET_MS = 500
CLAIMS = [
    ("Trips have to be booked on the travel portal no less than two weeks before leaving.", ["E1"]),
    ("You do not need receipts for the $55 daily meal allowance.", ["E1"]),
    ("Going over the rate limit returns a 429 response with a Retry-After header.", ["E2"]),
    (
        "If deliveries fail for three days, the endpoint gets disabled and the owner gets an email.",
        ["E3"],
    ),
    (
        "The API allows 600 requests per minute, and failed deliveries are retried for up to three days.",
        ["E2", "E3"],
    ),
]
SUMMARY = "Employees book business travel through the company portal and file their claims within 30 days."


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=30)
    runs = parser.parse_args().runs
    groups = tomllib.loads((Path(__file__).parent / "data" / "claims_fit.toml").read_text("utf-8"))["group"]
    texts = [text for group in groups for text in group["evidence"]]
    openings = ("Business travel", "The Orion API", "Webhooks are")
    passages = parse_passages([next(t for t in texts if t.startswith(opening)) for opening in openings])
    claims = [{"id": f"C{n}", "text": text, "evidenceIds": ids} for n, (text, ids) in enumerate(CLAIMS, 1)]
    body = {"schemaVersion": "v1", "summary": SUMMARY, "claims": claims}
    first = judge_answer(body, passages)  # loads the model
    if first.outcome != "passed":
        raise SystemExit(f"The answer should pass: {first.rationale}")
    wall, cpu = [], []
    for _ in range(runs):
        started, used = time.perf_counter(), time.process_time()
        judge_answer(body, passages)
        wall.append((time.perf_counter() - started) * 1000)
        cpu.append((time.process_time() - used) * 1000)
    print(f"Five claims and a summary, {runs} runs\nmedian  slowest  median CPU  target")
    print(
        f"{statistics.median(wall):3.0f} ms  {max(wall):4.0f} ms  "
        f"{statistics.median(cpu):7.0f} ms  {TARGET_MS} ms"
    )


if __name__ == "__main__":
    main()
