"""From a grid of cells to rows of named values: find the header, and skip the padding."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple, Self
from unicodedata import normalize

from gate.errors import InvalidInput
from gate.files.columns import Columns
from gate.files.limits import HEADER_SEARCH_ROWS, MAX_COLUMNS
from gate.files.records import Layout
from gate.request import MAX_NAME_CHARS

Row = Sequence[Any]

_RULE = re.compile(r"[-=_*`]{3,}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)


class BrokenRow(list[str]):
    """The rough cells of a line whose quotes do not pair up."""


class MergedRow(tuple[Any, ...]):
    """A sheet's row in which the cells at the indexes `from_above` are merged with the row above."""

    from_above: frozenset[int]


class TableRow(NamedTuple):
    number: int
    values: dict[str, Any]  # the filled cells, by column
    fault: str  # what is wrong with its shape, if anything
    is_ragged: bool  # a line of text that is broken, or has fewer cells than the header
    merged: frozenset[str]  # the columns that are merged with the row above
    possible_ids: list[str]  # in a row with a fault, the cells that its id may have shifted to


def find_header(rows: Sequence[Row], columns: Columns) -> tuple[int, int]:
    """The number of known columns in the best header, and its index."""
    fits = [columns.fit(row[:MAX_COLUMNS]) for row in rows] or [0]
    return max(fits), fits.index(max(fits))


@dataclass(frozen=True)
class Table:
    header: list[str]
    header_row: int
    body: Iterator[Row]
    decimal_comma: bool = False

    @classmethod
    def below_header(cls, rows: Iterator[Row], columns: Columns, *, decimal_comma: bool = False) -> Self:
        start = list(islice(rows, HEADER_SEARCH_ROWS))
        fit, index = find_header(start, columns)
        if not fit:
            filled = [row for row in start if any(cell not in (None, "") for cell in row)]
            raise columns.missing_header(filled[0]) if filled else InvalidInput("", "is empty")
        header = ["" if cell is None else str(cell).strip() for cell in start[index]]
        if len(header) > MAX_COLUMNS:
            raise InvalidInput("", f"has {len(header):,} columns; the limit is {MAX_COLUMNS:,}")
        return cls(header, index + 1, chain(start[index + 1 :], rows), decimal_comma)

    def numbered_rows(self, layout: Layout, columns: Columns) -> Iterator[TableRow]:
        names = {self.header.index(heading): name for name, heading in layout.headings.items()}
        header = {index: heading for index, heading in enumerate(self.header) if heading}
        id_index = next((index for index, name in names.items() if name == columns.group_by), 0)
        for number, row in enumerate(self.body, self.header_row + 1):
            cells = (normalize("NFC", cell.strip()) if isinstance(cell, str) else cell for cell in row)
            filled = {index: cell for index, cell in enumerate(cells) if cell not in (None, "")}
            # Files joined end to end repeat their header.
            if filled == header or all(isinstance(c, str) and _RULE.fullmatch(c) for c in filled.values()):
                continue
            values = {names[index]: cell for index, cell in filled.items() if index in names}
            if _TOTAL.fullmatch(str(filled[min(filled)])) and not values.keys() >= set(columns.required):
                continue
            fault = self._fault(row, max(filled))
            from_above = row.from_above if isinstance(row, MergedRow) else ()
            yield TableRow(
                number=number,
                values=values,
                fault=fault,
                is_ragged=isinstance(row, BrokenRow) or (isinstance(row, list) and len(row) <= max(header)),
                merged=frozenset(names[index] for index in from_above if index in names),
                possible_ids=self._possible_ids(row, id_index) if fault else [],
            )

    def _possible_ids(self, row: Row, id_index: int) -> list[str]:
        """Each stray separator before the id moves it one cell to the right."""
        shift = max(len(row) - len(self.header), 0) if id_index else 0
        cells = (str(cell).strip().strip('"') for cell in row[id_index : id_index + shift + 1])
        return [cell for cell in cells if 0 < len(cell) <= MAX_NAME_CHARS and " " not in cell]

    def _fault(self, row: Row, last_filled: int) -> str:
        if isinstance(row, BrokenRow):
            return 'has a stray or unclosed quote; a quote inside a quoted cell is written twice ("")'
        if last_filled >= len(self.header) and isinstance(row, list):
            return (
                f"has {last_filled + 1} cells under a header of {len(self.header)}; "
                "text that holds the separator needs quotes around it"
            )
        return ""
