"""Fills a workspace quickly, by copying a few hundred real cases in SQL and moving them in time.

python -m benchmarks.seeding --cases 100000 --database sqlite --keep FOLDER
"""

import argparse
import random
import re
import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from django.db import connection, models

from benchmarks.harness import add_workspace_options, workspace
from benchmarks.sample_cases import HOLD_TIMEOUT, make_sample_cases
from gate.fields import format_time
from reviews import clock
from reviews.db import schema, write_transaction
from reviews.ledger.chain import canonical_json, digest_words, hash_event
from reviews.ledger.record import load_record
from reviews.management.console import note
from reviews.models import Case, CasePassage, CaseText, Event, EventText, PendingSeal
from reviews.states import State

_SAMPLES = 400
_SPAN, _HELD_SPAN = timedelta(days=30), timedelta(days=2)
_LATEST_WITH_EVENTS = 1000
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


class _Copy(NamedTuple):
    id: int
    sample_id: int
    shift: int  # seconds
    chained: bool


def _insert(table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    named = f"{table} ({', '.join(columns)})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {named} VALUES ({', '.join(['%s'] * len(columns))})", rows)
            return
        with cursor.copy(f"COPY {named} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _shifted(column: str) -> str:
    if connection.vendor == "sqlite":
        return f"datetime(substr({column}, 1, 19), p.shift || ' seconds') || substr({column}, 20)"
    return f"{column} + p.shift * interval '1 second'"


def _copy_table(model: type[models.Model], link: str, **changed: str) -> None:
    """Copy each planned sample's rows. `s` is the sample's row and `p` the plan's."""
    values = {
        f.column: _shifted(f"s.{f.column}") if isinstance(f, models.DateTimeField) else f"s.{f.column}"
        for f in model._meta.concrete_fields
        if f.column != "id"
    }
    values |= changed | {link: "p.id"}
    table = model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} "
            f"FROM seed_plan p JOIN {table} s ON s.{link} = p.sample_id ORDER BY p.id"
        )


def _copy_rows(plan: Sequence[_Copy]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMP TABLE seed_plan (id int PRIMARY KEY, sample_id int, shift int, chained bool)"
        )
        _insert("seed_plan", _Copy._fields, plan)
        cursor.execute("ANALYZE seed_plan")
        uuid = "lower(hex(randomblob(16)))" if connection.vendor == "sqlite" else "gen_random_uuid()"
        # Real questions seldom repeat, so copies with no events to agree with get many variants.
        key = "CASE WHEN p.chained THEN s.question_key ELSE substr(s.question_key, 4) || (p.id % 997) END"
        _copy_table(Case, "id", trace_id=uuid, request_id="'case-' || p.id", question_key=key)
        team = "CASE WHEN p.chained THEN '' ELSE ' For team ' || (p.id % 997) || '.' END"
        _copy_table(
            CaseText,
            "case_id",
            user_query=f"s.user_query || {team}",
            search_text=f"'case-' || p.id || ' ' || lower(s.user_query || {team}) || ' '",
        )
        _copy_table(CasePassage, "case_id")
        cursor.execute("DROP TABLE seed_plan")
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence('reviews_case', 'id'), %s)", [plan[-1].id])


class _Chain:
    """A sample's events, from which a copy gets a valid chain of its own."""

    def __init__(self, sample: Case) -> None:
        self.request_id = f'"{sample.request_id}"'
        self.events = list(Event.objects.filter(case=sample).order_by("seq"))
        self.texts = list(EventText.objects.filter(case=sample).values_list("seq", "salt", "words"))
        self.request = canonical_json(load_record(sample).request_until(2).to_dict())

    def renamed(self, text: str, copy: _Copy) -> str:
        return text.replace(self.request_id, f'"case-{copy.id}"')

    def event_rows(self, copy: _Copy, trace_id: str) -> Iterator[dict[str, Any]]:
        head, shift = "", timedelta(seconds=copy.shift)
        for event in self.events:
            data = _TIME.sub(lambda time: format_time(datetime.fromisoformat(time[0]) + shift), event.data)
            row: dict[str, Any] = {"seq": event.seq, "name": event.name, "at": event.at + shift}
            row |= {
                "actor": event.actor,
                "data": self.renamed(data, copy),
                "words_digest": event.words_digest,
            }
            head = hash_event(previous=head, trace_id=trace_id, **row)
            row["at"] = connection.ops.adapt_datetimefield_value(row["at"])
            yield row | {"case_id": copy.id, "format_version": event.format_version, "hash": head}


