"""Rows of CSV and TSV, with the separator that makes the best header."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from gate.errors import InvalidInput
from gate.files.columns import Columns
from gate.files.limits import HEADER_SEARCH_ROWS, MAX_LINE_CHARS, MAX_ROWS
from gate.files.table import BrokenRow, Row, Table, find_header

_SEPARATORS = ",;\t|"


def read_delimited(lines: Iterator[str], columns: Columns) -> Table:
    # The limit is process-wide, and its default of 128 KB is less than a list of passages.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    start = list(islice(lines, HEADER_SEARCH_ROWS))
    separator = max(_SEPARATORS, key=lambda sign: _header_quality(list(_rows(iter(start), sign)), columns))
    rows = _rows(chain(start, lines), separator)
    return Table.below_header(rows, columns, decimal_comma=separator == ";")


def _header_quality(rows: list[Row], columns: Columns) -> tuple[int, int]:
    """Width breaks a tie: "question;" names the same column whether or not it is split."""
    fit, index = find_header(rows, columns)
    return fit, len(rows[index]) if fit else 0


def _rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    taken: list[str] = []
    again: deque[str] = deque()
    lines_reread = 0

    def next_line() -> str | None:
        line = again.popleft() if again else next(lines, None)
        if line is not None:
            taken.append(line)
        return line

    while True:
        taken.clear()
        try:
            yield next(
                csv.reader(iter(next_line, None), delimiter=separator, skipinitialspace=True, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            if (cells := _loosely_quoted(taken, separator)) is not None:
                yield cells
                continue
            # An open quote swallows the lines after it. They are rows of their own.
            again.extendleft(reversed(taken[1:]))
            lines_reread += len(taken)
            if lines_reread > MAX_ROWS:
                raise InvalidInput("", "has too many unpaired quotes to tell its rows apart") from None
            yield BrokenRow(taken[0].split(separator))


def _loosely_quoted(lines: list[str], separator: str) -> list[str] | None:
    """A row with space after a closing quote, or one whose text merely starts with a quotation."""
    text = "".join(lines)
    if text.count('"') % 2:
        return None
    if re.search(rf'" +({re.escape(separator)}|$)', lines[-1]):
        try:
            return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return None
    return text.split(separator) if len(lines) == 1 and separator == "\t" else None
