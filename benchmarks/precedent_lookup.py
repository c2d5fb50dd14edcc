"""What looking up precedents adds to intake with the lexical judge, beside intake with precedents off.

Intake is a whole API call in this process, so it leaves out the web server and the network.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db import connection
from django.test import Client

from benchmarks.harness import DATABASES, Timings, report, workspace
from benchmarks.sample_cases import POLICY, sample_request, set_up_accounts
from gate.decision.precedents import question_key, text_key
from gate.policy import parse_policy
from gate.request import parse_request
from reviews import clock
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import create_key
from reviews.db import write_transaction
from reviews.lifecycle.submit import submit_request
from reviews.models import Application, Person
from reviews.models.precedents import Precedent, Wording
from reviews.precedents.lookup import find_on_record

_TARGET = 0.1
_REUSING = parse_policy(f'{POLICY}[precedents]\nreuse = "same"\n')


def _seed(application: Application, known: list[dict[str, Any]], count: int) -> None:
    """One precedent on each of the `known` requests, and the rest on other questions."""
    person, now = Person.objects.get(username="operator"), clock.now()
    case = submit_request(application=application, request=parse_request(known[0])).case
    keys = [
        (question_key(request), text_key(request.evidence[0].text)) for request in map(parse_request, known)
    ]
    keys += [(text_key(f"question {n}"), text_key(f"passage {n}")) for n in range(count - len(keys))]
    about = {"application": application, "case": case, "made_by": person, "verdict": "ACCEPT"}
    with write_transaction():
        rows = Precedent.objects.bulk_create(
            (
                Precedent(text_key=key, created_at=now, expires_at=now + timedelta(days=90), **about)
                for _, key in keys
            ),
            batch_size=2000,
        )
        Wording.objects.bulk_create(
            (
                Wording(precedent=row, question_key=asked, case=case, added_by=person)
                for row, (asked, _) in zip(rows, keys, strict=True)
            ),
            batch_size=2000,
        )
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def _requests(count: int) -> list[dict[str, Any]]:
    """Only those that reach the judge, each with a question of its own."""
    chance = random.Random(1)
    bodies = (sample_request(f"r{number}", chance) for number in range(2 * count))
    judged = [
        b
        for b in bodies
        if len(b["evidence"]) == 3 and b["permission_to_answer"] and "is_decision_request" not in b
    ]
    return [body | {"user_query": f"{body['user_query']} ({n})"} for n, body in enumerate(judged[:count])]


def _measure(database: str, args: argparse.Namespace) -> Iterator[list[object]]:
    application = set_up_accounts()[0]
    known, *bodies = _requests(args.runs + 1)
    _seed(application, [known, *bodies], args.precedents)
    key = create_key(name="benchmark", holder=application, actor=COMMAND_LINE)
    client, samples = Client(headers={"Authorization": f"Bearer {key}"}), defaultdict(list)
    for body in bodies:  # in turns, so that the machine's load falls on all three alike
        started = time.perf_counter()
        assert client.post("/api/v1/requests", body, content_type="application/json").status_code == 201
        samples["intake"].append((time.perf_counter() - started) * 1000)
        for name, question in (
            ("no precedent", f"New: {body['user_query']}"),
            ("a precedent", body["user_query"]),
        ):
            request, started = parse_request(body | {"user_query": question}), time.perf_counter()
            found = find_on_record(
                application_id=application.pk, request=request, policy=_REUSING, now=clock.now()
            )
            samples[name].append((time.perf_counter() - started) * 1000)
            assert bool(found.precedents) == (name == "a precedent")
    intake = Timings(samples.pop("intake")).median
    for name, times in samples.items():
        median = Timings(times).median
        yield [database, name, intake, f"{median:.2f}", f"{median / intake:.1%}", median <= _TARGET * intake]


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for database in args.database or DATABASES:
        with workspace(database):
            yield from _measure(database, args)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    parser.add_argument("--precedents", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=300)
    args = parser.parse_args()
    headings = ("Database", "Finding", "Intake, off, ms", "Look-up ms", "Share", f"≤ {_TARGET:.0%}")
    return report(f"Medians, with {args.precedents:,} precedents", headings, _rows(args))


if __name__ == "__main__":
    raise SystemExit(main())