def _write_chains(copies: Sequence[_Copy], chains: dict[int, _Chain], *, to_seal: bool) -> None:
    trace_ids = dict(Case.objects.filter(pk__in=[c.id for c in copies]).values_list("pk", "trace_id"))
    events: list[dict[str, Any]] = []
    heads, digests = [], []
    for copy in copies:
        chain, trace_id = chains[copy.sample_id], str(trace_ids[copy.id])
        events += chain.event_rows(copy, trace_id)
        heads.append((events[-1]["hash"], events[-1]["seq"], copy.id))
        digests.append((digest_words(trace_id, chain.renamed(chain.request, copy)), copy.id))
    _insert(Event._meta.db_table, list(events[0]), [tuple(row.values()) for row in events])
    texts = [(copy.id, *text) for copy in copies for text in chains[copy.sample_id].texts]
    _insert(EventText._meta.db_table, ("case_id", "seq", "salt", "words"), texts)
    if to_seal:
        named = [(*head, f"case-{head[-1]}") for head in heads]
        _insert(PendingSeal._meta.db_table, ("hash", "seq", "case_id", "request_id"), named)
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE reviews_case SET head_hash = %s, event_count = %s WHERE id = %s", heads)
        cursor.executemany("UPDATE reviews_casetext SET request_digest = %s WHERE case_id = %s", digests)


def _write_copies(plan: Sequence[_Copy], samples: Sequence[Case]) -> None:
    if not plan:
        return
    with write_transaction(), connection.cursor() as cursor:
        cursor.execute("DROP INDEX IF EXISTS casetext_trigrams")  # building it afterwards is far quicker
        if connection.vendor == "postgresql":
            cursor.execute(
                "SET LOCAL session_replication_role = replica"
            )  # copies need no foreign-key checks
        _copy_rows(plan)
    chains, chained = {s.pk: _Chain(s) for s in samples}, (copy for copy in plan if copy.chained)
    to_seal = all(copy.chained for copy in plan)
    while copies := list(islice(chained, 2000)):
        with write_transaction():
            _write_chains(copies, chains, to_seal=to_seal)
    schema.install_search_index(connection)
    if connection.vendor == "postgresql":  # as autovacuum would. Nothing analyses a real SQLite workspace.
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _samples(now: datetime) -> tuple[list[Case], int]:
    """The samples, and the first free id."""
    with write_transaction():
        samples = make_sample_cases(_SAMPLES, now)
    return samples, samples[-1].pk + 1


def _copy_of(sample: Case, pk: int, arrival: datetime, chained: bool) -> _Copy:
    return _Copy(pk, sample.pk, (arrival - sample.created_at) // timedelta(seconds=1), chained)


def seed(cases: int, *, events: bool = False, held: float = 0.02) -> None:
    """Fill an empty workspace with `cases` cases over 30 days, the share `held` of them still in the queue.

    With `events`, every case has a valid chain. Otherwise only the held ones and the latest thousand do.
    """
    if Case.objects.exists():
        note(f"Reusing the {Case.objects.count():,} cases that the workspace has.")
        return
    started, now, chance = time.monotonic(), clock.now(), random.Random(2)
    samples, first = _samples(now)
    waiting = [sample for sample in samples if sample.state == State.HELD]
    closed = [(sample, sample.closed_at - sample.created_at) for sample in samples if sample.closed_at]
    plan, count, held_lately = [], cases - len(samples), held * (_SPAN / _HELD_SPAN)
    for number in range(count):
        age = _SPAN * (1 - (number + 1) / count)
        if is_held := age < _HELD_SPAN and chance.random() < held_lately:
            sample = chance.choice(waiting)
        else:
            sample, lifetime = chance.choice(closed)
            while lifetime > age:  # it can't have closed in the future
                sample, lifetime = chance.choice(closed)
        chained = events or is_held or number >= count - _LATEST_WITH_EVENTS
        plan.append(_copy_of(sample, first + number, now - age, chained))
    _write_copies(plan, samples)
    note(f"Seeded {cases:,} cases in {time.monotonic() - started:.0f} s.")


def seed_overdue_holds(holds: int, *, events: bool = False) -> None:
    """Fill an empty workspace with holds whose deadline is now."""
    now = clock.now()
    samples, first = _samples(now)
    waiting = [sample for sample in samples if sample.state == State.HELD]
    arrival = now - HOLD_TIMEOUT
    _write_copies(
        [_copy_of(waiting[n % len(waiting)], first + n, arrival, events) for n in range(holds)], waiting
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--events", action="store_true", help="give every case its events")
    add_workspace_options(parser, database="sqlite")
    args = parser.parse_args()
    with workspace(args.database, args.keep) as site:
        seed(args.cases, events=args.events)
        print(dict(Case.objects.values_list("state").annotate(models.Count("id"))), site.home)


if __name__ == "__main__":
    main()
