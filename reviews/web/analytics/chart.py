"""A chart is a grid of counts. Its figure, its table and its CSV are all drawn from that grid."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any, NamedTuple

from django.urls import reverse
from django.utils.safestring import SafeString

from reviews.analytics.counts import ChartCounts
from reviews.analytics.dimensions import DIMENSIONS
from reviews.analytics.selection import Narrowing

Figure = dict[str, Any]
COLOURS = {name: f"var(--{name.lower()}-fill)" for name in ("ALLOW", "HOLD", "STOP", "OUTAGE", "other")}
SERIES = [f"var(--series-{number})" for number in range(1, 7)]


@dataclass(frozen=True, eq=False)
class Item:
    """A row or a column. `narrowing` is the filter that selects its cases."""

    key: Any
    label: str
    narrowing: Narrowing = field(default_factory=dict)
    colour: str = ""
    code: str = ""  # what a CSV has in place of the label
    time: str = ""  # a bucket's time, with its offset

    @property
    def in_files(self) -> str:
        return self.time or self.code or self.label


class Cell(NamedTuple):
    cases: int
    link: str | None

    def as_html(self) -> str:
        shown = f'<a href="{escape(self.link)}">{self.cases:,}</a>' if self.link else "0"
        return f'<td class="number">{shown}</td>'


@dataclass(frozen=True)
class Chart:
    counted: ChartCounts
    key: str
    title: str
    denominator: str
    row_heading: str
    rows: Sequence[Item]
    columns: Sequence[Item]
    counts: Mapping[tuple[Any, Any], int]
    draw: Callable[["Chart"], tuple[Figure, int]]
    empty: str = "Nothing in this range."

    def link(self, *narrowings: Narrowing) -> str:
        """Its times are spelt out, so a link shows the same cases in any zone and on any later day."""
        changes = {
            **self.counted.period.params,
            **{name: v for narrowing in narrowings for name, v in narrowing.items()},
        }
        return f"{self._list_path}?{self.counted.selection.query(changes)}"

    @cached_property
    def _list_path(self) -> str:
        return reverse("cases")

    def _cell(self, row: Item, column: Item) -> Cell:
        cases = self.counts.get((row.key, column.key), 0)
        return Cell(cases, self.link(row.narrowing, column.narrowing) if cases else None)

    @cached_property
    def table(self) -> list[tuple[Item, list[Cell]]]:
        return [(row, [self._cell(row, column) for column in self.columns]) for row in self.rows]

    def html_table(self) -> list[tuple[Item, SafeString]]:
        """Each row with its cells as HTML, because a template is slow to write a thousand cells."""
        return [(row, SafeString("".join(map(Cell.as_html, cells)))) for row, cells in self.table]

    def series(self) -> Iterator[tuple[Item, list[Cell]]]:
        for place, column in enumerate(self.columns):
            yield column, [cells[place] for _, cells in self.table]

    @property
    def is_empty(self) -> bool:
        return not any(cell.cases for _, cells in self.table for cell in cells)

    @cached_property
    def drawing(self) -> tuple[Figure, int]:
        """The figure, and its height in pixels."""
        return self.draw(self)


def in_one_column(counts: Mapping[Any, int]) -> dict[tuple[Any, Any], int]:
    return {(key, None): count for key, count in counts.items()}


def choices_of(name: str, colours: Mapping[str, str] | None = None) -> list[Item]:
    """An item for each value of a dimension."""
    choices = DIMENSIONS[name].choices
    return [
        Item(value, label, {name: value}, (colours or {}).get(value, "")) for value, label in choices.items()
    ]


def buckets_of(counted: ChartCounts) -> list[Item]:
    return [
        Item(place, label, bucket.params, time=bucket.params["from"])
        for place, (bucket, label) in enumerate(zip(counted.buckets, counted.bucket_labels, strict=True))
    ]
