"""Reviews needed on repeating traffic, with precedents and without, on the same requests.

Each CORPUS is a folder of a help desk's `chunks.jsonl` and `questions.jsonl`, beside the `rows.py` that makes
labelled requests of them. Every wording and look-alike gets a random rank, and is asked in proportion to
1/rank. A simulated reviewer reads each held case at once, and follows the labels.
"""

import argparse
import random
import runpy
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness import report, workspace
from gate.decision.observation import locate_quote
from gate.policy import reasons
from gate.request import parse_request
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import ensure_application
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.observe import review_case
from reviews.lifecycle.submit import submit_request
from reviews.models import Case, Person
from reviews.policies.versions import activate_version, store_version
from reviews.states import State

_TARGET = 0.4


@dataclass(frozen=True)
class LabelledRequest:
    row: dict[str, Any]
    answers: dict[str, str]  # the answering words, by evidence id


def _questions(corpus: Path) -> Iterator[LabelledRequest]:
    maker = runpy.run_path(str(corpus.parent / "rows.py"))
    chunks, items = (maker["read"](corpus / name) for name in ("chunks.jsonl", "questions.jsonl"))
    for row in maker["rows"](corpus.name, chunks, items):
        _, number, wording = row["request_id"].rsplit("-", 2)
        yield LabelledRequest(row, items[int(number)]["twin_answers" if wording == "twin" else "answers"])


def _traffic(corpus: Path, count: int, seed: int) -> list[LabelledRequest]:
    chance, questions = random.Random(seed), list(_questions(corpus))
    chance.shuffle(questions)
    return chance.choices(questions, [1 / rank for rank in range(1, len(questions) + 1)], k=count)


def _review(case: Case, question: LabelledRequest, person: Person) -> Case:
    texts = {passage["evidence_id"]: passage["text"] for passage in question.row["evidence"]}
    findings = {
        "cycle": case.cycle,
        "verdicts": {name: "ACCEPT" if name in question.answers else "REJECT" for name in texts},
        "quotes": {name: q for name, q in question.answers.items() if locate_quote(q, texts.get(name, ""))},
        "settle": [reasons.POSSIBLE_DECISION_REQUEST, reasons.POSSIBLE_CONFLICT],
    }
    case = review_case(case=case, person=person, data=findings).case
    return (
        decline_case(case=case, person=person, note="Unsettled.").case if case.state == State.HELD else case
    )


def _replay(name: str, traffic: list[LabelledRequest], judge: str, reuse: str) -> Counter[str]:
    policy = f'[judge]\nkind = "{judge}"\n[hold]\ntimeout = "24h"\n[precedents]\nreuse = "{reuse}"\n'
    activate_version(version=store_version(text=policy, actor=COMMAND_LINE), actor=COMMAND_LINE)
    application = ensure_application(name=f"{name}-{reuse}", actor=COMMAND_LINE)
    person, _ = Person.objects.get_or_create(username="reviewer", role="operator")
    counts, reviewed = Counter[str](), set()
    for number, question in enumerate(traffic):
        fields = {key: question.row[key] for key in ("user_query", "evidence")}
        fields |= {
            "request_id": f"r{number}",
            "route_reason": "uncertainty_high",
            "permission_to_answer": True,
        }
        case = submit_request(application=application, request=parse_request(fields)).case
        if case.state == State.HELD:
            counts["reviews"] += 1
            counts["repeats"] += case.question_key in reviewed
            reviewed.add(case.question_key)
            case = _review(case, question, person)
        if case.judgment == "ALLOW":
            counts["right" if question.row["label"] == "answerable" else "wrong"] += 1
    return counts


def _row(name: str, reuse: str, counts: Counter[str], off: Counter[str]) -> list[object]:
    share = counts["reviews"] / max(off["reviews"], 1)
    met = share <= _TARGET and counts["wrong"] <= off["wrong"] if reuse == "same" else ""
    return [
        name,
        reuse,
        counts["reviews"],
        counts["repeats"],
        f"{share:.0%}",
        counts["right"],
        counts["wrong"],
        met,
    ]


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    totals = {reuse: Counter[str]() for reuse in ("off", "same", *["similar"] * args.similar)}
    with workspace("sqlite"):
        for corpus in args.corpora:
            traffic = _traffic(corpus.resolve(), args.requests, args.seed)
            results = {reuse: _replay(corpus.name, traffic, args.judge, reuse) for reuse in totals}
            for reuse, counts in results.items():
                totals[reuse].update(counts)
                yield _row(corpus.name, reuse, counts, results["off"])
    if len(args.corpora) > 1:
        yield from (_row("all", reuse, counts, totals["off"]) for reuse, counts in totals.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", metavar="CORPUS")
    parser.add_argument("--judge", choices=("reader", "lexical"), default="reader")
    parser.add_argument("--similar", action="store_true", help='also try "similar", which needs the models')
    parser.add_argument("--requests", type=int, default=500, help="for each corpus (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    target = f"≤ {_TARGET:.0%}, no more wrong"
    headings = (
        "Corpus",
        "Reuse",
        "Reviews",
        "Of which repeats",
        "Share of off",
        "Right ALLOWs",
        "Wrong ALLOWs",
        target,
    )
    return report(f"{args.requests} requests a corpus, {args.judge} judge", headings, _rows(args))


if __name__ == "__main__":
    raise SystemExit(main())
