"""Running totals in the database. A series is a name followed by its labels' values."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping

from django.db import connection

from reviews.db import write_transaction
from reviews.models.tallies import Tally

Series = tuple[str, ...]

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, float("inf"))

_ADD = """
INSERT INTO reviews_tally AS t (series, total) VALUES (%s, %s)
ON CONFLICT (series) DO UPDATE SET total = t.total + excluded.total
"""


class Totals(defaultdict[Series, float]):
    def __init__(self) -> None:
        super().__init__(float)

    def add(self, more: Mapping[Series, float]) -> None:
        for series, amount in more.items():
            self[series] += amount

    def observe(self, histogram: Series, seconds: float) -> None:
        self[*histogram, str(BUCKETS[bisect_left(BUCKETS, seconds)])] += 1
        self[*histogram, "sum"] += seconds

    def named(self, name: str) -> dict[Series, float]:
        """By label values."""
        return {series[1:]: total for series, total in sorted(self.items()) if series[0] == name}


def add_to_stored(totals: Mapping[Series, float]) -> None:
    # In one order, so that two processes can't deadlock.
    rows = sorted((json.dumps(series), amount) for series, amount in totals.items())
    with write_transaction(), connection.cursor() as cursor:
        cursor.executemany(_ADD, rows)


def stored_totals() -> Totals:
    totals = Totals()
    totals.add({tuple(json.loads(tally.series)): tally.total for tally in Tally.objects.all()})
    return totals
