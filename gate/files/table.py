"""From a grid of cells to records: find the header, skip the padding, and gather rows that share an id."""

import pickle
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any, Self
from unicodedata import normalize

from gate.errors import InvalidInput
from gate.files.columns import Columns
from gate.files.limits import HEADER_SEARCH_ROWS, MAX_COLUMNS
from gate.files.records import Layout, Record, RowError
from gate.request import MAX_PASSAGES

Row = Sequence[Any]
NumberedRow = tuple[int, dict[str, Any], str]
"""A row's number, its filled cells by column, and what is wrong with its shape, if anything."""

_RULE = re.compile(r"[-=_*`]{3,}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)


class BrokenRow(list[str]):
    """The rough cells of a line whose quotes do not pair up."""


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

    def numbered_rows(self, layout: Layout, required: Sequence[str]) -> Iterator[NumberedRow]:
        names = {self.header.index(heading): name for name, heading in layout.headings.items()}
        header = {index: heading for index, heading in enumerate(self.header) if heading}
        for number, row in enumerate(self.body, self.header_row + 1):
            cells = (normalize("NFC", cell.strip()) if isinstance(cell, str) else cell for cell in row)
            filled = {index: cell for index, cell in enumerate(cells) if cell not in (None, "")}
            # Files joined end to end repeat their header.
            if filled == header or all(isinstance(c, str) and _RULE.fullmatch(c) for c in filled.values()):
                continue
            values = {names[index]: cell for index, cell in filled.items() if index in names}
            is_total = _TOTAL.fullmatch(str(filled[min(filled)])) and not values.keys() >= set(required)
            if not is_total:
                yield number, values, self._fault(row, max(filled))

    def _fault(self, row: Row, last_filled: int) -> str:
        if isinstance(row, BrokenRow):
            return 'has a stray or unclosed quote; a quote inside a quoted cell is written twice ("")'
        if last_filled >= len(self.header) and isinstance(row, list):
            return (
                f"has {last_filled + 1} cells under a header of {len(self.header)}; "
                "text that holds the separator needs quotes around it"
            )
        return ""


class Groups:
    """Rows gathered by id in a temporary database, since one id's rows may lie far apart in a large file."""

    def __init__(self, rows: Iterator[NumberedRow], layout: Layout, group_by: str | None) -> None:
        self._rows, self._layout, self._group_by = rows, layout, group_by
        self.count = 0

    def __iter__(self) -> Iterator[Record | RowError]:
        with closing(sqlite3.connect("", check_same_thread=False)) as spool:
            spool.execute("CREATE TABLE line (number INTEGER PRIMARY KEY, id, content BLOB)")
            spool.executemany("INSERT INTO line VALUES (?, ?, ?)", map(self._stored, self._rows))
            spool.execute("CREATE INDEX by_id ON line (id)")
            spool.execute("CREATE TABLE head (number INTEGER PRIMARY KEY, id)")
            self.count = spool.execute(
                "INSERT INTO head SELECT min(number), id FROM line GROUP BY id"
            ).rowcount
            lines = spool.execute(
                "SELECT head.number, content FROM head CROSS JOIN line USING (id) "
                "ORDER BY head.number, line.number"
            )
            for _, group in groupby(lines, itemgetter(0)):
                yield self._record([pickle.loads(content) for _, content in islice(group, MAX_PASSAGES + 1)])

    def _stored(self, row: NumberedRow) -> tuple[int, str | int, bytes]:
        number, values, _ = row
        shared = values.get(self._group_by or "")
        return number, number if shared is None else ascii(str(shared)), pickle.dumps(row)

    def _record(self, rows: list[NumberedRow]) -> Record | RowError:
        # One bad row spoils its group: it may be the row that withholds permission.
        for number, _, fault in rows:
            if fault:
                return RowError(number, "", fault)
        first, *others = (Record(number, values, self._layout) for number, values, _ in rows)
        if len(rows) > MAX_PASSAGES:
            return RowError(first.row, "", f"shares its id with more than {MAX_PASSAGES} rows")
        return replace(first, continued=tuple(others)) if others else first
