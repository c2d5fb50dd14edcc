"""What each raw statement of `reviews.db.rows` gains over the ORM, on the whole operation that uses it.

The two take turns in one process, so that a busy machine slows both alike.
"""

import argparse
import random
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import count
from typing import Any
from unittest.mock import patch

from django.db.models import Model
from django.test import Client

from benchmarks.harness import DATABASES, Timings, measure, report, workspace
from benchmarks.sample_cases import HOLD_TIMEOUT, sample_request, set_up_accounts
from reviews import clock
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import create_key
from reviews.db import rows
from reviews.lifecycle.expire import overdue_cases, sweep_deadlines

_WORTH_KEEPING = 0.2
_HOLDS = 200


def _find_row(model: type[Model], *related: str, **equal: str | int) -> Model | None:
    found = model._base_manager.filter(**equal)
    return next(iter(found.select_related(*related) if related else found), None)


def _insert_rows(new: Iterable[Model]) -> None:
    if new := list(new):
        type(new[0])._base_manager.bulk_create(new)


def _insert_values(model: type[Model], new: Iterable[Mapping[str, Any]]) -> None:
    _insert_rows(model(**values) for values in new)


def _update_rows(changed: Sequence[tuple[Model, int]], names: Collection[str], *, guard: str) -> int:
    """One statement a row. `bulk_update` is slower still, and can't check the guard."""
    return sum(
        type(row)
        ._base_manager.filter(pk=row.pk, **{guard: expected})
        .update(**{name: getattr(row, name) for name in names})
        for row, expected in changed
    )


_ORM: dict[str, Callable[..., Any]] = {
    "find_row": _find_row,
    "insert_rows": _insert_rows,
    "insert_values": _insert_values,
    "update_rows": _update_rows,
}


@contextmanager
def _through_the_orm(names: Sequence[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for module in [module for path, module in sys.modules.items() if path.startswith("reviews.")]:
            for name in names:
                if module is not rows and vars(module).get(name) is getattr(rows, name):
                    stack.enter_context(patch.object(module, name, _ORM[name]))
        yield


class _Workload:
    """Each method returns milliseconds for one case."""

    def __init__(self) -> None:
        key = create_key(name="benchmark", holder=set_up_accounts()[0], actor=COMMAND_LINE)
        self._client = Client(headers={"Authorization": f"Bearer {key}"})
        self._chance, self._numbers = random.Random(1), count()

    def _submit(self) -> None:
        body = sample_request(f"r-{next(self._numbers)}", self._chance)
        assert self._client.post("/api/v1/requests", body, "application/json").status_code == 201

    def intake(self) -> float:
        return measure(self._submit, runs=1, warm_up=0).median

    def expiry(self) -> float:
        for _ in range(_HOLDS):
            self._submit()
        with clock.fixed_at(clock.now() + HOLD_TIMEOUT + timedelta(days=1)):
            due = overdue_cases(clock.now()).count()
            return measure(sweep_deadlines, runs=1, warm_up=0).median / due


def _compare(names: Sequence[str], operation: Callable[[], float], rounds: int) -> list[object]:
    raw, orm = [], []
    for _ in range(rounds):
        raw.append(operation())
        with _through_the_orm(names):
            orm.append(operation())
    ours, theirs = Timings(raw).median, Timings(orm).median
    gain = theirs / ours - 1
    return [
        ", ".join(names),
        operation.__name__,
        f"{ours:.2f}",
        f"{theirs:.2f}",
        f"{gain:.0%}",
        gain > _WORTH_KEEPING,
    ]


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for database in args.database or DATABASES:
        with workspace(database):
            work = _Workload()
            for names in (["find_row"], ["insert_rows", "insert_values"]):
                yield [database, *_compare(names, work.intake, args.requests)]
            yield [database, *_compare(["update_rows"], work.expiry, 3)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    parser.add_argument("--requests", type=int, default=1000, help="for each way (default: %(default)s)")
    headings = (
        "Database",
        "Function",
        "Operation",
        "Raw ms",
        "ORM ms",
        "Rate gained",
        f"> {_WORTH_KEEPING:.0%}",
    )
    return report(
        "Raw statements against the ORM, medians for one case", headings, _rows(parser.parse_args())
    )


if __name__ == "__main__":
    raise SystemExit(main())
